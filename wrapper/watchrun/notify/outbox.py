"""One destination's notifications, in order, and when to try each again. No I/O."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from watchrun.core.events import Event
from watchrun.core.words.units import format_duration
from watchrun.notify.failures import Undelivered
from watchrun.notify.protocol import Notification, OpenQuestion

PATIENCE = 3600.0
MAX_WAITING = 100


class _Waiting(NamedTuple):
    notification: Notification
    since: float


class Outbox:
    """`log` gets the event concerned, and the kind and the words of a new event about it."""

    def __init__(self, label: str, log: Callable[[Event, str, str], None]) -> None:
        self._label, self._log = label, log
        self._waiting: deque[_Waiting] = deque()
        self._trouble_untold = False
        self.tries = 0  # failed ones, of the first that waits
        self.due = 0.0

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, notification: Notification, now: float) -> None:
        self._waiting.append(_Waiting(notification, now))
        if len(self._waiting) > MAX_WAITING:
            dropped = self._waiting[1].notification  # the first may be on its way
            del self._waiting[1]
            self._failed(dropped, f"was dropped: {MAX_WAITING} others wait")

    def next(self, asked: OpenQuestion) -> Notification | None:
        """Passes over a question that has been answered, and over the news of that answer."""
        while self._waiting:
            first = self._waiting[0].notification
            in_doubt = asked.in_doubt and first.question == asked.question
            if in_doubt and len(self._waiting) == 1:
                return None  # it may yet turn out to be open, and holds up nothing
            answered = in_doubt or first.question not in ("", asked.question)
            if not answered and not (first.event.kind == "recovered" and self._trouble_untold):
                return first
            self._pop(untold=answered)
        return None

    def delivered(self) -> None:
        event = self._waiting[0].notification.event
        if self.tries:
            words = f"{self._label} for {event.kind} arrived at try {self.tries + 1}"
            self._log(event, "alert_delivered", words)
        self._pop()

    def undelivered(self, failure: Undelivered, now: float, run_lives: bool) -> None:
        """A live run's latest news is tried for as long as it takes."""
        first, since = self._waiting[0]
        self.tries += 1
        outdated = now - since > PATIENCE and (len(self._waiting) > 1 or not run_lives)
        delay = failure.delay_after(self.tries)
        self.due = now + delay
        if outdated or self.tries >= failure.tries_allowed:
            self._failed(first, f"failed for good at try {self.tries}: {failure}")
            self._pop()
        elif self.tries == 1:
            self._failed(first, f"failed: {failure}; next try in {format_duration(delay)}")

    def abandon(self, why: str) -> None:
        while self._waiting:
            self._failed(self._waiting[0].notification, f"was dropped: {why}")
            self._pop()

    def _pop(self, untold: bool = False) -> None:
        self._waiting.popleft()
        self.tries, self._trouble_untold = 0, untold

    def _failed(self, notification: Notification, how: str) -> None:
        event = notification.event
        self._log(event, "alert_failed", f"{self._label} for {event.kind} {how}")
