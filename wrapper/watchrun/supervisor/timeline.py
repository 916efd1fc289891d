"""Writing the timeline that the dashboard draws."""

import time

import msgspec

from watchrun.core.model import Source, State
from watchrun.core.stored.files import MARK_SPAN, Mark
from watchrun.core.stored.records import Kind
from watchrun.runs.directory import SHARE_OF_CAP, TIMELINE, Run
from watchrun.runs.log import LogWriter

GRAIN = 1.9


class TimelineWriter:
    def __init__(self, run: Run, cap: int) -> None:
        self._log = LogWriter(run.path, TIMELINE, int(cap * SHARE_OF_CAP[TIMELINE]), lambda _: b"")
        self._last: Mark | None = None
        self._looked_at = self._written_at = -MARK_SPAN

    def mark(self, now: float, state: State, active: set[Source]) -> None:
        """Empties `active` when it has taken it into account."""
        last = self._last
        if last and last.state is state and now - self._looked_at < GRAIN:
            return
        mark = Mark(round(time.time(), 2), state, tuple(sorted(active)))
        active.clear()
        self._looked_at = now
        same = last and (last.state, last.active) == (mark.state, mark.active)
        if not same or now - self._written_at > MARK_SPAN * 0.6:
            self._last, self._written_at = mark, now
            self._log.append(Kind.MARK, now, msgspec.json.encode(mark))
            self._log.flush()
