"""What a run with no snapshots changed, as far as the times of its files tell.

Nothing is looked at before its worker starts. Once it has lasted a moment, a baseline notes which
files differed from HEAD. That holds for the launch too, but for the files touched in between.
"""

import os
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from watchrun.runs.directory import Run
from watchrun.system.debug import suppress
from watchrun.worktree.commits import Journey, head_of
from watchrun.worktree.counting import Files, after, counted, edited_since, in_commits, uncounted
from watchrun.worktree.git import Git
from watchrun.worktree.glance import changed_at
from watchrun.worktree.listing import Listing, is_among, limits_of
from watchrun.worktree.record import ChangedFile, FileStatus, Span, named

BASELINE = "baseline"


class Baseline(msgspec.Struct):
    """The user's own `edits`, and the files and folders that the run may have `touched` by then."""

    edits: dict[bytes, FileStatus]
    touched: set[bytes]


class Survey:
    """The work tree now: what differs from the commit `last`, and when each thing last changed."""

    def __init__(self, run: Run, top: str, last: str) -> None:
        self._top = os.fsencode(top)
        listing = Listing(run, top, limits_of(top), set())
        self.git, self.present = listing.gits[b""], listing.files
        untracked = listing.untracked & listing.files.keys()
        self.edits = edited_since(last, listing.gits)
        self.edits |= {path: uncounted(path, FileStatus.ADDED) for path in untracked}
        self.folders = {b"", *_folders_above({*listing.files})}

    def exists(self, path: bytes) -> bool:
        return os.path.lexists(self._top + b"/" + path)

    def changed_at(self, path: bytes) -> float:
        """When a path last changed. A removal is dated by the folder that held the file."""
        try:
            return changed_at(self.present.get(path) or os.lstat(self._top + b"/" + path))
        except OSError:
            return self.changed_at(path.rpartition(b"/")[0]) if path else 0.0


def note_baseline(run: Run, top: str) -> None:
    started, survey = run.meta().started, Survey(run, top, head_of(Git(top)))
    paths = {*survey.present, *survey.folders, *survey.edits}
    touched = {path for path in paths if survey.changed_at(path) >= started}
    edits = {path: file.status for path, file in survey.edits.items() if path not in touched}
    run.replace(BASELINE, msgspec.msgpack.encode(Baseline(edits, touched)))


def by_their_times(run: Run, top: str, span: Span, journey: Journey) -> tuple[Files, list[str]]:
    """The files that changed while the run lived, and clauses about what cannot be known."""
    survey = Survey(run, top, journey.last)
    baseline = Baseline({}, {*survey.present, *survey.folders, *survey.edits})
    with suppress(OSError, msgspec.DecodeError):
        baseline = msgspec.msgpack.decode((run.path / BASELINE).read_bytes(), type=Baseline)
    files = in_commits(survey.git, journey.made)
    for path, file in _uncommitted(survey, baseline, journey, set(files)).items():
        if span.covers(survey.changed_at(path)):
            is_sure = path not in baseline.touched
            files[path] = after(files.get(path), file if is_sure else _unsure(file))
    for path in files.keys() & baseline.edits:
        files[path] = _unsure(files[path])
    return files, list(_gaps(survey, baseline, span, files))


def _uncommitted(
    survey: Survey, baseline: Baseline, journey: Journey, committed: set[bytes]
) -> Files:
    """The files that may have changed since the launch, other than by the run's commits."""
    files: Files = {}
    if journey.first and journey.last and journey.first != journey.last:
        files = counted(survey.git, "diff-tree", "-r", journey.first, journey.last)
    files = {path: file for path, file in files.items() if path not in committed} | survey.edits
    for path, status in baseline.edits.items():
        was_there, is_there = status is not FileStatus.DELETED, path in survey.present
        files.pop(path, None)
        if is_there and (path in survey.edits or path not in committed):
            files[path] = uncounted(path, FileStatus.MODIFIED if was_there else FileStatus.ADDED)
        elif was_there and not survey.exists(path):
            files[path] = uncounted(path, FileStatus.DELETED)
    return files


def _unsure(file: ChangedFile) -> ChangedFile:
    """The file without its counts of lines, which might include the user's own edits."""
    return replace(file, added=None, removed=None)


def _gaps(survey: Survey, baseline: Baseline, span: Span, files: Files) -> Iterator[str]:
    listed = set(files)
    unsure = {path for path in baseline.touched if span.covers(survey.changed_at(path))}
    if found := {path for path in unsure & survey.present.keys() if not is_among(path, listed)}:
        yield f"it wrote {named(found)} as committed, which may have undone uncommitted edits"
    moved = {path for path in listed if files[path].status is not FileStatus.MODIFIED}
    explained = {b"", *_folders_above(moved)} if moved else set()
    if found := (unsure & survey.folders) - explained:
        where = named(folder + b"/" if folder else b"./" for folder in found)
        yield f"it may have deleted untracked files in {where}; only --snapshots can tell"
    gone = {p for p in unsure & listed if files[p].status is FileStatus.DELETED}
    if found := {path for path in gone if not files[path].committed}:
        yield f"{named(found)} may have been deleted before the launch"
    if found := {p for p in survey.edits.keys() - listed if survey.changed_at(p) > span.ended}:
        yield f"{named(found)} changed after its end, which hides what it did there"


def _folders_above(paths: set[bytes]) -> Iterator[bytes]:
    while paths := {path.rpartition(b"/")[0] for path in paths} - {b""}:
        yield from paths
