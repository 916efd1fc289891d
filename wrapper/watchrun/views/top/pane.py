"""One run: its verdict, timeline, screen, evidence and events."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import TypeVar

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.widgets import Static

from watchrun.core.errors import UserError
from watchrun.core.report import Check
from watchrun.runs.home import Home
from watchrun.system import clock
from watchrun.terminal.picture import Picture
from watchrun.views.live.board import REFRESH
from watchrun.views.live.cards import Card
from watchrun.views.live.detail import ECHO_EVERY, ECHO_FOR, SPANS, Detail, DetailReader
from watchrun.views.live.gate import ALWAYS_IN_VIEW
from watchrun.views.live.offload import next_turn, offload
from watchrun.views.top import drawing

SETTLE = 0.1  # holding an arrow key opens no log for the rows that it passes
MAX_EVENTS = 40
_GONE = Text("That run is gone. Finished runs are pruned after a while.", drawing.SOFT)
T = TypeVar("T")


class Part(Static):
    def __init__(self, id: str, title: str = "") -> None:
        super().__init__(id=id, markup=False, classes="titled" if title else "")
        self.border_title = title
        self._source: object = self
        self._shape: tuple[int, int] | None = None
        self.is_held = False

    def draw(self, source: T, how: Callable[[T], Text | str]) -> None:
        """A layout redraws the whole screen, so it is skipped when the height cannot change.

        Text that is selected stays as it is, and `is_held` once that is out of date.
        """
        if not self.is_attached:
            return
        is_new = source != self._source
        self.is_held = is_new and self.text_selection is not None
        if self.is_held or not is_new:
            return
        content, width = how(source), self.content_size.width
        lines = str(content).split("\n")
        wraps = self.styles.text_wrap != "nowrap" and max(map(cell_len, lines)) > width
        shape = None if wraps else (len(lines), width)
        self.update(content, layout=wraps or shape != self._shape)
        self._source, self._shape = source, shape

    def fold(self, source: T, how: Callable[[T, int], Text]) -> None:
        """For text that is folded to this part's width."""
        width = self.content_size.width or self.app.size.width // 2 - 4
        self.draw((source, width), lambda given: how(*given))


