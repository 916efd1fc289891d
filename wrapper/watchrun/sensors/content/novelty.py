"""Whether a line says anything new, in memory that stays bounded over days.

A line's shape is its words. A new shape is news, unless it is a status line with another verb, or
a text that has begun to repeat. A known shape is news if one of its numbers advances.
"""

import re
from collections import Counter, deque
from typing import NamedTuple

from cachetools import LRUCache

from watchrun.core import thresholds
from watchrun.sensors.content.slots import News, Role, Setting, Slot, role_of
from watchrun.sensors.content.status import is_relabelled
from watchrun.sensors.content.times import Pace, clocks_of
from watchrun.sensors.content.tokens import LONGEST, Tokens, tokenize
from watchrun.sensors.content.words import OWN_TIME, Words

SHAPES = 8192  # a cycle of more lines than this passes for content
RECURRING = 512
ROWS = 256
RECENT = 48
MAX_SLOTS = 24
TAIL = 24  # characters by which a text that repeats is recognised
METER, ROUND = "a rising meter", "a rising round number"
_INCIDENTAL = (Role.CLOCK, Role.TRY, Role.PID, Role.GAUGE, Role.REQUEST)


class Judgement(NamedTuple):
    """What one line amounts to.

    `words` is None if the line's shape is new. `talk` names what changed in the line, if that is
    something that a loop changes too, such as a cost meter.
    """

    news: News
    shape: int
    words: Words | None = None
    in_place: bool = False
    talk: str = ""
    round: float | None = None
    refrain: tuple[str, int] | None = None  # the text that a stream repeats, and how often


class _Row:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.redraws = tokens, 0
        self.longest: Counter[str] = Counter()


class _Recurring(Setting):
    def __init__(self, tokens: Tokens, at: float, row: object, news: int) -> None:
        super().__init__(Words.of(tokens.text))
        self.row, self.news, self.passes = row, news, 0
        self.slots = [Slot(role_of(tokens, n), n, at) for n in tokens.numbers[:MAX_SLOTS]]
        self.longest = _symbols(tokens.text)
        own = OWN_TIME.search(tokens.text) or any(s.role is Role.AMOUNT for s in self.slots)
        self.pace = None if own or self.words.failing or self.words.idle else Pace()


