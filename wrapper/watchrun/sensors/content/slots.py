"""One number in a recurring line, and what its movement over time says."""

import re
from collections import deque
from enum import Enum, IntEnum, auto
from itertools import pairwise

from watchrun.core import thresholds
from watchrun.core.stored.samples import Grade
from watchrun.sensors.content import words as labels
from watchrun.sensors.content.tokens import Number, Tokens
from watchrun.sensors.content.words import Words

REMEMBERED_VALUES = 32
CONTEXT = 32  # characters on either side of a number that can label it


class News(IntEnum):
    """What a change amounts to, least first."""

    NONE = auto()
    COUNTED = auto()  # something moves, and only the words say that it is no work
    DOUBTFUL = auto()
    LIKELY = auto()
    SURE = auto()

    @property
    def grade(self) -> Grade:
        return (Grade.MOTION, Grade.MOTION, Grade.DOUBTFUL, Grade.LIKELY, Grade.CONTENT)[self - 1]


class Role(Enum):
    """What the text around a number makes of it."""

    CLOCK = auto()
    TRY = auto()  # attempts, polls, heartbeats
    PID = auto()  # or a port
    GAUGE = auto()  # memory, latency
    REQUEST = auto()  # a request's id
    ROUND = auto()  # session 17, step 17, [17]
    METER = auto()  # a model's tokens, or money
    AMOUNT = auto()  # a percentage, a size, or so many of a total
    NAME = auto()  # part of one: test_17, part-3.txt
    BARE = auto()  # no label, or only an abbreviation, which may be some language's seconds
    PLAIN = auto()


_LABELS = (
    (Role.CLOCK, labels.BEFORE_CLOCK),
    (Role.TRY, labels.BEFORE_TRY),
    (Role.METER, labels.BEFORE_METER),
    (Role.PID, labels.BEFORE_PID),
    (Role.GAUGE, labels.BEFORE_GAUGE),
    (Role.ROUND, labels.BEFORE_ROUND),
)


def role_of(tokens: Tokens, number: Number) -> Role:
    before, after = tokens.text[: number.start][-CONTEXT:], tokens.text[number.end :][:CONTEXT]
    if number.value is None:
        named = re.search(r"[A-Za-z][-_./]$", before) or re.match(r"[._][A-Za-z]", after)
        labelled = re.search(r"(?i)id\W{1,4}\w*$", before)  # "id": "call_8fK2…"
        request = labels.BEFORE_REQUEST.search(before)
        return Role.REQUEST if request else Role.NAME if named and not labelled else Role.PLAIN
    if re.search(r"[A-Za-z]_$|\d_$", before):
        return Role.NAME
    things = labels.AFTER_THINGS.match(after)  # "retry 41/800 uploads" counts uploads
    label = next((role for role, words in _LABELS if not things and words.search(before)), None)
    clause = tokens.text[: number.end] + re.split(r"[,.;]", after)[0]
    short = re.match(r"\s?([^\W\d_]{1,3})\W*$", after)
    worded = re.search(r"[^\W\d_][\u0e31-\u0e4e]*[\"']?[\s:=#]{0,3}$", before)
    for role, fits in (
        (Role.TRY, labels.AFTER_TRY.match(after) and label is not Role.ROUND),
        (Role.METER, labels.AFTER_METER.match(after) and label is not Role.ROUND),
        (Role.METER, labels.TOKEN_FLOW.search(clause)),
        (label or Role.PLAIN, label),
        (Role.PID, re.search(r"(?:[\d\]]|host):$|', $|\w\[$", before)),
        (Role.AMOUNT, number.unit or labels.AFTER_TOTAL.match(after)),
        (Role.NAME, re.search(r"[A-Za-z][-./]?$", before) or re.match(r"[._][A-Za-z]", after)),
        (Role.BARE, (short and short[1].islower()) or not (worded or re.match(r"\s?\w", after))),
    ):
        if fits:
            return role
    return Role.PLAIN


