"""Whether a changed file holds anything new. What is read here is judged, and never stored."""

import os
import stat
import zlib
from typing import NamedTuple

from cachetools import LRUCache

from watchrun.core.stored.samples import Grade
from watchrun.sensors.content.novelty import Novelty
from watchrun.sensors.content.slots import News
from watchrun.sensors.content.words import Words
from watchrun.system.debug import swallowed

READ = 16 << 10
LINES = 60
REMEMBERED = 1024
_SEAM = 64
_MARKER = 256  # a longer .lock is a package manager's work


class _Known(NamedTuple):
    version: tuple[int, int]
    size: int
    seam: int  # a checksum of its last bytes, which an append leaves as they were
    digest: int


class Edit(NamedTuple):
    """One change to a file.

    `written` is the fewest bytes that could have made the change. `first` says that the file had
    not been seen before.
    """

    path: str
    written: int
    data: bytes
    first: bool
    partial: bool
    altered: bool
    moved: bool = False  # it came here long after it was written, which costs no bytes
    # For a file that is back at earlier contents, this counts such edits since the last new one.
    returns: int = 0


class Contents:
    def __init__(self) -> None:
        self._known: LRUCache[str, _Known] = LRUCache(REMEMBERED)
        self._held: LRUCache[tuple[str, int, int], bool] = LRUCache(REMEMBERED)
        self._returns = 0
        self._novelty = Novelty()
        self._appends = 0

    def edit(self, path: str, status: os.stat_result) -> Edit | None:
        """The change since the last look, or None. A folder's change is an edit of no bytes."""
        known, size = self._known.get(path), status.st_size
        version = status.st_mtime_ns, size
        if known and known.version == version:
            return None
        if not stat.S_ISREG(status.st_mode):
            self._known[path] = _Known(version, 0, 0, 0)
            return Edit(path, 0, b"", known is None, False, True)
        try:
            fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        except OSError as error:
            swallowed(error)
            return None
        try:
            grown = known is not None and 0 < known.size < size
            appended = grown and known and _seam(fd, known.size) == known.seam
            start = known.size if appended and known else 0
            data = os.pread(fd, min(READ, size - start), max(start, size - READ))
            digest = zlib.crc32(data, zlib.crc32(os.pread(fd, READ, 0)) if size > READ else 0)
            self._known[path] = _Known(version, size, _seam(fd, size), digest)
        except OSError as error:
            swallowed(error)
            return None
        finally:
            os.close(fd)
        in_place = known is not None and not appended and size > 2 * READ
        altered = not known or bool(appended) or (known.size, known.digest) != (size, digest)
        written = 1 if in_place else size - start
        moved = known is None and status.st_ctime_ns - status.st_mtime_ns > 10**9
        back = (
            altered and not appended and 0 < size <= 2 * READ and (path, size, digest) in self._held
        )
        self._held[path, size, digest] = True
        self._returns += back
        partial = size - start > READ
        return Edit(
            path, written, data, known is None, partial, altered, moved, self._returns * back
        )

    def grade(self, edit: Edit, at: float) -> Grade:
        grade = Grade.MOTION if edit.returns else self._grade(edit, at)
        self._returns *= grade not in (Grade.CONTENT, Grade.LIKELY)
        return grade

    def _grade(self, edit: Edit, at: float) -> Grade:
        if not edit.altered:  # touched or rewritten, unless it changed where we did not look
            return Grade.DOUBTFUL if edit.partial else Grade.MOTION
        if edit.path.endswith((".pid", ".lock")) and len(edit.data) <= _MARKER:
            return Grade.MOTION
        if b"\0" in edit.data:
            return Grade.CONTENT if edit.first or edit.partial else Grade.LIKELY
        lines = edit.data.decode("utf-8", "replace").replace("\r", "\n").split("\n")
        lines = [line for line in lines[edit.partial and len(lines) > 2 :] if line.strip()]
        self._appends += 1
        news = [
            self._novelty.judge(line, at, (self._appends, n), n == len(lines) - 1)
            for n, line in list(enumerate(lines))[-LINES:]
        ]
        failing = any(each.words and each.words.failing for each in news)
        best = max((each.news for each in news if not (each.talk and failing)), default=News.NONE)
        if edit.first and not any(Words.of(line[:300]).failing for line in lines[-5:]):
            best = max(best, News.LIKELY)  # a new file is work, unless it is one more error report
        if edit.partial or len(lines) > LINES or not lines:
            best = max(best, News.DOUBTFUL)
        return best.grade


def _seam(fd: int, size: int) -> int:
    return zlib.crc32(os.pread(fd, min(size, _SEAM), max(0, size - _SEAM)))
