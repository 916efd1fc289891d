"""One destination's notifications, in order, and when to try each again. No I/O."""

from collections import deque
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from watchrun.core.events import Event
from watchrun.core.words.units import format_duration
from watchrun.notify.failures import TRIES_IF_REFUSED, Undelivered
from watchrun.notify.protocol import Notification, OpenQuestion

PATIENCE = 3600.0
MAX_WAITING = 100


class Waiting(Struct):
    """`reached` has the fingerprints of those of the URL's targets that have got it."""

    notification: Notification
    reached: set[str] = field(default_factory=set)


class Outbox:
    """`log` gets the event concerned, and the kind and the words of a new event about it."""

    def __init__(self, label: str, log: Callable[[Event, str, str], None]) -> None:
        self._label, self._log = label, log
        self._waiting: deque[tuple[Waiting, float]] = deque()
        self._trouble_untold = False
        self.tries = 0  # failed ones, of the first that waits
        self.due = 0.0

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> Iterator[Waiting]:
        return (waiting for waiting, _ in self._waiting)

    def add(self, waiting: Waiting, now: float) -> None:
        self._waiting.append((waiting, now))
        if len(self._waiting) > MAX_WAITING:
            dropped = self._waiting[1][0].notification  # the first may be on its way
            del self._waiting[1]
            self._failed(dropped, f"was dropped: {MAX_WAITING} others wait")

    def next(self, asked: OpenQuestion) -> Waiting | None:
        """Passes over a question that has been answered, and over the news of that answer."""
        while self._waiting:
            first = self._waiting[0][0].notification
            in_doubt = asked.in_doubt and first.question == asked.question
            if in_doubt and len(self._waiting) == 1:
                return None  # it may yet turn out to be open, and holds up nothing
            answered = in_doubt or first.question not in ("", asked.question)
            if not answered and not (first.event.kind == "recovered" and self._trouble_untold):
                return self._waiting[0][0]
            self._pop(untold=answered)
        return None

    def delivered(self) -> None:
        event = self._waiting[0][0].notification.event
        if self.tries:
            words = f"{self._label} for {event.kind} arrived at try {self.tries + 1}"
            self._log(event, "alert_delivered", words)
        self._pop()

    def undelivered(self, failure: Undelivered, now: float, run_lives: bool) -> None:
        """A live run's latest news is tried for as long as it takes.

        One bad target of a URL does not keep later news from the others for long.
        """
        waiting, since = self._waiting[0]
        first, self.tries = waiting.notification, self.tries + 1
        holds_up = waiting.reached and len(self._waiting) > 1 and self.tries >= TRIES_IF_REFUSED
        outdated = now - since > PATIENCE and (len(self._waiting) > 1 or not run_lives)
        delay = failure.delay_after(self.tries)
        self.due = now + delay
        if outdated or holds_up or self.tries >= failure.tries_allowed:
            self._failed(first, f"failed for good at try {self.tries}: {failure}")
            self._pop()
            self.due = now if holds_up else self.due
        elif self.tries == 1:
            self._failed(first, f"failed: {failure}; next try in {format_duration(delay)}")

    def abandon(self, why: str) -> None:
        while self._waiting:
            self._failed(self._waiting[0][0].notification, f"was dropped: {why}")
            self._pop()

    def _pop(self, untold: bool = False) -> None:
        self._waiting.popleft()
        self.tries, self._trouble_untold = 0, untold

    def _failed(self, notification: Notification, how: str) -> None:
        event = notification.event
        self._log(event, "alert_failed", f"{self._label} for {event.kind} {how}")
