"""Capped logs of timed records, in numbered segments of which the oldest is dropped."""

import os
import struct
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from watchrun.core.stored.records import Kind, Record
from watchrun.system.debug import suppress, swallowed

MAGIC = b"\xf7wr"  # never in UTF-8 text, so a reader can find its place again
HEADER = struct.Struct("<3sBId")
MAX_RECORD = 1 << 20
SEGMENTS = 8
BATCH = 1 << 16
PIECE = 8 << 10  # the most output in one record, so that a short tail of the log has whole records
RETRY_AFTER = 1.0
_KINDS = {kind.value: kind for kind in Kind}


def encode(kind: Kind, at: float, data: bytes = b"") -> bytes:
    return HEADER.pack(MAGIC, kind, len(data), at) + data


def decode(data: bytes) -> tuple[list[Record], int]:
    """The whole records in `data` and the bytes they take. Damage becomes a `GAP`."""
    records: list[Record] = []
    place, damaged = 0, False
    while len(data) - place >= HEADER.size:
        magic, kind, length, at = HEADER.unpack_from(data, place)
        if magic != MAGIC or kind not in _KINDS or length > MAX_RECORD or not 0 <= at < 1e10:
            found = data.find(MAGIC, place + 1)
            place, damaged = found if found >= 0 else len(data) - len(MAGIC) + 1, True
            continue
        end = place + HEADER.size + length
        if end > len(data):
            break
        if damaged:
            records.append(Record(Kind.GAP, at))
        records.append(Record(_KINDS[kind], at, data[place + HEADER.size : end]))
        place, damaged = end, False
    return records, place


def _after_a_gap(records: list[Record]) -> list[Record]:
    """The gap may hide a resize, so the first size after it is applied at once."""
    at = records[0].time
    sizes = [Record(Kind.RESIZE, at, each.data) for each in records if each.kind is Kind.RESIZE]
    return [Record(Kind.GAP, at), *sizes[:1], *records[records[0].kind is Kind.GAP :]]


def _path(folder: Path, name: str, number: int) -> str:
    return f"{folder}/{name}.{number:06d}.log"


def segments(folder: Path, name: str) -> list[int]:
    try:
        parts = (entry.split(".") for entry in os.listdir(folder))
        return sorted(int(p[1]) for p in parts if p[::2] == [name, "log"] and p[1].isdecimal())
    except OSError:
        return []


