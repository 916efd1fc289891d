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
_FAULTS = frozenset({signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE})
# What the relay passes on. macOS hangs on a fault that is blocked, and sends a writer's own SIGPIPE
# to its whole process.
HEARD = CATCHABLE if PLATFORM.has_linux_calls else CATCHABLE - _FAULTS - IGNORED_BY_PYTHON
_CRASHES = _FAULTS | {signal.SIGABRT, signal.SIGQUIT, signal.SIGSYS, signal.SIGTRAP}
_SHELLS = ("sh", "bash", "dash", "zsh")
_PR_SET_DUMPABLE = 4
OWN_DESCRIPTORS = 64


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
    """Such as nohup's SIGHUP."""
    candidates = CATCHABLE - IGNORED_BY_PYTHON
    found = frozenset(n for n in candidates if signal.getsignal(n) is signal.SIG_IGN)
    return found | _ignored_before_python()


def _ignored_before_python() -> frozenset[int]:
    """Python ignores PIPE and XFSZ as it starts, and forgets how it found them.

    The caller may tell. A shell hands down what it ignores, and systemd by default ignores PIPE for
    a service. Most other programs that ignore PIPE restore it for their children.
    """
    if os.environ.get("SYSTEMD_EXEC_PID") == str(os.getpid()):
        return frozenset({signal.SIGPIPE})
    if PLATFORM.has_proc:
        with suppress(OSError, IndexError), open(f"/proc/{os.getppid()}/status", "rb") as status:
            mask = int(status.read().partition(b"\nSigIgn:")[2].split()[0], 16)
            found = frozenset(n for n in IGNORED_BY_PYTHON if mask >> (n - 1) & 1)
            if found and os.path.basename(os.readlink(f"/proc/{os.getppid()}/exe")) in _SHELLS:
                return found
    return frozenset()


def blocked_signals() -> frozenset[int]:
    return frozenset(signal.pthread_sigmask(signal.SIG_BLOCK, ()))


def hold_signals() -> None:
    """Keep each signal pending until it is waited for. macOS would drop one that is ignored."""
    signal.pthread_sigmask(signal.SIG_SETMASK, HEARD)
    if not PLATFORM.has_linux_calls:
        for number in HEARD:
            signal.signal(number, lambda *_: None)


def restore_signals(ignored: frozenset[int], blocked: frozenset[int]) -> None:
    for number in CATCHABLE:
        wanted = signal.SIG_IGN if number in ignored else signal.SIG_DFL
        if signal.getsignal(number) is not wanted:
            signal.signal(number, wanted)
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def loosen_umask() -> int:
    """Gives the umask, and lifts from it what would keep us out of our own files."""
    given = os.umask(0o077)
    os.umask(given & 0o077)
    return given


def make_room_beside(descriptors: set[int]) -> tuple[int, int] | None:
    """Raise the limit on open files if these leave too few. Gives the old limits if it did."""
    soft, hard = given = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = len(descriptors) + OWN_DESCRIPTORS
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return None
    wanted = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return given


def open_descriptors() -> set[int]:
    found = set()
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):  # the listing's own descriptor is closed by now
            os.get_inheritable(int(name))
            found.add(int(name))
    return found


def exit_as(status: int) -> NoReturn:
    """Exit with this status or, if it is negative, die by that signal.

    Where such a death would be reported as a crash of Python's, exit as a shell would instead.
    """
    if status >= 0:
        os._exit(status)
    number = -status
    if not (PLATFORM.reports_crashes and number in _CRASHES):
        _leave_no_core()
        if number in CATCHABLE:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        signal.raise_signal(number)
    os._exit(128 + number)  # PID 1 also gets here, since it survives its own signals


def _leave_no_core() -> None:
    """The worker's core is the useful one. A crash reporter such as apport ignores the limit."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if PLATFORM.has_linux_calls:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
