"""Counting a run's time by state, and noting where git's HEAD began and ended."""

import os
from collections import defaultdict

from watchrun.core.lifecycle.state import AT_WORK, Lifecycle
from watchrun.core.model import Moment, Phase, State
from watchrun.core.stored.account import Account
from watchrun.core.words.text import printable
from watchrun.sensors.files.git import Head
from watchrun.system import clock
from watchrun.system.debug import suppress

SLEPT = 1.0
_BY_PHASE = {Phase.SUSPENDED: "paused", Phase.HELD: "paused", Phase.TERMINATING: "ending"}


class Accountant:
    """Make it in the run's folder, before the worker starts."""

    def __init__(self) -> None:
        self._first_head = _head()
        self._last_head: str | None = None
        self._seconds: dict[str, float] = defaultdict(float)
        self._life = Lifecycle()
        self._at, self._moment = clock.now(), clock.moment()

    def count(self, life: Lifecycle) -> None:
        """Call it at each turn. The time since the last call goes to the state that held then."""
        at, moment = clock.now(), clock.moment()
        awake = at - self._at
        state, lasts = _state(self._life, self._moment)
        self._seconds[state] += min(awake, lasts)
        self._seconds[State.UNKNOWN.value] += max(0.0, awake - lasts)
        if (asleep := moment.boot - self._moment.boot - awake) > SLEPT:
            self._seconds["asleep"] += asleep
        if life.phase is Phase.ENDED and self._life.phase is not Phase.ENDED:
            self._last_head = _head()
        self._life, self._at, self._moment = life, at, moment

    def account(self) -> Account:
        seconds = {state: round(spent, 2) for state, spent in self._seconds.items() if spent}
        seconds.pop(Phase.ENDED.value, None)
        return Account(seconds, self._first_head, self._last_head)


def _state(life: Lifecycle, moment: Moment) -> tuple[str, float]:
    """What the time counts as, and for how many seconds that is known to hold."""
    verdict = life.current.verdict
    if life.phase not in AT_WORK:
        return _BY_PHASE.get(life.phase, life.phase.value), float("inf")
    if verdict is None or verdict.generation != life.generation:
        return State.UNKNOWN.value, 0.0
    return verdict.assessment.state.value, max(0.0, moment.until(verdict.expires))


def _head() -> str | None:
    with suppress(OSError):  # the folder has been removed
        return printable(head) if (head := Head(os.getcwd()).read()) else head
    return None
