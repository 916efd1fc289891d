"""One number in a recurring line, and what its movement over time says."""

import re
from collections import deque
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from watchrun.core.samples import Grade
from watchrun.sensors.content import vocabulary
from watchrun.sensors.content.tokens import Number, Tokens

REMEMBERED_VALUES = 32
SHORT_CYCLE = 10  # a counter that starts over within this many steps counts tries, not work
STREAK = 3
WOBBLE, LONGEST_WOBBLE = 4, 16  # steady steps that it takes to live down a turn, and all turns


class Role(Enum):
    """What the text around a number makes of it."""

    TICK = auto()  # attempts, polls, uptime
    GAUGE = auto()  # memory, latency, a pid
    REQUEST = auto()  # a labelled id
    NAME = auto()  # part of one: test_17, part-3.txt
    AMOUNT = auto()  # a percentage, a size, or so many of a total
    ORDINAL = auto()  # numbers the line itself: [17], step 17
    MEASURED = auto()  # before an abbreviation, which may be some language's seconds
    SPENT = auto()  # a model's tokens
    PLAIN = auto()


class Mood(NamedTuple):
    """What the words of a line say."""

    retrying: bool
    failing: bool
    waiting: bool
    succeeded: bool

    @classmethod
    def of(cls, text: str) -> "Mood":
        text = vocabulary.TALLY.sub("", text)  # "120 done, 0 errors" reports no failure
        failed, waiting = vocabulary.FAILING.search(text), vocabulary.WAITING.search(text)
        succeeded = not (failed or waiting) and bool(vocabulary.SUCCEEDED.search(text))
        retrying = not succeeded and bool(vocabulary.RETRYING.search(text))
        return cls(retrying, retrying or bool(failed), bool(waiting), succeeded)


class Setting(NamedTuple):
    """How the line that holds a number arrived."""

    mood: Mood
    in_place: bool
    has_risen: bool  # some number of this line has been going up
    clocks: tuple[int, ...]


def role_of(tokens: Tokens, number: Number) -> Role:
    before, after = tokens.text[: number.start][-32:], tokens.text[number.end :][:24]
    if vocabulary.BEFORE_TICK.search(before) or vocabulary.AFTER_TICK.match(after):
        return Role.TICK
    if vocabulary.BEFORE_GAUGE.search(before) or re.search(r"(?:[\d\]]|host):$|', $", before):
        return Role.GAUGE
    if vocabulary.BEFORE_ID.search(before) and (number.value is None or not number.unit):
        return Role.REQUEST
    if number.unit or vocabulary.AFTER_TOTAL.match(after):
        return Role.AMOUNT
    if vocabulary.BEFORE_SPENT.search(before) or vocabulary.AFTER_SPENT.match(after):
        return Role.SPENT
    if re.search(r"[A-Za-z][-_./\[]?$", before) or re.match(r"[._][A-Za-z]", after):
        return Role.NAME
    if (short := re.match(r"\s?([^\W\d_]{1,3})\W*$", after)) and short[1].islower():
        return Role.MEASURED
    first = number is tokens.numbers[0] and tokens.shape[0] == "#"
    labelled = re.search(r"[^\W\d_][\u0e31-\u0e4e]*[\"']?[\s:=]{0,3}$", before)
    bare = not labelled and not re.match(r"\s?[^\W\d_]", after)
    ordinal = first or bare or vocabulary.BEFORE_ORDINAL.search(before)
    return Role.ORDINAL if ordinal else Role.PLAIN


def _are_uneven(steps: list[float]) -> bool:
    """Batches are of one size, or two. A clock's steps are of many, or differ by a hair."""
    return len(set(steps)) > 2 or 0 < max(steps) - min(steps) < abs(steps[-1]) / 50


