"""The worker's side of $WATCHRUN_SOCKET. No call raises, or waits for more than a moment."""

import contextlib
import errno
import itertools
import os
import socket
import time
import zlib
from collections.abc import Iterator

_MAX_VALUE = 500  # characters of up to 4 bytes: macOS drops a datagram of more than 2,048
_PATIENCE = 0.5  # for room in the socket, which on Linux may hold as few as ten datagrams
_unread: set[str] = set()  # sockets that were waited for in vain
_steps = itertools.count(1)
_phases: list[list[str]] = []  # each in a list of its own, to be removed by identity


def tell(key: str, value: object = "") -> None:
    """Send one message. It is dropped if watchrun is absent or behind."""
    _send({key: str(value)[-_MAX_VALUE:]})


def _send(fields: dict[str, str], patience: float = 0.0) -> None:
    """`patience` is for a message that no later one makes up for. It runs out only once."""
    if address := os.environ.get("WATCHRUN_SOCKET"):
        lines = (f"{key}={' '.join(value.splitlines())}" for key, value in fields.items())
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.settimeout(0 if address in _unread else patience)
            if patience:
                _unread.add(address)
            out.connect(address)  # only a connected socket is told when there is room
            _put(out, "\n".join(lines).encode(errors="replace"))
            _unread.discard(address)


def _put(out: socket.socket, datagram: bytes) -> None:
    """macOS does not wait for room, whatever the timeout is."""
    deadline = time.monotonic() + (out.gettimeout() or 0.0)
    while True:
        try:
            out.send(datagram)
            return
        except OSError as error:
            if error.errno != errno.ENOBUFS or time.monotonic() >= deadline:
                raise
        time.sleep(0.005)


def _shortened(value: object) -> str:
    """Long values that differ anywhere stay different."""
    text, room = str(value), _MAX_VALUE // 2 - 10
    if len(text) <= room:
        return text
    return f"{text[:room]} {zlib.crc32(text.encode(errors='replace')):08x}"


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


def turn_start() -> None:
    """Say that work on a new message has begun."""
    _send({"TURN": "start"}, _PATIENCE)


def turn_done(message: object = "") -> None:
    """Say that the turn is over, and that the next message is awaited."""
    end = str(message).rstrip().encode(errors="replace")[-4 * _MAX_VALUE :]
    _send({"TURN": "done", "MESSAGE": end.decode(errors="ignore")}, _PATIENCE)


def call(action: object) -> None:
    """Say that a tool call has begun. The next `step`, or the end of the turn, ends it."""
    _send({"CALL": _shortened(action)})


def step(action: object, result: object = "", outcome: str = "") -> None:
    """Report one tool call, whose `outcome` is "ok", "failed" or "edited". Loops show in these."""
    told = {"OUTCOME": str(outcome)[:10]} if outcome else {}
    _send({"STEP": _shortened(action), "RESULT": _shortened(result)} | told)


def cost(total: float) -> None:
    """Report what this attempt has cost so far."""
    _send({"COST": str(total)[:_MAX_VALUE]}, _PATIENCE)


def tokens(total: int) -> None:
    """Report how many tokens this attempt has used so far."""
    _send({"TOKENS": str(total)[:_MAX_VALUE]}, _PATIENCE)


def limit(why: object = "", resets_in: float | None = None) -> None:
    """Say that a usage or rate limit was hit, and in how many seconds it resets, if known."""
    fields = {"LIMIT": str(why)[: _MAX_VALUE - 20]}
    if resets_in is not None:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            fields["RESETS"] = str(time.time() + float(resets_in))
    _send(fields, _PATIENCE)


def fatal(why: object) -> None:
    """Say that no restart can help. The run is given up, quoting `why`."""
    _send({"FATAL": str(why)[:_MAX_VALUE]}, _PATIENCE)


def session(name: object) -> None:
    """Name this conversation. Later attempts find the name in $WATCHRUN_SESSION."""
    _send({"SESSION": str(name)[:_MAX_VALUE]}, _PATIENCE)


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
