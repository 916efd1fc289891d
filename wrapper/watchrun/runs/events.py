"""A run's history: JSON lines, of which the newest megabyte or two is kept."""

import contextlib
import os

import msgspec

from watchrun.core.model import Event
from watchrun.runs.directory import Run

CURRENT, OLDER = "events.jsonl", "events.1.jsonl"
FILE_LIMIT = 1 << 20


def append_event(run: Run, event: Event) -> None:
    """History is lost, rather than the run, when the disk fails."""
    with contextlib.suppress(OSError):
        fd = os.open(run.path / CURRENT, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            size = os.fstat(fd).st_size
            torn = size > 0 and os.pread(fd, 1, size - 1) != b"\n"
            os.write(fd, b"\n" * torn + msgspec.json.encode(event) + b"\n")
        finally:
            os.close(fd)
        if size > FILE_LIMIT:
            os.replace(run.path / CURRENT, run.path / OLDER)


class EventReader:
    """Each `read` gives the events that the last did not. Damaged lines are passed over."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._places: dict[tuple[int, bytes], int] = {}

    def read(self) -> list[Event]:
        events, places = [], {}
        for name in (OLDER, CURRENT):
            with contextlib.suppress(OSError), open(self._run.path / name, "rb") as file:
                identity = os.fstat(file.fileno()).st_ino, file.readline()  # inodes are reused
                file.seek(start := self._places.get(identity, 0))
                whole, newline, _ = file.read().rpartition(b"\n")
                places[identity] = start + len(whole + newline)
                for line in whole.splitlines():
                    with contextlib.suppress(msgspec.DecodeError, UnicodeError):
                        events.append(msgspec.json.decode(line, type=Event))
        self._places = places
        return events