class Slot:
    def __init__(self, role: Role, number: Number, at: float) -> None:
        self.role, self.number = role, number
        self._low = self._high = number.value or 0.0
        self._seen = deque([number.text], REMEMBERED_VALUES)
        self._moves = deque([(at, self._low)], thresholds.STREAK + 2)
        self.steps: list[float] = []
        self._wobble = 0
        self._uneven = self._rested = False
        self._clocks: list[float] = []

    @property
    def started_over(self) -> bool:
        return bool(self.steps) and self._moves[-1][1] < self._moves[-2][1] / 2

    @property
    def is_orderly(self) -> bool:
        """Whether the number has been rising, so that a fall is a new start and not a swing."""
        return self.role is Role.AMOUNT or min(self.steps[:-1], default=0) > 0 == self._wobble

    @property
    def fills(self) -> bool:
        """Whether the number is a bar or a long counter that has just gone up."""
        again = (self.number.value or 0.0) < self._high and len(set(self.steps[-2:])) == 1
        counts = again and self.role in (Role.ROUND, Role.PLAIN)
        long = (counts or self.role is Role.AMOUNT) and len(self._seen) > thresholds.SHORT_CYCLE
        return long and bool(self.steps) and self.steps[-1] > 0

    def observe(self, number: Number, at: float, line: "Setting") -> News | None:
        """What the number's new value amounts to, or None if the value has not changed."""
        previous, self.number = self.number, number
        if number.value == previous.value and (
            number.value is not None or number[1] == previous[1]
        ):
            self._rested = True
            return None
        known, rested, self._rested = number.text in self._seen, self._rested, False
        if not known:
            self._seen.append(number.text)
        if number.value is None or previous.value is None:
            return self._of_id(known, line.words)
        beyond = not self._low <= number.value <= self._high
        self._low, self._high = min(self._low, number.value), max(self._high, number.value)
        self._moves.append((at, number.value))
        steps = self.steps = [b - a for (_, a), (_, b) in pairwise(self._moves)]
        # A gauge turns round by small steps, and any run that it then has is chance.
        small = max(map(abs, steps[-2:])) < abs(number.value) * thresholds.SMALL_TURN
        turn = thresholds.WOBBLE if small and steps[-1] * steps[-2:][0] < 0 else -1
        self._wobble = min(thresholds.LONGEST_WOBBLE, max(0, self._wobble + turn))
        # Batches are of one size, or two. A clock's steps are of many, or differ by a hair.
        spread = max(steps) - min(steps)
        self._uneven |= len(set(steps)) > 2 or 0 < spread < abs(steps[-1]) * thresholds.HAIR
        news = self._of_number(known, beyond, rested, line)
        self._clocks = line.clocks
        return news

    def _of_id(self, known: bool, words: Words) -> News:
        if known or (self.role is Role.REQUEST and (words.failing or words.idle)):
            return News.NONE
        if words.failing or words.idle:
            return News.COUNTED
        return News.DOUBTFUL if self.role is Role.REQUEST else News.LIKELY

    def _of_number(self, known: bool, beyond: bool, rested: bool, line: "Setting") -> News:
        role, words, steps = self.role, line.words, self.steps
        steady = len({step > 0 for step in steps[-thresholds.STREAK :]}) == 1
        counts = steady and beyond and not self._wobble
        long = counts and len(steps) >= thresholds.STREAK
        troubled = words.failing or words.idle
        if role is Role.TRY:
            return News.COUNTED
        if role is Role.NAME:
            return News.NONE if known else News.SURE
        if role in (Role.CLOCK, Role.PID, Role.GAUGE):
            # No gauge moves in equal steps for long. Ports that do are being gone through.
            even = long and len(set(steps)) == 1 and not troubled and role is not Role.CLOCK
            moves = role is Role.GAUGE and long and not self._keeps_time()
            return News.DOUBTFUL if even else News.COUNTED if moves else News.NONE
        if steps[-1] < 0 and self.number.unit != "%" and (line.has_risen or self._decays(line)):
            return News.NONE  # a rate or an ETA, worked out from a counter that has stopped
        if steady and role not in (Role.AMOUNT, Role.METER) and self._keeps_time():
            return self._of_timekeeper(rested, line)
        creeps = self.number.unit == "size" and abs(steps[-1]) < self._high * thresholds.HAIR
        if counts and not (troubled and (creeps or not long)):
            return News.SURE if len(steps) > 1 else News.LIKELY
        if self.number.unit == "%" and not known and not words.failing:
            return News.LIKELY
        if words.succeeded and not line.in_place and role in (Role.PLAIN, Role.AMOUNT):
            return News.LIKELY  # several workers that share a line, or items in no order
        if known and len(self._seen) <= thresholds.SHORT_CYCLE:
            return News.NONE
        return News.COUNTED if troubled else News.DOUBTFUL

    def _keeps_time(self) -> bool:
        """Whether the number moves as a clock does, in seconds or in uneven milliseconds."""
        if len(self.steps) < thresholds.STREAK:
            return False
        (then, first), (now, last) = self._moves[1], self._moves[-1]
        elapsed, moved = now - then, abs(last - first)
        drift = thresholds.CLOCK_DRIFT * elapsed
        in_millis = self._uneven and abs(moved / 1000 - elapsed) < drift
        in_seconds = abs(moved - elapsed) < drift + thresholds.CLOCK_JITTER
        return elapsed > thresholds.CLOCK_JITTER and (in_seconds or in_millis)

    def _of_timekeeper(self, rested: bool, line: "Setting") -> News:
        """Judge a number that moves like a clock, and may yet count work that is done once a
        second.

        It is a clock if its line only waits, its steps are fine, or it was shown twice unchanged.
        """
        steps = {abs(step) for step in self.steps}
        shown_twice = rested and (self.role is Role.BARE or not line.in_place)
        fine = any(step % 1 or step > 100 for step in steps)  # tenths, or milliseconds
        if line.words.idle or fine or shown_twice:
            return News.NONE
        return News.LIKELY if steps == {1} else News.DOUBTFUL

    def _decays(self, line: "Setting") -> bool:
        """Whether the number falls as an average rate does: an amount over the line's clock."""
        (_, before), (_, after) = self._moves[-2], self._moves[-1]
        return len(set(self.steps)) > 1 and any(
            0 < then < now and 2 * abs(after * now - before * then) < before * (now - then)
            for then, now in zip(self._clocks, line.clocks, strict=False)
        )


class Setting:
    """The line that holds a number, as that line last appeared."""

    def __init__(self, words: Words) -> None:
        self.words = words
        # `has_risen` says that one of the line's numbers has been going up.
        self.in_place = self.has_risen = False
        self.clocks: list[float] = []
