"""The application: reading the runs, expiring what was read, and the keys that act."""

import asyncio
import subprocess
import sys
import time
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events, on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.theme import Theme
from textual.widgets import Footer, Input

from watchrun.core.errors import UserError
from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.words.text import printable
from watchrun.runs.home import Home
from watchrun.views.live.actions import ActionResult, failure, perform, see
from watchrun.views.live.board import REFRESH, Board, BoardReading
from watchrun.views.live.cards import Card, Tone, as_of, in_order
from watchrun.views.live.offload import next_turn, offload
from watchrun.views.live.search import matches
from watchrun.views.live.typing_in import AnswerRequest, send
from watchrun.views.top import drawing
from watchrun.views.top.answering import AnswerBox, Draft, FreeTyping
from watchrun.views.top.pane import Part, RunPane
from watchrun.views.top.question import ConfirmDialog, asks_first
from watchrun.views.top.runlist import RunList
from watchrun.views.top.stray_keys import NOTICE, StrayKeys

REFUSAL_SHOWN = 15.0
MAX_PROBLEMS = 3
_THEME = Theme(
    "watchrun",
    primary="#8f8bff",
    accent="#8f8bff",
    error="#ff8078",
    warning="#f7b955",
    success="#4ad295",
    foreground="#e8eaf0",
    background="#0d0f14",
    surface="#151820",
    panel="#1f232e",
)
_HELD = Text(
    "The selected text is held, and is out of date. Click elsewhere to see what is new.",
    drawing.COLOURS[Tone.ASKING],
)
_NO_RUNS = Text.assemble(
    ("No runs yet\n\n", "bold"),
    ("Put watchrun in front of any command, in another terminal:\n\n", drawing.SOFT),
    "watchrun -- agent.py",
)


