"""One run: its verdict, timeline, screen, evidence and events."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import TypeVar

from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.widgets import Static

from watchrun.core.errors import UserError
from watchrun.runs.home import Home
from watchrun.views.board import REFRESH
from watchrun.views.cards import Card
from watchrun.views.detail import SPANS, Detail, Inspector
from watchrun.views.offload import offload
from watchrun.views.top import drawing

SETTLE = 0.1  # holding an arrow key opens no log for the rows that it passes
MAX_EVENTS = 40
_BLANK = Detail((), (), None, (), ())
T = TypeVar("T")


class Part(Static):
    def __init__(self, id: str, title: str = "") -> None:
        super().__init__(id=id, markup=False, classes="titled" if title else "")
        self.border_title = title
        self._source: object = self
        self._shape: tuple[int, int] | None = None

    def draw(self, source: T, how: Callable[[T], RenderableType]) -> None:
        """A layout redraws the whole screen, so it is skipped when the height cannot change."""
        if source == self._source:
            return
        content = how(source)
        shape = _shape(content, self.content_size.width)
        self.update(content, layout=shape is None or shape != self._shape)
        self._source, self._shape = source, shape


class RunPane(VerticalScroll):
    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self._number: int | None = None
        self._spans = cycle(SPANS)
        self._span = next(self._spans)
        # Held, not looked up: Textual removes children before it cancels their parent's workers.
        self._verdict = Part("verdict")
        self._timeline = Part("timeline", f"Timeline, up to {self._span}")
        self._terminal = Part("screen", "Screen")
        self._gate_output = Part("gate-output", "Gate output")
        self._events = Part("events", "Events")
        self._last_kill = Part("last-kill", "Just before the last kill")
        self._evidence = Part("evidence", "Evidence")

    def compose(self) -> ComposeResult:
        yield self._verdict
        yield self._timeline
        with Container(id="columns"):
            yield Container(self._terminal, self._gate_output, self._events, self._last_kill)
            yield Container(self._evidence)

    def show(self, card: Card | None, now: float) -> None:
        number = card.id if card else None
        if number != self._number:
            self._number = number
            self._draw(_BLANK)
            self.scroll_home(animate=False)
            self._follow_anew()
        if card:
            self._verdict.draw(drawing.verdict(card, now), lambda text: text)
            self._evidence.draw(card.evidence, drawing.evidence)

    def next_span(self) -> None:
        self._span = next(self._spans)
        self._timeline.border_title = f"Timeline, up to {self._span}"
        self._follow_anew()

    def _follow_anew(self) -> None:
        self.workers.cancel_node(self)
        if self._number is not None:
            self.run_worker(partial(self._follow, self._number))  # type: ignore[arg-type]

    async def _follow(self, number: int) -> None:
        await asyncio.sleep(SETTLE)
        try:
            run = await offload(partial(self._home.by_id, number))
        except UserError:  # pruned, and about to leave the list
            return
        with contextlib.closing(Inspector(run)) as inspector:
            while True:
                width = self._timeline.content_size.width or self.app.size.width - 4
                cells = max(20, width - drawing.TIMELINE_MARGINS)
                self._draw(await offload(partial(inspector.read, SPANS[self._span], cells)))
                await asyncio.sleep(REFRESH)

    def _draw(self, detail: Detail) -> None:
        self._timeline.draw(detail.timeline, drawing.timeline)
        self._events.draw(detail.events[:MAX_EVENTS], drawing.events)
        self._terminal.draw(detail.screen, _screen)
        for part, lines in (
            (self._gate_output, detail.gate_output),
            (self._last_kill, detail.last_kill),
        ):
            part.display = bool(lines)
            part.draw(lines, lambda lines: Text("\n".join(lines)))


def _shape(content: RenderableType, width: int) -> tuple[int, int] | None:
    """The rows and columns that it takes, if it is text of which no line wraps."""
    if not isinstance(content, Text):
        return None
    lines = content.plain.split("\n")
    return (len(lines), width) if max(map(cell_len, lines)) <= width else None


def _screen(lines: tuple[str, ...]) -> Text:
    return Text("\n".join(lines)) if lines else Text("The screen is blank.", drawing.FAINT)
