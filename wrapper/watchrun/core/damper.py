"""Keeping notifications from flapping, however often a run falls into trouble and out."""

from watchrun.core.events import ALERTS, Event, EventKind, Trait, having

QUIET_FOR = {EventKind.STALLED: 300.0, EventKind.UNDECIDED: 300.0, EventKind.NEEDS_INPUT: 20.0}
ENDING_TAKES = 60.0  # an end this soon after its cause was told is no news
_FINAL = having(Trait.FINAL)


class Damper:
    """Trouble that returns too soon is held back, and told later if it is still there."""

    def __init__(self) -> None:
        self._told: dict[EventKind | None, float] = {}
        self._last: EventKind | None = None
        self._held: Event | None = None

    def admits(self, event: Event, now: float) -> bool:
        kind = event.kind
        if kind in ALERTS or kind in (EventKind.ENDED, EventKind.PAUSED):
            self._held = None
        if kind == EventKind.RECOVERED:
            admitted = self._last in (*QUIET_FOR, EventKind.GAVE_UP)  # trouble that was told
        elif kind == EventKind.ENDED:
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
        if held and held.kind == EventKind.NEEDS_INPUT and answered:
            return None
        return held if held and self.admits(held, now) else None