class RunPane(VerticalScroll):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self.card: Card | None = None
        self._detail: Detail | None = None
        self._typed = asyncio.Event()
        self._typed_at = -ECHO_FOR
        self._spans = cycle(SPANS)
        self._span = next(self._spans)
        # Held, not looked up: Textual removes children before it cancels their parent's workers.
        self._verdict = Part("verdict")
        self._timeline = Part("timeline", f"Timeline, up to {self._span}")
        self._terminal = Part("screen", "Screen")
        self._first_failure = Part("first-failure", "The gate's first failure")
        self._gate_output = Part("gate-output")
        self._gate = VerticalScroll(self._gate_output, id="gate", classes="titled")
        self._gate_hint = Part("gate-hint")
        self._events = Part("events", "Events")
        self._last_kill = Part("last-kill", "Just before the last kill")
        self._evidence = Part("evidence", "Evidence")

    def compose(self) -> ComposeResult:
        yield self._verdict
        yield self._first_failure
        yield self._gate
        yield self._gate_hint
        yield self._terminal
        yield self._timeline
        with Container(id="columns"):
            yield Container(self._events)
            yield Container(self._evidence)
        yield self._last_kill

    @property
    def application_keys(self) -> bool:
        return bool(self._detail and self._detail.application_keys)

    @property
    def may_take_arrows(self) -> bool:
        return self._detail is None or self._detail.takes_arrows

    @property
    def hides_typing(self) -> bool:
        return bool(self._detail and self._detail.hides_typing)

    @property
    def is_held(self) -> bool:
        return self.card is not None and any(part.is_held for part in self.query(Part))

    def show(self, card: Card | None, now: float) -> None:
        last, self.card = self.card, card
        if (last and last.id) != (card and card.id):
            self._detail = None
            self.screen.clear_selection()
            self.scroll_home(animate=False)
            self._gate.anchor()
            self._follow_anew()
        self._verdict.fold(drawing.verdict(card, now) if card else _GONE, self._folded)
        self._draw()

    def _folded(self, text: Text, width: int) -> Text:
        return Text("\n").join(text.wrap(self.app.console, width))

    def next_span(self) -> None:
        self._span = next(self._spans)
        self._timeline.border_title = f"Timeline, up to {self._span}"
        self._follow_anew()

    def expect_echo(self) -> None:
        """Keys were sent: show their effect without waiting for the next turn."""
        self._typed_at = clock.now()
        self._typed.set()

    def leave_room(self, rows: int | None) -> None:
        """For a box at the bottom. Above it there is only the screen, kept at its last rows."""
        self.set_class(rows is not None, "-typing")
        self.styles.margin = (0, 0, rows or 0, 0)
        if rows is None:
            self.scroll_home(animate=False)
        self._keep_last_rows()

    def _keep_last_rows(self) -> None:
        """Textual's anchor would push a short screen down, and hide the rows that it gains."""
        if self.has_class("-typing"):
            self.scroll_end(animate=False)

    def _follow_anew(self) -> None:
        self.workers.cancel_node(self)
        if self.card:
            self.run_worker(partial(self._follow, self.card.id))  # type: ignore[arg-type]

    async def _follow(self, number: int) -> None:
        await asyncio.sleep(SETTLE)
        try:
            run = await offload(partial(self._home.by_id, number))
        except UserError:  # pruned, and about to leave the list
            return
        with contextlib.closing(DetailReader(run)) as inspector:
            while True:
                width = self._timeline.content_size.width or self.app.size.width - 4
                cells = max(20, width - drawing.TIMELINE_MARGINS)
                self._typed.clear()
                self._detail = await offload(partial(inspector.read, SPANS[self._span], cells))
                self._draw()
                echoing = clock.now() - self._typed_at < ECHO_FOR
                await next_turn(self._typed, ECHO_EVERY if echoing else REFRESH)

    def _draw(self) -> None:
        card, detail = self.card, self._detail or Detail()
        self.set_class(card is None, "-gone")
        self.set_class(self._detail is None, "-loading")
        if card is None:
            return
        current = card.expires is not None or card.ended is not None
        self._evidence.fold(detail.evidence if current else (), drawing.evidence)
        self._timeline.draw(detail.timeline, drawing.timeline)
        self._events.fold(detail.events[:MAX_EVENTS], drawing.events)
        self._terminal.draw((detail.screen, card.ended is None, card.has_screen), _screen)
        self._keep_last_rows()
        for part, lines in (
            (self._first_failure, detail.gate.failure),
            (self._last_kill, detail.last_kill),
        ):
            part.display = bool(lines)
            part.draw(lines, lambda lines: Text("\n".join(lines)))
        running = card.gate is Check.RUNNING
        self._gate.display = bool(detail.gate.end) or running
        self._gate_output.draw(detail.gate.end, drawing.screen)
        self._gate_hint.display = detail.gate.lines > ALWAYS_IN_VIEW
        whole = f"All {detail.gate.lines:,} lines: watchrun logs {card.id} --gate"
        self._gate_hint.draw(whole, lambda words: Text(words, drawing.FAINT))
        if detail.gate.failure:
            title = f"The gate's first failure, on line {detail.gate.failure_at:,}"
            self._first_failure.border_title = title
        if self._gate.display:
            self._gate.border_title = Text(f"Gate{', running' * running}  {card.gate_command}")


def _screen(shown: tuple[Picture, bool, bool]) -> Text:
    picture, live, visible = shown
    if not visible:
        return Text("watchrun cannot see the screen of a process that it adopted.", drawing.FAINT)
    return drawing.screen(picture, live) if picture else Text("The screen is blank.", drawing.FAINT)
