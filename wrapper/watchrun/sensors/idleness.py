"""How long nothing at all has shown that work goes on: no progress, no computing, no data moved.

An agent that waits for a call still collects its garbage and writes its logs. So CPU time and
bytes that went out of sight count only for what they add up to beyond such upkeep.
"""

from collections.abc import Iterable

from watchrun.core import thresholds
from watchrun.core.model import Source
from watchrun.core.verdict.doubts import MAY_BE_WORK
from watchrun.core.verdict.facts import Doubt
from watchrun.sensors.context import Context

CPU_UPKEEP, ENOUGH_CPU = 0.01, 0.3  # seconds for each second, and seconds
DISK_UPKEEP, ENOUGH_BYTES = 2000.0, 1e6  # Codex writes up to 50 KB a minute
STARVED_SAMPLES = 15  # in a row; on a busy machine even a spinner waits for the CPU at times


class _Surplus:
    """What has been used beyond an allowance for each second."""

    def __init__(self, allowance: float, enough: float) -> None:
        self._allowance, self._enough, self._surplus = allowance, enough, 0.0

    def is_enough(self, used: float, seconds: float) -> bool:
        self._surplus = max(0.0, self._surplus + used - self._allowance * seconds)
        if is_enough := self._surplus >= self._enough:
            self._surplus = 0.0
        return is_enough


class Idleness:
    def __init__(self, run: Context) -> None:
        self._run, self._stirred_at, self._sampled_at = run, run.started, run.started
        self._cpu = _Surplus(CPU_UPKEEP, ENOUGH_CPU)
        self._unseen = _Surplus(DISK_UPKEEP, ENOUGH_BYTES)
        self._starved = 0
        self._tools_used: float | None = None

    def lasted(self, doubts: Iterable[Doubt]) -> float:
        """The seconds since the last sign of work. Call this once for each sample."""
        run = self._run
        seconds, self._sampled_at = run.age(self._sampled_at), run.now
        works = self._computes(seconds) | self._writes(seconds)
        if works or any(doubt.ground in MAY_BE_WORK for doubt in doubts):
            self._stirred_at = run.now
        moved = (
            sign.at for source, sign in run.doubted.items() if source is not Source.FILE_CHANGE
        )
        released_at = run.released.at if run.released and run.released.sure else run.started
        return run.age(max(self._stirred_at, run.progress_at, released_at, *moved))

    def _writes(self, seconds: float) -> bool:
        """Any change to a file of the work's counts, such as a row of dots."""
        changes = [change for change in self._run.sample.changes if not change.own]
        is_much = self._unseen.is_enough(sum(change.unseen for change in changes), seconds)
        return is_much or any(not change.unseen for change in changes)

    def _computes(self, seconds: float) -> bool:
        """Whether the tree uses the CPU for real work, however lightly.

        A known agent's work is done by its tools, and a spinner costs as much as light work. So in
        either case the worker's own use counts only if it is heavy.
        """
        run, tree = self._run, self._run.sample.tree
        before, self._tools_used = self._tools_used, tree.tools_cpu if tree else None
        self._starved = self._starved + 1 if run.load.starved else 0
        if run.load.share >= thresholds.HEAVY_CPU or self._starved >= STARVED_SAMPLES:
            return True
        has_upkeep = run.policy.is_agent or run.output.animated
        if before is None or self._tools_used is None or not has_upkeep:
            return self._cpu.is_enough(run.load.share * seconds, seconds)
        return self._cpu.is_enough(max(0.0, self._tools_used - before), seconds)
