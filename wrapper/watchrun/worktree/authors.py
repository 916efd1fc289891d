"""Evidence that a run was not alone in changing its files. git does not record who wrote one."""

import itertools
from collections.abc import Iterable, Iterator
from datetime import datetime

from watchrun.core.events import EventKind
from watchrun.core.stored.files import Meta
from watchrun.runs.directory import Run
from watchrun.runs.events import read_history
from watchrun.runs.home import Home
from watchrun.system.debug import suppress
from watchrun.worktree.listing import statuses
from watchrun.worktree.neighbours import in_tree, in_words
from watchrun.worktree.record import Span, named

SETTLING = 0.1  # the worker may write for this long around the time of an event
_HALTS = {
    EventKind.PAUSED: "was paused",
    EventKind.SUSPENDED: "was suspended",
    EventKind.BACKOFF: "was between attempts",
    EventKind.NEEDS_REVIEW: "waited for its review",
}
_GOES_ON = (EventKind.RESUMED, EventKind.RESTARTED, EventKind.STOP_REQUESTED, EventKind.ENDED)


def other_authors(run: Run, top: str, span: Span, paths: Iterable[bytes]) -> str:
    """A clause, or nothing."""
    others = (other for other in Home(run.path.parent.parent).runs() if other.id != run.id)
    if beside := list(in_tree(top, (other for other in others if _overlaps(other, span)))):
        more = f" and {len(beside) - 1} more" * (len(beside) > 1)
        return f"{in_words(beside[0])}{more} ran in the same work tree meanwhile"
    halts = list(_halts(run))
    times = {path: status.st_ctime for path, status in statuses(top, paths if halts else ())}
    for how, began, ended in halts:
        if found := [path for path, at in times.items() if began < at < ended]:
            return f"{named(found)} changed while the run {how}"
    return ""


def _overlaps(other: Run, span: Span) -> bool:
    if not other.is_held() and other.snapshot().written.wall <= span.started:
        return False
    return (meta := other.load(Meta)) is not None and meta.started < span.ended


def _halts(run: Run) -> Iterator[tuple[str, float, float]]:
    """The times in which no worker was running."""
    events = [entry.event for entry in read_history(run).entries()]
    turns = [event for event in events if event.kind in (*_HALTS, *_GOES_ON)]
    for halt, following in itertools.pairwise([*turns, None]):
        if halt and halt.kind in _HALTS:
            with suppress(ValueError):
                ended = _wall(following.time) - SETTLING if following else float("inf")
                yield _HALTS[halt.kind], _wall(halt.time) + SETTLING, ended


def _wall(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
