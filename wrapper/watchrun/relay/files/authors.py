"""Whose the new bytes of an output file are, since other jobs may write to it too.

The kernel does not say who wrote a byte, but it gives two clues. A write through the worker's
descriptor moves its offset, which a job that opened the file for itself does not. And Linux counts
the bytes that the worker's tree writes. Neither is proof alone: the jobs of a script share one
offset, a worker may open `/dev/stderr` anew, and `splice`, an SSH master or a child that nobody
waits for write uncounted.
"""

from enum import Enum, auto
from typing import NamedTuple

WARY_FOR = 10.0  # seconds after a sign of another writer


class Author(Enum):
    WORKER = auto()
    BOTH = auto()  # some of the bytes may be the worker's
    UNCOUNTED = auto()  # came through the worker's descriptor, from its tree or from another job
    UNKNOWN = auto()  # probably another job
    OTHER = auto()  # another job, by both clues


class Count(NamedTuple):
    """The bytes that the tree wrote meanwhile, to anything. It goes on while they are counted."""

    least: int
    most: int


class Authors:
    def __init__(self) -> None:
        self._shares_file_until = self._shares_offset_until = 0.0

    def at_offset(self, size: int, count: Count | None, one_line: bool, at: float) -> Author:
        """Of bytes that the offset has passed. `one_line` says that they are at most one line."""
        if count and count.most < size:
            self._shares_file_until = at + WARY_FOR
            if count.most:
                return Author.BOTH
            self._shares_offset_until = at + WARY_FOR
            return Author.UNCOUNTED
        exact = count is not None and count.least <= size
        ends_in_its_own = one_line and at >= self._shares_offset_until
        alone = at >= self._shares_file_until
        return Author.WORKER if exact or ends_in_its_own or alone else Author.BOTH

    def past_offset(self, size: int, count: Count | None, at: float) -> Author:
        """Of bytes beyond the offset. `count` is what is left after those before it."""
        if count and count.least <= size <= count.most:
            return Author.WORKER
        self._shares_file_until = at + WARY_FOR
        if count is None:
            return Author.UNKNOWN
        return Author.BOTH if count.least > 0 else Author.OTHER
