"""Whether a worker that has said that it waits is still at the prompt where it said so."""

import re
from collections import deque
from collections.abc import Iterator

from watchrun.core.model import Obstacle
from watchrun.core.stored.samples import On, Sample
from watchrun.core.thresholds import PROMPT_SETTLES
from watchrun.core.verdict.facts import Fact
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.screen.frames import essence
from watchrun.sensors.screen.output import Shown
from watchrun.sensors.waits.questions import ends_as_a_prompt, holds_a_question
from watchrun.terminal.emulator import Emulator

ROWS_ABOVE = 2  # a question, and a line that says how to answer it
LINES_KEPT = 32
BOX_STANDS = 0.3  # an empty line of a quotation looks the same, but more follows at once
MESSAGE_LAG = 0.3  # a message is stamped when the keeper reads it
_MAY_READ = (On.TERMINAL, On.POLL, On.UNNAMED, On.OTHER)
_ECHOED_CONTROL = re.compile(r"\^[A-Z]")  # Ctrl-Z leaves "^Z"
_INPUT_BOX = re.compile(r"\W*[\w.-]+\W*[>›❯»]\s*")  # such as "agent> "
_BARE_BOX = re.compile(r"\s*[>›❯»]\s*")
_MENU_IN_COLUMNS = re.compile(r"\s*\d{1,2}[.:)] \S.{0,60}\s\s\d{1,2}[.:)] \S")  # prose has none
# Such as "Syncing 100%", "Saving... done" or "[saved]". Any other open line may be a prompt.
_STATUS = re.compile(r"(?i)(?!.*\b(press|enter|type)\b)(.*\d%|.*\w(\.{3}|…) ?\w*|\W*\[\w{4,}\])")
_ERROR = re.compile(r"\W*[\w.]*(?i:error|exception|warning)\b[^:]{0,20}: ")
_DEBUGGER = re.compile(r"(\((Pdb\+*|[gl]l?db)\)|i?pdb>|debug>|In \[\d+\]:) *")


def _before_cursor(emulator: Emulator) -> str:
    """The text before the cursor. A hidden one gives none, as it rests where a redraw ended."""
    return _ECHOED_CONTROL.sub("", emulator.before_cursor()) if emulator.cursor_visible else ""


def _rows_above(emulator: Emulator, rows: list[str]) -> list[str]:
    """The rows just above the cursor, which may hold a question.

    There are none in a full-screen program with a footer, which has only its log above its input
    box.
    """
    here = emulator.cursor[0]
    if not emulator.cursor_visible or any(map(str.strip, rows[here + 1 :])):
        return []
    return [row for row in rows[:here] if row.strip()][-ROWS_ABOVE:]


class ObstacleSensor(Sensor):
    """Notices a later question or another program that stands in the way of typing.

    A statement's own prompt is the first one that is shown after it, before it has settled.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._said_at = context.said_at
        self._own: str | None = ""
        self._lines: deque[Shown] = deque(maxlen=LINES_KEPT)  # a message lags behind them
        self._first_lines: list[str] = []  # the lines shown before the statement settled
        self._old_rows: set[str] | None = set()  # the rows on the screen when it settled
        self._reader: int | None = None  # the process that has been reading a line since then
        self._asked: tuple[str, ...] = ()  # the rows of the later question that shows now
        self._answered: tuple[str, ...] = ()
        self._last_key = context.last_key

    def fold(self, sample: Sample) -> None:
        run, emulator = self.run, self.run.output.emulator
        here, reading = _before_cursor(emulator), run.blocked_on(On.TERMINAL)
        reader = reading.pid if reading and sample.tty and sample.tty.canonical else None
        if run.said_at != self._said_at:
            self._said_at, self._own, self._old_rows, self._answered = run.said_at, None, None, ()
        self._lines += run.output.shown
        if self._old_rows is None:
            first = (it for it in self._since_said() if it.at <= run.said_at + PROMPT_SETTLES)
            self._first_lines = [it.text for it in first]
        if ends_as_a_prompt(here) and self._own == "" and self._was_written_over(here):
            self._own = essence(here)
        if self._own is None and (run.said or ends_as_a_prompt(here)):
            self._own = "" if self._has_left_its_box() else essence(here)
        if self._old_rows is None and run.said:
            settled_at = run.said_at + PROMPT_SETTLES
            late = {essence(it.text) for it in run.output.shown if it.fresh and it.at > settled_at}
            self._old_rows = set(map(essence, emulator.display())) - late
            self._reader = None if self._has_left_its_box() and essence(here) else reader
        if run.last_key != self._last_key and self._asked:
            self._answered, self._reader = self._asked, None
        if reader != self._reader and not sample.held:
            self._reader = None
        self._last_key = run.last_key
        self._asked = tuple(filter(None, map(essence, self._questions(here)))) if run.said else ()
        run.asks_anew = bool(self._asked)

    def _since_said(self) -> list[Shown]:
        return [it for it in self._lines if it.at >= self._said_at - MESSAGE_LAG]

    def _has_left_its_box(self) -> bool:
        """Whether a bare input box stood for a while before the latest line, between two looks."""
        since = self._since_said()
        boxes = (it for it in since if _BARE_BOX.fullmatch(it.text))
        return any(since[-1].at - box.at >= BOX_STANDS for box in boxes)

    def _was_written_over(self, prompt: str) -> bool:
        """Whether the prompt was shown in time, but a notice followed it before any look."""
        return any(line.startswith(prompt) for line in self._first_lines)

    def _questions(self, here: str) -> Iterator[str]:
        """The rows that ask something new.

        While the same read of the terminal goes on, only an explicit question counts.
        """
        is_late_box = not self._own and _INPUT_BOX.fullmatch(here)
        is_status = _STATUS.fullmatch(here) and not holds_a_question(here)
        is_new = essence(here) not in ("", self._own) and not (is_late_box or is_status)
        if _DEBUGGER.fullmatch(here) or (is_new and (not self._reader or holds_a_question(here))):
            yield here
        for row in _rows_above(self.run.output.emulator, self.run.screen):
            is_old = essence(row) in (self._old_rows or ()) or essence(row) == self._own
            leads_in = row.rstrip().endswith(":") and not self._reader
            is_answered = essence(row).startswith(self._answered)
            is_error = _ERROR.match(row) and not essence(here)  # as a server's "Did you mean x?"
            asks = not is_old and (leads_in or holds_a_question(row)) and not is_error
            if not is_answered and (asks or _MENU_IN_COLUMNS.match(row)):
                yield row

    def facts(self) -> Iterator[Fact]:
        run, tty = self.run, self.run.sample.tty
        if run.asks_anew:
            yield Obstacle.QUESTION
        is_known = run.said and run.threads and not run.waits_unread and not run.is_between_waits
        if tty and tty.canonical and is_known and not run.blocked_on(*_MAY_READ):
            yield Obstacle.DEAF
