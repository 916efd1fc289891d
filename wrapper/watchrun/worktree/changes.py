"""What a run committed and changed."""

from enum import StrEnum, auto

from msgspec import Struct

from watchrun.runs.directory import Run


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


def changes_of(run: Run) -> Changes:
    """As recorded at its end. For a run that lives, or has no record, git is asked now."""
    raise NotImplementedError
