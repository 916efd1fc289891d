"""The output: which changes to the screen are progress, and which lines come round again."""

import re
from collections import deque
from typing import NamedTuple

from cachetools import LRUCache

from watchrun.core import thresholds
from watchrun.core.model import Source
from watchrun.core.policy import Meaning, Rule
from watchrun.core.stored.records import OUTPUT, Kind, Record
from watchrun.core.stored.samples import Grade
from watchrun.core.verdict.facts import Basis, Progress
from watchrun.core.words.text import excerpt, quote
from watchrun.sensors.content.loops import PROSE, Loops, Tenor
from watchrun.sensors.content.novelty import ROWS, Judgement, Novelty
from watchrun.sensors.content.slots import News
from watchrun.sensors.content.status import Ticker
from watchrun.sensors.content.tokens import tokenize
from watchrun.sensors.content.words import CALLS, TIP, Words
from watchrun.sensors.ledger import Ledger
from watchrun.sensors.screen.frames import Frames, essence
from watchrun.sensors.screen.rules import Rules
from watchrun.terminal.emulator import Emulator, Line, Signal, SignalKind

ECHO_WITHIN = 0.5
OLD_SPINNER = 8  # redraws
LAST_LINES = 24  # only so many of each sample's lines have their words read
_BARE_PROMPT = re.compile(rb"(?:\x1b\[[\d;?]*[A-Za-z])?([^\r\n\x1b]{2,200}[:?>\]] )\Z")
_GRADING = {Meaning.PHASE: News.NONE, Meaning.NOISE: News.NONE, Meaning.PROGRESS: News.SURE}


class Shown(NamedTuple):
    """A line that changed. It is `fresh` if it was printed, and not merely moved or redrawn."""

    text: str
    at: float
    time: float  # on the monotonic clock
    fresh: bool
    matches: tuple[tuple[Rule, re.Match[str]], ...]


class ShownSignal(NamedTuple):
    signal: Signal
    at: float
    time: float


class _Trial(NamedTuple):
    text: str
    at: float
    shape: int


