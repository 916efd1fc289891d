"""Keeping notifications from flapping, however often a run falls into trouble and out."""

from watchrun.core.lifecycle.episodes import ALERTS
from watchrun.core.model import Event

QUIET_FOR = {"stalled": 300.0, "undecided": 300.0, "needs_input": 20.0}
ENDING_TAKES = 60.0  # an end this soon after its cause was told is no news
_FINAL = ("gate_failed", "gave_up", "over_budget")


class Damper:
    """Trouble that returns too soon is held back, and told later if it is still there."""

    def __init__(self) -> None:
        self._told: dict[str, float] = {}
        self._last = ""
        self._held: Event | None = None

    def admits(self, event: Event, now: float) -> bool:
        kind = event.kind
        if kind in ALERTS or kind in ("ended", "paused"):
            self._held = None
        if kind == "recovered":
            admitted = self._last in (*QUIET_FOR, "gave_up")  # only of trouble that was told
        elif kind == "ended":
            admitted = self._last not in _FINAL or now - self._told[self._last] > ENDING_TAKES
        elif kind in QUIET_FOR and kind in self._told and now - self._told[kind] < QUIET_FOR[kind]:
            admitted, self._held = False, event
        else:
            admitted = kind in ALERTS
        if admitted:
            self._told[kind], self._last = now, kind
        return admitted

    def overdue(self, now: float, answered: bool = False) -> Event | None:
        """A question that has been `answered` meanwhile is not told."""
        held = self._held
        if held and held.kind == "needs_input" and answered:
            return None
        return held if held and self.admits(held, now) else None
