"""The output: which changes to the screen are progress, and which lines come round again."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from cachetools import LRUCache
from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source
from watchrun.core.policy import Meaning, Rule
from watchrun.core.records import OUTPUT, Kind, Record
from watchrun.core.samples import Grade, Sample
from watchrun.core.text import quote
from watchrun.core.units import format_size, plural
from watchrun.core.verdict.facts import Basis, Case, Cause, Doubt, Fact, Progress, Repetition
from watchrun.sensors.content.loops import PROSE, Loops, Tenor, is_prose
from watchrun.sensors.content.novelty import ROWS, Judgement, Novelty
from watchrun.sensors.content.slots import News
from watchrun.sensors.content.status import Ticker
from watchrun.sensors.content.tokens import tokenize
from watchrun.sensors.content.words import AWAITS_OTHERS, DELIBERATES, TIP, Words
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.frames import Frames, essence
from watchrun.sensors.processes import cause_of
from watchrun.sensors.rules import Rules
from watchrun.terminal.emulator import Emulator, Line, Signal, SignalKind

ECHO_WITHIN = 0.5
OLD_SPINNER = 8  # redraws
LAST_LINES = 24  # of each sample, whose words are read
_BARE_PROMPT = re.compile(rb"([^\r\n\x1b]{2,200}[:?>\]] )\Z")
_GRADING = {Meaning.PHASE: News.NONE, Meaning.NOISE: News.NONE, Meaning.PROGRESS: News.SURE}


class Shown(NamedTuple):
    """A line that changed. It is `fresh` if it was said, for the first time or again."""

    text: str
    at: float
    time: float  # on the monotonic clock
    fresh: bool
    matches: tuple[tuple[Rule, re.Match[str]], ...]


class Signalled(NamedTuple):
    signal: Signal
    at: float
    time: float


class _Trial(NamedTuple):
    text: str
    at: float
    shape: int


class Output(Sensor):
    """Other sensors find in `shown` and `signals` what has come since the last sample."""

    def __init__(self, context: Context, emulator: Emulator) -> None:
        super().__init__(context)
        self.emulator, self.frames = emulator, Frames(emulator, self._judge_frame)
        self.rules, self._novelty = Rules(context.policy.rules), Novelty()
        self.loops, self.ticker, self._tenor = Loops(), Ticker(), Tenor()
        self._drawn: LRUCache[int, str] = LRUCache(ROWS)
        self._on_trial: dict[int, _Trial] = {}
        self._said: deque[tuple[str, Judgement]] = deque(maxlen=LAST_LINES)
        self.shown: list[Shown] = []
        self.signals: list[Signalled] = []
        self.changed_at: float | None = None
        self.claims_working = self._in_prose = False
        self.bare_prompt = self._title = self._percent = self._last_said = ""
        self.relearns_until = self._bare_prompt_at = self._title_at = -thresholds.SLEPT_GAP
        self._counted_from = context.progress_at, context.work_at
        self._bytes, self._typed_on = 0, -1
        self._opened: int | None = None

    @property
    def animated(self) -> bool:
        return self.run.within(self.changed_at, thresholds.STILL_AFTER)

    @property
    def spins(self) -> bool:
        """On the screen, or in the title."""
        return self.animated or self.run.within(self._title_at, thresholds.STILL_AFTER)

    @property
    def shows_busy(self) -> bool:
        return self.spins or self.claims_working

    def read(self, record: Record, at: float) -> None:
        follows = self.frames.output_at == self._bare_prompt_at
        self.frames.read(record, at)
        if record.kind is Kind.INPUT:
            self._typed_on, self.bare_prompt, self.loops = (
                self.emulator.cursor_line().id,
                "",
                Loops(),
            )
        elif record.kind in OUTPUT:
            self.run.active.add(Source.OUTPUT)
            self._bytes += len(data := record.data)
            # A parent's spinner may wipe a child's prompt before any frame is taken.
            if data.endswith(b" ") and (bare := _BARE_PROMPT.search(data[-400:])):
                self.bare_prompt, self._bare_prompt_at = bare[1].decode("utf-8", "replace"), at
            elif follows and data[:1] not in b"\r\x1b\b":  # it was the first half of a line
                self.bare_prompt = ""

    def _judge_frame(self, lines: list[Line], at: float) -> None:
        self.changed_at = at if lines else self.changed_at
        judged = [(line, self._novelty.judge(line.text, at, line.id, line.open)) for line in lines]
        repainted = any(line.id in self._drawn and not found.in_place for line, found in judged)
        moved, again = self.frames.repainted() if repainted else (set(), [])
        for line, found in judged:
            self._judge(line, found, at, bool(moved) and essence(line.text) in moved)
        for text in again:
            self.loops.repeat(
                Judgement(News.NONE, hash(tokenize(text).shape), Words.of(text)), text, at
            )
            self.shown.append(
                Shown(text, at, self.frames.time, True, tuple(self.rules.matches(text)))
            )
        for signal in self.emulator.take_signals():
            self.signals.append(Signalled(signal, at, self.frames.time))
            state, _, percent = signal.text.partition(";")
            if signal.kind is SignalKind.TITLE and signal.text != self._title:
                self._title, self._title_at = signal.text, at if self._title else self._title_at
                if matches := tuple(self.rules.matches(f"title: {signal.text}")):
                    self.shown.append(Shown(signal.text, at, self.frames.time, True, matches))
            elif signal.kind is SignalKind.PROGRESS and state == "1" and percent != self._percent:
                self._percent = percent
                self.run.sighted(
                    Grade.LIKELY, Progress(Source.SCREEN, at, f"it reports {percent[:3]}%")
                )

    def _judge(self, line: Line, found: Judgement, at: float, moved: bool) -> None:
        run, text, before = self.run, line.text, self._drawn.get(line.id)
        self._drawn[line.id] = text
        typed = run.typed_at is not None and at <= run.typed_at + ECHO_WITHIN
        if at <= self.frames.reflow_until or (typed and (before or line.id == self._typed_on)):
            return
        matches = tuple(self.rules.matches(text))
        ruled = next((_GRADING[r.meaning] for r, _ in matches if r.meaning in _GRADING), None)
        news = ruled or (self._as_caption(line) if found.news is News.SURE else found.news)
        new = found.words is None
        counts = found.news is News.COUNTED or bool(found.talk)
        again = not new and (counts or not (moved or found.in_place)) and bool(essence(text))
        self.shown.append(Shown(text, at, self.frames.time, not (moved or found.in_place), matches))
        if trial := self._on_trial.pop(line.id, None):
            if trial.shape == found.shape:
                self._on_trial[line.id] = trial
            elif not text.startswith(trial.text[:-1]) and (new or Words.of(trial.text).calls):
                self._on_trial[-line.id] = trial
        talk = not ruled and (new or bool(found.talk))
        if news >= News.DOUBTFUL:
            self._sighted(text, at, news, talk, Basis.DECLARED if ruled else Basis.STRUCTURE)
        self._catch_up()
        if news >= News.LIKELY and talk and new:
            self._on_trial[line.id] = _Trial(text, at, found.shape)
        elif news >= News.LIKELY and talk:
            self.loops.talk[found.talk] = None
        if (again and (news < News.LIKELY or talk)) or found.refrain:
            self.loops.repeat(found, text, at)
        elif news <= News.COUNTED:
            self.ticker.redrawn(text, at)
        if again or news >= News.LIKELY:
            self._said.append((text, found._replace(news=news)))
            self._last_said = text

    def _sighted(self, text: str, at: float, news: News, talk: bool, basis: Basis) -> None:
        run, gap = self.run, self.frames.skipped_at
        what = (
            "output changes, perhaps with nothing new" if news is News.DOUBTFUL else "new content"
        )
        if at < self.relearns_until and gap is not None and at - gap < run.window:
            # To a new supervisor whose log has a hole, the same old spinner is new.
            news, what = News.DOUBTFUL, "part of its log is lost, so this may be old"
        elif news is News.DOUBTFUL and not self.loops.failing:
            others = [
                sign.at for source, sign in run.doubted.items() if source is not Source.SCREEN
            ]
            if run.busy or run.within(max(others, default=None), thresholds.PROMPT_SETTLES):
                news, what = News.LIKELY, "changing output, with real work behind it"
        detail, caveat = f"{what}: {quote(text, 60)}", self._tenor.caveat
        run.sighted(
            news.grade,
            Progress(Source.SCREEN, at, detail, basis, self._tenor.mostly_news, talk, caveat),
        )

    def _as_caption(self, line: Line) -> News:
        """Work is shown above a spinner. What turns up just below an old one may be a tip."""
        if self.ticker.redraws >= OLD_SPINNER and TIP.match(line.text):
            return News.NONE
        if (
            self.ticker.redraws < OLD_SPINNER
            or self.run.progress_at > self.run.now - thresholds.STILL_AFTER
        ):
            return News.SURE
        rows, status = self.emulator.display(), tokenize(self.ticker.text).shape
        row = rows.index(line.text) if line.text in rows else 0
        boxed = row and self.emulator.cursor[0] > row + 1
        return (
            News.DOUBTFUL
            if boxed and status and tokenize(rows[row - 1]).shape == status
            else News.SURE
        )

    def _catch_up(self) -> None:
        """Counts start anew at progress, and those of a loop at progress that is more than talk."""
        run, (progress_at, work_at) = self.run, self._counted_from
        if run.progress_at != progress_at:
            self._bytes = 0
        if run.work_at != work_at:
            self.loops, self.ticker, self._opened = Loops(), Ticker(), run.sample.opened
        if run.progress_at > self._bare_prompt_at + thresholds.AFTERMATH:
            self.bare_prompt = ""
        self._counted_from = run.progress_at, run.work_at

    def fold(self, sample: Sample) -> None:
        """New words that have stayed are work, unless they are prose. Those that a known line has
        replaced were a passing state of a loop, which no frame had happened to catch before."""
        run, loops = self.run, self.loops
        due = {row: it for row, it in self._on_trial.items() if run.age(it.at) >= thresholds.TRIAL}
        self._on_trial = {row: it for row, it in self._on_trial.items() if row not in due}
        for text, at, _ in list(due.values())[-LAST_LINES:]:
            prose = is_prose(text, self._in_prose)
            self._in_prose = prose and text.rstrip()[-1].isalnum()
            loops.deliberates |= prose and bool(DELIBERATES.search(text))
            if prose:
                loops.talk[PROSE] = None
            elif not (loops.deliberates and loops.failing and Words.of(text).calls):
                run.work(Source.SCREEN, at)  # the same failure from other arguments is no news
        self._catch_up()
        while self._said:
            text, found = self._said.popleft()
            self._tenor.hear(
                text, found.words or Words.of(text), found.news >= News.LIKELY and not found.talk
            )
        self._opened = sample.opened if self._opened is None else self._opened
        self.shown, self.signals = [], []

    def facts(self) -> Iterator[Fact]:
        run, loops, ticker = self.run, self.loops, self.ticker
        tries = max(run.requests, (run.sample.opened or 0) - (self._opened or 0))
        loop = loops.repetition(run.now, run.progress_at, run.work_at, tries)
        found = run.evidence(Source.SCREEN, "no content")
        detail = found.detail
        if ticker.redraws and not found.fresh:
            detail = f"{plural(ticker.redraws, 'redraw')}, no new content: {quote(ticker.text)}"
        if loop:
            answered = run.asked_at is not None and run.age(run.asked_at) > thresholds.REPLY_SETTLES
            yield self._weighed(
                loop, one_request=answered and run.requests < thresholds.LOOP_REPEATS
            )
            detail = detail if found.fresh else f"{loop.what} seen {plural(loop.count, 'time')}"
        if self.animated and ticker.text and not loops.going:
            yield Cause(f"only a spinner or a clock moves ({quote(ticker.text, 50)})")
        notes = [f"the rule {quote(each)} took too long, and is off" for each in self.rules.stopped]
        if run.within(self.frames.skipped_at, run.window):
            notes.append("output came too fast to read all of it")
        yield from (Doubt(note, Case.NONE, Case.DECLARED) for note in notes)
        claims = ["it says that it is working, which proves nothing"] * self.claims_working
        yield Evidence(Source.SCREEN, found.fresh, "; ".join([detail, *claims, *notes]))
        at, size = self.frames.output_at, format_size(self._bytes)
        detail = "nothing written" if at is None else f"last written {run.ago(at)}"
        since = f"; {size} since the last progress" if self._bytes else ""
        yield Evidence(Source.OUTPUT, run.within(at, run.window), detail + since)
        yield from self._doubts()

    def _weighed(self, loop: Repetition, one_request: bool) -> Repetition:
        """A line that says it waits is no proof until it has waited too long. One that only says
        it lives is proof beside a deadlock."""
        run, says = self.run, self.loops.says()
        bases = loop.bases
        if not loop.circles and any(w.idle for w in says) and not run.within_remote(loop.since):
            bases |= {Basis.DECLARED}
        elif not loop.circles and any(w.alive for w in says) and cause_of(run):
            bases |= {Basis.KERNEL}
        return replace(loop, bases=bases, going=loop.going and not one_request)

    def _doubts(self) -> Iterator[Doubt]:
        run, loops, ticker = self.run, self.loops, self.ticker
        if (sign := run.doubted.get(Source.SCREEN)) and run.within(sign.at, run.window):
            yield Doubt(sign.detail, Case.REPETITION, Case.FAILURE)
        if ticker.counts_down(run.now) and not loops.going:
            yield Doubt(
                f"it counts down to something: {quote(ticker.text, 50)}", Case.SILENCE, Case.SILENCE
            )
        if run.within(loops.last_at, run.window):
            yield Doubt("it has only just repeated a line", Case.NONE, Case.SILENCE)
        last = ticker.text if self.animated and ticker.text else self._last_said
        if AWAITS_OTHERS.search(last) and run.within_remote(run.progress_at):
            yield Doubt("it says that it waits for the work of others", Case.NONE, Case.FAILURE)
