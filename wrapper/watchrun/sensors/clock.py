"""The run's own time."""

from watchrun.core import thresholds


class Stopwatch:
    """The run's clock, which stands still while the run is held and over a gap in the samples."""

    def __init__(self, start: float) -> None:
        self.mark = start  # the monotonic time of `now`
        self.now = 0.0
        self.wall_offset = 0.0  # added to a monotonic time, it gives the wall time
        self._running = True

    @property
    def wall(self) -> float:
        return self.mark + self.wall_offset

    def at(self, time: float) -> float:
        ahead = time - self.mark
        counts = ahead < 0 or (self._running and ahead <= thresholds.SLEPT_GAP)
        return self.now + ahead * counts

    def advance(self, time: float, running: bool) -> bool:
        """Move the clock on to the monotonic `time`. Returns whether there was a gap before it."""
        elapsed = max(0.0, time - self.mark)
        gap = elapsed > thresholds.SLEPT_GAP
        if running and self._running and not gap:
            self.now += elapsed
        self.mark, self._running = time, running
        return gap
