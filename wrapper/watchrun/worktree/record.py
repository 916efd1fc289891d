"""The record of what a run committed and changed, as changes.json holds it."""

import os
from collections.abc import Iterable
from enum import StrEnum, auto

from msgspec import Struct

from watchrun.core.words.text import excerpt


class Commit(Struct, frozen=True):
    id: str
    subject: str


class FileStatus(StrEnum):
    ADDED = auto()
    MODIFIED = auto()
    DELETED = auto()
    RENAMED = auto()


class ChangedFile(Struct, frozen=True):
    """The counts are of lines, and null if they are not known or the file is binary."""

    path: str
    added: int | None
    removed: int | None
    committed: bool
    status: FileStatus = FileStatus.MODIFIED
    renamed_from: str | None = None


class Changes(Struct, frozen=True):
    """Each text is a clause. `unknown` says why nothing is known, and `gaps` what was left out.

    `dropped` has the commits that HEAD had at the launch and has no more. `shared` says who else
    may be the author. `more_commits` and `more_files` count those that the lists have no room for.
    """

    commits: tuple[Commit, ...] = ()
    files: tuple[ChangedFile, ...] = ()
    dropped: tuple[Commit, ...] = ()
    unknown: str = ""
    gaps: tuple[str, ...] = ()
    shared: str = ""
    more_commits: int = 0
    more_files: int = 0


class Span(Struct, frozen=True):
    """A run's life in wall time, and git's HEAD at each end: null if not known, empty if unborn."""

    started: float
    ended: float
    first_head: str | None
    last_head: str | None

    def covers(self, wall: float) -> bool:
        return self.started <= wall <= self.ended


def named(paths: Iterable[bytes], most: int = 3) -> str:
    """The first few paths, as words for a sentence."""
    names = [excerpt(os.fsdecode(path)) for path in sorted(paths)]
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
