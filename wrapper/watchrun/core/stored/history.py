"""What is worth telling of a run's events, in a bounded size however many there were."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from watchrun.core.events import LASTS_UNTIL, Event, EventKind, Trait, having

FIRST_KEPT, LAST_KEPT = 50, 150  # of each kind, so that no flood of one pushes out another
ROUTINE = having(Trait.ROUTINE)


class Entry(Struct):
    """`number` counts all events. `seconds` is how long a stall or a wait lasted, once over."""

    number: int
    event: Event
    seconds: float | None = None


class History(Struct):
    """`counts` is of all events, by kind. `kept` has the first and the last entries of each."""

    counts: dict[str, int] = {}
    kept: dict[str, list[Entry]] = {}

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            self.counts[event.kind] = self.counts.get(event.kind, 0) + 1
            if event.kind not in ROUTINE:
                self._close(event)
                entries = self.kept.setdefault(event.kind, [])
                entries.append(Entry(sum(self.counts.values()), event))
                del entries[FIRST_KEPT:-LAST_KEPT]

    def entries(self) -> list[Entry]:
        """In the order in which they happened."""
        every = (entry for entries in self.kept.values() for entry in entries)
        return sorted(every, key=lambda entry: entry.number)

    def _close(self, event: Event) -> None:
        for kind, ends in LASTS_UNTIL.items():
            entries = self.kept.get(kind)
            if entries and entries[-1].seconds is None and event.kind in (*ends, EventKind.ENDED):
                entries[-1].seconds = _between(entries[-1].event.time, event.time)


def _between(began: str, ended: str) -> float:
    """The keeper comes here, and a damaged line must not end its run."""
    try:
        return max(
            0.0, (datetime.fromisoformat(ended) - datetime.fromisoformat(began)).total_seconds()
        )
    except (ValueError, TypeError):
        return 0.0
