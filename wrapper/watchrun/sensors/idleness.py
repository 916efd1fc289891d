"""How long nothing at all has shown that work goes on: no progress, no computing, no data moved."""

from collections import deque
from collections.abc import Iterable

from watchrun.core import thresholds
from watchrun.core.model import Source
from watchrun.core.stored.samples import On
from watchrun.core.verdict.doubts import MAY_BE_WORK
from watchrun.core.verdict.facts import Doubt
from watchrun.sensors.context import Context

SAMPLES_WEIGHED, FEWEST_RUNNING = 120, 2
LIGHT_CPU = 0.025  # of a core, with no spinner to pay for
STARVED_SAMPLES = 15  # in a row; on a busy machine even a spinner waits for the CPU at times
MORE_THAN_UPKEEP = 1 << 20  # bytes; Claude Code writes 100 KB out of sight every ten minutes


class Idleness:
    def __init__(self, run: Context) -> None:
        self._run, self._stirred_at = run, run.started
        self._unseen = self._starved = 0
        self._running: deque[bool] = deque(maxlen=SAMPLES_WEIGHED)

    def lasted(self, doubts: Iterable[Doubt]) -> float:
        """The seconds since the last sign of work. Call this once for each sample."""
        run = self._run
        if self._computes() | self._writes() | any(it.ground in MAY_BE_WORK for it in doubts):
            self._stirred_at = run.now
        moved = (
            sign.at for source, sign in run.doubted.items() if source is not Source.FILE_CHANGE
        )
        released_at = run.released.at if run.released and run.released.sure else run.started
        return run.age(max(self._stirred_at, run.progress_at, released_at, *moved))

    def _writes(self) -> bool:
        """Any change to a file counts, such as a row of dots. An agent's own upkeep does not."""
        changes = [change for change in self._run.sample.changes if not change.own]
        self._unseen += sum(change.unseen for change in changes)
        if self._unseen < MORE_THAN_UPKEEP:
            return any(not change.unseen for change in changes)
        self._unseen = 0
        return True

    def _computes(self) -> bool:
        """Whether the tree uses the CPU for real work, however lightly.

        A spinner costs as much CPU as light work. So while one turns, only a child process that the
        samples catch running again and again counts.
        """
        run = self._run
        oldest = min(run.first_seen.values(), default=0.0)
        tools = {pid for pid, at in run.first_seen.items() if at > oldest + thresholds.AFTERMATH}
        self._running.append(any(it.on is On.NOTHING and it.pid in tools for it in run.threads))
        self._starved = self._starved + 1 if run.load.starved else 0
        if run.load.share >= thresholds.HEAVY_CPU or self._starved >= STARVED_SAMPLES:
            return True
        if run.output.animated:
            return self._running[-1] and sum(self._running) >= FEWEST_RUNNING
        return run.load.share >= LIGHT_CPU
