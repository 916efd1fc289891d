"""How long nothing at all has shown that work goes on: no progress, no computing, no data moved."""

from collections import deque
from collections.abc import Iterable

from watchrun.core import thresholds
from watchrun.core.stored.samples import On
from watchrun.core.verdict.doubts import MAY_BE_WORK
from watchrun.core.verdict.facts import Doubt
from watchrun.sensors.context import Context

SAMPLES_WEIGHED, RUNNING_SHARE = 120, 0.05


class Idleness:
    def __init__(self, run: Context) -> None:
        self._run, self._stirred_at = run, run.started
        self._running: deque[bool] = deque(maxlen=SAMPLES_WEIGHED)

    def lasted(self, doubts: Iterable[Doubt]) -> float:
        """The seconds since the last sign of work. Call this once for each sample."""
        run = self._run
        writes = any(not change.own for change in run.sample.changes)  # be it only a row of dots
        if self._computes_lightly() or writes or any(it.ground in MAY_BE_WORK for it in doubts):
            self._stirred_at = run.now
        released_at = run.released.at if run.released and run.released.sure else run.started
        return run.age(max(self._stirred_at, run.progress_at, released_at))

    def _computes_lightly(self) -> bool:
        """Whether the tree uses a little CPU for real work.

        A spinner costs as much CPU as light work. So while one turns, only a child process that the
        samples often catch running counts.
        """
        run = self._run
        oldest = min(run.first_seen.values(), default=0.0)
        tools = {pid for pid, at in run.first_seen.items() if at > oldest + thresholds.AFTERMATH}
        self._running.append(any(it.on is On.NOTHING and it.pid in tools for it in run.threads))
        if run.output.animated:
            return sum(self._running) > max(2, RUNNING_SHARE * len(self._running))
        return run.load.share >= thresholds.SOME_CPU
