"""Asking before an action that cannot be undone."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from watchrun.core.lifecycle.inputs import Verb
from watchrun.views.live.actions import MAX_REASON
from watchrun.views.live.cards import Card
from watchrun.views.top.runlist import RunList

_CONSEQUENCES = {
    Verb.STOP: "The worker and everything it started get TERM, then KILL. It is not restarted.",
    Verb.RESTART: "The worker and everything it started are ended, and the command runs again.",
    Verb.APPROVE: (
        "This passes the run's final review now, before its work is finished and can be seen."
    ),
    Verb.REJECT: "The run's gate fails, and the reason goes into its history.",
}
_FINISHED = "Its work has finished meanwhile. Cancel, and look at that first."
_UNWATCH = "Stop watching", "The process gets no signal, and runs on."


def asks_first(verb: Verb, card: Card) -> bool:
    return verb in _CONSEQUENCES and not (verb is Verb.APPROVE and card.awaits_decision)


class ConfirmDialog(ModalScreen[str | None]):
    """Its result is the reason given, or None if the answer is no."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "answer(True)", show=False),
        Binding("n,escape", "answer(False)", show=False),
        Binding("left,right", "app.focus_next", show=False),
    ]
    AUTO_FOCUS = "Input, #no"

    def __init__(self, verb: Verb, card: Card, runs: RunList) -> None:
        super().__init__()
        self._verb, self._card, self._runs = verb, card, runs
        self._consequence = Static(markup=False)

    def on_mount(self) -> None:
        if self._verb is Verb.APPROVE:
            self.set_interval(0.5, self._note_its_finish)

    def _note_its_finish(self) -> None:
        if (now := self._runs.chosen) and now.id == self._card.id and now.awaits_decision:
            self._consequence.update(_FINISHED)

    def compose(self) -> ComposeResult:
        typing, usual = self._verb is Verb.REJECT, _CONSEQUENCES[self._verb]
        title, consequence = _UNWATCH if self._card.adopted else (self._verb.capitalize(), usual)
        with Vertical():
            yield Static(f"{title} {self._card.name}?", id="question", markup=False)
            self._consequence.update(consequence)
            yield self._consequence
            if (prompt := self._card.prompt) and self._verb in (Verb.APPROVE, Verb.REJECT):
                aside = f"It does not answer the worker's question: {prompt.text}"
                yield Static(aside, markup=False)
            if typing:
                yield Input(placeholder="Reason (optional)", max_length=MAX_REASON, compact=True)
            with Horizontal():
                yield Button("Cancel (esc)", id="no", compact=True)
                key = "enter" if typing else "y"
                yield Button(f"{title} ({key})", "error", id="yes", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.id == "yes")

    def on_input_submitted(self) -> None:
        self.action_answer(True)

    def action_answer(self, yes: bool) -> None:
        self.dismiss("".join(field.value for field in self.query(Input)) if yes else None)
