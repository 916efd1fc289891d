"""Typing what was settled beforehand: known answers, and the message for a resumed agent."""

import re

from msgspec.structs import replace

from watchrun.core.lifecycle import keyboard
from watchrun.core.lifecycle.state import Context, Lifecycle, Note, Step
from watchrun.core.model import Activity, Cue, Prompt, State, Verdict
from watchrun.core.text import quote

_OUTLAST_A_MENU = (Cue.DONE, Cue.LIMIT)


def answer(life: Lifecycle, verdict: Verdict, at: Context) -> Step:
    prompt = keyboard.waiting_prompt(life, at.moment)
    if not prompt or not at.guards.takes_input or not keyboard.may_press(life, verdict, at):
        return life, []
    if _is_begun(prompt, life.keyboard.draft):
        return life, []
    shown = "\n".join((prompt.text, *prompt.choices))
    for known in at.guards.answers:
        if re.search(known.pattern, shown, re.MULTILINE):
            said = verdict.assessment.said
            under = said if said and prompt.choices and said.cue in _OUTLAST_A_MENU else None
            life, effects = keyboard.press(life, known.keys, at, under_menu=under)
            return life, [*effects, Note("answered", f"answered {quote(prompt.text, 200)}")]
    return life, []


def see_past_menu(life: Lifecycle, verdict: Verdict, at: Context) -> tuple[Lifecycle, Verdict]:
    """The judge lets any key end a statement, but closing a menu starts no turn."""
    found, keys, said = verdict.assessment, life.keyboard, life.keyboard.under_menu
    if not said or found.said == said:
        return life, verdict
    works = keyboard.progress_at(verdict, at) > keys.own_at + keyboard.OWN_EFFECT
    if found.said or keys.person_at > said.at or (works and found.state is State.PROGRESSING):
        return replace(life, keyboard=replace(keys, under_menu=None)), verdict
    return life, replace(verdict, assessment=replace(found, said=said))


def _is_begun(prompt: Prompt, draft: str) -> bool:
    """Whether a person has left half an answer on its line."""
    return bool(draft) and prompt.text != draft and prompt.text.startswith(draft)


def tell_resumed(life: Lifecycle, verdict: Verdict, at: Context) -> Step:
    """Some agents take no message on the command line that resumes them."""
    found, advice = verdict.assessment, life.untold
    cue = found.said.cue if found.said else None
    if not advice or cue is Cue.WORKING:  # somebody has set it going
        return replace(life, untold=None), []
    waits = cue in (Cue.DONE, Cue.IDLE) or (not cue and found.activity is Activity.WAITING_INPUT)
    if not waits or not keyboard.may_tell(life, verdict, at):
        return life, []
    life, effects = keyboard.tell(replace(life, untold=None), advice, at)
    return life, [*effects, Note("continued", "told the resumed agent to carry on")]
