"""The screen sensor: it emulates the output, and sorts what changes into content and motion."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from watchrun.core.model import Source
from watchrun.core.observations import Call, DeclaredPhase, ScreenView, Sign, Summons
from watchrun.core.policy import Meaning, Rule
from watchrun.core.records import OUTPUT, Kind, Record
from watchrun.core.samples import Grade
from watchrun.core.text import quote
from watchrun.sensors.content.loops import Loops
from watchrun.sensors.content.novelty import Novelty, Recent
from watchrun.sensors.content.ticking import Ticker
from watchrun.sensors.content.tokens import tokenize
from watchrun.sensors.content.vocabulary import ASKS_FOR_PERSON, TIP
from watchrun.sensors.prompts import Prompt, read_prompt, read_status
from watchrun.terminal.emulator import Emulator, Line, Signal, SignalKind
from watchrun.terminal.playback import play

FRAME_EVERY = 0.19
FRAME_SETTLES = 0.01  # output that is closer together than this is one frame
LINES_A_FRAME = 150
ECHO_WITHIN = 0.5
REFLOW_WITHIN = 1.0
PROMPT_MEMORY = 200
TRIAL = 0.5
OLD_SPINNER = 8  # redraws
_BARE_PROMPT = re.compile(rb"([^\r\n\x1b]{2,%d}[:?>\]] )\Z" % PROMPT_MEMORY)


class ScreenSensor:
    """It tells `sighted` of everything that is more than motion."""

    def __init__(self, rules: Sequence[Rule], sighted: Callable[[Grade, Sign], None]) -> None:
        self.emulator = Emulator()
        self._rules = [(re.compile(rule.pattern), rule) for rule in rules]
        self._sighted = sighted
        self._size = b""
        self.begin_attempt()

    def begin_attempt(self) -> None:
        self._novelty = Novelty()
        self._ticker = Ticker()
        self._drawn: Recent[int, bool] = Recent(256)
        self._loops = Loops()
        self._on_trial: dict[int, tuple[int, Grade, Sign]] = {}
        self._ruled: tuple[int, Rule] | None = None
        self._prompt: Prompt | None = Prompt()
        self._bare_prompt = self._percent = self._title = self._moving_line = ""
        self._output_at: float | None = None
        self._changed_at: float | None = None
        self._title_at: float | None = None
        self.skipped_at: float | None = None
        self._summons: Summons | None = None
        self._claims_working = self._unread = self._after_gap = False
        self._framed_at = self._echo_until = self._reflow_until = self._bare_prompt_at = -1.0
        self._bytes = self._redraws = 0
        self._typed_on = -1
        self.phase: DeclaredPhase | None = None

    def read(self, record: Record, at: float) -> None:
        if record.kind is Kind.CLOCK or (record.kind is Kind.RESIZE and record.data == self._size):
            return  # the log repeats these anywhere, even within a frame
        if record.kind is Kind.RESIZE:
            self._size = record.data
        last = self._output_at
        if self._unread and last is not None:
            settled = at - last > FRAME_SETTLES or at - self._framed_at > 5 * FRAME_EVERY
            if record.kind not in OUTPUT or (settled and at - self._framed_at > FRAME_EVERY):
                self.end_frame()
        size = self.emulator.rows, self.emulator.columns
        play(self.emulator, (record,))
        if record.kind in OUTPUT:
            self._output_at, self._unread = at, True
            self._bytes += len(record.data)
            self._keep_bare_prompt(record.data, at, follows_it=last == self._bare_prompt_at)
        elif record.kind is Kind.INPUT:
            self._typed(at)
        elif record.kind is Kind.GAP:
            self.skipped_at, self._framed_at, self._after_gap = at, at, True
        elif size != (self.emulator.rows, self.emulator.columns) and last is not None:
            self._reflow_until = at + REFLOW_WITHIN

    def _keep_bare_prompt(self, data: bytes, at: float, follows_it: bool) -> None:
        """A parent's spinner may wipe a child's prompt before any frame is taken."""
        if data.endswith(b" ") and (bare := _BARE_PROMPT.search(data[-400:])):
            self._bare_prompt, self._bare_prompt_at = bare[1].decode("utf-8", "replace"), at
        elif follows_it and data[:1] not in b"\r\x1b\b":  # it was the first half of a line
            self._bare_prompt = ""

    def _typed(self, at: float) -> None:
        self._echo_until, self._typed_on = at + ECHO_WITHIN, self.emulator.cursor_line().id
        self._bare_prompt, self._loops = "", Loops()
        if self._summons and self._summons.call in (Call.BELL, Call.NOTIFICATION):
            self._summons = None

    def end_frame(self) -> None:
        if not self._unread or self._output_at is None:
            return
        at = self._framed_at = self._output_at
        self._unread = False
        lines = self.emulator.take_lines()
        if self._after_gap:  # the line that the gap cut into is made of two
            lines, self._after_gap = lines[2:], False
        if len(lines) > LINES_A_FRAME:
            lines, self.skipped_at = lines[-LINES_A_FRAME:], at
        if lines:
            self._changed_at, self._prompt = at, None
        for line in lines:
            self._judge(line, at)
        for signal in self.emulator.take_signals():
            self._signalled(signal, at)

    def settle(self, now: float) -> None:
        """In a loop of failures, new words count once they have stayed. Others are a passing
        state of the loop itself, which no frame had happened to catch."""
        for key, (_, grade, sign) in list(self._on_trial.items()):
            if now - sign.at >= TRIAL:
                del self._on_trial[key]
                self._sighted(grade, sign)

    def _judge(self, line: Line, at: float) -> None:
        found = self._novelty.judge(line.text, at, line.id, line.open)
        redrawn = self._drawn.get(line.id) or line.id == self._typed_on
        self._drawn.put(line.id, True)
        echoed = (at <= self._echo_until and redrawn) or at <= self._reflow_until
        grade = self._as_caption(line) if found.grade is Grade.CONTENT else found.grade
        grade = Grade.MOTION if echoed else self._by_rules(line, at, grade)
        if grade is not Grade.MOTION:
            what = (
                "output changes, perhaps with nothing new"
                if grade is Grade.DOUBTFUL
                else "new content"
            )
            detail = f"{what}: {quote(line.text, 60)}"
            sign = Sign(Source.SCREEN, at, detail, grade is Grade.CONTENT)
            if self._loops.keeps_failing and len(self._on_trial) < LINES_A_FRAME:
                self._on_trial.setdefault(line.id, (found.shape, grade, sign))
            else:
                self._sighted(grade, sign)
            return
        if self._on_trial.get(line.id, (found.shape,))[0] != found.shape:
            del self._on_trial[line.id]
        if found.again and not echoed:
            self._loops.repeat(found, line.text, at)
        elif not echoed:
            self._redraws, self._moving_line = self._redraws + 1, line.text
            self._ticker.redrawn(line.text, at)

    def _as_caption(self, line: Line) -> Grade:
        """Work is shown above a spinner. What turns up just below an old one may be a tip."""
        if self._redraws < OLD_SPINNER:
            return Grade.CONTENT
        if TIP.match(line.text):
            return Grade.MOTION
        rows, status = self.emulator.display(), tokenize(self._moving_line).shape
        above = rows[rows.index(line.text) - 1] if line.text in rows[1:] else ""
        boxed = line.text in rows and self.emulator.cursor[0] > rows.index(line.text) + 1
        captions = boxed and status and tokenize(above).shape == status
        return Grade.DOUBTFUL if captions else Grade.CONTENT

    def _by_rules(self, line: Line, at: float, otherwise: Grade) -> Grade:
        rule = next((rule for pattern, rule in self._rules if pattern.search(line.text)), None)
        if rule is None:
            return otherwise
        if rule.meaning is Meaning.PHASE:
            if self._ruled != (line.id, rule) and not (
                self.phase and self.phase.kind == rule.phase
            ):
                self.phase = DeclaredPhase(rule.phase, at)
            self._ruled = line.id, rule
        return Grade.CONTENT if rule.meaning is Meaning.PROGRESS else Grade.MOTION

    def _signalled(self, signal: Signal, at: float) -> None:
        call = self._summons.call if self._summons else None
        if signal.kind is SignalKind.STATUS:
            summons, self._claims_working = read_status(signal.text, at)
            repeated = summons and self._summons and replace(self._summons, at=at) == summons
            self._summons = self._summons if repeated else summons
        elif signal.kind is SignalKind.PROGRESS:
            state, _, percent = signal.text.partition(";")
            if state == "1" and percent.isdecimal() and percent != self._percent:
                self._percent = percent
                self._sighted(Grade.LIKELY, Sign(Source.SCREEN, at, f"it reports {percent[:3]}%"))
        elif signal.kind is SignalKind.TITLE:
            if signal.text != self._title and self._title:
                self._title_at = at
            self._title, asks = signal.text, ASKS_FOR_PERSON.search(signal.text)
            if asks and call not in (Call.TITLE, Call.BLOCKED):
                self._summons = Summons(Call.TITLE, at, signal.text)
            elif not asks and call is Call.TITLE:
                self._summons = None
        elif call in (None, Call.BELL):
            rang = Call.BELL if signal.kind is SignalKind.BELL else Call.NOTIFICATION
            self._summons = Summons(rang, at, signal.text)

    def progressed(self, at: float, aftermath: float) -> None:
        """Counts start anew, and a call or a ruled phase from well before is over."""
        self._bytes = self._redraws = 0
        self._loops, self._ticker = Loops(), Ticker()
        if at > self._bare_prompt_at + aftermath:
            self._bare_prompt = ""
        summons = self._summons
        if (
            summons
            and summons.call in (Call.BELL, Call.NOTIFICATION)
            and at > summons.at + aftermath
        ):
            self._summons = None
        if self.phase and at > self.phase.since + aftermath:
            self.phase = None

    @property
    def failing(self) -> bool:
        return self._loops.failing

    def view(self, now: float) -> ScreenView:
        self._prompt = prompt = self._prompt or read_prompt(self.emulator)
        loop = self._loops.most_telling()
        return ScreenView(
            self._output_at, self._bytes, self._changed_at, self._title_at, self._redraws,
            self._moving_line, loop, prompt.question or self._bare_prompt, prompt.prompting,
            prompt.offers_choice, self._summons, self._claims_working, self.skipped_at,
            self._ticker.kind(now), bool(self._bare_prompt),
        )  # fmt: skip
