"""The lines that have come round again since the run last got anywhere.

A plain loop shows nothing new. One that circles hides behind talk: fresh prose, a round's number,
a meter. Talk is progress unless the lines that repeat between it show a loop by themselves.
"""

import re
from collections import deque

from msgspec import Struct

from watchrun.core import thresholds
from watchrun.core.verdict.facts import Basis, Case, Repetition
from watchrun.core.words.text import quote
from watchrun.sensors.content.novelty import METER, Judgement
from watchrun.sensors.content.slots import News
from watchrun.sensors.content.words import CALLS, CONNECTION_FAULT, DELIBERATES, READ, Words

MOST = 128
QUOTED = 100
_PREFIX = re.compile(r"^(?:\s*(?:\[[^\]]*\]|[\d:.,/TZ+-]+\s|[A-Z]{4,8}\s|\w+(?:\.\w+)+\s))+")
PROSE = "fresh prose"
# It may follow a speaker's name, or be the last value of a JSON line.
_SENTENCE = re.compile(r"(?:^\W*+|[:=] ?\"?)[^\W\d_a-z][^:=]*[.!?:…。！？]\W{0,3}$")
_CAPTION = re.compile(r"\W*(?:[^\W\d_]++ ?){1,2}(?:…|\.\.\.|:)\W*")  # "Thinking…", "Thought:"
_SMALL_WORD = re.compile(r"(?i) (?:the|an?|to|of|is|that|and|it) ")
_PLAIN_WORD = re.compile(
    r"(?<![^\s\"])[^\W\d_]+(?:['’]\w+)?[,.:;!?]?(?![^\s\"])|[\u3040-\u9fff]{2}"
)


def _is_wordy(text: str, fewest: int = 0, others: int = 0) -> bool:
    """Whether the text has at least `fewest` plain words, and they make up half of its words.

    `others` words are left out of the total.
    """
    plain = len(_PLAIN_WORD.findall(text))
    return plain >= fewest and 2 * plain >= len(text.split()) - others


def is_prose(text: str, continues: bool) -> bool:
    """Whether a line is prose and not a log record. `continues` says that a sentence is open."""
    sentence, enough = _SENTENCE.search(text[-READ:]), thresholds.PROSE_WORDS
    return bool(
        (continues and _is_wordy(text))
        or (sentence and _is_wordy(sentence[0], enough - 1))
        or (DELIBERATES.search(text) and _is_wordy(text, others=enough))
        or (len(_SMALL_WORD.findall(text)) > 1 and _is_wordy(text, 2 * enough))
        or _CAPTION.fullmatch(text)
    )


def _quoted(text: str) -> str:
    """A long line of a log is quoted without the stamps and tags that it starts with."""
    return quote(_PREFIX.sub("", text) or text if len(text) > QUOTED else text, QUOTED)


class _Line(Struct):
    text: str
    words: Words
    at: float
    count: int = 1
    gap: float = 0.0  # the longest time between two repeats
    talks: bool = False
    alone: int = 0  # how often it repeated with nothing new in between

    def is_current(self, now: float) -> bool:
        patience = max(self.gap * thresholds.LOOP_PATIENCE, thresholds.REPLY_SETTLES)
        return self.count >= thresholds.LOOP_REPEATS and now - self.at <= patience

    def weight(self) -> tuple[bool, bool, bool, bool, int]:
        """A sort key: the higher it is, the better this line shows what goes wrong."""
        words = self.words
        return words.reports, words.failing, not self.talks, not words.calls, len(self.text)


