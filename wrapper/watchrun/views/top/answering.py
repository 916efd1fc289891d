"""The two ways to type into a run: an answer to its question, and every key as it is pressed."""

from collections.abc import Callable
from typing import ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual import events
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
_ARROWS = ("left", "up", "down", "right")
_KEYPAD = {"←": "left", "↑": "up", "↓": "down", "→": "right"} | {
    "Esc": "escape", "Enter": "enter", "Ctrl-C": "ctrl+c",
}  # fmt: skip
_SEQUENCES = {
    "enter": "\r", "escape": "\x1b", "tab": "\t", "shift+tab": "\x1b[Z", "backspace": "\x7f",
    "delete": "\x1b[3~", "pageup": "\x1b[5~", "pagedown": "\x1b[6~", "home": "\x1b[H",
    "end": "\x1b[F", "ctrl+c": "\x03",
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


class AnswerBox(_Typing):
    """All that it sends carries the id of the prompt that it shows."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", show=False),
        Binding("up,down", "choose", show=False),
        Binding("tab,right", "app.focus_next", show=False),
        Binding("shift+tab,left", "app.focus_previous", show=False),
    ]
    AUTO_FOCUS = "Input"
    _steered = False

    @staticmethod
    def rows_for(card: Card) -> int:
        """Beyond the footer's, and with two to spare for text that wraps."""
        return 6 + min(len(card.prompt.choices if card.prompt else ()), MAX_CHOICE_ROWS)

    @property
    def _prompt(self) -> Prompt:
        """Any key ends a prompt, so after an arrow the same menu comes back with a new id."""
        asked, now = self.card.prompt, self._pane.card and self._pane.card.prompt
        assert asked
        return now if self._steered and now and replace(now, id=asked.id) == asked else asked

    def compose(self) -> ComposeResult:
        prompt = self._prompt
        with Vertical() as box:
            box.border_title = Text(f"{self.card.name} asks")
            box.border_subtitle = "↑↓ choose · " * bool(prompt.choices) + "tab keys · esc close"
            yield Static(prompt.text or "It waits for input.", id="asked", markup=False)
            if prompt.choices:
                yield OptionList(*map(Text, prompt.choices), compact=True)
            hint = "Hidden, and never stored" if prompt.secret else "Type an answer"
            yield Input(placeholder=hint, password=prompt.secret, compact=True)
            with Horizontal():
                for label, key in _KEYPAD.items():
                    yield Button(label, name=key, compact=True)

    def on_mount(self) -> None:
        for options in self.query(OptionList):
            options.highlighted = None

    def action_choose(self) -> None:
        for options in self.query(OptionList):
            options.focus().highlighted = 0

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        choice = self._prompt.choices[event.option_index]
        self._settle(AnswerRequest(self.card.generation, prompt=self._prompt.id, choice=choice))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._settle(AnswerRequest(self.card.generation, event.value, True, self._prompt.id))

    def on_button_pressed(self, event: Button.Pressed) -> None:
        key = event.button.name or ""
        answer = AnswerRequest(self.card.generation, self._sequence(key), prompt=self._prompt.id)
        if key not in _ARROWS:
            return self._settle(answer)
        self._send(replace(answer, prompt=None) if self._steered else answer)
        self._steered = True

    def _settle(self, answer: AnswerRequest) -> None:
        if self.is_active:  # a second Enter may have been read already
            self._send(answer)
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
        """Without its line breaks, each of which would run what came before it."""
        if text := " ".join(event.text.splitlines()):
            self._send(AnswerRequest(self.card.generation, text))
