"""The two ways to type into a run: an answer to its question, and every key as it is pressed."""

import asyncio
import time
import unicodedata
from collections.abc import Callable
from typing import ClassVar, NamedTuple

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
from watchrun.sensors.waits.questions import is_same_question
from watchrun.views.live.cards import Card
from watchrun.views.live.typing_in import AnswerRequest
from watchrun.views.top.pane import RunPane

MAX_CHOICE_ROWS = 8
COMES_BACK_WITHIN = 6.0  # any key ends a prompt, and the same menu then returns with a new id
LOOKS_EVERY = 0.1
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


class Draft(NamedTuple):
    """Text that has not reached its run. It is kept in memory, and never stored."""

    text: str
    masked: bool
    secret: bool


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
    """`takes` is offered each key while the field is empty, and says whether it has used it."""

    def __init__(self, takes: Callable[[str], bool]) -> None:
        super().__init__(compact=True, select_on_focus=False)
        self._takes = takes

    def on_key(self, event: events.Key) -> None:
        """Textual would drop a joiner or a no-break space, which Python calls unprintable."""
        character = event.character or "\0"
        if not self.value and self._takes(event.key):
            event.stop().prevent_default()
        elif not event.is_printable and unicodedata.category(character[0]) != "Cc":
            event.stop().prevent_default()
            self.replace(character, *self.selection)

    def on_paste(self, event: events.Paste) -> None:
        """Textual would keep the first line alone, without a word."""
        event.stop().prevent_default()
        self.replace(" ".join(event.text.splitlines()), *self.selection)


