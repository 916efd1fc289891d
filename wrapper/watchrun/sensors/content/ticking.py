"""What kind of time a redrawn line keeps. A stopwatch claims to be busy; the others do not."""

import re

from watchrun.core.observations import Ticking
from watchrun.sensors.content.tokens import tokenize

STREAK = 2
ROUNDS = 2  # a countdown that starts over this often is a loop
HEAD_START = 120  # seconds by which a stopwatch may be older than the run
_DIGITS = re.compile(r"\d{1,9}")


class Ticker:
    """Give it the lines that were redrawn with nothing new."""

    def __init__(self) -> None:
        self._text = ""
        self._numbers: list[int] = []
        self._falls = self._rounds = self._plain_ticks = 0
        self._at = 0.0

    def redrawn(self, text: str, at: float) -> None:
        numbers, before = [int(n) for n in _DIGITS.findall(text)[:12]], self._numbers
        digits_only = _DIGITS.sub("", text) == _DIGITS.sub("", self._text)
        self._plain_ticks = self._plain_ticks + 1 if digits_only else 0
        if _one_less(before, numbers):
            self._falls += 1
        elif len(numbers) == len(before) and numbers != before:
            self._rounds += self._falls >= STREAK
            self._falls = 0
        self._at = at if numbers != before else self._at
        self._text, self._numbers = text, numbers

    def kind(self, now: float) -> Ticking | None:
        """`now` is the age of the run."""
        if self._falls >= STREAK and self._rounds < ROUNDS and now - self._at <= STREAK:
            return Ticking.COUNTDOWN
        clocks = tokenize(self._text).clocks if self._plain_ticks else ()
        return Ticking.TIME_OF_DAY if clocks and min(clocks) > now + HEAD_START else None


def _one_less(before: list[int], now: list[int]) -> bool:
    """Such as 12 to 11, or 2:00 to 1:59, with every other number as it was."""
    if len(before) != len(now):
        return False
    steps = [new - old for old, new in zip(before, now, strict=True) if new != old]
    return steps[:1] == [-1] and all(step == 59 for step in steps[1:])
