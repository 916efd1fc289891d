"""Who has a terminal's keyboard, and whether they have read what was typed."""

import contextlib
import math
import os
import re
import termios
from collections.abc import Iterator
from typing import TYPE_CHECKING

from watchrun.core.model import Reader
from watchrun.core.stored.samples import On
from watchrun.system import terminal
from watchrun.system.clock import moment, now
from watchrun.system.debug import suppress
from watchrun.system.descriptors import links_of, waiting_bytes
from watchrun.system.family import read_proc
from watchrun.system.inspection import arguments as calls
from watchrun.system.inspection import threads
from watchrun.system.platform import PLATFORM

if TYPE_CHECKING:
    import psutil

START_LAG = 0.03  # a start time is rounded down, and a message is stamped a little late
_SHELL = re.compile(r"(a|ba|da|z|k|mk|c|tc|fi|elvi|xon|pw)?sh|nu")
_INTERPRETER = re.compile(r"(python|pypy|node|deno|bun|ruby|perl|php|lua|luajit|tclsh|R)[\d.]*")
# These take whatever is typed for commands, whichever arguments they have.
_CONSOLE = re.compile(
    r"(ipython|irb|ghci|sqlite|duckdb|psql|mysql|mariadb|mongosh|redis-cli|gdb|lldb"
    r"|n?vim?|view|nano|emacs|less|more)[\d.]*"
)


def _candidates(device: str, foreground: int) -> Iterator[tuple["psutil.Process", str, bool]]:
    """Each process that could read the terminal, its name, and whether it would run a line."""
    import psutil  # few runs ever type

    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):  # it has exited, or is not ours
            if os.getpgid(pid) == foreground and _may_read(pid, device):
                words = (process := psutil.Process(pid)).cmdline() or [""]
                name = os.path.basename(words[0]).lstrip("-")
                yield process, name, runs_what_is_typed(name, words[1:])


def shell_at(device: str, foreground: int) -> str:
    """`Reader.shell`, without the cost of the rest."""
    return next((name for _, name, runs in _candidates(device, foreground) if runs), "")


def reader_of(device: str, foreground: int, said_at: float = math.inf) -> Reader:
    """`foreground` is the process group that has the terminal.

    A program that has started since `said_at` is left out, unless there are only scripts
    beside it: a script may need one to read its own prompt.
    """
    import psutil

    found = sorted(_candidates(device, foreground), key=lambda each: _started_at(each[0].pid))
    # The first may have spoken as soon as it started.
    older = [it for it in found if _started_at(it[0].pid) < said_at - START_LAG * (it != found[0])]
    has_own_reader = not all(_SHELL.fullmatch(name) for _, name, _ in older)
    names, listening, shell, is_awaited = {}, set(), "", False
    for process, name, runs in older if has_own_reader else found:
        pid, shell = process.pid, name if runs else shell
        with contextlib.suppress(OSError, psutil.Error):
            names[program := (pid, process.exe())] = name
            fds, waits = descriptors_on(pid, {device, "/dev/tty"}), waits_of(pid)
            polls = [wait for wait in waits.values() if is_poll(wait)]
            if polls and any(c.status == psutil.CONN_LISTEN for c in process.net_connections()):
                polls = []  # a server waits for its clients
            reads = [calls.read(pid, task) for task, wait in waits.items() if _may_be_a_read(wait)]
            is_sure = epoll_watches(pid, fds) or any(str(it[0]) in fds for it in reads if it)
            if is_sure or polls or None in reads:
                listening.add(program)
            is_awaited |= is_sure or any(b"select" in wait for wait in polls)
    takers = listening if is_awaited and listening else set(names)
    only_scripts = all(_SHELL.fullmatch(names[each]) or names[each] == "sleep" for each in takers)
    return Reader(frozenset(names), shell, only_scripts, frozenset(names.keys() - takers))


def _started_at(pid: int) -> float:
    """psutil's start times may be a second off. Where there is no /proc, everything is old."""
    with suppress(OSError, ValueError, IndexError):
        ticks = int(read_proc(f"/proc/{pid}/stat").rpartition(b")")[2].split()[19])
        return now() - moment().boot + ticks / os.sysconf("SC_CLK_TCK")
    return -math.inf


def runs_what_is_typed(name: str, arguments: list[str]) -> bool:
    """A shell or an interpreter does so unless it was given a script or a command."""
    if not _SHELL.fullmatch(name) and not _INTERPRETER.fullmatch(name):
        return bool(_CONSOLE.fullmatch(name))
    letters, is_value = "", False
    for word in arguments:
        if not word.startswith("-") and not is_value:
            return "i" in letters and not ("c" in letters and _SHELL.fullmatch(name))
        letters += word[1:] if re.fullmatch(r"-[A-Za-z]+", word) else ""
        is_value = bool(re.fullmatch(r"-[a-z]*[oO]|--rcfile|--init-file", word))
    return not any(word.startswith(("-m", "--eval")) for word in arguments)


def _may_read(pid: int, device: str) -> bool:
    if not PLATFORM.has_proc:
        return True
    return "0" in descriptors_on(pid, {device}) or bool(descriptors_on(pid, {"/dev/tty"}))


def descriptors_on(pid: int, names: set[str]) -> set[str]:
    return {fd for fd, link in links_of(pid).items() if link in names}


def waits_of(pid: int) -> dict[int, bytes]:
    """The kernel's name for the wait of each thread."""
    with suppress(OSError):
        return {int(it.name): threads.channel(it.path) for it in os.scandir(f"/proc/{pid}/task")}
    return {}


def is_poll(wait: bytes) -> bool:
    """A `select` or a `poll`, which does not show what it watches."""
    return threads.kind_of(wait) is On.POLL and b"ep" not in wait


def _may_be_a_read(wait: bytes) -> bool:
    return wait == threads.AMBIGUOUS or threads.kind_of(wait) is On.TERMINAL


def epoll_watches(pid: int, fds: set[str]) -> bool:
    with suppress(OSError):
        for fd in descriptors_on(pid, {"anon_inode:[eventpoll]"}):
            rows = map(str.split, read_proc(f"/proc/{pid}/fdinfo/{fd}").decode().splitlines())
            if any(row[0] == "tfd:" and row[1] in fds for row in rows):
                return True
    return False


def unread(device: str) -> int:
    """In line mode, only whole lines count."""
    with suppress(OSError), terminal.opened(device) as fd:
        return waiting_bytes(fd)
    return 0


def discard_unread(device: str) -> None:
    with suppress(OSError, termios.error), terminal.opened(device) as fd:
        termios.tcflush(fd, termios.TCIFLUSH)
