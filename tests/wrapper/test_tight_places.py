"""Where little is allowed, watchrun works or says why, with no traceback and no lost run."""

import json
import os
import pwd
import sys
import sysconfig

import psutil
import pytest

from harness import HANGS, WATCHRUN, tool
from watchrun.system import paths

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
LOCALES = [{"LC_ALL": "C.UTF-8"}, ASCII, {"PYTHONIOENCODING": "ascii"}]


@pytest.mark.parametrize("locale", LOCALES)
def test_any_name_works_in_any_locale(box, locale):
    name = "งาน\u00a0👩\u200d💻"
    (box.work / "watchrun.toml").write_text(f'name = "{name}"', encoding="utf-8")
    result = box.watchrun("--gate", "echo é", "--", "printenv", "WATCHRUN_NAME", **locale)
    assert (result.returncode, result.stdout.decode()) == (0, f"{name}\n")
    assert json.loads(box.watchrun("status", name, "--json", **locale).stdout)["name"] == name
    for words in (["status"], ["why", name], ["events", "1"]):
        assert (result := box.watchrun(*words, **locale)).returncode == 0, result.stderr


def test_the_workers_locale_and_arguments_are_left_as_they_were(box, prefix):
    probe = (
        f"{prefix} sh -c 'printf %s \"$1\"; env | grep -c -e ^LC_ -e UTF8' sh $'\\xe9\\xc3\\xa9'"
    )
    box.env = {key: value for key, value in box.env.items() if not key.startswith("LC_")}
    assert box.bash(probe, **ASCII).stdout == b"\xe9\xc3\xa92\n"


def test_the_workers_pythonpath_shadows_nothing_of_ours(box, prefix):
    for name in ("select", "socket", "typing", "msgspec", "psutil", "pyte", "signal"):
        (box.work / f"{name}.py").write_text("raise SystemExit('shadowed')\n")
    box.job(f"PYTHONPATH=. {prefix} sh -c 'echo $PYTHONPATH >said; {HANGS}'")
    assert box.until_lines("said") == ["."]
    if prefix:
        first = box.until(lambda run: run["verdict"]["evidence"])["generation"]
        box.tell("reload")
        box.until(lambda run: run["generation"] > first and run["verdict"]["evidence"])
        assert "supervisor_failed" not in box.kinds()


def test_the_workers_pythonhome_is_kept_from_our_helpers(box):
    """Python reads it before any script's first line, so the launch itself needs `-I`."""
    words = "-I", "-m", "watchrun", "--name", "job", "--", "sh", "-c", "echo $PYTHONHOME >said; cat"
    box.terminal(sys.executable, *words, PYTHONHOME=str(box.work))
    assert box.until_lines("said") == [str(box.work)]
    first = box.until(lambda run: run["pids"]["supervisor"])["generation"]
    box.tell("reload")
    box.until(lambda run: run["generation"] > first and run["verdict"]["evidence"])
    assert "supervisor_failed" not in box.kinds()


def test_a_pythonhome_that_holds_this_python_works(box, prefix):
    home = sysconfig.get_config_var("installed_base")
    result = box.bash(f"{prefix} printenv PYTHONHOME", PYTHONHOME=home)
    assert result.stdout.decode() == f"{home}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has no `ulimit -v`")
def test_a_huge_stack_limit_leaves_room_for_threads(box, prefix):
    result = box.bash(f"ulimit -s 4000000 -v 2000000; {prefix} echo hi")
    assert (result.returncode, result.stdout, result.stderr) == (0, b"hi\n", b"")


