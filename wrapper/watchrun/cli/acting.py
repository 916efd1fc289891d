"""The subcommands that act on a run."""

import os
import shlex
import sys
from argparse import Namespace

from watchrun.core.errors import UserError
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.model import Activity, Process
from watchrun.core.report import RunReport, report
from watchrun.core.words.keys import ENTER, parse_keys
from watchrun.core.words.text import excerpt, printable, quote
from watchrun.runs.control import MAX_KEYS, Refused, ask
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system import clock

_HALTING = (Verb.PAUSE, Verb.STOP, Verb.RESTART)


def control(found: Namespace) -> int:
    reason = getattr(found, "reason", None) or " ".join(getattr(found, "words", ()))
    command = Command(Verb(found.word), found.if_generation, excerpt(reason, 500))
    run = Home().find(found.name)
    deciding = command.verb in (Verb.APPROVE, Verb.REJECT)
    waiting = _what_waits(run) if deciding else ""
    outside = _work_outside(run) if command.verb in _HALTING else ""
    try:
        ask(run, command)
    except Refused as refusal:
        raise Refused(f"{refusal}; {waiting}" if waiting else str(refusal)) from refusal
    if deciding:
        print(f"{_decided(run, command.verb)}{waiting and f'; {waiting}'}")
    if outside:
        print(f"watchrun: warning: {printable(outside)}", file=sys.stderr)
    return 0


def _work_outside(run: Run) -> str:
    from watchrun.agents.elsewhere import work_outside

    found = _report(run)
    return work_outside(found.command, found.pids.worker, found.pids.keeper)


def _report(run: Run) -> RunReport:
    held = run.is_held()
    return report(run.meta(), run.snapshot(), held, clock.moment())


def _decided(run: Run, verb: Verb) -> str:
    decided = "approved" if verb is Verb.APPROVE else "rejected"
    early = ", before its worker has finished" if _report(run).process is not Process.DEAD else ""
    return f'{decided} the final review of "{run.name}"{early}'


def _what_waits(run: Run) -> str:
    """An agent's own request for approval is easily taken for the review."""
    found = _report(run)
    if found.activity is not Activity.WAITING_INPUT:
        return ""
    prompt = f"its prompt {quote(found.prompt.text)}" if found.prompt else "its prompt"
    how = f"watchrun send {shlex.quote(run.name)} TEXT --enter"
    return f"{prompt} still waits, and is answered with `{how}`"


def send(found: Namespace) -> int:
    from watchrun.views.live.delivery import ONE_KEY, Delivery

    run = Home().find(found.name)
    text = sys.stdin.buffer.read(MAX_KEYS + 1) if found.text == "-" else os.fsencode(found.text)
    if found.if_prompt == "":  # as from a script that read no prompt
        raise Refused("--if-prompt needs the id of a prompt, from `watchrun status NAME --json`")
    if found.choice and found.keys:
        raise UserError("--choice and --keys exclude each other")
    delivery = Delivery(run, found.if_generation, found.if_prompt or "")
    if found.choice:
        delivery.choose(os.fsdecode(text).strip())
    elif found.keys:
        delivery.press(parse_keys(os.fsdecode(text)) + ENTER * found.enter, paced=True)
    elif not delivery.type(text, found.enter):
        print(f'watchrun: sent to "{run.name}", {ONE_KEY}', file=sys.stderr)
    if delivery.is_paused:
        print(f'watchrun: "{run.name}" is paused, and reads this once resumed', file=sys.stderr)
    return 0


def attach(found: Namespace) -> int:
    from watchrun.views.attach import attach

    return attach(Home().find(found.name), parse_keys(found.detach_key))