class Output:
    """Judges the output. `shown` and `signals` hold what has come since the last sample."""

    def __init__(self, ledger: Ledger, emulator: Emulator) -> None:
        self.run = ledger
        self.emulator, self.frames = emulator, Frames(emulator, self._judge_frame)
        self.rules, self._novelty = Rules(ledger.policy.rules), Novelty()
        self.loops, self.ticker, self._tenor = Loops(), Ticker(), Tenor()
        self._drawn: LRUCache[int, bool] = LRUCache(ROWS)
        self._on_trial: dict[int, _Trial] = {}
        self._said: deque[tuple[str, Words | None, bool]] = deque(maxlen=LAST_LINES)
        self.shown: list[Shown] = []
        self.signals: list[ShownSignal] = []
        self.changed_at: float | None = None
        self.claims_working = False
        self.bare_prompt = self._title = self._percent = self.last_said = ""
        self.relearns_until = self._bare_prompt_at = self._title_at = -thresholds.SLEPT_GAP
        self._counted_from = ledger.progress_at, ledger.work_at
        self.bytes, self._typed_on = 0, -1

    @property
    def animated(self) -> bool:
        return self.run.within(self.changed_at, thresholds.STILL_AFTER)

    @property
    def spins(self) -> bool:
        """Whether a spinner is turning, on the screen or in the window title."""
        return self.animated or self.run.within(self._title_at, thresholds.STILL_AFTER)

    @property
    def shows_busy(self) -> bool:
        return self.spins or self.claims_working

    def read(self, record: Record, at: float) -> None:
        follows = self.frames.output_at == self._bare_prompt_at
        self.frames.read(record, at)
        if record.kind is Kind.INPUT:
            self._typed_on = self.emulator.cursor_line().id
            self.bare_prompt, self.loops = "", Loops()
        elif record.kind in OUTPUT:
            self.run.active.add(Source.OUTPUT)
            self.bytes += len(data := record.data)
            # A parent's spinner may wipe a child's prompt before any frame is taken.
            if data.endswith(b" ") and (bare := _BARE_PROMPT.search(data[-400:])):
                self.bare_prompt, self._bare_prompt_at = bare[1].decode("utf-8", "replace"), at
            elif follows and data[:1] not in b"\r\x1b\b":  # it was the first half of a line
                self.bare_prompt = ""

    def _judge_frame(self, lines: list[Line], at: float) -> None:
        self._end_trials(at)
        self.changed_at = at if lines else self.changed_at
        judged = [(line, self._novelty.judge(line.text, at, line.id, line.open)) for line in lines]
        repainted = any(line.id in self._drawn and not found.in_place for line, found in judged)
        moved, again = self.frames.repainted() if repainted else (set(), [])
        for line, found in judged:
            self._judge(line, found, at, bool(moved) and essence(line.text) in moved)
        for text in again:
            found = Judgement(News.NONE, hash(tokenize(text).shape), Words.of(text))
            self.loops.repeat(found, text, at, self.run.progress_at)
            self._show(text, at, fresh=True)
        for signal in self.emulator.take_signals():
            self._signalled(signal, at)

    def _show(self, text: str, at: float, fresh: bool) -> Shown:
        shown = Shown(text, at, self.frames.time, fresh, tuple(self.rules.matches(text)))
        self.shown.append(shown)
        return shown

    def _signalled(self, signal: Signal, at: float) -> None:
        self.signals.append(ShownSignal(signal, at, self.frames.time))
        state, _, percent = signal.text.partition(";")
        if signal.kind is SignalKind.TITLE and signal.text != self._title:
            self._title, self._title_at = signal.text, at if self._title else self._title_at
            if not self._show(f"title: {signal.text}", at, fresh=True).matches:
                self.shown.pop()
        elif signal.kind is SignalKind.PROGRESS and state == "1" and percent != self._percent:
            self._percent = percent
            sign = Progress(Source.SCREEN, at, f"it reports {excerpt(percent, 4)}%")
            self.run.sighted(Grade.LIKELY, sign)

    def _judge(self, line: Line, found: Judgement, at: float, moved: bool) -> None:
        run, text, redrawn = self.run, line.text, line.id in self._drawn
        self._drawn[line.id] = True
        typed = run.typed_at is not None and at <= run.typed_at + ECHO_WITHIN
        if at <= self.frames.reflow_until or (typed and line.id == self._typed_on):
            return
        matches = self._show(text, at, fresh=not (moved or found.in_place)).matches
        if typed and redrawn:  # the keys' own effect
            return
        ruled = next((_GRADING[r.meaning] for r, _ in matches if r.meaning in _GRADING), None)
        news = ruled or (self._as_caption(line) if found.news is News.SURE else found.news)
        new, counts = found.words is None, found.news is News.COUNTED or bool(found.talk)
        again = not new and (counts or not (moved or found.in_place)) and bool(essence(text))
        talk = not ruled and (new or bool(found.talk))
        if trial := self._on_trial.pop(line.id, None):
            if trial.shape == found.shape:
                self._on_trial[line.id] = trial
            elif not text.startswith(trial.text[:-1]) and (new or CALLS.search(trial.text)):
                self._on_trial[-line.id] = trial  # it gave way to other news, so it was news too
        talked_at = run.progress_at  # before this line, whose own number or id may be talk
        if news >= News.DOUBTFUL:
            self._sighted(text, at, news, talk, Basis.DECLARED if ruled else Basis.STRUCTURE)
        self._catch_up()
        if news >= News.LIKELY and talk and new:
            self._on_trial[line.id] = _Trial(text, at, found.shape)
        elif news >= News.LIKELY and talk:
            self.loops.talk[found.talk] = None
        if (again and (news < News.LIKELY or talk)) or found.refrain:
            self.loops.repeat(found, text, at, talked_at)
        elif news <= News.COUNTED:
            self.ticker.redrawn(text, at)
        if again or news >= News.LIKELY:
            self._said.append((text, found.words, news >= News.LIKELY and not found.talk))
            self.last_said = text

    def _sighted(self, text: str, at: float, news: News, talk: bool, basis: Basis) -> None:
        run, gap, what = self.run, self.frames.skipped_at, "new content"
        if at < self.relearns_until and gap is not None and at - gap < run.window:
            # To a new supervisor whose log has a hole, the same old spinner is new.
            news, what = News.DOUBTFUL, "part of its log is lost, so this may be old"
        elif news is News.DOUBTFUL:
            others = (it.at for source, it in run.doubted.items() if source is not Source.SCREEN)
            effort = run.busy or run.within(max(others, default=None), thresholds.PROMPT_SETTLES)
            what = "output changes, perhaps with nothing new"
            if effort and not self.loops.failing:
                news, what = News.LIKELY, "changing output, with real work behind it"
        detail, tenor = f"{what}: {quote(text, 60)}", self._tenor
        amid_repeats = PROSE in self.loops.talk and run.within(self.loops.last_at, run.window)
        sure = tenor.mostly_news and not (talk and amid_repeats)
        sign = Progress(Source.SCREEN, at, detail, basis, sure, talk, tenor.caveat)
        run.sighted(news.grade, sign)

    def _as_caption(self, line: Line) -> News:
        """How much news a new line is. One just below an old spinner may be a mere tip."""
        if self.ticker.redraws < OLD_SPINNER:
            return News.SURE
        if TIP.match(line.text):
            return News.NONE
        if self.run.within(self.run.progress_at, thresholds.STILL_AFTER):
            return News.SURE
        rows, status = self.emulator.display(), tokenize(self.ticker.text).shape
        row = rows.index(line.text) if line.text in rows else 0
        boxed = row and status and self.emulator.cursor[0] > row + 1
        return News.DOUBTFUL if boxed and tokenize(rows[row - 1]).shape == status else News.SURE

    def _catch_up(self) -> None:
        """Reset the count of bytes after any progress, and the loops after more than talk."""
        run, (progress_at, work_at) = self.run, self._counted_from
        if run.progress_at != progress_at:
            self.bytes = 0
        if run.work_at != work_at:
            self.loops, self.ticker = Loops(), Ticker()
        if run.progress_at > self._bare_prompt_at + thresholds.AFTERMATH:
            self.bare_prompt = ""
        self._counted_from = run.progress_at, run.work_at

    def _end_trials(self, now: float) -> None:
        """Count as work the new lines that have stayed on the screen, unless they are prose.

        A new line that a known one soon replaced has already left `_on_trial`. It was a passing
        state of a loop, which no earlier frame had happened to catch.
        """
        due = [row for row, it in self._on_trial.items() if now - it.at >= thresholds.TRIAL]
        for text, at, _ in [self._on_trial.pop(row) for row in due][-LAST_LINES:]:
            if self.loops.is_work(text):
                self.run.work(Source.SCREEN, at)
        self._catch_up()

    def settle(self, now: float) -> None:
        """Finish a sample. Call this once the other sensors have seen `shown` and `signals`."""
        self._end_trials(now)
        while self._said:
            text, words, advances = self._said.popleft()
            self._tenor.hear(text, words or Words.of(text), advances)
        self.shown, self.signals = [], []
