"""What the live views show of one run beyond its card. All its text is safe to print."""

import threading
import time
from collections import deque
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from watchrun.core.events import Event, EventKind, Trait, having
from watchrun.core.model import Evidence
from watchrun.core.report import RunReport
from watchrun.core.stored.files import KeptEvidence
from watchrun.core.words.labels import source_name
from watchrun.core.words.text import printable
from watchrun.runs.directory import Run
from watchrun.runs.events import EventReader
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.waits.widgets import is_steered
from watchrun.system import clock
from watchrun.system.line_mode import Reading, reading_of, terminal_of
from watchrun.terminal.picture import Picture
from watchrun.views.excerpts import safe
from watchrun.views.fleet import own_report
from watchrun.views.live.board import REFRESH
from watchrun.views.live.cards import STATE_TONES, Tone, has_screen
from watchrun.views.live.gate import GateOutput, gate_output_of, has_failed
from watchrun.views.live.hiding import hides_typing, terminal_holder
from watchrun.views.live.timeline import Timeline, timeline
from watchrun.views.printed.explanation import kept_lines
from watchrun.views.printed.style import Style
from watchrun.views.wording import event_word

NO_GATE_OUTPUT = GateOutput()
MAX_EVENTS = 200
MAX_KEPT_LINES = 400
MAX_KEPT_WIDTH = 1000
SPANS = {"5m": 300.0, "1h": 3600.0, "1d": 86400.0}
MARK_BYTES_PER_SECOND = 128  # room for a mark a second
MAX_MARK_BYTES = 1 << 20
TIMELINE_REDRAWS = 60  # in the time that it shows
ECHO_EVERY, ECHO_FOR = 0.06, 1.5  # the screen is read this often, this long after a key
_EVENT_TONES: dict[str, Tone] = {
    **{state.value: tone for state, tone in STATE_TONES.items()},
    **dict.fromkeys(having(Trait.FINAL), Tone.BAD),
    **dict.fromkeys(having(Trait.QUESTION), Tone.ASKING),
    **dict.fromkeys(having(Trait.GOOD_NEWS), Tone.GOOD),
    EventKind.UNDECIDED: Tone.UNKNOWN,
    EventKind.UNPROVEN: Tone.ASKING,
}


class EvidenceRow(Struct, frozen=True):
    """One source's evidence. `standing` is fresh, stale or unread."""

    source: str
    standing: str
    detail: str


class EventRow(Struct, frozen=True):
    """An event. `time` is ISO 8601, in this machine's zone."""

    time: str
    word: str
    tone: Tone | None
    message: str


class Detail(Struct, frozen=True):
    """Events are newest first. `last_kill` is how things stood just before it.

    `is_final` says that the run was over when `screen` was read. `takes_arrows` says that the
    screen has a menu, tick boxes or a toggle.
    """

    screen: Picture = ()
    is_final: bool = False
    application_keys: bool = False
    takes_arrows: bool = False
    hides_typing: bool = False
    evidence: tuple[EvidenceRow, ...] = ()
    events: tuple[EventRow, ...] = ()
    timeline: Timeline | None = None
    gate: GateOutput = NO_GATE_OUTPUT
    last_kill: tuple[str, ...] = ()


class DetailReader:
    """Follows one run. It opens the log at the first `read`, and holds it until `close`.

    Every `read` has the screen as it is. The other parts are made again only when they are due.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._screen: ScreenMirror | None = None
        self._reader = EventReader(run)
        self._events: deque[EventRow] = deque(maxlen=MAX_EVENTS)
        self._gate = "", False
        self._holder: int | None = None
        self._device, self._reading = "", Reading()
        self._detail = Detail()
        self._due = 0.0
        self._timeline_due = 0.0
        self._timeline_of: object = None
        self._turn = threading.Lock()
        self._closed = False

    def read(self, span: float, cells: int) -> Detail:
        with self._turn:
            run = own_report(self._run) if clock.now() >= self._due else None
            if run and (holder := terminal_holder(run)) != self._holder:
                self._holder, self._device = holder, terminal_of(holder) if holder else ""
            self._read_screen()
            if run:
                self._due = clock.now() + 0.9 * REFRESH
                self._set(is_final=not run.live)
                self._read_history(run)
                self._read_timeline(run, span, cells)
        if self._closed:
            self.close()
        return self._detail

    def close(self) -> None:
        """Never waits: a `read` that is under way closes the log when it is done."""
        self._closed = True
        if self._turn.acquire(blocking=False):
            if self._screen:
                self._screen.__exit__()
            self._turn.release()

    def _set(self, **parts: object) -> None:
        self._detail = replace(self._detail, **parts)

    def _read_screen(self) -> None:
        first = self._screen is None
        self._screen = self._screen or ScreenMirror(self._run)
        is_new, emulator = self._screen.catch_up() or first, self._screen.emulator
        if is_new:
            screen = safe(emulator.picture(cursor=any(emulator.display())))  # blank is blank
            self._set(screen=screen, application_keys=emulator.application_keys)
        last, self._reading = self._reading, reading_of(self._device)
        if self._device and (is_new or self._reading != last):
            hides = hides_typing(emulator, self._reading)
            self._set(hides_typing=hides, takes_arrows=is_steered(emulator))

    def _read_history(self, run: RunReport) -> None:
        self._events.extendleft(map(_entry, self._reader.read()[-MAX_EVENTS:]))
        kept = self._run.load(KeptEvidence)
        lines = kept_lines(kept, Style(), time.time()) if kept else []
        self._set(
            evidence=tuple(map(_finding, run.verdict.evidence)),
            events=tuple(self._events),
            last_kill=tuple(line[:MAX_KEPT_WIDTH] for line in lines[1:MAX_KEPT_LINES]),
        )
        output = self._run.gate_output()
        failed = has_failed(self._run, run)
        if (output, failed) != self._gate:
            self._gate = output, failed
            self._set(gate=gate_output_of(output, failed))

    def _read_timeline(self, run: RunReport, span: float, cells: int) -> None:
        """A day of marks is slow to read, and moves by a cell only every few minutes."""
        subject = span, cells, run.verdict.state, run.live
        if subject == self._timeline_of and clock.now() < self._timeline_due:
            return
        end = time.time() if run.live else self._run.snapshot().written.wall
        marks = self._run.marks(min(int(span * MARK_BYTES_PER_SECOND), MAX_MARK_BYTES))
        found = timeline(list(marks), end, span, cells, has_screen(run))
        self._set(timeline=found)
        self._timeline_due = clock.now() + (end - found.start if found else 0) / TIMELINE_REDRAWS
        self._timeline_of = subject


def _finding(item: Evidence) -> EvidenceRow:
    standing = "unread" if item.failed else "fresh" if item.fresh else "stale"
    return EvidenceRow(source_name(item.source), standing, printable(item.detail))


def _local(stamp: str) -> str:
    try:
        return datetime.fromisoformat(stamp).astimezone().isoformat(timespec="seconds")
    except (ValueError, OverflowError):
        return ""


def _entry(event: Event) -> EventRow:
    word = event_word(event)
    message = "" if event.message == word else printable(event.message)
    return EventRow(_local(event.time), word.replace("_", " "), _EVENT_TONES.get(word), message)
