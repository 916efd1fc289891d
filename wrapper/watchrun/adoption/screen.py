"""An adopted pane's part in a run: it fills the output log, and takes the keys that are sent."""

import itertools
from collections import deque
from collections.abc import Callable

from watchrun.adoption.painter import Painter
from watchrun.adoption.tmux import Pane, TmuxFailed
from watchrun.core.messages import Typed
from watchrun.core.stored.records import Kind
from watchrun.core.words.keys import ENTER, is_sentence, strokes
from watchrun.relay.journal import Journal
from watchrun.system import clock

LOOK_EVERY, LOOK_AT_REST, REST_AFTER = 0.3, 1.0, 5.0
STROKE_PAUSE = 0.3
MAX_SCROLLED, SCROLL_MARGIN = 2000, 100  # lines a look; more may scroll while it is taken
MAX_STROKES = 1000
ANIMATED_ROWS = 3


class PaneScreen:
    """`fault` says why the screen cannot be seen just now.

    `moved_on` is called before output that is more than a spinner's or a clock's.
    """

    def __init__(self, pane: Pane, journal: Journal, moved_on: Callable[[], None]) -> None:
        self._moved_on = moved_on
        self._pane, self._journal, self._painter = pane, journal, Painter()
        self._strokes: deque[tuple[bytes, bool]] = deque()
        self._place = (0, 0)
        self._changed_at = 0.0
        self.due = 0.0
        self.fault = ""

    def keep_up(self) -> None:
        if clock.now() < self.due:
            return
        try:
            self._strike()
            self.look()
        except TmuxFailed as error:
            self.fault = str(error)
            self._strokes.clear()
        resting = clock.now() - self._changed_at > REST_AFTER
        pause = STROKE_PAUSE if self._strokes else LOOK_AT_REST if resting else LOOK_EVERY
        self.due = clock.now() + pause

    def look(self) -> None:
        capture, painter, journal = self._pane.capture(), self._painter, self._journal
        if scrolled := painter.scrolled(capture):
            capture = self._pane.capture(min(scrolled + SCROLL_MARGIN, MAX_SCROLLED))
        if painter.scrolled(capture) > len(capture.lines) - capture.rows:
            journal.note(Kind.GAP)
        journal.resize(capture.rows, capture.columns)
        output, place = (
            painter.paint(capture),
            (capture.history, capture.row * capture.shows_cursor),
        )
        if place != self._place or painter.rows_drawn > ANIMATED_ROWS:
            self._place = place
            self._moved_on()
        if output:
            self._changed_at = clock.now()
            journal.output(Kind.TERMINAL, output)
        journal.flush()
        self.fault = ""

    def type(self, typed: Typed) -> None:
        """The first stroke is typed at once, so that a failure is raised to the one who sent it."""
        parts = strokes(typed.keys) if typed.paced else [typed.keys] * bool(typed.keys)
        if len(self._strokes) + len(parts) > MAX_STROKES:
            raise TmuxFailed(f"more than {MAX_STROKES} keys would wait to be typed")
        waiting = bool(self._strokes)
        self._strokes += (
            (part, following == ENTER and is_sentence(part))
            for part, following in itertools.zip_longest(parts, parts[1:])
        )
        if not waiting:
            self._strike()
            self.due = clock.now() + STROKE_PAUSE

    def _strike(self) -> None:
        if self._strokes:
            self._pane.type(*self._strokes.popleft())
            self._journal.note(Kind.INPUT)
            self._changed_at = clock.now()
