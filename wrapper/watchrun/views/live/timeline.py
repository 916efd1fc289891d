"""A run's marks, cut into equal cells: a row of states, and a lane for each signal."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from watchrun.core.model import Source, State
from watchrun.core.stored.files import MARK_SPAN, Mark
from watchrun.core.words.labels import source_name

_OF_THE_SCREEN = (Source.OUTPUT, Source.SCREEN)
_ALWAYS = (Source.FILE_CHANGE, Source.CPU, Source.NETWORK)
_PROGRESS = (Source.SCREEN, Source.FILE_CHANGE, Source.GIT_HEAD)


class Lane(Struct, frozen=True):
    """`progress` tells work from mere signs of life. `share` is of the time that was recorded."""

    name: str
    progress: bool
    share: float
    cells: tuple[bool, ...]


class Timeline(Struct, frozen=True):
    """A state is null where nothing was recorded."""

    start: float
    end: float
    states: tuple[State | None, ...]
    lanes: tuple[Lane, ...]


def timeline(
    marks: Sequence[Mark], end: float, span: float, cells: int, screen: bool = True
) -> Timeline | None:
    """The last `span` seconds before `end`, or fewer if the marks begin later.

    Without a `screen` there are no lanes for it, which would say that nothing was written.
    """
    start = max(end - span, min((mark.time for mark in marks), default=end))
    if start >= end:
        return None
    width = (end - start) / cells
    held: list[dict[State, float]] = [defaultdict(float) for _ in range(cells)]
    watched = _OF_THE_SCREEN * screen + _ALWAYS
    active: dict[Source, set[int]] = {source: set() for source in watched}
    seconds: dict[Source, float] = defaultdict(float)
    recorded = 0.0
    for mark, since, until in _stretches(marks, start, end):
        left, right = (since - start) / width, (until - start) / width
        covered = range(int(left), min(cells, math.ceil(right)))
        for cell in covered:
            held[cell][mark.state] += min(right, cell + 1) - max(left, cell)
        for source in mark.active:
            active.setdefault(source, set()).update(covered)
            seconds[source] += until - since
        recorded += until - since
    lanes = (
        Lane(
            "new content" if source is Source.SCREEN else source_name(source),
            source in _PROGRESS,
            seconds[source] / recorded if recorded else 0.0,
            tuple(cell in lit for cell in range(cells)),
        )
        for source, lit in active.items()
    )
    return Timeline(start, end, tuple(map(_state_of, held)), tuple(lanes))


def _stretches(
    marks: Sequence[Mark], start: float, end: float
) -> Iterator[tuple[Mark, float, float]]:
    following = [*(mark.time for mark in marks[1:]), end]
    for mark, replaced in zip(marks, following, strict=True):
        since, until = max(mark.time, start), min(replaced, mark.time + MARK_SPAN, end)
        if since < until:
            yield mark, since, until


def _state_of(held: dict[State, float]) -> State | None:
    """The state that held longest, except that no stall is too short to show."""
    if State.STALLED in held:
        return State.STALLED
    return max(held, key=held.__getitem__, default=None)
