"""How hard the tree works its CPUs."""

from collections import deque

from watchrun.core import thresholds
from watchrun.core.stored.samples import On, TreeSample

FEWEST_SAMPLES = 4


class Load:
    """`share` is of one core. `ended_at` is set by the sample that shows a computation's end."""

    def __init__(self) -> None:
        self._used: deque[tuple[float, float]] = deque()
        self._running: deque[bool] = deque(maxlen=2 * FEWEST_SAMPLES)
        self._busy_since: float | None = None
        self.share, self.starved = 0.0, False
        self.ended_at: float | None = None

    @property
    def busy(self) -> bool:
        return self.starved or self.share >= thresholds.HEAVY_CPU

    @property
    def is_barely_seen(self) -> bool:
        """Whether there are too few samples to judge by, as when a supervisor has started late."""
        return 0 < len(self._running) < FEWEST_SAMPLES

    def read(self, tree: TreeSample, now: float) -> None:
        used, self.ended_at = self._used, None
        then, before = used[-1] if used else (now, tree.cpu)
        used.append((now, tree.cpu))
        while len(used) > 2 and (
            now - used[1][0] >= thresholds.CPU_SPAN or used[0][0] == used[1][0]
        ):
            used.popleft()
        self._running.append(running := any(wait.on is On.NOTHING for wait in tree.waits))
        runnable = sum(self._running) / max(len(self._running), FEWEST_SAMPLES)
        self.share = max(0.0, tree.cpu - used[0][1]) / (now - used[0][0]) if now > used[0][0] else 0
        self.starved = runnable >= thresholds.MOSTLY_RUNNABLE
        if (self.starved and running) or tree.cpu - before > thresholds.HEAVY_CPU * (now - then):
            self._busy_since = then if self._busy_since is None else self._busy_since
        elif self._busy_since is not None and now > then:
            self.ended_at = then if then - self._busy_since >= thresholds.STILL_AFTER else None
            self._busy_since = None