class Loops:
    def __init__(self) -> None:
        self._lines: dict[int, _Line] = {}
        self._round: tuple[float, int] | None = None
        self._numbered = 0  # lines in a row that one counter has numbered, whatever they say
        self.counted = self.deliberates = self.going = False
        self.talk: dict[str, None] = {}
        self.last_at: float | None = None
        self._in_prose = False
        self._opened: list[int] = []  # the machine's count of connections, at first and now

    def note_connections(self, opened: int | None) -> None:
        self._opened[1:] = [] if opened is None else [opened]

    def is_work(self, text: str) -> bool:
        """Whether a new line ends the loop, as neither prose nor a new call amid failures does."""
        prose = is_prose(text, self._in_prose)
        self._in_prose = prose and text.rstrip()[-1].isalnum()
        if prose:
            self.talk[PROSE] = None
            self.deliberates |= bool(DELIBERATES.search(text))
        return not (prose or (self.deliberates and self.failing and CALLS.search(text)))

    def repeat(self, found: Judgement, text: str, at: float, talked_at: float) -> None:
        if found.refrain:
            line = self._lines.setdefault(0, _Line("", Words.of("")._replace(fruitless=True), at))
            line.text, line.count = found.refrain[0], max(line.count, found.refrain[1]) - 1
        elif found.words and (found.shape in self._lines or len(self._lines) < MOST):
            line = self._lines.setdefault(found.shape, _Line(text, found.words, at))
            if text != line.text and not line.words.calls and CALLS.search(text):
                line.words = line.words._replace(calls=True)  # its `$` was a spinner at first
            line.text, line.talks = text, bool(found.talk)
        else:
            return
        line.alone += talked_at <= line.at < at
        line.count, line.gap, line.at = line.count + 1, max(line.gap, at - line.at), at
        self.counted, self.last_at = self.counted or found.news >= News.COUNTED, at
        if found.round is not None:
            follows = self._round and self._round[0] + 1 == found.round
            other = self._round and self._round[1] != found.shape
            self._numbered = self._numbered + 1 if follows and other else 0
            self._round = found.round, found.shape

    @property
    def failing(self) -> bool:
        return any(line.words.failing for line in self._lines.values())

    def lone_failures(self, now: float, stepped_at: float) -> list[tuple[str, float]]:
        """The failures that repeat with no call, step or talk between, and when each last came.

        A stray notice may come between two repeats, so only about half of them need to be alone.
        """
        lines = [line for line in self._lines.values() if line.is_current(now)]
        if any(line.words.calls for line in lines):
            return []
        return [
            (line.text, line.at)
            for line in sorted(lines, key=_Line.weight, reverse=True)
            if line.words.failing and stepped_at < line.at - line.gap
            if 2 * line.alone >= line.count - 2 and line.alone
        ]

    def _circles(self, lines: list[_Line]) -> bool:
        often = [line for line in lines if line.count >= thresholds.CIRCLE_REPEATS]
        acts = any(line.words.calls and (len(often) > 1 or line.words.failing) for line in often)
        fruitless = any(
            line.words.fruitless
            or (line.talks and line.words.idle)
            or DELIBERATES.search(line.text)
            for line in often
        )
        # A job that describes each item in a sentence may well print one error for each.
        speaks = PROSE not in self.talk or self.deliberates or 0 in self._lines
        metered = list(self.talk) == [METER] and len(often) > 2 - all(it.talks for it in often)
        return (
            acts
            or metered
            or (fruitless and speaks)
            or self._numbered >= 2 * thresholds.CIRCLE_REPEATS
        )

    def repetition(
        self, now: float, talked_at: float, worked_at: float, requests: int
    ) -> Repetition | None:
        """The loop that the repeated lines amount to, if any.

        The kernel does not say which process made a brief connection. So a failure to connect is
        confirmed by the tree's own `requests`, or by any connections tried on this machine.
        """
        settled = [line for line in self._lines.values() if line.count >= thresholds.LOOP_REPEATS]
        current = [line for line in settled if line.is_current(now)]
        self.going = bool(current)
        lines = current or [line for line in settled if talked_at < line.at + thresholds.AFTERMATH]
        if not lines:
            return None
        line = max(lines, key=_Line.weight)
        call = next((it for it in lines if it.words.calls and it is not line), None)
        what = (f"{_quoted(call.text)} → " if call else "") + _quoted(line.text)
        circles = self.going and talked_at > worked_at and self._circles(lines)
        failing, tries = (
            line.words.failing,
            max([requests, *(n - self._opened[0] for n in self._opened)]),
        )
        refused = 2 * tries >= line.count and any(CONNECTION_FAULT.search(it.text) for it in lines)
        bases = {
            Basis.STRUCTURE: not line.words.reports or not (self.counted or circles),
            Basis.WORDS: line.words.reports,
            Basis.KERNEL: line.words.reports and refused and not circles,
        }
        return Repetition(
            what=what,
            count=line.count,
            since=worked_at if circles else talked_at,
            case=Case.FAILURE if failing or circles else Case.REPETITION,
            bases=frozenset(basis for basis, holds in bases.items() if holds),
            going=self.going,
            circles=circles,
            under=" and ".join(self.talk) if circles else "",
        )

    def says(self) -> list[Words]:
        return [
            line.words for line in self._lines.values() if line.count >= thresholds.LOOP_REPEATS
        ]


class Tenor:
    """Tracks whether a job's latest lines were mostly news, or mostly old and failing ones."""

    def __init__(self) -> None:
        self._ending: list[str] = []
        self._good: deque[bool] = deque(maxlen=thresholds.LINES_WEIGHED)
        self._text, self._items, self._since_last = "", 0, 0

    def hear(self, text: str, words: Words, advances: bool) -> None:
        self._since_last += advances
        self._good.append(advances and not words.failing)
        if words.succeeded or self._since_last > thresholds.LINES_AN_ITEM:
            self._items = 0
        if words.reports and self._since_last:
            ending = re.sub(r"\d+", "#", text).split()[-2:]
            self._items = self._items + 1 if ending == self._ending else 1
            self._ending, self._text, self._since_last = ending, text, 0

    @property
    def mostly_news(self) -> bool:
        """Whether enough recent lines were news. A lone new line may be a loop's own variation."""
        return sum(self._good) >= thresholds.NEWS_SHARE * len(self._good)

    @property
    def caveat(self) -> str:
        alike = self._items >= thresholds.ALIKE_ITEMS
        return (
            f"every item fails alike, the last {self._items}: {quote(self._text)}" if alike else ""
        )
