"""Typing into a run from a live view. What is typed is in no message, event or file."""

from msgspec import Struct

from watchrun.core.errors import UserError
from watchrun.core.words.text import printable
from watchrun.runs.control import Refused
from watchrun.runs.home import Home
from watchrun.views.live.actions import ActionResult, Generation, failure
from watchrun.views.live.delivery import ONE_KEY, Delivery


class AnswerRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """Either `text`, or the label of one of the prompt's choices.

    Any key ends a prompt, so the keys that follow it in one menu carry its `question` instead.
    With neither, the text goes to whatever the run is doing.
    """

    generation: Generation
    text: str = ""
    enter: bool = False
    prompt: str | None = None
    choice: str | None = None
    question: str | None = None
    paste: bool = False

    def __post_init__(self) -> None:
        if self.choice is None and not (self.text or self.enter):
            raise ValueError("there is nothing to type")
        if self.choice is not None and (self.text or self.enter or not self.prompt):
            raise ValueError("a choice comes with its prompt, and with no text")
        if self.prompt == "":
            raise ValueError("a prompt's id is never empty")
        if (self.paste or self.question is not None) and (self.enter or self.choice is not None):
            raise ValueError("`paste` and `question` come with text alone")


def send(home: Home, number: int, answer: AnswerRequest) -> ActionResult:
    try:
        run = home.by_id(number)
        whole = _deliver(Delivery(run, answer.generation, answer.prompt or ""), answer)
    except Refused as refusal:
        if not refusal.stale:
            return failure(refusal)
        was_asked = answer.prompt or answer.question is not None
        name = printable(run.name)
        moved = "that question no longer waits" if was_asked else f"{name} has moved on"
        return ActionResult(
            False, f"Nothing was typed: {moved}. Look at its screen again.", stale=True
        )
    except UserError as error:
        return failure(error)
    sent = f"Sent to {printable(run.name)}"
    return ActionResult(True, sent if whole else f"{sent}, {ONE_KEY}", partly=not whole)


def _deliver(delivery: Delivery, answer: AnswerRequest) -> bool:
    """Whether all of it was typed."""
    if answer.choice is not None:
        delivery.choose(answer.choice)
    elif answer.paste:
        delivery.paste(answer.text)
    elif answer.question is not None:
        delivery.press_at(answer.question, answer.text.encode())
    elif answer.enter or answer.prompt:
        return delivery.type(answer.text.encode(), answer.enter, freely=not answer.prompt)
    else:
        delivery.press(answer.text.encode())
    return True
