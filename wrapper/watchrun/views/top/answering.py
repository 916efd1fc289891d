"""The two ways to type into a run: an answer to its question, and every key as it is pressed."""

import asyncio
import time
from collections.abc import Callable
from typing import ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static

from watchrun.core.model import Prompt
from watchrun.core.words.keys import parse_keys
from watchrun.sensors.waits.menus import arrow_key
from watchrun.views.live.cards import Card
from watchrun.views.live.typing_in import AnswerRequest
from watchrun.views.top.pane import RunPane

MAX_CHOICE_ROWS = 8
COMES_BACK_WITHIN = 6.0  # any key ends a prompt, and the same menu then returns with a new id
_ARROWS = ("left", "up", "down", "right")
_EDITS = ("space", "backspace")
_KEYPAD = {"←": "left", "↑": "up", "↓": "down", "→": "right"} | {
    "Space": "space", "Bksp": "backspace", "Esc": "escape", "Enter": "enter", "Ctrl-C": "ctrl+c",
}  # fmt: skip
_SEQUENCES = {
    "enter": "\r", "escape": "\x1b", "tab": "\t", "shift+tab": "\x1b[Z", "backspace": "\x7f",
    "delete": "\x1b[3~", "pageup": "\x1b[5~", "pagedown": "\x1b[6~", "home": "\x1b[H",
    "end": "\x1b[F", "ctrl+c": "\x03", "space": " ",
}  # fmt: skip


class _Typing(ModalScreen[None], inherit_bindings=False):
    """`card` is the run as it was when this was opened. `send` does not wait."""

    def __init__(self, card: Card, send: Callable[[AnswerRequest], None], pane: RunPane) -> None:
        super().__init__()
        self.card, self._send, self._pane = card, send, pane

    def _sequence(self, key: str) -> str:
        if key in _ARROWS:
            return parse_keys(arrow_key(key.capitalize(), self._pane.application_keys)).decode()
        return _SEQUENCES.get(key, "")


class _Field(Input):
    def on_paste(self, event: events.Paste) -> None:
        """Textual would keep the first line alone, without a word."""
        event.stop().prevent_default()
        self.replace(" ".join(event.text.splitlines()), *self.selection)


class AnswerBox(_Typing):
    """All that it sends carries the id of the prompt that it shows."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", show=False),
        Binding("ctrl+t", "mask", show=False),
        Binding("up,down", "choose", show=False),
        Binding("tab,right", "app.focus_next", show=False),
        Binding("shift+tab,left", "app.focus_previous", show=False),
    ]
    AUTO_FOCUS = "Input"
    _is_settled = False
    _steered_from: str | None = None  # the prompt's id when the latest key was sent to its menu

    @staticmethod
    def rows_for(card: Card) -> int:
        """Beyond the footer's, and with two to spare for text that wraps."""
        return 6 + min(len(card.prompt.choices if card.prompt else ()), MAX_CHOICE_ROWS)

    @property
    def _prompt(self) -> Prompt:
        """The one that was opened, or the same question as it came back after our keys."""
        asked, now = self.card.prompt, self._pane.card and self._pane.card.prompt
        assert asked
        return now if self._steered_from and now and now.text == asked.text else asked

    def compose(self) -> ComposeResult:
        prompt = self._prompt
        with Vertical() as box:
            box.border_title = Text(f"{self.card.name} asks")
            hints = "↑↓ choose · " * bool(prompt.choices) + "ctrl-t hide · " * (not prompt.secret)
            box.border_subtitle = f"{hints}tab keys · esc close"
            yield Static(prompt.text or "It waits for input.", id="asked", markup=False)
            if prompt.choices:
                yield OptionList(*map(Text, prompt.choices), compact=True)
            hint = "Hidden, and never stored" if prompt.secret else "Type an answer"
            yield _Field(
                placeholder=hint, password=prompt.secret, compact=True, select_on_focus=False
            )
            with Horizontal():
                for label, key in _KEYPAD.items():
                    yield Button(label, name=key, compact=True)

    def on_mount(self) -> None:
        for options in self.query(OptionList):
            options.highlighted = None

    def action_choose(self) -> None:
        for options in self.query(OptionList):
            options.focus().highlighted = 0

    def action_mask(self) -> None:
        field = self.query_one(Input)
        field.password = self._prompt.secret or not field.password

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._settle(choice=str(event.option.prompt))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._settle(event.value, enter=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        """While the field holds text, Enter, Space and Backspace do what a keyboard's would."""
        key, field = event.button.name or "", self.query_one(Input)
        if key == "enter":
            self._settle(field.value, enter=True)
        elif key in _EDITS and field.value:
            field.value = f"{field.value} " if key == "space" else field.value[:-1]
        elif key in _ARROWS or key in _EDITS:
            self._steer(key)
        else:
            self._settle(self._sequence(key))

    def _steer(self, key: str) -> None:
        """The first key has to find its prompt. A later one that could answer, its question."""
        answer, prompt = AnswerRequest(self.card.generation, self._sequence(key)), self._prompt
        if self._steered_from is None:
            answer = replace(answer, prompt=prompt.id)
        elif key in _EDITS:
            answer = replace(answer, question=prompt.text)
        self._send(answer)
        self._steered_from = prompt.id

    def refuse(self) -> None:
        """A key did not arrive, so a question with the same words may be another one."""
        self._steered_from = None

    def _is_back(self) -> bool:
        assert self.card.prompt
        return self._prompt.id not in (self._steered_from, self.card.prompt.id)

    def _settle(self, text: str = "", enter: bool = False, choice: str | None = None) -> None:
        if not self.is_active or self._is_settled:  # a second Enter may have been read already
            return
        self._is_settled = True
        self._send_and_close(
            AnswerRequest(self.card.generation, text, enter, self._prompt.id, choice)
        )

    @work
    async def _send_and_close(self, answer: AnswerRequest) -> None:
        deadline = time.monotonic() + COMES_BACK_WITHIN
        while self._steered_from and not self._is_back() and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        if self.is_active:
            self._send(replace(answer, prompt=self._prompt.id))
            self.dismiss()


class FreeTyping(_Typing):
    @staticmethod
    def rows_for(_: Card) -> int:
        return 0

    def compose(self) -> ComposeResult:
        yield Static(f"Every key goes to {self.card.name}. Ctrl-] stops.", markup=False)

    def refuse(self) -> None:
        """It stays open, or the rest of a sentence would be taken for commands."""
        self._send = lambda _: None
        self.query_one(Static).update("No more keys are sent. Ctrl-] goes back.")

    def on_key(self, event: events.Key) -> None:
        event.stop().prevent_default()
        if not self.is_active:
            return
        if event.key == "ctrl+right_square_bracket":
            self.dismiss()
        elif text := self._sequence(event.key) or event.character:
            self._send(AnswerRequest(self.card.generation, text))

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        if event.text:
            self._send(AnswerRequest(self.card.generation, event.text, paste=True))
