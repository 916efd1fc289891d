"""Copying what the worker adds to one output file into the log."""

import time

from watchrun.core.messages import Launched
from watchrun.core.stored.records import Kind
from watchrun.relay.files.authors import Author, Authors, Count
from watchrun.relay.files.backlog import Backlog
from watchrun.relay.files.growth import SMALL, GrowingFile, Growth
from watchrun.relay.journal import Journal
from watchrun.relay.pump import CHUNK
from watchrun.relay.wiring import OutputFile
from watchrun.system import descriptors, written
from watchrun.system.clock import now

MOST_AT_ONCE = 4 << 20  # of more than this, only the last chunk is read
RECOUNT_AFTER = 0.01
FORGET_WRITES_AFTER = 1.0  # what the tree writes elsewhere must not pay for another job's lines


class Tail:
    """Make it before the worker starts. It raises OSError if the file cannot be read."""

    def __init__(self, file: OutputFile, journal: Journal) -> None:
        self.kind, self._journal = file.kind, journal
        self.inode = descriptors.inode(file.openings[0])
        self._file = GrowingFile(descriptors.reader_of(file.openings[0]), file.openings)
        self._position = self._file.position(written=0)
        self._authors, self.backlog = Authors(), Backlog(journal)
        self._counted_at = now()

    def pass_over(self) -> None:
        """Leave out what has come since the last `catch_up`."""
        self._position = self._file.position(self._position.written)

    def catch_up(self, launched: Launched) -> int | None:
        """The bytes that it has read, or None if the file had not changed."""

        def count_written() -> int | None:
            return written.by_tree(launched.keeper, launched.worker, self.inode)

        still = self._file.is_still(self._position)
        if still and now() - self._counted_at < FORGET_WRITES_AFTER:
            return None
        growth = self._file.since(self._position, count_written)
        if growth.counted and growth.counted.most < growth.passed_size:
            time.sleep(RECOUNT_AFTER)  # a child that is just being reaped is in nobody's count
            growth = self._file.since(self._position, count_written)
        self._position, self._counted_at = growth.after, now()
        logged = self._log(growth)
        return None if still and not logged else logged

    def _log(self, growth: Growth) -> int:
        size, count, at, logged = growth.passed_size, growth.counted, now(), 0
        if growth.truncated and (count is None or count.least > size + len(growth.beyond)):
            self._journal.note(Kind.GAP)
        if growth.in_place:
            self._journal.output(Kind.UNATTRIBUTED, b"")
        left = count and Count(count.least - size, count.most - size)
        # First, since a writer that shows here may also have written among the worker's lines.
        last = self._authors.past_offset(len(growth.beyond), left, at) if growth.beyond else None
        if growth.passed:
            author = self._authors.at_offset(size, count, self._is_one_line(growth.passed), at)
            logged += sum(self._copy(span, author, count) for span in growth.passed)
        if last:
            logged += self._copy(growth.beyond, last, left)
        return logged

    def _is_one_line(self, spans: list[range]) -> bool:
        first, *others = spans
        short = not others and len(first) <= SMALL
        return short and b"\n" not in self._file.read(first.start, first.stop - 1)

    def _copy(self, span: range, author: Author, count: Count | None) -> int:
        """Little of what may be another job's is logged, since that job may be `logs --follow`."""
        if author is Author.OTHER:
            return 0
        if author is Author.UNKNOWN:
            self._journal.output(Kind.UNATTRIBUTED, b"")
            return 0
        kind, room = self.kind, len(span) if len(span) <= MOST_AT_ONCE else CHUNK
        if author is Author.UNCOUNTED:
            self._journal.output(Kind.UNATTRIBUTED, b"")
            self.backlog.hold(self._file.read(span.stop - room, span.stop), room < len(span))
            return room
        self.backlog.log_if_allowed()
        if author is Author.BOTH:
            kind, room = Kind.UNATTRIBUTED, min(room, SMALL + (count.most if count else 0))
        if room < len(span):
            self._journal.note(Kind.GAP)
        for start in range(span.stop - room, span.stop, CHUNK):
            self._journal.output(kind, self._file.read(start, min(start + CHUNK, span.stop)))
        return room
