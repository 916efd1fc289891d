"""The worker's side of $WATCHRUN_SOCKET. No call blocks or raises."""

import contextlib
import itertools
import os
import socket
from collections.abc import Iterator

_MAX_VALUE = 500  # characters of up to 4 bytes: macOS drops a datagram of more than 2,048
_steps = itertools.count(1)
_phases: list[list[str]] = []  # each in a list of its own, to be removed by identity


def tell(key: str, value: object = "") -> None:
    """Send one message. It is dropped if watchrun is absent or behind."""
    if address := os.environ.get("WATCHRUN_SOCKET"):
        line = " ".join(str(value)[-_MAX_VALUE:].splitlines())
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.settimeout(0)
            out.sendto(f"{key}={line}".encode(errors="replace"), address)


def heartbeat() -> None:
    """Say that the program lives. That is not progress."""
    tell("WATCHDOG", 1)


def progress(value: object = None) -> None:
    """Say that work was done. With a `value`, it counts only when that has changed."""
    tell("PROGRESS", f"step {next(_steps)} of process {os.getpid()}" if value is None else value)


def status(text: str) -> None:
    """Give `watchrun why` a line to show."""
    tell("STATUS", text)


def extend(seconds: float) -> None:
    """Ask not to be called stalled for this long from now."""
    tell("EXTEND_TIMEOUT_USEC", f"{seconds * 1e6:.0f}")


@contextlib.contextmanager
def phase(kind: str) -> Iterator[None]:
    """Put a block, or a function, under the timeout of this kind. Phases nest."""
    entry = [kind]
    _phases.append(entry)
    tell("PHASE", kind)
    try:
        yield
    finally:
        _phases[:] = [other for other in _phases if other is not entry]
        tell("PHASE", _phases[-1][0] if _phases else "")
