"""A run's events: JSON lines, of which the newest megabyte or two is kept, and a digest."""

import fcntl
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from watchrun.core.events import Event
from watchrun.runs.directory import Run
from watchrun.system.debug import suppress

if TYPE_CHECKING:
    from watchrun.core.stored.history import History

CURRENT, OLDER, DIGEST = "events.jsonl", "events.1.jsonl", "events.digest.json"
FILE_LIMIT = 1 << 20


def append_event(run: Run, event: Event) -> None:
    """History is lost, rather than the run, when the disk fails."""
    with suppress(OSError):
        fd = os.open(run.path / CURRENT, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            size = os.fstat(fd).st_size
            torn = size > 0 and os.pread(fd, 1, size - 1) != b"\n"
            os.write(fd, b"\n" * torn + msgspec.json.encode(event) + b"\n")
            if size > FILE_LIMIT:
                _rotate(run, fd)
        finally:
            os.close(fd)


def _rotate(run: Run, current: int) -> None:
    """The sender appends too, so only one who locks the file while it is current may do this."""
    fcntl.flock(current, fcntl.LOCK_EX | fcntl.LOCK_NB)
    if os.path.samestat(os.fstat(current), os.stat(run.path / CURRENT)):
        with suppress(OSError):
            history = _digest(run)
            history.add(_decoded((run.path / OLDER).read_bytes()))
            run.replace(DIGEST, msgspec.json.encode(history))
        os.replace(run.path / CURRENT, run.path / OLDER)


def _digest(run: Run) -> "History":
    from watchrun.core.stored.history import History  # few runs last long enough to need it

    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode((run.path / DIGEST).read_bytes(), type=History)
    return History()


def _decoded(lines: bytes) -> Iterator[Event]:
    for line in lines.splitlines():
        with suppress(msgspec.DecodeError, UnicodeError):
            yield msgspec.json.decode(line, type=Event)


def read_history(run: Run) -> "History":
    """Of the whole run, with the events that are no longer kept."""
    history = _digest(run)
    history.add(EventReader(run).read())
    return history


class EventReader:
    """Each `read` gives the events that the last did not. Damaged lines are passed over."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._places: dict[tuple[int, bytes], int] = {}

    def read(self) -> list[Event]:
        events: list[Event] = []
        places = {}
        for name in (OLDER, CURRENT):
            with suppress(OSError), open(self._run.path / name, "rb") as file:
                identity = os.fstat(file.fileno()).st_ino, file.readline()  # inodes are reused
                file.seek(start := self._places.get(identity, 0))
                whole, newline, _ = file.read().rpartition(b"\n")
                places[identity] = start + len(whole + newline)
                events += _decoded(whole)
        self._places = places
        return events
