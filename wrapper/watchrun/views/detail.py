"""What the live views show of one run beyond its card. All its text is safe to print."""

import threading
import time
from collections import deque

from msgspec import Struct
from msgspec.structs import replace

from watchrun.core.lifecycle.state import Phase
from watchrun.core.model import Event
from watchrun.core.stored import KeptEvidence
from watchrun.core.text import printable
from watchrun.runs.directory import Run
from watchrun.runs.events import EventReader
from watchrun.views.mirror import ScreenMirror
from watchrun.views.timeline import Timeline, timeline

MAX_EVENTS = 200
MAX_EXCERPT_LINES = 200
MAX_EXCERPT_WIDTH = 1000
SPANS = {"5m": 300.0, "1h": 3600.0, "1d": 86400.0}
MARK_BYTES_PER_SECOND = 128  # room for a mark a second
MAX_MARK_BYTES = 1 << 20


class Detail(Struct, frozen=True):
    """Events are newest first. `last_kill` is how things stood just before it."""

    screen: tuple[str, ...]
    events: tuple[Event, ...]
    timeline: Timeline | None
    gate_output: tuple[str, ...]
    last_kill: tuple[str, ...]


class Inspector:
    """Follows one run. It opens the log at the first `read`, and holds it until `close`."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._screen: ScreenMirror | None = None
        self._reader = EventReader(run)
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._turn = threading.Lock()
        self._closed = False

    def read(self, span: float, cells: int) -> Detail:
        with self._turn:
            self._screen = self._screen or ScreenMirror(self._run)
            screen = tuple(map(printable, self._screen.lines()))
            self._events.extendleft(map(_safe, self._reader.read()[-MAX_EVENTS:]))
            events = tuple(self._events)
        if self._closed:
            self.close()
        gate_output = _excerpt(self._run.gate_output().splitlines()[-MAX_EXCERPT_LINES:])
        return Detail(screen, events, self._timeline(span, cells), gate_output, self._last_kill())

    def close(self) -> None:
        """Never waits: a `read` that is under way closes the log when it is done."""
        self._closed = True
        if self._turn.acquire(blocking=False):
            if self._screen:
                self._screen.__exit__()
            self._turn.release()

    def _timeline(self, span: float, cells: int) -> Timeline | None:
        held, snapshot = self._run.is_held(), self._run.snapshot()
        end = time.time() if held and snapshot.phase is not Phase.ENDED else snapshot.written.wall
        marks = self._run.marks(min(int(span * MARK_BYTES_PER_SECOND), MAX_MARK_BYTES))
        return timeline(list(marks), end, span, cells)

    def _last_kill(self) -> tuple[str, ...]:
        found = self._run.load(KeptEvidence)
        if found is None:
            return ()
        lines = [f"attempt {found.attempt}: {found.cause}", *found.processes]
        for pid, stack in found.stacks.items():
            lines += ["", f"stack of {pid}:", *stack.splitlines()]
        if any(found.screen):
            lines += ["", "screen:", *"\n".join(found.screen).rstrip().split("\n")]
        return _excerpt(lines[:MAX_EXCERPT_LINES])


def _safe(event: Event) -> Event:
    kind, message, name = map(printable, (event.kind, event.message, event.name))
    return replace(event, time=printable(event.time), kind=kind, message=message, name=name)


def _excerpt(lines: list[str]) -> tuple[str, ...]:
    return tuple(printable(line[:MAX_EXCERPT_WIDTH].expandtabs()) for line in lines)
