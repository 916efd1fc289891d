"""Whether a line says anything new, in memory that stays bounded over days."""

import re
from collections import Counter, OrderedDict, deque
from typing import Generic, NamedTuple, TypeVar

from watchrun.core.samples import Grade
from watchrun.sensors.content.pace import Pace
from watchrun.sensors.content.slots import Mood, Role, Setting, Slot, role_of
from watchrun.sensors.content.tokens import NUMBER, Tokens, tokenize
from watchrun.sensors.content.vocabulary import BEFORE_ORDINAL, FAILING, NO_FAILURES, OWN_TIME

SHAPES = 8192  # a cycle of more lines than this passes for content
RECURRING = 512
ROWS = 256
RECENT = 48
MAX_SLOTS = 24
GROWTH_CONTEXT = 6
SHORTEST_RUN = 4  # "..." is an ellipsis; more of one symbol may be a row of results
_NAMES_A_THING = re.compile(r"\w[./_:\\]\w")
Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """A mapping that forgets what was used longest ago."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._items: OrderedDict[Key, Value] = OrderedDict()

    def get(self, key: Key) -> Value | None:
        if key in self._items:
            self._items.move_to_end(key)
        return self._items.get(key)

    def put(self, key: Key, value: Value) -> None:
        self._items[key] = value
        self._items.move_to_end(key)
        if len(self._items) > self._size:
            self._items.popitem(last=False)


def best(grades: list[Grade]) -> Grade:
    return next((grade for grade in Grade if grade in grades), Grade.MOTION)


class Judgement(NamedTuple):
    """`again` means that the line was said once more, and not merely redrawn."""

    grade: Grade
    shape: int
    again: bool = False
    failing: bool = False


class _Row:
    __slots__ = ("longest", "motion", "tokens")

    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.motion = tokens, 0
        self.longest: Counter[str] = Counter()


class _Recurring:
    __slots__ = (
        "longest", "mood", "news", "ordinals", "pace", "passes", "risen", "row", "setback",
        "setbacks", "slots",
    )  # fmt: skip

    def __init__(self, tokens: Tokens, at: float, row: object) -> None:
        self.mood, self.row, self.risen = Mood.of(tokens.text), row, False
        self.slots = [Slot(role_of(tokens, n), n, at) for n in tokens.numbers[:MAX_SLOTS]]
        self.longest = _symbols(tokens.text)
        self.setback = bool(FAILING.search(NO_FAILURES.sub("", tokens.text)))
        self.setbacks = self.news = self.passes = 0
        self.ordinals: deque[float] = deque(maxlen=3)
        own = OWN_TIME.search(tokens.text) or any(s.role is Role.AMOUNT for s in self.slots)
        plain = tokens.times and not (own or self.mood.failing or self.mood.waiting)
        self.pace = Pace() if plain else None


class Novelty:
    def __init__(self) -> None:
        self._shapes: Recent[int, bool] = Recent(SHAPES)
        self._first: Recent[int, tuple[Tokens, float, object]] = Recent(RECURRING)
        self._recurring: Recent[int, _Recurring] = Recent(RECURRING)
        self._rows: Recent[object, _Row] = Recent(ROWS)
        self._finished: deque[str] = deque(maxlen=RECENT)
        self._numbered: deque[tuple[float, int, bool]] = deque(maxlen=16)
        self._setbacks = self._news = 0

    def judge(self, text: str, at: float, row: object, unfinished: bool = False) -> Judgement:
        """`row` names the place of the line: the same row with other text is a redraw."""
        tokens = tokenize(text)
        place, shape = self._rows.get(row), hash(tokens.shape)
        grows = place is not None and _extends(place.tokens, tokens)
        if self._shapes.get(shape):
            found = self._recurs(tokens, shape, at, row, place)
        else:
            grade = self._first_time(tokens, place, grows, unfinished)
            self._shapes.put(shape, True)
            self._first.put(shape, (tokens, at, row))
            self._finished.append(" ".join(tokens.shape))
            self._news += grade is Grade.CONTENT
            found = Judgement(grade, shape)
        if place is None:
            self._rows.put(row, place := _Row(tokens))
        place.tokens = tokens
        place.motion = place.motion + 1 if found.grade is Grade.MOTION else 0
        return found

    def _first_time(self, now: Tokens, place: _Row | None, grows: bool, unfinished: bool) -> Grade:
        if not now.shape:
            return Grade.MOTION
        if place and _has_advanced(place.tokens, now):
            return Grade.CONTENT
        if unfinished:
            start = " ".join(now.shape)
            if any(earlier.startswith(start) for earlier in self._finished):
                return Grade.MOTION  # a known line, caught half written
        if grows and len(now.shape) > GROWTH_CONTEXT:
            tail = hash((None, now.shape[-GROWTH_CONTEXT:]))
            known = self._shapes.get(tail)
            self._shapes.put(tail, True)
            return Grade.MOTION if known else Grade.CONTENT
        if place and not grows and _is_relabelled(place, now):
            return Grade.MOTION
        return Grade.CONTENT

    def _recurs(
        self, tokens: Tokens, shape: int, at: float, row: object, place: _Row | None
    ) -> Judgement:
        line = self._recurring.get(shape)
        if line is None:
            line = _Recurring(*(self._first.get(shape) or (tokens, at, row)))
            line.news = self._news
            self._recurring.put(shape, line)
        in_place = place is not None and (row == line.row or place.tokens.shape == tokens.shape)
        line.row = row
        setting = Setting(line.mood, in_place, line.risen, tokens.clocks)
        grades, counted, moved = [], False, []
        for slot, number in zip(line.slots, tokens.numbers, strict=False):
            if (grade := slot.observe(number, at, setting)) is None:
                continue
            moved.append(slot)
            counted |= slot.role in (Role.TICK, Role.ORDINAL) and line.mood.failing
            if (
                slot is line.slots[0]
                and not in_place
                and self._numbers_a_cycle(line, tokens, shape)
            ):
                grade = Grade.MOTION
            elif grade is not Grade.MOTION and self._heads_a_failed_round(line, tokens):
                grade = Grade.DOUBTFUL
            grades.append(grade)
            line.risen |= grade in (Grade.CONTENT, Grade.LIKELY) and slot.rising
        if _symbols_grow(tokens, line, place if in_place else None):
            grades.append(Grade.LIKELY)
        if line.pace and line.pace.outruns(tokens, at):
            grades.append(Grade.DOUBTFUL if in_place else Grade.LIKELY)
        grade = self._with_outer_loop(line, moved, best(grades))
        again = grade is Grade.MOTION and bool(tokens.shape) and (counted or not in_place)
        self._setbacks += again and line.setback
        return Judgement(grade, shape, again, line.mood.failing)

    def _with_outer_loop(self, line: _Recurring, moved: list[Slot], grade: Grade) -> Grade:
        """A bar that fills once more is work if something else was new when it started over."""
        is_news = grade in (Grade.CONTENT, Grade.LIKELY)
        if self._news != line.news:
            line.passes = 2  # what is left of this one, and the next
        if any(slot.role is Role.AMOUNT and slot.started_over for slot in moved):
            line.passes = 1 if is_news else line.passes - 1
        self._news = line.news = self._news + is_news
        refills = line.passes > 0 and not line.mood.failing and any(slot.fills for slot in moved)
        return Grade.LIKELY if refills and not is_news else grade

    def _heads_a_failed_round(self, line: _Recurring, tokens: Tokens) -> bool:
        """Whether it is a heading such as `Round 7`, and the last round failed as before."""
        before, line.setbacks = line.setbacks, self._setbacks
        if len(tokens.numbers) != 1 or line.slots[0].role is not Role.ORDINAL:
            return False
        named = BEFORE_ORDINAL.search(tokens.text[: tokens.numbers[0].start])
        heading = 1 < len(tokens.shape) <= 3 or bool(named and not line.mood.succeeded)
        return heading and 0 < before < self._setbacks

    def _numbers_a_cycle(self, line: _Recurring, tokens: Tokens, shape: int) -> bool:
        """Whether a leading number only counts lines, or rounds, that go round and round."""
        slot, words = line.slots[0], len(tokens.shape)
        leads = NUMBER in tokens.shape[:3] and words - tokens.shape.index(NUMBER) > 2
        bracketed = tokens.text[slot.number.end :][:1] in "])"
        if slot.number.value is None or not leads or slot.role in (Role.AMOUNT, Role.NAME):
            return False
        value = slot.number.value
        line.ordinals.append(value)
        others = [(n, failing) for n, other, failing in self._numbered if other != shape]
        self._numbered.append((value, shape, line.mood.failing))
        if len(line.ordinals) < 2 or not (bracketed or slot.role is Role.ORDINAL):
            return False
        strides = {b - a for a, b in zip(line.ordinals, list(line.ordinals)[1:], strict=False)}
        stride = strides.pop()
        shared = not strides and stride > 1 and any(n == value - 1 for n, _ in others)
        failed = {n for n, failing in others if failing}
        return shared or (len(line.ordinals) > 2 and {*line.ordinals} - {value} <= failed)


def _extends(before: Tokens, now: Tokens) -> bool:
    return len(now.text) > len(before.text) and (
        now.text.startswith(before.text) or before.text[-40:] in now.text[len(now.text) // 2 :]
    )


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _has_advanced(before: Tokens, now: Tokens) -> bool:
    percent = [[n.value for n in each.numbers if n.unit == "%"] for each in (before, now)]
    return all(percent) and percent[0] != percent[1]


def _is_relabelled(place: _Row, now: Tokens) -> bool:
    """Whether a status line has only swapped its verb, as against the thing that it works on."""
    before, after = list(place.tokens.shape), list(now.shape)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    if not new:
        return True
    if not old or NUMBER in new:
        return False
    start, end = now.text.find(new[0]), now.text.rfind(new[-1]) + len(new[-1])
    if _NAMES_A_THING.search(now.text[max(0, start - 2) : end + 2]):
        return False
    animated, trails_off = place.motion >= 2, now.text[end:].lstrip()[:2].startswith(("…", ".."))
    if head:
        same_form = len(new) == len(old) == 1 and new[0][-3:] == old[0][-3:]
        return same_form and (animated or trails_off)
    if len(new) == 1:
        return trails_off or (
            animated and (now.timed or not new[0].islower() or new[0][-3:] == old[0][-3:])
        )
    return animated and (trails_off or (now.timed and tail > 0))


def _symbols(text: str) -> Counter[str]:
    return Counter(re.sub(r"[\w\s]+", "", text))


def _symbols_grow(tokens: Tokens, line: _Recurring, place: _Row | None) -> bool:
    """A test runner's dots, or a bar with no number: more of one symbol than there ever were."""
    if place is None or tokens.timed or line.mood.failing or line.mood.waiting:
        return False
    if not tokens.shape and not place.longest:
        place.longest = _symbols(place.tokens.text)
    longest = line.longest if tokens.shape else place.longest  # wordless rows are all alike
    counts = _symbols(tokens.text)
    grown = any(n >= SHORTEST_RUN and n > longest[symbol] for symbol, n in counts.items())
    longest |= counts
    return grown
