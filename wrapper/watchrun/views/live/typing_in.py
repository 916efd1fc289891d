"""Typing into a run from a live view. What is typed is in no message, event or file."""

import time

from msgspec import Struct

from watchrun.core.errors import UserError
from watchrun.core.messages import Typed
from watchrun.core.model import Prompt
from watchrun.core.words.keys import parse_keys
from watchrun.core.words.text import excerpt, printable
from watchrun.runs.control import Refused, ask
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.sensors.waits.choices import MAX_LABEL, read_choices
from watchrun.views.fleet import own_report
from watchrun.views.live.actions import ActionResult, Generation, failure
from watchrun.views.live.mirror import ScreenMirror

ECHO_WITHIN = 0.25


class AnswerRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """Either `text`, or the label of one of the prompt's choices.

    Without a `prompt`, the text goes to whatever the run is doing.
    """

    generation: Generation
    text: str = ""
    enter: bool = False
    prompt: str | None = None
    choice: str | None = None

    def __post_init__(self) -> None:
        if self.choice is None and not (self.text or self.enter):
            raise ValueError("there is nothing to type")
        if self.choice is not None and (self.text or self.enter or not self.prompt):
            raise ValueError("a choice comes with its prompt, and with no text")
        if self.prompt == "":
            raise ValueError("a prompt's id is never empty")


def send(home: Home, number: int, answer: AnswerRequest) -> ActionResult:
    try:
        run = home.by_id(number)
        whole = _type(run, answer)
    except Refused as refusal:
        if not refusal.stale:
            return failure(refusal)
        name = printable(run.name)
        moved = "that question no longer waits" if answer.prompt else f"{name} has moved on"
        return ActionResult(
            False, f"Nothing was typed: {moved}. Look at its screen again.", stale=True
        )
    except UserError as error:
        return failure(error)
    without = "" if whole else ", which went on without waiting for Enter"
    return ActionResult(True, f"Sent to {printable(run.name)}{without}")


def _type(run: Run, answer: AnswerRequest) -> bool:
    """Whether all of it was typed."""

    def strike(keys: bytes, prompt: str) -> None:
        paced = answer.enter or answer.choice is not None
        ask(run, Typed(keys, paced=paced, generation=answer.generation, prompt=prompt))

    prompt = own_report(run).prompt if answer.prompt else None
    if answer.choice is not None:
        keys = _keys_for(run, prompt, answer)
    else:
        keys = answer.text.encode() + b"\r" * answer.enter
    if not (prompt and prompt.choices and len(keys) == 2 and keys.endswith(b"\r")):
        strike(keys, answer.prompt or "")
        return True
    # Some programs take a letter without Enter, which would then accept the next default.
    with ScreenMirror(run) as screen:
        asked = screen.current().cursor_line()
        strike(keys[:1], prompt.id)
        time.sleep(ECHO_WITHIN)
        line = screen.current().cursor_line()
    echoed = line.text.removeprefix(asked.text).strip() == keys[:1].decode()
    if waits := line == asked or (echoed and line.text.startswith(asked.text)):
        strike(b"\r", "")
    return waits


def _keys_for(run: Run, prompt: Prompt | None, answer: AnswerRequest) -> bytes:
    """From the screen as it is now, since a menu's pointer may have moved since the verdict."""
    if prompt is None or prompt.id != answer.prompt:
        raise Refused("the question has gone", stale=True)
    with ScreenMirror(run) as screen:
        choices = dict(read_choices(screen.current(), prompt.text))
    if answer.choice not in choices:
        raise Refused(f'"{excerpt(answer.choice or "", MAX_LABEL)}" is not on offer now')
    return parse_keys(choices[answer.choice])