class Novelty:
    def __init__(self) -> None:
        self._shapes: LRUCache[int, bool] = LRUCache(SHAPES)
        self._lines: LRUCache[int, _Recurring | tuple[Tokens, float, object]] = LRUCache(RECURRING)
        self._rows: LRUCache[object, _Row] = LRUCache(ROWS)
        self._starts: deque[str] = deque(maxlen=RECENT)
        self._flow: dict[object, str] = {}  # the latest new lines
        self._news = 0

    def judge(self, text: str, at: float, row: object, unfinished: bool = False) -> Judgement:
        """Judge one line. `row` identifies its place, so other text in the same row is a redraw."""
        tokens = tokenize(text)
        place, shape = self._rows.get(row), hash(tokens.shape)
        grows = place is not None and _extends(place.tokens.text, text)
        if self._shapes.get(shape) and not (grows and len(text) > LONGEST and tokens.shape):
            found = self._recurs(tokens, shape, at, row, place)
        else:
            refrain = self._refrain(text, row)
            old = refrain or self._is_known(tokens, place, grows, unfinished)
            found = Judgement(News.NONE if old else News.SURE, shape, refrain=refrain)
            self._shapes[shape], self._lines[shape] = True, (tokens, at, row)
            self._starts.append(" ".join(tokens.shape))
            self._news += not old
        if place is None:
            place = self._rows[row] = _Row(tokens)
        place.tokens = tokens._replace(text=text) if len(text) > LONGEST else tokens
        place.redraws = place.redraws + 1 if found.news <= News.COUNTED else 0
        return found

    def _is_known(self, now: Tokens, place: _Row | None, grows: bool, unfinished: bool) -> bool:
        if not now.shape:
            return True
        if place and _percent(place.tokens) and _percent(now) not in ([], _percent(place.tokens)):
            return False
        start = " ".join(now.shape)
        if (
            unfinished
            and not len(now.text) > LONGEST // 2
            and any(s.startswith(start) for s in self._starts)
        ):
            return True  # a known line, caught half written
        return place is not None and not grows and is_relabelled(place.tokens, now, place.redraws)

    def _refrain(self, text: str, row: object) -> tuple[str, int] | None:
        """The stretch that the newest text keeps repeating, however wrapped, and how often."""
        self._flow[row] = text.strip()
        if len(self._flow) > thresholds.SHORT_CYCLE:
            del self._flow[next(iter(self._flow))]
        flow = " ".join(self._flow.values())
        period = len(flow) - TAIL - flow.rfind(flow[-TAIL:], 0, -1)
        unit, count = flow[-period:], 1
        while period > 0 and flow.endswith(unit, 0, len(flow) - count * period):
            count += 1
        worded = count * period > 2 * TAIL and re.search(r"[^\W\d]{2}", unit)
        if count < thresholds.LOOP_REPEATS or not worded:
            return None
        start = re.search(r"(?<=[.!?。])", unit)  # quote it from the start of a sentence
        return (unit[start.end() :] + unit[: start.end()] if start else unit), count

    def _recurs(
        self, tokens: Tokens, shape: int, at: float, row: object, place: _Row | None
    ) -> Judgement:
        line = self._lines.get(shape, (tokens, at, row))
        if not isinstance(line, _Recurring):
            line = self._lines[shape] = _Recurring(*line, self._news)
        line.in_place = place is not None and (
            row == line.row or place.tokens.shape == tokens.shape
        )
        line.row, line.clocks = row, clocks_of(tokens) if line.slots else []
        moved: dict[Slot, News] = {}
        for slot, number in zip(line.slots, tokens.numbers, strict=False):
            if (change := slot.observe(number, at, line)) is not None:
                moved[slot] = change
                line.has_risen |= change >= News.LIKELY and min(slot.steps, default=0) > 0
        other = News.NONE
        if line.in_place and place and _symbols_grow(tokens, line, place):
            other = News.COUNTED if line.words.failing or line.words.idle else News.LIKELY
        elif tokens.times and line.pace and line.pace.outruns(tokens, at):
            other = News.DOUBTFUL if line.in_place else News.LIKELY
        news = self._with_outer_loop(line, list(moved), max([other, *moved.values()]))
        telling = [slot for slot in moved if slot.role not in _INCIDENTAL]
        talks = [_talk(slot, tokens) for slot in telling]
        talk = talks[0] if talks and all(talks) and other < News.LIKELY else ""
        rounds = [slot.number.value for slot in telling if talk == ROUND]
        return Judgement(news, shape, line.words, line.in_place, talk, next(iter(rounds), None))

    def _with_outer_loop(self, line: _Recurring, moved: list[Slot], news: News) -> News:
        """Upgrade `news` for a bar that fills again, if something was new when it restarted."""
        is_news = news >= News.LIKELY
        if self._news != line.news:
            line.passes = 2  # the rest of this pass of the bar counts, and the next
        if any(slot.started_over and slot.is_orderly for slot in moved):
            line.passes = 1 if is_news else line.passes - 1
        self._news = line.news = self._news + is_news
        refills = line.passes > 0 and not line.words.failing and any(slot.fills for slot in moved)
        return News.LIKELY if refills and not is_news else news


def _talk(slot: Slot, tokens: Tokens) -> str:
    number = slot.number
    if number.value is None:
        return "" if slot.role is Role.NAME else "new ids"
    # `[17]` numbers an item if it goes up by one. Otherwise it is a pid, or numbers the lines.
    tag = tokens.text[number.start - 1 : number.end + 1] == f"[{number.text}]"
    if slot.role is Role.ROUND or (tag and slot.steps[-1:] != [1]):
        return ROUND
    # An agent's footer shows its context as a bare `12.4K (6%)`.
    terse = slot.role is Role.AMOUNT and any(n.text[-1] in "kK" for n in tokens.numbers)
    return METER if slot.role is Role.METER else "a rising count" if terse else ""


def _extends(before: str, now: str) -> bool:
    return now != before and (now.startswith(before) or before[-TAIL:] in now[len(now) // 2 : -1])


def _percent(tokens: Tokens) -> list[float | None]:
    return [number.value for number in tokens.numbers if number.unit == "%"]


def _symbols(text: str) -> Counter[str]:
    """Count the symbols that stand in runs, as a bar's do and ordinary punctuation does not."""
    return Counter("".join(re.findall(r"[^\w\s]{2,}|(?<=[^\w\s] )[^\w\s]", text)))


def _symbols_grow(tokens: Tokens, line: _Recurring, place: _Row) -> bool:
    """Whether a row of dots, or a bar with no number, is longer than it has ever been."""
    if tokens.times:
        return False
    if not tokens.shape and not place.longest:
        place.longest = _symbols(place.tokens.text)
    longest = line.longest if tokens.shape else place.longest  # wordless rows are all alike
    counts = _symbols(tokens.text)
    grown = any(n > max(1, longest[symbol]) for symbol, n in counts.items())
    longest |= counts
    return grown
