import os
import signal
import sys

import pytest

from harness import WATCHRUN, alive, until


@pytest.mark.parametrize("code", [0, 1, 42, 125, 255])
def test_the_status_is_the_workers_and_nothing_is_added(box, code):
    result = box.finish(f"exit {code}")
    assert (result.returncode, result.stdout, result.stderr) == (code, b"", b"")
    assert box.status()["exit_code"] == code


@pytest.mark.parametrize("name", ["TERM", "KILL", "INT", "SEGV", "PIPE"])
def test_it_dies_by_the_workers_signal(box, name):
    number = signal.Signals[f"SIG{name}"]
    assert box.finish(f"ulimit -c 0; kill -{name} $$").returncode == -number
    assert box.status()["exit_code"] == box.watchrun("wait", "job").returncode == 128 + number


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT", "QUIT", "USR1", "USR2"])
def test_a_signal_reaches_the_workers_handler(box, name):
    terminal = box.start(f"trap 'exit 7' {name}; ulimit -c 0; echo up; while :; do sleep 0.1; done")
    terminal.shows("up")
    os.kill(terminal.pid, signal.Signals[f"SIG{name}"])
    assert terminal.wait() == 7


@pytest.mark.parametrize(
    ("command", "status", "says"),
    [
        ("no-such-program", 127, "command not found"),
        ("", 127, "command not found"),
        ("./plain", 126, "chmod +x"),
        ("plain", 127, 'did you mean "./plain"'),
        ("./.git", 126, "is a directory"),
        ("./orphan", 127, "#! line"),
    ],
)
def test_a_command_that_cannot_run_gets_the_shells_status(box, command, status, says):
    (box.work / "plain").write_text("echo hello\n")
    (box.work / "orphan").write_text("#!/no/such/interpreter\n")
    (box.work / "orphan").chmod(0o755)
    result = box.watchrun("--", command)
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (status, b"", 1)
    assert says in result.stderr.decode()


def test_a_script_without_an_interpreter_line_runs_in_the_shell(box):
    (box.work / "script").write_text('echo "$1"\n')
    (box.work / "script").chmod(0o755)
    assert box.watchrun("--", "./script", "hello").stdout == b"hello\n"


@pytest.mark.parametrize(
    ("first_line", "mode"), [(b"", 0o644), (b"", 0o755), (b"#!/usr/bin/env python3\r\n", 0o755)]
)
def test_a_bare_script_runs_with_the_users_python(box, first_line, mode):
    python = box.root / "their bin" / "python3"
    python.parent.mkdir()
    python.write_text(f'#!/bin/sh\necho theirs; exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    (box.work / "agent.py").write_bytes(first_line + b"import sys; print(sys.argv)\n")
    (box.work / "agent.py").chmod(mode)
    result = box.watchrun("--", "agent.py", "-x", PATH=f"{python.parent}:{box.env['PATH']}")
    assert result.stdout == b"theirs\n['agent.py', '-x']\n"
    assert box.status("agent")["exit_code"] == 0


def test_the_users_folder_shadows_none_of_watchruns_modules(box):
    for name in ("watchrun", "psutil", "select", "msgspec"):
        (box.work / f"{name}.py").write_text("raise SystemExit('shadowed')\n")
    box.start("echo up; read line")
    box.until(lambda run: run["verdict"]["evidence"])
    assert "supervisor_failed" not in box.kinds()


def test_a_killed_keeper_is_watchruns_own_failure(box):
    terminal = box.start("exec sleep 99")
    os.kill(box.status()["pids"]["keeper"], signal.SIGKILL)
    assert terminal.wait() == 125
    assert terminal.shows("the keeper died")
    assert (box.status()["process"], box.status()["verdict"]["state"]) == ("lost", "unknown")
    assert b"is lost" in box.watchrun("stop", "job").stderr
    assert box.watchrun("wait", "job").returncode == 125


def test_a_killed_relay_hangs_up_on_the_worker(box):
    terminal = box.start("exec sleep 99", "--restart", "on-failure")
    os.kill(terminal.pid, signal.SIGKILL)
    assert box.until(lambda run: run["phase"] == "ended")["exit_code"] == 128 + signal.SIGHUP


def test_a_run_leaves_no_process_and_no_socket(box):
    terminal = box.start("read line")
    box.until(lambda run: run["verdict"]["evidence"])
    terminal.type("\n")
    assert terminal.wait() == 0
    assert box.processes() == []
    assert [path for path in box.home.rglob("*") if path.is_socket() or path.is_symlink()] == []


def test_a_daemon_outlives_the_run_and_can_still_write(box):
    script = "mkfifo fifo; (cat fifo; echo late) & echo early"
    terminal = box.terminal(
        "sh", "-c", '{ "$0" -- sh -c "$1"; echo returned; } | cat', WATCHRUN, script
    )
    terminal.shows("returned")
    box.release()
    assert (terminal.finish(), terminal.output.split()) == (0, [b"early", b"returned", b"late"])


def test_nohup_is_honoured(box):
    script = "echo $$ >pid; kill -HUP $$; echo survived >said; exec sleep 99"
    terminal = box.terminal("nohup", WATCHRUN, "--name", "job", "--", "sh", "-c", script)
    box.until_lines("said")
    os.kill(terminal.pid, signal.SIGHUP)
    os.kill(terminal.pid, signal.SIGTERM)
    assert terminal.wait() == -signal.SIGTERM
    until(lambda: not alive(int(box.lines("pid")[0])))