class AnswerBox(_Typing):
    """All that it sends carries the id of the prompt that it shows. With none, it waits for one.

    `drafts` has each run's text from a box that was closed, or whose answer was refused.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", show=False),
        Binding("ctrl+t", "mask", show=False),
        Binding("up,down", "choose", show=False),
        Binding("tab,right", "app.focus_next", show=False),
        Binding("shift+tab,left", "app.focus_previous", show=False),
    ]
    AUTO_FOCUS = "Input"
    _is_settled = False
    _is_secret = False  # some of the text was typed as a secret
    _is_hidden_by_hand = False
    _only_erased = True
    _is_outdated = False  # a key was refused, so the question on show may have gone
    _steered_from: str | None = None  # the prompt's id when the latest key was sent to its menu

    def __init__(
        self,
        card: Card,
        send: Callable[[AnswerRequest], None],
        pane: RunPane,
        drafts: dict[int, Draft],
    ) -> None:
        super().__init__(card, send, pane)
        self._drafts = drafts
        self._field = _Field(self._takes)
        self._asked = Static(id="asked", markup=False)
        self._options = OptionList(compact=True)
        self._frame = Vertical()

    @staticmethod
    def rows_for(card: Card) -> int:
        """Beyond the footer's, and with two to spare for text that wraps."""
        return 6 + min(len(card.prompt.choices if card.prompt else ()), MAX_CHOICE_ROWS)

    @property
    def _prompt(self) -> Prompt:
        """The one that was opened, or the same question as it came back after our keys."""
        asked, now = self.card.prompt, self._pane.card and self._pane.card.prompt
        assert asked
        is_back = self._steered_from and now and is_same_question(now.text, asked.text)
        return now if now and is_back and self._stays else asked

    @property
    def _stays(self) -> bool:
        """Whether the question is of a kind that our keys cannot have answered."""
        return self._pane.may_take_arrows or self._only_erased

    def compose(self) -> ComposeResult:
        with self._frame:
            yield self._asked
            yield self._options
            yield self._field
            with Horizontal():
                for label, key in _KEYPAD.items():
                    yield Button(label, name=key, compact=True)

    def on_mount(self) -> None:
        self._show_question()
        self._look()
        self.set_interval(LOOKS_EVERY, self._look)

    def _look(self) -> None:
        """Take up a question that was not there at the opening, and follow the screen's secrecy."""
        now = self._pane.card
        if not self.card.prompt and now and now.id == self.card.id and now.prompt:
            self.card = now
            self._pane.leave_room(self.rows_for(now))
            self._show_question()
        self._is_secret = self._wants_a_secret or (self._is_secret and bool(self._field.value))
        self._field.password = masked = self._is_secret or self._is_hidden_by_hand
        self._field.placeholder = "Hidden, and never stored" if masked else "Type an answer"

    @property
    def _wants_a_secret(self) -> bool:
        prompt = self.card.prompt
        if prompt and (prompt.secret or prompt.choices):
            return prompt.secret
        return self._pane.hides_typing

    def _show_question(self) -> None:
        prompt, name = self.card.prompt, self.card.name
        choices = prompt.choices if prompt else ()
        self._frame.border_title = Text(f"{name} asks" if prompt else name)
        hints = "↑↓ choose · " * bool(choices) + "ctrl-t hide · " * (not self._wants_a_secret)
        self._frame.border_subtitle = f"{hints}tab keys · esc close"
        otherwise = "No question waits yet." if self.card.takes_input else "It takes no input."
        self._asked.update((prompt.text or "It waits for input.") if prompt else otherwise)
        self._options.set_options(map(Text, choices))
        self._options.display, self._options.highlighted = bool(choices), None
        draft = self._drafts.get(self.card.id)
        # A question that is no secret would echo one into the log.
        if draft and not self._field.value and (self._wants_a_secret or not draft.secret):
            del self._drafts[self.card.id]
            self._field.value, self._is_hidden_by_hand, self._is_secret = draft
            self._field.select_all()

    def _keep_draft(self) -> None:
        if text := self._field.value:
            self._drafts[self.card.id] = Draft(text, self._is_hidden_by_hand, self._is_secret)

    def action_close(self) -> None:
        if self.is_active:
            self._keep_draft()
            self.dismiss()

    def action_choose(self) -> None:
        if self._options.display:
            self._options.focus().highlighted = 0

    def action_mask(self) -> None:
        self._is_hidden_by_hand = not self._is_hidden_by_hand
        self._look()

    def _takes(self, key: str) -> bool:
        """At tick boxes or a toggle, the keyboard's arrows and Space go to the run."""
        prompt = self.card.prompt
        is_widget = prompt and not prompt.choices and self._pane.may_take_arrows
        if takes := bool(is_widget) and key in (*_ARROWS, "space"):
            self._steer(key, only_at_a_widget=True)
        return takes

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._settle(choice=str(event.option.prompt))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._settle(event.value, enter=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        """While the field holds text, Enter, Space and Backspace do what a keyboard's would."""
        key, field = event.button.name or "", self._field
        if key == "enter":
            self._settle(field.value, enter=True)
        elif key in _EDITS and field.value:
            field.value = f"{field.value} " if key == "space" else field.value[:-1]
        elif key in _ARROWS or key in _EDITS:
            self._steer(key)
        else:
            self._settle(self._sequence(key))

    def _steer(self, key: str, only_at_a_widget: bool = False) -> None:
        """The first key has to find its prompt, and each later one the same question."""
        if not self._can_send():
            return
        answer, prompt = AnswerRequest(self.card.generation, self._sequence(key)), self._prompt
        if self._steered_from is None:
            answer = replace(answer, prompt=prompt.id)
        if self._steered_from or only_at_a_widget:
            answer = replace(answer, question=prompt.text)
        self._send(answer)
        self._steered_from = prompt.id
        self._only_erased &= key == "backspace"

    def refuse(self) -> None:
        """A key did not arrive, so a question with the same words may be another one."""
        self._steered_from, self._is_outdated = None, True

    def _can_send(self) -> bool:
        if self._is_outdated:
            why = "an earlier key was refused. Close this box, and look at the screen again"
        elif not self.card.prompt:
            why = "no question waits yet. Your text stays here"
        else:
            return True
        self.notify(f"Nothing was typed: {why}.", severity="error")
        return False

    def _is_back(self) -> bool:
        assert self.card.prompt
        return self._prompt.id not in (self._steered_from, self.card.prompt.id)

    def _settle(self, text: str = "", enter: bool = False, choice: str | None = None) -> None:
        if not self.is_active or self._is_settled:  # a second Enter may have been read already
            return
        if not self._can_send():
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
            if self._can_send():
                self._send(replace(answer, prompt=self._prompt.id))
            self.action_close()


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
