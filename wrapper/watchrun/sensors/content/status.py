"""Status lines: one that only swaps its verb, and what kind of time one keeps."""

import re

from watchrun.sensors.content.times import clocks_of
from watchrun.sensors.content.tokens import NUMBER, Tokens, tokenize

ANIMATED = 2  # redraws with nothing new
FALLS = 2
_OUT_OF = re.compile(r"\b(\d[\d:]{0,8}) ?s? ?(?:/|of) ?(\d[\d:]{0,8})")
ROUNDS = 2  # a countdown that starts over this often is a loop
HEAD_START = 120  # seconds by which a stopwatch may be older than the run
_NAMES_A_THING = re.compile(r"\w[./_:\\]\w")
_DIGITS = re.compile(r"\d{1,9}")


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def is_relabelled(then: Tokens, now: Tokens, redraws: int) -> bool:
    """Whether a status line has only swapped its verb, and names no new thing that it works on."""
    before, after = then.shape, now.shape
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    if not new or not old or NUMBER in new:
        return not new
    start, end = now.text.find(new[0]), now.text.rfind(new[-1]) + len(new[-1])
    if _NAMES_A_THING.search(now.text[max(0, start - 2) : end + 2]):
        return False
    animated, trails_off = redraws >= ANIMATED, now.text[end:].lstrip().startswith(("…", ".."))
    same_ending = new[0][-3:] == old[0][-3:]
    if head:
        return len(new) == len(old) == 1 and same_ending and (animated or trails_off)
    if len(new) == 1:
        return trails_off or (animated and (bool(now.times) or not new[0].islower() or same_ending))
    return animated and (trails_off or (bool(now.times) and tail > 0))


def _nears_its_end(before: str, now: str) -> bool:
    """Whether a clock with an end, such as `0:06 / 3:20`, has advanced. That is a countdown too."""
    old, new = (_OUT_OF.search(text) for text in (before, now))
    if not (old and new and old[2] == new[2]):
        return False
    was, done, whole = ((len(each), each) for each in (old[1], new[1], new[2]))
    return was < done < whole


class Ticker:
    """Follows the lines that are redrawn with nothing new: spinners, clocks and countdowns."""

    def __init__(self) -> None:
        self.text, self.redraws = "", 0
        self._numbers: list[int] = []
        self._falls = self._rounds = 0
        self._at, self._only_digits = 0.0, False

    def redrawn(self, text: str, at: float) -> None:
        numbers, before = [int(n) for n in _DIGITS.findall(text)], self._numbers
        self._only_digits = _DIGITS.sub("", text) == _DIGITS.sub("", self.text)
        if len(numbers) == len(before) and numbers != before:
            steps = [new - old for old, new in zip(before, numbers, strict=True) if new != old]
            falls = steps[0] == -1 and all(step == 59 for step in steps[1:])  # 2:00 to 1:59
            falls = falls or _nears_its_end(self.text, text)
            self._rounds += not falls and self._falls >= FALLS
            self._falls, self._at = self._falls + 1 if falls else 0, at
        self.text, self._numbers, self.redraws = text, numbers, self.redraws + 1

    def counts_down(self, now: float) -> bool:
        return self._falls >= FALLS and self._rounds < ROUNDS and now - self._at <= FALLS

    def tells_the_time(self, now: float) -> bool:
        """Whether the line is a time of day, which unlike a stopwatch does not claim to be busy.

        `now` is the run's age. A clock that reads much more than that is taken for the time of day.
        """
        clocks = clocks_of(tokenize(self.text)) if self._only_digits else []
        return bool(clocks) and min(clocks) > now + HEAD_START
