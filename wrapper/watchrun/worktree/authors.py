"""Evidence that a run was not alone in changing its files. git does not record who wrote one."""

import bisect
import itertools
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from watchrun.core.events import EventKind, Trait, having
from watchrun.core.stored.files import Meta
from watchrun.core.stored.samples import Sample
from watchrun.runs.directory import SAMPLES, Run
from watchrun.runs.events import read_history
from watchrun.runs.home import Home
from watchrun.runs.samples import read_samples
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
_GATES, _GATE_ENDS = {EventKind.GATE_STARTED: ""}, having(Trait.GATE_RESULT)


def other_authors(run: Run, top: str, span: Span, paths: Iterable[bytes]) -> str:
    """A clause that says why somebody else may have changed these paths, or an empty string."""
    others = (other for other in Home(run.path.parent.parent).runs() if other.id != run.id)
    if beside := list(in_tree(top, (other for other in others if _overlaps(other, span)))):
        more = f" and {len(beside) - 1} more" * (len(beside) > 1)
        return f"{in_words(beside[0])}{more} ran in the same work tree meanwhile"
    halts = _spans(run, _HALTS, _GOES_ON)
    found = dict(statuses(top, paths))
    for how, began, ended in halts:
        if changed := [path for path, at in found.items() if began < at.st_ctime < ended]:
            return f"{named(changed)} changed while the run {how}"
    # A move, a change of mode and an empty file cost no write.
    times = {p: at.st_mtime for p, at in found.items() if at.st_size and at.st_mtime == at.st_ctime}
    lulls, gates = _lulls(run) if times else [], list(_spans(run, _GATES, _GATE_ENDS, -SETTLING))

    def is_in_a_lull(at: float) -> bool:
        is_gates = any(began < at < ended for _, began, ended in gates)
        return bool(bisect.bisect(lulls, at) % 2) and not is_gates

    changed = [path for path, at in times.items() if is_in_a_lull(at)]
    return f"{named(changed)} changed while the run wrote nothing" if changed else ""


def _overlaps(other: Run, span: Span) -> bool:
    if not other.is_held() and other.snapshot().written.wall <= span.started:
        return False
    return (meta := other.load(Meta)) is not None and meta.started < span.ended


def _spans(
    run: Run, starts: dict[EventKind, str], ends: Collection[EventKind], margin: float = SETTLING
) -> Iterator[tuple[str, float, float]]:
    events = [entry.event for entry in read_history(run).entries()]
    turns = [event for event in events if event.kind in (*starts, *ends)]
    for first, following in itertools.pairwise([*turns, None]):
        if first and first.kind in starts:
            with suppress(ValueError):
                ended = _wall(following.time) - margin if following else float("inf")
                yield starts[first.kind], _wall(first.time) + margin, ended


def _lulls(run: Run) -> list[float]:
    """The start and end, in turn, of each time in which the worker's tree wrote only its output.

    A sample is stamped a little after it is taken, so one is left out at either end.
    """
    meta, edges = run.meta(), []
    if "asleep" in run.snapshot().account.seconds:  # the samples' clock has stood still
        return []
    with run.reader(SAMPLES) as records:
        for is_lull, group in itertools.groupby(read_samples(records), lambda it: _is_lull(it[1])):
            if is_lull and len(times := [at for at, _ in group]) > 2:
                edges += [at + meta.started - meta.origin for at in (times[0], times[-2])]
    return edges


def _is_lull(sample: Sample) -> bool:
    """A worker that has exited takes the count of its last writes with it."""
    return sample.wrote_nothing and not sample.held and bool(sample.tree and sample.tree.count)


def _wall(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
