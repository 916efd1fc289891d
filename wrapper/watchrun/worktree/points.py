"""The names by which a person asks for a snapshot: `start`, a round's number, `end`, `undo-N`."""

import contextlib
import fcntl

from watchrun.core.errors import UserError
from watchrun.runs.directory import Run
from watchrun.runs.ownership import CHANGES_LOCK
from watchrun.runs.rounds import read_rounds
from watchrun.worktree.git import NotKnown
from watchrun.worktree.store import END, START, Catalogue, Store


def await_record(run: Run) -> None:
    """Wait for the helper that records the run's end, which may outlast the run by a moment."""
    with contextlib.suppress(OSError), open(run.path / CHANGES_LOCK, "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)


def points_of(run: Run) -> dict[str, str]:
    """The run's snapshots as trees by name, oldest first."""
    await_record(run)
    store = Store(run)
    try:
        start = store.start()
    except NotKnown as error:
        why = str(error) if run.meta().terms.snapshots else "launch with --snapshots to keep them"
        raise UserError(f'"{run.name}" has no snapshots: {why}') from error
    rounds = {str(each.number): each.tree for each in read_rounds(run) if each.tree}
    return {START: start} | rounds | store.load(Catalogue).points


def tree_at(run: Run, point: str) -> str:
    """The tree of a named snapshot. Until a run has an `end`, that is the present files."""
    if point in (points := points_of(run)):
        return points[point]
    if point == END:
        return Store(run).take()
    known = ", ".join(points | {END: ""})
    raise UserError(f'"{run.name}" has no point "{point}"; it has {known}')