@pytest.mark.parametrize("on_terminal", [False, True], ids=["pipes", "terminal"])
@pytest.mark.parametrize(
    "fault",
    [
        "import threading\ndef refuse(*_): raise RuntimeError('no thread')\n"
        "threading.Thread.start = refuse",
        "import os\ndef refuse(): raise BlockingIOError(11, 'no process')\n"
        "os.fork = os.forkpty = refuse",
    ],
    ids=["thread", "process"],
)
def test_no_room_for_a_thread_or_a_process_is_one_line_and_no_run(box, fault, on_terminal):
    """As under a low `ulimit -u`, from which root is exempt."""
    launch = box.script("low.py", f"{fault}\nfrom watchrun.cli.main import main\nmain()")
    box.job(f"{launch} -- touch ran 2>said; echo $? >status", on_terminal)
    assert box.until_lines("status") == ["125"]
    (line,) = box.lines("said")
    assert line.startswith("watchrun: cannot")
    assert (list(box.home.glob("runs/[0-9]*")), (box.work / "ran").exists()) == ([], False)


@pytest.mark.parametrize("umask", ["0277", "0777"])
def test_a_strict_umask_is_the_workers_alone(box, prefix, umask):
    assert box.bash(f"umask {umask}; {prefix} sh -c umask").stdout.decode().strip() == umask
    made = [path for path in (box.home, *box.home.rglob("*")) if path.exists()]
    needs = {path: 0o700 if path.is_dir() else 0o600 for path in made}
    assert [path for path, mode in needs.items() if path.stat().st_mode & mode != mode] == []


@pytest.mark.parametrize("variable", ["HOME", "XDG_STATE_HOME"])
def test_root_keeps_its_state_out_of_a_users_home(tmp_path, monkeypatch, variable):
    """As after `sudo -E`."""
    if os.geteuid() == 0:
        os.chown(tmp_path, 54321, 54321)
    for name in ("WATCHRUN_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid)
    assert paths.state_folder().is_relative_to(tmp_path)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert paths.state_folder().is_relative_to(pwd.getpwnam("root").pw_dir)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount of its own")
def test_a_run_that_fills_the_disk_keeps_its_exit(box):
    box.home.mkdir()
    script = (
        'mount -t tmpfs -o size=256k,mode=700 none "$WATCHRUN_HOME" || exit; echo mounted;'
        " watchrun --name job -- sh -c 'cat /dev/zero >$WATCHRUN_HOME/big; seq 99999; exit 3' >out;"
        " watchrun wait job"
    )
    result = box.run(tool("unshare"), "-rm", "sh", "-c", script)
    if b"mounted" not in result.stdout:
        pytest.skip("this machine allows no mount of our own")
    assert (result.returncode, len(box.lines("out"))) == (3, 99999)


def test_a_webhooks_url_is_in_no_command_line(box):
    box.start("read line", "--webhook", "http://127.0.0.1:0/secret-77")
    relay = psutil.Process(box.until(lambda run: run["pids"]["supervisor"])["pids"]["relay"])
    assert relay in box.processes()  # its environment is whole
    assert not [each for each in box.processes() if "secret-77" in " ".join(each.cmdline())]
    assert "--webhook" in " ".join(relay.cmdline())


@pytest.mark.parametrize("debug", ["", "1"])
def test_debug_logs_the_errors_that_are_swallowed(box, debug):
    block = 'mkdir "$WATCHRUN_HOME/runs/1-job/.gate.log"'
    argv = WATCHRUN, "--name", "job", "--gate", "echo x", "--", "sh", "-c", block
    assert box.run(*argv, WATCHRUN_DEBUG=debug).returncode == 0
    log = box.home / "runs" / "1-job" / "debug.log"
    assert log.exists() == bool(debug)
    assert not debug or any(
        "watchrun.keeper.gate:" in line and "IsADirectoryError" in line
        for line in log.read_text().splitlines()
    )


def test_no_room_for_the_worker_is_said(box):
    source = """
        import os
        relay, fork = os.getpid(), os.fork
        def fork_once():
            if os.getpid() != relay: raise BlockingIOError(11, "no process")
            return fork()
        os.fork = fork_once
        from watchrun.cli.main import main
        main()
    """
    result = box.bash(f"{box.script('low.py', source)} -- true")
    assert (result.returncode, b"could not start the worker" in result.stderr) == (126, True)
