"""Where an output file's new bytes are, whatever its writers do: append, seek or truncate."""

import fcntl
import os
from collections.abc import Callable
from typing import NamedTuple

from watchrun.relay.files.authors import Count

SEAM = 64
SMALL = 4096


class Position(NamedTuple):
    """Everything up to `end` has been dealt with. An append leaves `seam`, its last bytes, alone.

    `written` is the tree's count of bytes, where there is one.
    """

    end: int
    seam: bytes
    offsets: tuple[int, ...]
    modified: int
    written: int | None


class Growth(NamedTuple):
    """`passed` are the bytes that the worker's offsets have moved over, and `beyond` the rest."""

    passed: list[range]
    beyond: range
    counted: Count | None
    truncated: bool
    in_place: bool  # the file has changed, and it is not known where
    after: Position

    @property
    def passed_size(self) -> int:
        return sum(map(len, self.passed))


class GrowingFile:
    """`reader` is ours. `openings` are shared with the worker, so they are never moved."""

    def __init__(self, reader: int, openings: tuple[int, ...]) -> None:
        self._reader, self._openings = reader, openings

    def read(self, start: int, stop: int) -> bytes:
        return os.pread(self._reader, stop - start, start)

    def position(self, written: int | None) -> Position:
        status = os.fstat(self._reader)
        end = status.st_size
        return Position(end, self._seam(end), self._offsets(), status.st_mtime_ns, written)

    def is_still(self, last: Position) -> bool:
        status = os.fstat(self._reader)
        found = status.st_size, status.st_mtime_ns, self._offsets()
        return found == (last.end, last.modified, last.offsets)

    def since(self, last: Position, count_written: Callable[[], int | None]) -> Growth:
        """A write shows in the size, then in the offset, then in the count: they are read so."""
        size, offsets = os.fstat(self._reader).st_size, self._offsets()
        written = count_written()
        status, later = os.fstat(self._reader), self._offsets()
        most = None if written is None or last.written is None else written - last.written
        most = None if most is not None and most < 0 else most  # a process took its count along

        appends = [bool(fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_APPEND) for fd in self._openings]
        changed = self._seam(last.end) != last.seam
        anew = changed and (any(appends) or size <= (SMALL if most is None else most))
        end = 0 if anew else min(last.end, size)
        moves = []
        for before, offset, appending in zip(last.offsets, offsets, appends, strict=True):
            if offset != before:
                start = end if appending or (anew and before <= last.end) else before
                moves.append(range(start, min(offset, status.st_size)))
        passed = _merged(moves)
        beyond = range(max([end, *(each.stop for each in passed)]), size)
        end = max(beyond.start, size)

        count = None
        if written is not None and most is not None:
            meanwhile = max(status.st_size - end, sum(later) - sum(offsets), 0)
            count = Count(most - meanwhile, most)
            written -= min(meanwhile, max(0, most - sum(map(len, passed)) - len(beyond)))
        touched = status.st_mtime_ns != last.modified and size > 0 and later == offsets
        in_place = touched and not passed and not beyond and status.st_size == size and most != 0
        after = Position(end, self._seam(end), offsets, status.st_mtime_ns, written)
        return Growth(passed, beyond, count, anew, in_place, after)

    def _offsets(self) -> tuple[int, ...]:
        return tuple(os.lseek(fd, 0, os.SEEK_CUR) for fd in self._openings)

    def _seam(self, end: int) -> bytes:
        return self.read(max(0, end - SEAM), end)


def _merged(spans: list[range]) -> list[range]:
    merged: list[range] = []
    for span in sorted(filter(None, spans), key=lambda each: each.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged
