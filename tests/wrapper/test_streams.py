import os
import random
import subprocess
import sys

import pytest

from harness import EAGER, PATIENCE, WATCHRUN, tool

BYTES = random.Random(1).randbytes(3_000_000)


def shell(box, script):
    """With watchrun on the PATH, as a person would type it."""
    return box.run(tool("bash"), "-c", script)


@pytest.mark.parametrize("flags", [(), ("--restart", "on-failure")])
def test_pipes_carry_every_byte(box, flags):
    assert box.finish("cat", *flags, stdin=BYTES).stdout == BYTES
    assert box.watchrun("logs", "job").stdout == BYTES


def test_stderr_stays_apart(box):
    result = box.finish("echo out; echo err >&2")
    assert (result.stdout, result.stderr) == (b"out\n", b"err\n")


def test_joined_streams_keep_their_order(box):
    result = shell(box, "watchrun -- sh -c 'for n in $(seq 300); do echo o; echo e >&2; done' 2>&1")
    assert result.stdout == b"o\ne\n" * 300


def test_only_the_streams_that_were_terminals_are_terminals(box):
    probe = "for n in 0 1 2; do test -t $n && echo $n >>ttys; done; true"
    assert box.terminal("sh", "-c", '"$0" -- sh -c "$1" >out', WATCHRUN, probe).wait() == 0
    assert box.lines("ttys") == ["0", "2"]


def test_with_no_terminal_outside_there_is_none_inside(box):
    assert box.finish("echo hello >/dev/tty").returncode != 0


@pytest.mark.parametrize("data", [b"", b"abc", b"abc\n"])
def test_pty_forces_a_terminal_and_passes_on_the_end_of_input(box, data):
    result = box.finish("test -t 0 && test -t 1 && cat >got", "--pty", stdin=data)
    assert (result.returncode, (box.work / "got").read_bytes()) == (0, data)


def test_arguments_arrive_verbatim(box):
    words = [b"a b", b"", b"--", b"--help", b"$HOME", "ไทย".encode(), b"\xff\xfe"]
    assert box.watchrun("--", "printf", "%s|", *words).stdout == b"|".join(words) + b"|"
    assert box.watchrun("why", "printf").returncode == 0


def test_the_environment_gains_only_watchruns_own_variables(box):
    box.env = {k: v for k, v in box.env.items() if not k.startswith(("LC_", "LANG"))}
    by_sh = {"PWD", "OLDPWD", "SHLVL", "_"}  # pip starts a script with sh if its path has spaces
    bare, wrapped = (
        set(box.run(*prefix, "env", "-0", LANG="C").stdout.split(b"\0"))
        for prefix in ((), (WATCHRUN, "--"))
    )
    assert {entry.partition(b"=")[0].decode() for entry in bare ^ wrapped} - by_sh == {
        "WATCHRUN_NAME", "WATCHRUN_ID", "WATCHRUN_ATTEMPT", "WATCHRUN_SOCKET",
    }  # fmt: skip


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "probe", ["grep '^Sig[IB]' /proc/self/status", "ls /proc/self/fd", "umask"]
)
def test_no_state_of_watchruns_leaks_into_the_worker(box, probe):
    before = "trap '' USR1; umask 027; exec 7</dev/null;"
    bare, wrapped = (shell(box, f'{before} {pre} sh -c "{probe}"') for pre in ("", "watchrun --"))
    assert wrapped.stdout == bare.stdout != b""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("names", ["PIPE", "XFSZ", "PIPE XFSZ"])
def test_signals_that_python_ignores_stay_as_the_calling_shell_has_them(box, names):
    probe = "grep ^SigIgn /proc/self/status"
    script = f"trap '' {names}; {probe}; watchrun -- {probe}; true"
    bare, wrapped = shell(box, script).stdout.splitlines()
    assert wrapped == bare


def test_a_service_ignores_a_broken_pipe(box):
    worker = "sh -c 'kill -PIPE $$; echo alive'"
    assert shell(box, f"SYSTEMD_EXEC_PID=$$ exec watchrun -- {worker}").stdout == b"alive\n"


@pytest.mark.parametrize("fd", [0, 1, 2])
def test_a_closed_stream_stays_closed(box, fd):
    assert shell(box, f"watchrun -- sh -c 'test ! -e /dev/fd/{fd}' {fd}>&-").returncode == 0


def test_input_that_the_worker_leaves_is_there_for_the_next_command(box):
    result = shell(box, "printf 'a\\nb\\n' | { watchrun -- sh -c 'read line'; cat; }")
    assert result.stdout == b"b\n"


def test_a_reader_that_leaves_breaks_the_workers_pipe(box):
    result = shell(box, "watchrun --restart on-failure -- yes | head -c1; echo ${PIPESTATUS[0]}")
    assert (result.stdout, result.stderr) == (b"y141\n", b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_could_not_be_written_is_no_success(box):
    result = shell(box, "watchrun --pty -- echo hello >/dev/full")
    assert (result.returncode, b"cannot write to" in result.stderr) == (125, True)


def test_a_blocked_reader_is_no_stall_and_loses_nothing(box):
    argv = [WATCHRUN, "--name", "job", *EAGER, "--", "seq", "300000"]
    with subprocess.Popen(
        argv, cwd=box.work, env=box.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:  # fmt: skip
        box.until(lambda run: run["transport"] == "blocked")
        box.outlast_a_stall()
        run = box.status()
        output = process.communicate(timeout=PATIENCE)[0]
    assert (run["verdict"]["state"], run["restarts"]) == ("idle", 0)
    assert output == b"".join(b"%d\n" % n for n in range(1, 300001))


def test_the_log_keeps_the_newest_output_within_its_cap(box):
    result = box.finish("seq 500000", "--log-size", "64K")
    assert result.stdout.count(b"\n") == 500000
    assert sum(path.stat().st_size for path in box.home.glob("runs/*/*.log")) <= 64 << 10
    logs = box.watchrun("logs", "job")
    assert len(logs.stdout) > 32 << 10
    assert result.stdout.endswith(logs.stdout)
    assert b"not kept" in logs.stderr


def test_the_worker_runs_on_when_its_state_folder_is_removed(box):
    result = box.finish('until rm -rf "$WATCHRUN_HOME"; do :; done 2>&-; seq 100000; exit 3')
    assert (result.returncode, result.stdout.count(b"\n"), result.stderr) == (3, 100000, b"")


def test_keystrokes_and_the_environment_never_reach_the_disk(box):
    script = "stty -echo; echo ready; read typed; read sent; echo thanks ${#typed} ${#sent}"
    terminal = box.start(script, "--on-alert", "true flag-secret-77", API_KEY="env-secret-77")
    terminal.shows("ready")
    box.until(lambda run: run["verdict"]["evidence"])
    terminal.type("typed-secret-77\n")
    box.tell("send", "sent-secret-77", "--enter")
    assert terminal.wait() == 0
    assert b"thanks 15 14" in box.stored()
    assert b"secret-77" not in box.stored()