class Overview(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open"),
        Binding("escape", "back", "Back"),
        Binding("i", "answer", "Answer"),
        # With no question yet, or the answer that follows would be taken for commands.
        Binding("i", "answer_when_asked", show=False),
        Binding("a", "act('approve')", "Approve"),
        Binding("x", "act('reject')", "Reject"),
        Binding("p", "act('pause')", "Pause"),
        Binding("c", "act('resume')", "Resume"),
        Binding("r", "act('restart')", "Restart"),
        Binding("s", "act('stop')", "Stop"),
        Binding("w", "type", "Type"),
        Binding("v", "attach", "Attach"),
        Binding("m", "read('report')", "Report"),
        Binding("d", "read('diff')", "Diff"),
        Binding("t", "span", "Span"),
        Binding("slash", "filter", "Filter"),
        Binding("q", "app.quit", "Quit"),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]  # noqa: RUF012

    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board
        self._reading: BoardReading | None = None
        self._offered: object = None
        self._drafts: dict[int, Draft] = {}
        self._stray = StrayKeys()
        self._answers: asyncio.Queue[tuple[Card, AnswerRequest]] = asyncio.Queue()
        self._summary, self._problems = Part("summary"), Part("problems")
        self._heading, self._empty = Part("heading"), Part("empty")
        self._runs, self._pane = RunList(), RunPane(board.home)
        self._filter = Input(placeholder="Filter by name, command, task or state", compact=True)

    def compose(self) -> ComposeResult:
        yield self._summary
        yield self._problems
        yield self._filter
        yield self._heading
        yield self._runs
        yield self._empty
        yield self._pane
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._filter.display = False
        # Every read puts this off. It is what makes verdicts expire while a read hangs.
        self._overdue = self.set_interval(REFRESH * 1.25, self._draw)
        self._keep_reading()
        self._keep_sending()

    def on_key(self, event: events.Key) -> None:
        card = self._runs.chosen
        is_text = event.is_printable and bool(card and card.takes_input)
        if self._stray.takes(event.key, is_text, time.monotonic()):
            event.stop().prevent_default()
            if self._stray.count == 1:
                self.notify(NOTICE)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    @work
    async def _keep_reading(self) -> None:
        while True:
            await self._read()
            await next_turn(asyncio.Event(), REFRESH)

    async def _read(self) -> None:
        first, self._reading = self._reading is None, await offload(self._board.read)
        self._overdue.reset()
        self._draw()
        if first:
            self._runs.focus()
            self.call_after_refresh(self._draw)

    @on(Input.Changed)
    def _refilter(self) -> None:
        chosen = self._runs.chosen
        if chosen is None or not matches(chosen, self._filter.value):
            self._runs.let_go()
        self._draw()

    def _draw(self) -> None:
        if self._reading is None or not self._runs.is_attached:
            return
        now, problems = self._reading.now(), self._reading.problems[:MAX_PROBLEMS]
        cards = [as_of(card, now) for card in self._reading.cards.values()]
        if not cards and not problems:
            self._runs.let_go()
        # The chosen run stays once it no longer matches, or the next key would hit another.
        query, kept = self._filter.value, self._runs.chosen and self._runs.chosen.id
        shown = in_order([c for c in cards if not query or c.id == kept or matches(c, query)])
        self.set_class(not shown, "-empty")
        self._runs.show(shown, now)
        self._heading.draw(self._runs.row_width, drawing.heading)
        self._empty.draw(bool(cards), lambda some: "No run matches." if some else _NO_RUNS)
        if shown and self._runs.chosen_is_gone and not self._pane.display:
            problems += ("That run is gone. Choose another with the arrow keys.",)
        self._problems.draw(problems, "\n".join)
        self._problems.display = bool(problems)
        self._draw_chosen()
        self._summary.draw(_HELD if self._pane.is_held else drawing.summary(cards), lambda it: it)

    @on(RunList.Moved)
    def _draw_chosen(self) -> None:
        card = self._runs.chosen
        visible = self.has_class("-tall") or self.has_class("-opened")
        self._pane.show(card if visible else None, self._reading.now() if self._reading else 0.0)
        if self._offered != (offered := card and (card.actions, *self._ways_to_type(card))):
            self._offered = offered
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        card, opened = self._runs.chosen, self.has_class("-opened")
        match action:
            case "act":
                return card is not None and parameters[0] in card.actions
            case "answer" | "type" | "attach":
                return card is not None and action in self._ways_to_type(card)
            case "read":
                return card is not None
            case "open":
                return card is not None and not opened
            case "back":
                return opened or self._filter.display
            case "span":
                return card is not None and (opened or self.has_class("-tall"))
            case "filter":
                return not opened
        return True

    @staticmethod
    def _ways_to_type(card: Card) -> list[str]:
        ways = {"answer": card.prompt, "type": True, "attach": card.detached and not card.adopted}
        return [way for way, possible in ways.items() if possible and card.takes_input]

    def action_open(self) -> None:
        self.add_class("-opened")
        self._pane.focus()
        if card := self._runs.chosen:
            self._see(card)
        self._draw_chosen()
        self.refresh_bindings()

    def action_back(self) -> None:
        if not self.has_class("-opened"):
            self._filter.value, self._filter.display = "", False
        self.remove_class("-opened")
        self._draw()
        self._focus_runs()

    def action_filter(self) -> None:
        self._filter.display = True
        self._filter.focus()

    def action_span(self) -> None:
        self._pane.next_span()

    @on(Input.Submitted)
    def _focus_runs(self) -> None:
        self._runs.focus()
        self.refresh_bindings()

    def action_act(self, verb: str) -> None:
        if card := self._runs.chosen:
            self._act(card, Verb(verb))

    @work(group="actions")
    async def _act(self, card: Card, verb: Verb) -> None:
        """`card` is what was on screen at the key press, however long the question stays open."""
        reason: str | None = ""
        if asks_first(verb, card):
            reason = await self.app.push_screen_wait(ConfirmDialog(verb, card, self._runs))
        if reason is None:
            return
        order = card.id, verb, card.generation, reason, card.situation
        outcome = await offload(partial(perform, self._board.home, *order))
        await self._read()
        self._tell(outcome)

    def _tell(self, outcome: ActionResult) -> None:
        if outcome.done:
            self.notify(outcome.message, markup=False)
        else:
            self.notify(outcome.message, severity="error", timeout=REFUSAL_SHOWN, markup=False)

    def action_answer(self) -> None:
        self._type_with(AnswerBox)

    action_answer_when_asked = action_answer

    def action_type(self) -> None:
        self._type_with(FreeTyping)

    def _type_with(self, kind: type[AnswerBox | FreeTyping]) -> None:
        """Under the run's own screen, which stays live."""
        if (card := self._runs.chosen) is None:
            return
        was_open = self.has_class("-opened")

        def closed(_: object) -> None:
            self._pane.leave_room(None)
            if not was_open:
                self.action_back()

        def queue(answer: AnswerRequest) -> None:
            self._answers.put_nowait((card, answer))
            if kind is AnswerBox and answer.text and answer.enter:
                self._stray.answered(time.monotonic())

        self.action_open()
        self._pane.leave_room(kind.rows_for(card))
        given = card, queue, self._pane
        box = AnswerBox(*given, self._drafts) if kind is AnswerBox else FreeTyping(*given)
        self.app.push_screen(box, closed)

    @work(group="keys")
    async def _keep_sending(self) -> None:
        """One at a time, so that keys arrive in order."""
        while True:
            card, answer = await self._answers.get()
            outcome = await offload(partial(send, self._board.home, card.id, answer))
            self._pane.expect_echo()
            typing = isinstance(self.app.screen, AnswerBox | FreeTyping)
            if outcome.done and (draft := self._drafts.get(card.id)) and draft.text == answer.text:
                del self._drafts[card.id]
            if not outcome.done:
                # What was typed after a key that did not arrive would mean something else.
                self._answers = asyncio.Queue()
                if isinstance(self.app.screen, AnswerBox | FreeTyping):
                    self.app.screen.refuse()
            if not outcome.done or outcome.partly or (answer.prompt and not typing):
                self._tell(outcome)

    @work(group="report", exclusive=True)
    async def action_read(self, what: str) -> None:
        from watchrun.views.top.report import ReadingScreen, read

        if card := self._runs.chosen:
            try:
                text = await offload(lambda: read(self._board.home.by_id(card.id), what))
            except UserError as error:
                return self._tell(failure(error))
            self.app.push_screen(ReadingScreen(text))
            self._see(card)

    @work(group="seen")
    async def _see(self, card: Card) -> None:
        if card.unseen:
            await offload(partial(see, self._board.home, card.id))

    def action_attach(self) -> None:
        if (card := self._runs.chosen) is None:
            return
        try:
            folder = self._board.home.by_id(card.id).path
        except UserError as error:
            return self._tell(failure(error))
        with self.app.suspend():
            argv = sys.executable, "-P", "-m", "watchrun.views.attach", folder
            result = subprocess.run(argv, stderr=subprocess.PIPE, text=True)
        said = printable(result.stderr.strip().removeprefix("watchrun: "))
        self._tell(ActionResult(not result.returncode, said[:1].upper() + said[1:]))


class Top(App[None]):
    CSS_PATH = "top.tcss"
    TITLE = "watchrun"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "RunList"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board
        self.register_theme(_THEME)
        self.theme = _THEME.name

    def get_default_screen(self) -> Overview:
        return Overview(self._board)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Ctrl-C and Ctrl-Q belong to the run while keys go to it."""
        return action != "quit" or not isinstance(self.screen, FreeTyping)


def main(home: Home) -> int:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        raise UserError("top needs a terminal; `watchrun status` prints the same runs once")
    app = Top(Board(home))
    app.run()
    return app.return_code or 0
