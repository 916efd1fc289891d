"""Which ping to try next, and when. No I/O.

A monitor takes each ping for the state of the run now, so only the newest is worth a second try.
"""

import math

from watchrun.notify.failures import Undelivered
from watchrun.notify.protocol import Ping

# A later run may have the same URL, and an old status would then pass for its own.
AFTER_THE_END = 120.0


class PingQueue:
    """`due` is infinite while there is nothing to send."""

    def __init__(self) -> None:
        self._waiting: list[Ping] = []
        self._tries = 0  # failed ones, of the first that waits
        self._last_try_by = math.inf
        self.due = math.inf

    def add(self, ping: Ping) -> None:
        """A stall is told once even if the run has already recovered, unless that has failed."""
        untried = self._waiting[bool(self._tries) :]
        stalls = [each for each in untried if each.suffix and each.suffix != ping.suffix]
        self._waiting, self._tries, self.due = [*stalls[:1], ping], 0, -math.inf

    def close(self, now: float) -> None:
        """The keeper is gone, so a ping that says that all is well is no longer true."""
        self._last_try_by = now + AFTER_THE_END
        self._waiting = [each for each in self._waiting if each.suffix]
        self.due = self.due if self._waiting else math.inf

    def next(self, now: float) -> Ping | None:
        return self._waiting[0] if now >= self.due else None

    def delivered(self) -> None:
        self._pop()

    def undelivered(self, failure: Undelivered, now: float) -> None:
        self._tries += 1
        self.due = now + failure.delay_after(self._tries)
        is_outdated = len(self._waiting) > 1 or self.due > self._last_try_by
        if is_outdated or self._tries >= failure.tries_allowed:
            self._pop()

    def _pop(self) -> None:
        del self._waiting[0]
        self._tries, self.due = 0, -math.inf if self._waiting else math.inf
