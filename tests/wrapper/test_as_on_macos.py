"""Where macOS differs from Linux. Each test has Python imitate what its kernel or psutil does."""

import errno
import signal
import socket
import termios
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import HANGS, alive, stopped, until
from watchrun import api
from watchrun.agents import hook
from watchrun.relay.signals import SignalListener
from watchrun.runs import sockets
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system.platform import PLATFORM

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


@pytest.mark.parametrize(
    ("sent", "meanwhile", "passed_on"),
    [("TERM", "TERM", "TERM"), ("TERM", "USR2", "TERM USR2"), ("TSTP", "CONT", "CONT")],
)
def test_a_signal_is_seen_though_it_waits_on_another_thread(
    monkeypatch, sent, meanwhile, passed_on
):
    """`sigpending` shows only the caller's own, and `sigwait` goes through the threads in order."""
    first, own, heard = {signal.Signals[f"SIG{sent}"]}, set(), []
    later = [signal.Signals[f"SIG{meanwhile}"]]

    def sigwait(wanted):
        for waiting in (first, own):
            if found := waiting & set(wanted):
                waiting.remove(min(found))
                return min(found)
        raise TimeoutError  # it would wait for ever

    monkeypatch.setattr(PLATFORM, "has_linux_calls", False)
    monkeypatch.setattr(signal, "sigwait", sigwait)
    monkeypatch.setattr(signal, "sigpending", lambda: set(own))
    monkeypatch.setattr(signal, "pthread_kill", lambda _, number: own.add(number))
    monkeypatch.setattr(time, "sleep", lambda _: later and first.add(later.pop()))
    witness = SimpleNamespace(also_got=lambda _: True)
    with pytest.raises(TimeoutError):
        SignalListener(witness, lambda _: True, lambda number, *_: heard.append(number)).run()
    assert [number.name.removeprefix("SIG") for number in heard] == passed_on.split()


def test_the_socket_holds_more_than_a_few_messages(tmp_path, monkeypatch):
    """It starts with 4 kB there, and a message that does not fit is refused."""

    class Small(socket.socket):
        def bind(self, address):
            self.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            super().bind(address)

    monkeypatch.setattr(PLATFORM, "has_linux_calls", False)
    monkeypatch.setattr(socket, "socket", Small)
    listeners = sockets.listen(run := Run(tmp_path), attachable=False)
    with listeners.control, listeners.notify:
        sockets.remove(run, listeners.folder)
        assert listeners.notify.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) > 100_000


@pytest.mark.parametrize("send", [api.turn_done, lambda: hook.send(b"TURN=done", "there", 30)])
def test_a_message_waits_for_room_though_the_socket_does_not(monkeypatch, send):
    tries = []

    class Full(socket.socket):
        def connect(self, address):
            pass

        def send(self, data):
            tries.append(data)
            if len(tries) == 1:
                raise OSError(errno.ENOBUFS, "No buffer space available")

    monkeypatch.setenv("WATCHRUN_SOCKET", "there")
    monkeypatch.setattr(socket, "socket", Full)
    monkeypatch.setattr(hook, "_socket", socket)
    send()
    assert len(tries) == 2 and tries[1].startswith(b"TURN=done")


@pytest.mark.parametrize(("cap", "status"), [("250M", 0), ("50M", 124)])
def test_forks_are_not_charged_for_the_pages_that_they_share(box, cap, status):
    """psutil needs root there to tell a process's own pages."""
    source = """import psutil
def denied(process):
    raise psutil.AccessDenied(process.pid)
psutil.Process.memory_full_info = denied"""
    pool = """import os, time
table = b"x" * (80 << 20)
children = [os.fork(), os.fork()]
time.sleep(2.5)"""
    result = box.bash(f"{imitating(box, source)} --max-memory {cap} -- {box.script('p.py', pool)}")
    assert result.returncode == status


LAUNCH_SERVICES = """import os, sys, types
from watchrun.system.platform import PLATFORM
PLATFORM.titles_reach_desktop, users, prepared = True, set(), []
def set_to(title, fork_safe=False):
    users.add(fork_safe or os.getpid())
    len(users) > 1 and os._exit(139)
    print(title, file=open("titles", "a"))
sys.modules["setproctitle"] = types.SimpleNamespace(setproctitle=set_to, setthreadtitle=len)
sys.modules["processtitle"] = types.SimpleNamespace(
    prepare=lambda fork_safe_only=False: prepared.append(fork_safe_only),
    set_to=lambda title: set_to(title, prepared == [True]),
)"""


def test_a_title_is_set_on_both_sides_of_a_fork(box):
    """Launch Services crashes in a fork of a process that has used it."""
    subject = box.terminal("sleep", "99").pid
    result = box.bash(f"{imitating(box, LAUNCH_SERVICES)} adopt {subject} --on-alert 'echo s3cret'")
    assert result.returncode == 0
    assert box.lines("titles") == [
        f"watchrun adopt {subject} --on-alert ***",
        "watchrun: watcher of run 1",
    ]
