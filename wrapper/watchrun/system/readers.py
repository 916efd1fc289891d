"""Who has a terminal's keyboard, and whether they have read what was typed."""

import contextlib
import os
import re
import termios
from collections.abc import Iterator

from watchrun.core.model import Reader
from watchrun.system.debug import suppress
from watchrun.system.descriptors import waiting_bytes
from watchrun.system.platform import PLATFORM

_SHELL = re.compile(r"(a|ba|da|z|k|mk|c|tc|fi|elvi|xon|pw)?sh|nu")
_INTERPRETER = re.compile(r"(python|pypy|node|deno|bun|ruby|perl|php|lua|luajit|tclsh|R)[\d.]*")
# These take whatever is typed for commands, whichever arguments they have.
_CONSOLE = re.compile(
    r"(ipython|irb|ghci|sqlite|duckdb|psql|mysql|mariadb|mongosh|redis-cli|gdb|lldb"
    r"|n?vim?|view|nano|emacs|less|more)[\d.]*"
)


def reader_of(device: str, foreground: int) -> Reader:
    """`foreground` is the process group that has the terminal."""
    import psutil  # few runs ever type

    programs, shell, only_scripts = set(), "", True
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):  # it has exited, or is not ours
            if os.getpgid(pid) != foreground or not _may_read(pid, device):
                continue
            words = (process := psutil.Process(pid)).cmdline() or [""]
            name = os.path.basename(words[0]).lstrip("-")
            if runs_what_is_typed(name, words[1:]):
                shell = name
            only_scripts &= bool(_SHELL.fullmatch(name))
            programs.add((pid, process.exe()))
    return Reader(frozenset(programs), shell, only_scripts)


def runs_what_is_typed(name: str, arguments: list[str]) -> bool:
    """A shell or an interpreter does so unless it was given a script or a command."""
    if not _SHELL.fullmatch(name) and not _INTERPRETER.fullmatch(name):
        return bool(_CONSOLE.fullmatch(name))
    letters, is_value = "", False
    for word in arguments:
        if not word.startswith("-") and not is_value:
            return "i" in letters and "c" not in letters
        letters += word[1:] if re.fullmatch(r"-[A-Za-z]+", word) else ""
        is_value = bool(re.fullmatch(r"-[a-z]*[oO]|--rcfile|--init-file", word))
    return not any(word.startswith(("-m", "--eval")) for word in arguments)


def _may_read(pid: int, device: str) -> bool:
    if not PLATFORM.has_proc:
        return True
    links = {}
    for fd in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(OSError):  # it has been closed since
            links[fd] = os.readlink(f"/proc/{pid}/fd/{fd}")
    return links.get("0") == device or "/dev/tty" in links.values()


@contextlib.contextmanager
def _opened(device: str) -> Iterator[int]:
    fd = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        yield fd
    finally:
        os.close(fd)


def unread(device: str) -> int:
    """In line mode, only whole lines count."""
    with suppress(OSError), _opened(device) as fd:
        return waiting_bytes(fd)
    return 0


def discard_unread(device: str) -> None:
    with suppress(OSError, termios.error), _opened(device) as fd:
        termios.tcflush(fd, termios.TCIFLUSH)