class Slot:
    __slots__ = (
        "_clocks", "_high", "_low", "_moves", "_repeats", "_seen", "_uneven", "_wobble", "number",
        "role",
    )  # fmt: skip

    def __init__(self, role: Role, number: Number, at: float) -> None:
        self.role, self.number = role, number
        self._low = self._high = number.value or 0.0
        self._seen = deque([number.text], REMEMBERED_VALUES)
        self._moves = deque([(at, self._low)], STREAK + 2)
        self._repeats = self._wobble = 0
        self._uneven = False
        self._clocks: tuple[int, ...] = ()

    @property
    def rising(self) -> bool:
        steps = self._steps()
        return self.role not in (Role.TICK, Role.GAUGE) and bool(steps) and min(steps) > 0

    @property
    def started_over(self) -> bool:
        return len(self._moves) > 1 and self._moves[-1][1] < self._moves[-2][1] / 2

    @property
    def fills(self) -> bool:
        """Whether it is a bar of many steps, and has just taken one."""
        return self.role is Role.AMOUNT and len(self._seen) > SHORT_CYCLE and self._steps()[-1] > 0

    def _steps(self) -> list[float]:
        return [b - a for (_, a), (_, b) in pairwise(self._moves)]

    def observe(self, number: Number, at: float, setting: Setting) -> Grade | None:
        """None if it has not changed."""
        previous, self.number = self.number, number
        if (number.value, number.text if number.value is None else "") == (
            previous.value, previous.text if previous.value is None else "",
        ):  # fmt: skip
            self._repeats += 1
            return None
        known = number.text in self._seen
        if not known:
            self._seen.append(number.text)
        redrawn, self._repeats = self._repeats > 0, 0
        if number.value is None or previous.value is None:
            return self._grade_id(known, setting.mood)
        beyond = not self._low <= number.value <= self._high
        self._low, self._high = min(self._low, number.value), max(self._high, number.value)
        self._moves.append((at, number.value))
        self._note_wobble()
        self._uneven |= _are_uneven(self._steps())
        grade = self._grade(known, beyond, redrawn, setting)
        self._clocks = setting.clocks
        return grade

    def _note_wobble(self) -> None:
        """A gauge turns round by small steps, and any run that it then has is chance."""
        steps, value = self._steps()[-2:], abs(self._moves[-1][1])
        turned = len(steps) == 2 and steps[0] * steps[1] < 0 and max(map(abs, steps)) < value / 4
        self._wobble = min(LONGEST_WOBBLE, max(0, self._wobble + (WOBBLE if turned else -1)))

    def _grade_id(self, known: bool, mood: Mood) -> Grade:
        if known or mood.failing or mood.waiting or self.role in (Role.TICK, Role.GAUGE):
            return Grade.MOTION
        finished_one = mood.succeeded and self.role is not Role.REQUEST
        return Grade.LIKELY if self.role is Role.NAME or finished_one else Grade.DOUBTFUL

    def _grade(self, known: bool, beyond: bool, redrawn: bool, setting: Setting) -> Grade:
        role, mood, steps = self.role, setting.mood, self._steps()
        if role is Role.GAUGE and self._counts_through(mood):
            return Grade.DOUBTFUL
        if role in (Role.TICK, Role.GAUGE) or self._counts_failures(mood):
            return Grade.MOTION
        if role is Role.NAME:
            return Grade.MOTION if known else Grade.CONTENT
        if (
            steps[-1] < 0
            and self.number.unit != "%"
            and (setting.has_risen or self._decays(setting))
        ):
            return Grade.MOTION  # a rate or an ETA, worked out from a counter that has stopped
        steady = len({step > 0 for step in steps[-STREAK:]}) == 1
        if steady and role is not Role.AMOUNT and self._keeps_time():
            return self._grade_timekeeper(redrawn, setting)
        if mood.waiting and role in (Role.ORDINAL, Role.REQUEST) and steps[-1] > 0:
            return Grade.MOTION
        if steady and beyond and not self._wobble:
            return Grade.CONTENT if len(steps) > 1 else Grade.LIKELY
        if self.number.unit == "%" and not known and not mood.failing:
            return Grade.LIKELY
        if mood.failing or mood.waiting or (known and len(self._seen) <= SHORT_CYCLE):
            return Grade.MOTION
        return Grade.DOUBTFUL

    def _counts_through(self, mood: Mood) -> bool:
        """No gauge goes up by one for long. Ports or pids that do are being gone through."""
        by_ones = self._steps() == [1] * (STREAK + 1) and not self.number.unit
        return by_ones and not (mood.failing or mood.waiting)

    def _counts_failures(self, mood: Mood) -> bool:
        if mood.retrying:
            return self.role not in (Role.NAME, Role.AMOUNT)
        return mood.failing and self.role in (Role.ORDINAL, Role.REQUEST, Role.SPENT)

    def _keeps_time(self) -> bool:
        """Whether it moves as seconds do, or as milliseconds with their uneven steps."""
        if len(self._moves) < STREAK + 1:
            return False
        (then, first), (now, last) = self._moves[1], self._moves[-1]
        elapsed, moved = now - then, abs(last - first)
        in_millis = self._uneven and abs(moved / 1000 - elapsed) < 0.03 * elapsed
        return elapsed > 0.3 and (abs(moved - elapsed) < 0.05 * elapsed + 0.25 or in_millis)

    def _grade_timekeeper(self, redrawn: bool, setting: Setting) -> Grade:
        """Work that is done once a second looks just like a clock. These do not look like work."""
        steps = {abs(step) for step in self._steps()}
        fractional = any(step % 1 for step in steps)
        unlabelled = self.role in (Role.ORDINAL, Role.MEASURED) and setting.in_place and redrawn
        printed_twice = redrawn and not setting.in_place
        if setting.mood.waiting or fractional or unlabelled or printed_twice or max(steps) > 100:
            return Grade.MOTION
        return Grade.LIKELY if steps == {1} else Grade.DOUBTFUL

    def _decays(self, setting: Setting) -> bool:
        """Whether it is a fixed amount divided by one of the line's own clocks."""
        (_, before), (_, after) = self._moves[-2], self._moves[-1]
        uneven = len(set(self._steps())) > 1
        return uneven and any(
            0 < then < now and abs(after * now - before * then) < 0.5 * before * (now - then)
            for then, now in zip(self._clocks, setting.clocks, strict=False)
        )