class LogWriter:
    """Never raises: while the disk fails it drops records, says why in `error`, and retries.

    Every segment opens with the wall time and `preamble()`, so that each can be read alone.
    """

    def __init__(self, folder: Path, name: str, cap: int, preamble: Callable[[float], bytes]):
        self._folder, self._name, self._preamble = folder, name, preamble
        self._limit = max(cap // SEGMENTS, 256)
        self._batch = min(BATCH, self._limit // 4)
        self._piece = min(PIECE, self._batch)
        self._numbers = deque(segments(folder, name))
        self._fd: int | None = None
        self._size = 0
        self._pending: list[bytes] = []
        self._pending_size = 0
        self._first_at = self._clock_offset = self._retry_at = 0.0
        self.error = ""

    @property
    def dirty(self) -> bool:
        return bool(self._pending)

    def append(self, kind: Kind, at: float, data: bytes = b"") -> None:
        if not self._pending:
            self._first_at = at
        self._pending += (HEADER.pack(MAGIC, kind, len(data), at), data)
        self._pending_size += HEADER.size + len(data)
        if self._pending_size >= self._batch:
            self.flush()

    def append_stream(self, kind: Kind, at: float, data: bytes) -> None:
        """Bytes that may be cut anywhere, so that even a small cap holds."""
        if len(data) <= self._piece:
            return self.append(kind, at, data)
        for start in range(0, len(data), self._piece):
            self.append(kind, at, data[start : start + self._piece])

    def flush(self) -> None:
        data = b"".join(self._pending)
        self._pending, self._pending_size = [], 0
        now = time.monotonic()
        if not data or now < self._retry_at:
            return
        try:
            self._write(data, time.time() - now)
            self.error = ""
        except OSError as error:
            swallowed(error)
            self.close()
            self.error, self._retry_at = error.strerror or str(error), now + RETRY_AFTER

    def _write(self, data: bytes, offset: float) -> None:
        # A segment that somebody cut may end in half a record, which would swallow the next one.
        cut = self._fd is not None and os.lseek(self._fd, 0, os.SEEK_END) != self._size
        at, fresh = self._first_at, cut or self._fd is None or self._size + len(data) > self._limit
        if fresh:
            data = self._preamble(at) + (encode(Kind.GAP, at) if self.error or cut else b"") + data
        if fresh or abs(offset - self._clock_offset) > 1:
            data, self._clock_offset = (
                encode(Kind.CLOCK, at, b"%.3f" % (at + offset)) + data,
                offset,
            )
        fd = self._fd if self._fd is not None and not fresh else self._open()
        view = memoryview(data)
        while view:
            view = view[os.write(fd, view) :]
        self._size += len(data)

    def _open(self) -> int:
        # A segment that never took a write is used again, or a full disk would rotate out the rest.
        reuse = bool(self.error and self._numbers and not self._size)
        self.close()
        number = (self._numbers[-1] if self._numbers else 0) + (not reuse)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC
        self._fd = os.open(_path(self._folder, self._name, number), flags, 0o600)
        self._size = 0
        if not reuse:
            self._numbers.append(number)
        while len(self._numbers) > SEGMENTS:
            with suppress(OSError):
                os.unlink(_path(self._folder, self._name, self._numbers.popleft()))
        return self._fd

    def close(self) -> None:
        if self._fd is not None:
            with suppress(OSError):
                os.close(self._fd)
        self._fd = None


class LogReader:
    """Follows a log as it grows, rotates, or is damaged. Use it as a context manager."""

    def __init__(self, folder: Path, name: str, segment: int = 0, offset: int = 0) -> None:
        self._folder, self._name = folder, name
        self.segment, self.offset = segment, offset
        self._fd: int | None = None
        self._skipped = False

    def __enter__(self) -> "LogReader":
        return self

    def __exit__(self, *_: object) -> None:
        self._move(self.segment, self.offset)

    def __iter__(self) -> Iterator[Record]:
        """Everything from here to the present end."""
        while records := self.read():
            yield from records

    def read(self, size: int = 1 << 18) -> list[Record]:
        """About `size` bytes of records; none only at the present end."""
        while True:
            records = self._read_here(size)
            if not records:
                later = self._later()
                if later is None:
                    return []
                if not (records := self._read_here(size)):  # it may have grown before it rotated
                    vanished = self.segment > 0 and self._fd is None
                    self._skipped |= vanished or later != self.segment + 1
                    self._move(later, 0)
                    continue
            skipped, self._skipped = self._skipped, False
            return _after_a_gap(records) if skipped else records

    def skip_to_last(self, size: int) -> bool:
        """Leave at most `size` bytes unread, and say whether any were passed over."""
        for number in reversed(
            [n for n in segments(self._folder, self._name) if n >= self.segment]
        ):
            try:
                length = os.stat(_path(self._folder, self._name, number)).st_size
            except OSError:
                continue
            unread = length - (self.offset if number == self.segment else 0)
            if unread > size:
                self._move(number, length - size)
                self._skipped = True
                return True
            size -= max(0, unread)
        return False

    def _move(self, segment: int, offset: int) -> None:
        if self._fd is not None:
            os.close(self._fd)
        self._fd, self.segment, self.offset = None, segment, offset

    def _later(self) -> int | None:
        following = _path(self._folder, self._name, self.segment + 1)
        if os.access(following, os.F_OK):
            return self.segment + 1
        if self._fd is not None and os.fstat(self._fd).st_nlink:
            return None
        return next((n for n in segments(self._folder, self._name) if n > self.segment), None)

    def _read_here(self, size: int) -> list[Record]:
        try:
            if self._fd is None:
                self._fd = os.open(_path(self._folder, self._name, self.segment), os.O_RDONLY)
            while True:
                length = os.fstat(self._fd).st_size
                if length < self.offset:  # truncated under us
                    self.offset, self._skipped = length, True
                unread = length - self.offset
                if unread <= 0:
                    return []
                records, used = decode(os.pread(self._fd, min(size, unread), self.offset))
                self.offset += used
                if records or (not used and size >= unread):
                    return records
                self._skipped |= bool(used)
                size = size if used else size * 2  # one record is larger than the piece
        except OSError:
            return []
