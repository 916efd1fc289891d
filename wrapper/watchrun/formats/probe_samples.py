"""Process samples that another recorder took beside a cast, as `ps`, `wchan` and `ss -ti` give.

One JSON object a line; docs/format.md has the fields.
"""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from watchrun.core.declared import MAX_MESSAGE, Declared, hear
from watchrun.core.errors import UserError
from watchrun.core.model import Source
from watchrun.core.stored.samples import (
    Change,
    Connection,
    Grade,
    On,
    Sample,
    TcpState,
    ThreadWait,
    TreeSample,
    Tty,
)
from watchrun.core.words.text import excerpt, quote
from watchrun.formats.cast import Timed, json_lines
from watchrun.system.inspection import threads
from watchrun.system.inspection.look import condense, outward

_LINKS = {
    "ESTAB": TcpState.OPEN,
    "SYN-SENT": TcpState.CONNECTING,
    "CLOSE-WAIT": TcpState.PEER_CLOSED,
}


class _Socket(Struct):
    state: str
    local: str
    peer: str
    pid: int = 0
    bytes_sent: int = 0
    bytes_received: int = 0
    lastsnd: int = 0
    lastrcv: int = 0


class _Process(Struct):
    pid: int
    name: str
    state: str = "S"
    waits: tuple[str, ...] = ()


class _Tty(Struct):
    icanon: bool
    echo: bool


class _Row(Struct):
    t: float
    cpu: float = 0.0
    tty: _Tty | None = None
    files: tuple[str, ...] = ()
    sockets: tuple[_Socket, ...] = ()
    processes: tuple[_Process, ...] = ()
    messages: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """msgspec reports a ValueError as a fault of the line."""
        for text in self.messages:
            if len(text.encode()) > MAX_MESSAGE:
                raise ValueError(f"a message is longer than the limit of {MAX_MESSAGE} bytes")
            if "=" not in text:
                raise ValueError(f"the message {quote(text, 40)} is not of the form KEY=value")


def read(path: Path) -> Iterator[Timed]:
    cpu, last, declared = 0.0, 0.0, Declared()
    for number, value in json_lines(path):
        try:
            row = msgspec.convert(value, _Row)
        except msgspec.ValidationError as error:
            raise UserError(f"{path}: line {number} is not a process sample: {error}") from error
        cpu, last = cpu + row.cpu / 100 * (row.t - last), row.t
        for text in row.messages:
            declared = hear(declared, text.encode(), row.t)
        waits = condense(wait for process in row.processes for wait in _waits(process))
        connections = [_connection(each) for each in row.sockets if each.state in _LINKS]
        changes = (  # with neither contents nor author, a changed file proves nothing
            Change(Source.FILE_CHANGE, Grade.DOUBTFUL, f"{excerpt(name)} changes")
            for name in row.files[:1]
        )
        yield row.t, Sample(
            TreeSample(len(row.processes), cpu, waits),
            Tty(row.tty.icanon, row.tty.echo) if row.tty else None,
            outward(connections, [each.local for each in row.sockets if each.state == "LISTEN"]),
            tuple(changes), declared=declared,
        )  # fmt: skip


def _waits(process: _Process) -> list[ThreadWait]:
    """Which thread is the main one is known only if they all wait alike."""
    kinds = {
        On.NOTHING if name == "0" else threads.kind_of(name.encode()) for name in process.waits
    }
    kinds = {On.STOPPED} if process.state == "T" else kinds
    return [
        ThreadWait(process.pid, excerpt(process.name), on, len(kinds) == 1) for on in sorted(kinds)
    ]


def _connection(found: _Socket) -> Connection:
    sent_last = found.bytes_sent > 0 and (not found.bytes_received or found.lastsnd < found.lastrcv)
    return Connection(
        found.local, found.peer, _LINKS[found.state], found.pid, True, found.bytes_sent,
        found.bytes_received, 0, sent_last,
    )  # fmt: skip
