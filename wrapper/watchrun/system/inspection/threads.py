"""What a Linux thread is blocked on.

`wchan` names the kernel function, and its names vary, so only parts of them are matched.
"""

import os
import zlib

from watchrun.core.stored.samples import On
from watchrun.system.debug import suppress
from watchrun.system.family import read_proc
from watchrun.system.inspection.arguments import NO_LIMIT

AMBIGUOUS = b"wait_woken"  # a terminal or a TCP socket, reading or writing
_BY_NAME = (
    (b"futex", On.LOCK),
    (b"nanosleep", On.SLEEP),
    (b"poll", On.POLL),
    (b"select", On.POLL),
    (b"cqring", On.POLL),
    (b"do_wait", On.CHILD),
    (b"kernel_wait", On.CHILD),
    (b"sigsuspend", On.CHILD),
    (b"sigtimedwait", On.CHILD),
    (b"kernel_clone", On.CHILD),
    (b"pipe_write", On.FULL_PIPE),
    (b"pipe_wait_writable", On.FULL_PIPE),
    (b"sock_alloc_send", On.FULL_PIPE),
    (b"pipe_", On.EMPTY_PIPE),
    (b"wait_for_partner", On.EMPTY_PIPE),
    (b"fifo_open", On.EMPTY_PIPE),
    (b"unix_stream", On.EMPTY_PIPE),
    (b"lock_inode", On.FILE_LOCK),
    (b"flock", On.FILE_LOCK),
    (b"setlk", On.FILE_LOCK),
    (b"lock_file", On.FILE_LOCK),
    (b"accept", On.ACCEPT),
    (b"tty_read", On.TERMINAL),
    (b"tty_write", On.OUTPUT),
    (b"sk_", On.SOCKET),
    (b"skb_wait", On.SOCKET),
    (b"inet_", On.SOCKET),
    (b"signal_stop", On.STOPPED),
    (b"ptrace_stop", On.STOPPED),
)


def channel(task: str) -> bytes:
    """Empty for a thread that runs or whose wait is hidden, and while it is on a run queue.

    On a busy machine the scheduler leaves a thread queued for a while after it has gone to sleep.
    """
    with suppress(OSError):
        return read_proc(f"{task}/wchan").lstrip(b"0")
    return b""


def kind_of(name: bytes) -> On:
    return next((on for part, on in _BY_NAME if part in name), On.OTHER)


def is_timed(on: On, name: bytes, given: tuple[int, ...]) -> bool:
    """Whether a wait has a time limit, going by the argument that holds it."""
    if on is On.LOCK:
        return given[3] != 0
    if b"ep" in name:
        return given[3] not in NO_LIMIT and given[3] != 0
    return on is On.POLL and 0 in given[: 1 if b"select" in name else 2]  # it watches nothing


def wake_mark(task: str) -> int:
    """A number that changes whenever the thread has run."""
    with suppress(OSError):
        return zlib.crc32(read_proc(f"{task}/schedstat")) & 0xFFFFFF
    with suppress(OSError):
        return zlib.crc32(read_proc(f"{task}/status").rpartition(b"\nvoluntary")[2]) & 0xFFFFFF
    return 0


def terminal_has_reader(device: str) -> bool:
    """A blocked reader holds the terminal's read lock. A read of no bytes fails only on that."""
    try:
        fd = os.open(device, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError:
        return False
    try:
        os.read(fd, 0)
    except BlockingIOError:
        return True
    except OSError:
        pass
    finally:
        os.close(fd)
    return False


def lock_holder(pid: int, files: dict[int, str]) -> tuple[str, int | None]:
    """The file whose lock `pid` waits for, and the pid that holds it. `files` is by inode."""
    with suppress(OSError, ValueError, IndexError):
        rows = [line.split() for line in read_proc("/proc/locks").decode().splitlines()]
        for row in rows:
            inode = int(row[-3].rpartition(":")[2])
            if row[1] == "->" and int(row[-4]) in (pid, -1) and inode in files:
                holder = next(int(r[-4]) for r in rows if r[0] == row[0] and r[1] != "->")
                return files[inode], holder if holder > 0 else None
    return "", None
