"""What a run committed and changed: recorded at its end, and read from that record ever after."""

import math

import msgspec
from msgspec.structs import replace

from watchrun.core.model import Phase
from watchrun.runs.directory import Run
from watchrun.runs.ownership import CHANGES
from watchrun.system.debug import suppress
from watchrun.worktree.authors import other_authors
from watchrun.worktree.commits import Journey, journey_of
from watchrun.worktree.counting import (
    Files,
    counted,
    edited_since,
    in_commits,
    submodules_among,
    uncounted,
)
from watchrun.worktree.dating import by_their_times
from watchrun.worktree.git import NO_REPOSITORY, Git, NotKnown
from watchrun.worktree.listing import folder_of, is_among, repository_of
from watchrun.worktree.patches import DIFF, left_out
from watchrun.worktree.points import await_record
from watchrun.worktree.record import Changes, Span
from watchrun.worktree.store import END, Catalogue, Store

MAX_COMMITS, MAX_FILES = 500, 1000
LOST_WITHIN = 10.0  # a lost run may have worked this long after its state was last written
UNRECORDED = "its end was not recorded, so what was done in its folder since may show too"


def changes_of(run: Run) -> Changes:
    """The run's changes, as recorded at its end. With no record yet, git is asked now."""
    held = run.is_held()
    await_record(run)
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode((run.path / CHANGES).read_bytes(), type=Changes)
    stored = run.snapshot()
    account, has_ended = stored.account, stored.phase is Phase.ENDED
    if has_ended and account.seconds and account.last_head is None:
        return Changes(unknown=NO_REPOSITORY)
    ended = stored.written.wall + LOST_WITHIN * (not has_ended)
    span = Span(
        run.meta().started, math.inf if held else ended, account.first_head, account.last_head
    )
    found = _find(run, span, "")
    return found if held or found.unknown else replace(found, gaps=(*found.gaps, UNRECORDED))


def record(run: Run, span: Span) -> None:
    run.replace(CHANGES, msgspec.json.encode(_find(run, span, END)))


def _find(run: Run, span: Span, point: str) -> Changes:
    """Work out the run's changes. Any snapshot that this takes is named `point`."""
    store, files, journey = Store(run), None, Journey("", "", [], [])
    gaps: list[str] = []
    try:
        if store.load(Catalogue).top:
            files, gaps = _between(store, store.start(), store.take(point))
    except NotKnown as error:
        gaps = [f"there is no snapshot to compare, as {error}"]
    try:
        top = repository_of(folder_of(run) if files is None else store.top)
        journey = journey_of(Git(top), span)
        if files is None:
            files, more = by_their_times(run, top, span, journey)
            gaps += more
        elif top == store.top:
            files = _with_committed(files, Git(top), journey)
    except NotKnown as error:
        if files is None and not journey.made and not journey.dropped:
            return Changes(unknown=", and ".join([str(error), *gaps]))
        if files is None or span.first_head is not None:
            gaps.append(f"its {'files' if files is None else 'commits'} are not known, as {error}")
    files = files or {}
    return Changes(
        commits=tuple(journey.made[-MAX_COMMITS:]),
        files=tuple(files[path] for path in sorted(files)[:MAX_FILES]),
        dropped=tuple(journey.dropped[-MAX_COMMITS:]),
        gaps=tuple(gaps),
        shared=other_authors(run, store.top, span, files) if files or journey.made else "",
        more_commits=max(0, len(journey.made) - MAX_COMMITS),
        more_files=max(0, len(files) - MAX_FILES),
    )


def _between(store: Store, old: str, new: str) -> tuple[Files, list[str]]:
    files, differences = counted(store.git, *DIFF, old, new), store.differences(old, new)
    for each in differences:
        if not each.is_copied:
            files[each.path] = uncounted(each.path, each.status)
    return files, [gap] if (gap := left_out(differences)) else []


def _with_committed(files: Files, git: Git, journey: Journey) -> Files:
    """Mark as committed each file that a new commit touched, and that is unedited since.

    A commit that moves a submodule touches the files in it.
    """
    touched = set(in_commits(git, journey.made))
    if journey.first and journey.last and not journey.dropped:
        words = "diff-tree", "-r", "-z", "--name-only", journey.first, journey.last
        touched.update(git.names(*words))
    if not touched:
        return files
    gits = submodules_among(git, touched)
    edited = set(edited_since(journey.last, {b"": git} | gits))
    for prefix, each in gits.items():
        edited.update(prefix + path for path in each.names("ls-files", "-z", "--others"))
    return {
        path: replace(file, committed=is_among(path, touched) and path not in edited)
        for path, file in files.items()
    }
