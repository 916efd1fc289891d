"""Typing what was settled beforehand: known answers, and the message for a resumed agent."""

import re

from watchrun.core.events import EventKind
from watchrun.core.lifecycle import keyboard
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Note, Press
from watchrun.core.lifecycle.inputs import Report
from watchrun.core.lifecycle.state import NEVER, Purpose
from watchrun.core.model import Activity, Cue
from watchrun.core.words.text import quote

SAME_IN_A_ROW, ANY_IN_A_ROW, IN_A_RUN = 10, 100, 1000  # "in a row": with no real work between


def answer(run: Draft, report: Report) -> None:
    prompt, keys = keyboard.waiting_prompt(run.life, run.moment), run.keyboard
    if not prompt or report.answer is None or prompt.secret or not run.guards.takes_input:
        return
    goes_on = keys.draft and prompt.text != keys.draft and prompt.text.startswith(keys.draft)
    if goes_on or (keys.person_at > NEVER and re.search(r"[?:>\])] ?\w+$", prompt.text)):
        return  # a person has left half an answer on its line
    known = run.guards.answers[report.answer]
    if report.ran_out:
        keys.blocked = f"the pattern {quote(known.pattern)} took too long"
    elif keys.answers.count(prompt.text) >= SAME_IN_A_ROW:
        keys.blocked = f"this prompt has been answered {SAME_IN_A_ROW} times in a row"
    elif len(keys.answers) >= ANY_IN_A_ROW:
        keys.blocked = f"{ANY_IN_A_ROW} prompts have been answered with no work between them"
    elif run.life.answered >= IN_A_RUN:
        keys.blocked = f"{IN_A_RUN:,} prompts have been answered in this run"
    else:
        note = Note(EventKind.ANSWERED, f"answered {quote(prompt.text, 200)}")
        if keyboard.press(run, report, Purpose.ANSWER, Press(known.keys), note):
            keys.answers += (prompt.text,)
            run.life.answered += 1


def tell_resumed(run: Draft, report: Report) -> None:
    """Some agents take no message in the command that resumes them, and none with `/compact`."""
    found, advice = report.verdict.assessment, run.life.advice
    if not advice or not run.attempt.needs_telling:
        return
    cue = found.said.cue if found.said else None
    if cue in (Cue.DONE, Cue.IDLE) or (not cue and found.activity is Activity.WAITING_INPUT):
        note = Note(EventKind.CONTINUED, "told the agent to carry on")
        keyboard.press(run, report, Purpose.RESUME, keyboard.message(run, advice), note)
