"""What watchrun was started with, so that the worker can be started with the same."""

import contextlib
import os
import resource
import signal
from typing import NoReturn

from watchrun.system.debug import suppress
from watchrun.system.platform import PLATFORM

CATCHABLE = frozenset(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})
IGNORED_BY_PYTHON = frozenset({signal.SIGPIPE, signal.SIGXFSZ})


def environment() -> dict[str, str]:
    """Python sets LC_CTYPE for itself under the C locale. The worker must not inherit that."""
    found = dict(os.environ)
    if PLATFORM.has_proc and "LC_CTYPE" in found:
        with suppress(OSError), open("/proc/self/environ", "rb") as original:
            given = [v for v in original.read().split(b"\0") if v.startswith(b"LC_CTYPE=")]
            del found["LC_CTYPE"]
            found.update(("LC_CTYPE", os.fsdecode(v.partition(b"=")[2])) for v in given)
    return found


def ignored_signals() -> frozenset[int]:
    """Such as nohup's SIGHUP. Those that Python itself ignores do not count."""
    candidates = CATCHABLE - IGNORED_BY_PYTHON
    return frozenset(n for n in candidates if signal.getsignal(n) is signal.SIG_IGN)


def blocked_signals() -> frozenset[int]:
    return frozenset(signal.pthread_sigmask(signal.SIG_BLOCK, ()))


def restore_signals(ignored: frozenset[int], blocked: frozenset[int]) -> None:
    for number in CATCHABLE:
        signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def loosen_umask() -> int:
    """Gives the umask, and lifts from it what would keep us out of our own files."""
    given = os.umask(0o077)
    os.umask(given & 0o077)
    return given


def open_descriptors() -> set[int]:
    found = set()
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):  # the listing's own descriptor is closed by now
            os.get_inheritable(int(name))
            found.add(int(name))
    return found


def exit_as(status: int) -> NoReturn:
    """Exit with this status or, if it is negative, die by that signal."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the worker's core is the useful one
        if -status in CATCHABLE:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        os.kill(os.getpid(), -status)
        status = 128 - status  # PID 1 survives its own signals
    os._exit(status)
