"""What can be learned of a descriptor that is shared with the worker, without using it."""

import errno
import fcntl
import os
import stat
import sys
import termios
from collections.abc import Callable, Iterable

from watchrun.system import waiting
from watchrun.system.debug import suppress, swallowed
from watchrun.system.family import read_proc
from watchrun.system.platform import PLATFORM

_IN_ACCESS = 1
_MAXPATHLEN = 1024


def is_stream(fd: int) -> bool:
    mode = os.fstat(fd).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def only_writes(fd: int) -> bool:
    return fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY


def is_unlocked_file(fd: int) -> bool:
    """A regular file on which this opening is known to hold no lock."""
    if PLATFORM.has_proc and stat.S_ISREG(os.fstat(fd).st_mode):
        with suppress(OSError):
            return b"\nlock:" not in read_proc(f"/proc/self/fdinfo/{fd}")
    return False


def waiting_bytes(fd: int) -> int:
    with suppress(OSError):
        return int.from_bytes(fcntl.ioctl(fd, termios.FIONREAD, bytes(4)), sys.byteorder)
    return 0


def to_null(*fds: int) -> None:
    """Close what they lead to, and keep their numbers taken."""
    null = os.open(os.devnull, os.O_RDWR)
    for fd in fds:
        os.dup2(null, fd, inheritable=fd < 3)
    os.close(null)


def is_one_opening(first: int, second: int) -> bool:
    """Of two descriptors of a regular file: whether they share an offset, as after `2>&1`.

    They then share their flags too, and this one means nothing to a regular file.
    """
    blocking, other = os.get_blocking(first), os.get_blocking(second)
    os.set_blocking(first, not blocking)
    followed = os.get_blocking(second) != other
    os.set_blocking(first, blocking)
    return followed


def reader_of(fd: int) -> int:
    """A descriptor from which `pread` reads this regular file, even if `fd` is write-only."""
    if fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR:
        return os.dup(fd)
    reader = os.open(_path_of(fd), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    if not os.path.sameopenfile(reader, fd):
        os.close(reader)
        raise FileNotFoundError(errno.ENOENT, "another file has taken its name")
    return reader


def _path_of(fd: int) -> str | bytes:
    """Only the link in /proc leads to a file that has been unlinked."""
    if sys.platform == "darwin":
        return fcntl.fcntl(fd, fcntl.F_GETPATH, bytes(_MAXPATHLEN)).partition(b"\0")[0]
    else:
        link = f"/proc/self/fd/{fd}"
        return link if PLATFORM.has_proc else os.readlink(link)


def watch_reads(fd: int) -> Callable[[], bool]:
    """Gives a test of whether anything may have been taken from this pipe or socket since now."""
    before = _state(fd)
    if waiting.readable(fd, 0) and not before[0] and not waiting_bytes(fd):
        return lambda: False  # it is at its end already
    if PLATFORM.has_linux_calls and (events := _inotify(fd)) is not None:
        # inotify does not hear `recv`, so what waits in a socket is counted as well.
        return lambda: waiting.readable(events, 0) or waiting_bytes(fd) < before[0]
    if not PLATFORM.has_linux_calls and stat.S_ISFIFO(os.fstat(fd).st_mode):
        return lambda: _state(fd) != before  # macOS stamps a pipe at each write
    return lambda: True


def _state(fd: int) -> tuple[int, int]:
    return waiting_bytes(fd), os.fstat(fd).st_mtime_ns


def _inotify(fd: int) -> int | None:
    import ctypes

    libc = ctypes.CDLL(None)
    if (events := libc.inotify_init1(os.O_CLOEXEC)) < 0:
        return None
    if libc.inotify_add_watch(events, b"/proc/self/fd/%d" % fd, _IN_ACCESS) < 0:
        os.close(events)
        return None
    return int(events)


def held_by(pids: Iterable[int], fds: set[int]) -> set[int]:
    """Those of our `fds` that one of these processes has open too. In doubt it has."""
    look = _held_by_proc if PLATFORM.has_proc else _held_by_psutil
    held: set[int] = set()
    for pid in pids:
        try:
            held |= look(pid, fds - held)
        except (FileNotFoundError, ProcessLookupError):
            continue
        except Exception as error:
            swallowed(error)
            return fds
        if held == fds:
            break
    return held


def _held_by_proc(pid: int, fds: set[int]) -> set[int]:
    files: dict[tuple[int, int], list[int]] = {}
    for fd in fds:
        files.setdefault(inode(fd), []).append(fd)
    threads = os.listdir(f"/proc/{pid}/task")  # a main thread that has exited lists nothing
    root = f"/proc/{pid}/task/{threads[-1]}"
    held = set()
    for name in os.listdir(f"{root}/fd"):
        try:
            for fd in files.get(inode(f"{root}/fd/{name}"), ()):
                if _opening(f"{root}/fdinfo/{name}") == _opening(f"/proc/self/fdinfo/{fd}"):
                    held.add(fd)
        except FileNotFoundError:
            continue
    return held


def inode(file: int | str) -> tuple[int, int]:
    found = os.stat(file)
    return found.st_dev, found.st_ino


def _opening(fdinfo: str) -> tuple[int, bool]:
    """What tells two openings of one file apart: a pipe's two ends, a lock's holder and waiter."""
    text = read_proc(fdinfo)
    flags = text.partition(b"flags:")[2].split(None, 1)[0]
    return int(flags, 8) & os.O_ACCMODE, b" FLOCK " in text


def _held_by_psutil(pid: int, fds: set[int]) -> set[int]:
    """psutil lists regular files only, so anything else counts as held."""
    import psutil

    files = {fd for fd in fds if stat.S_ISREG(os.fstat(fd).st_mode) and os.fstat(fd).st_nlink}
    if not files:
        return fds
    paths = [found.path for found in psutil.Process(pid).open_files()]
    theirs = {inode(path) for path in paths if os.path.exists(path)}
    return {fd for fd in fds if fd not in files or inode(fd) in theirs}


def links_of(pid: int) -> dict[str, str]:
    """What each of a process's descriptors leads to. Only Linux shows it."""
    found = {}
    with suppress(OSError):
        for fd in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):  # it has been closed since
                found[fd] = os.readlink(f"/proc/{pid}/fd/{fd}")
    return found
