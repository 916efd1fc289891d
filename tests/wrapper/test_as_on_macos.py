"""Where macOS differs from Linux. Each test has Python imitate what its kernel or psutil does."""

import signal
import termios
from pathlib import Path

import pytest

from harness import HANGS, alive, stopped, until
from watchrun.runs.home import Home

LAUNCH = "\nfrom watchrun.cli.main import main\nmain()"


def imitating(box, source):
    return "WATCHRUN_PORTABLE=1 " + box.script("macos.py", source + LAUNCH)


def test_the_relay_reads_the_pty_until_the_keeper_has_exited(box):
    """An exiting session leader waits there until its terminal's output has been read."""
    source = """import os
leave = os._exit
def drain_and_leave(status):
    if os.getsid(0) == os.getpid():
        open(1, "wb", closefd=False).write(b"late" * 100_000)
    leave(status)
os._exit = drain_and_leave"""
    terminal = box.terminal("sh", "-c", f"{imitating(box, source)} -- true; echo status $?")
    assert terminal.shows("status 0")
    assert terminal.output.count(b"late") == 100_000


@pytest.mark.parametrize("call", ["environ", "ppid", "cmdline", "status", "create_time"])
def test_no_error_in_looking_at_a_process_ends_the_run(box, call):
    """psutil 7.2.2 raises SystemError for some processes."""
    source = f"""import os, psutil
real = psutil.Process.{call}
def flaky(process):
    if os.path.exists("pid") and open("pid").read().strip() == str(process.pid):
        raise SystemError("returned a result with an exception set")
    return real(process)
psutil.Process.{call} = flaky"""
    worker = f"sh -c '(sleep 99 & echo $! >pid); {HANGS}'"
    box.job(f"{imitating(box, source)} --name job -- {worker}")
    box.until_pid()
    pid = box.until(lambda run: run["pids"]["worker"])["pids"]["worker"]
    box.tell("pause")
    until(lambda: stopped(pid))
    box.tell("resume")
    box.release()
    assert box.until(lambda run: run["ended_at"])["exit_status"] == 0


HIDES_ENVIRONMENTS = """import psutil
real = psutil.Process.environ
psutil.Process.environ = lambda p: {} if p.name() in ("sh", "dash", "sleep") else real(p)"""


def test_an_escaped_shell_is_found_through_its_child(box):
    """The environment of one of Apple's own programs reads as empty."""
    child = box.script("child.py", "import time; print(1, flush=True); time.sleep(99)")
    (box.work / "escapes").write_text(f"echo $$ >pid; {child} >up; sleep 99")
    box.job(f"{imitating(box, HIDES_ENVIRONMENTS)} --name job -- sh -c '(sh escapes &); sleep 99'")
    box.until_lines("up")
    box.tell("stop")
    assert not alive(box.until_pid())


def test_an_orphan_with_a_hidden_environment_is_known_from_having_been_seen(box):
    worker = f"sh -c '(sleep 99 & echo $! >pid; {HANGS}); echo x >orphaned; sleep 99'"
    box.job(f"{imitating(box, HIDES_ENVIRONMENTS)} --name job -- {worker}")
    orphan = box.until_pid()
    notes = Path(Home(box.home).find("job").socket("members"))
    until(lambda: notes.exists() and f"{orphan}@" in notes.read_text())
    box.release()
    box.until_lines("orphaned")
    box.tell("stop")
    assert not alive(orphan)


@pytest.mark.parametrize("flag", ["PENDIN", "FLUSHO"])
def test_a_state_that_the_kernel_keeps_among_the_modes_is_no_change_of_them(box, flag):
    source = f"""import os, termios
real = termios.tcgetattr
def with_state(fd):
    modes = real(fd)
    modes[3] |= termios.{flag} * os.path.exists("up")
    return modes
termios.tcgetattr = with_state"""
    worker = f"sh -c 'touch up; echo up >&2; {HANGS}'"
    terminal = box.terminal("sh", "-c", f"{imitating(box, source)} -- {worker} | cat")
    terminal.shows("up")
    assert termios.tcgetattr(terminal.fd)[3] & termios.ICANON


def test_with_no_terminal_outside_a_prompt_fails_at_once(box):
    """A session leader cannot give up its terminal there, so there must be none to give up."""
    source = """import fcntl, termios
real = fcntl.ioctl
def refusing(fd, request, *rest):
    if request == termios.TIOCNOTTY:
        raise OSError(22, "Invalid argument")
    return real(fd, request, *rest)
fcntl.ioctl = refusing"""
    result = box.bash(f"{imitating(box, source)} -- sh -c 'read word </dev/tty'")
    assert result.returncode != 0
    assert b"/dev/tty" in result.stderr


@pytest.mark.parametrize(("name", "dies"), [("SEGV", False), ("ABRT", False), ("TERM", True)])
def test_a_workers_crash_is_not_repeated_as_pythons(box, name, dies):
    number = signal.Signals[f"SIG{name}"]
    result = box.finish(f"ulimit -c 0; kill -{name} $$", WATCHRUN_PORTABLE="1")
    assert result.returncode == (-number if dies else 128 + number)
