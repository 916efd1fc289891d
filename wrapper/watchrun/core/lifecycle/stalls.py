"""What is done about a stall that has been proven: a nudge, then a restart, then giving up.

A loop has a ladder of its own, which outlives an attempt: the agent is interrupted and told what
it repeats, then restarted and told again, and then given up on.
"""

from msgspec.structs import replace

from watchrun.core.keys import with_clearing
from watchrun.core.lifecycle import keyboard, moves, restarts
from watchrun.core.lifecycle.moves import fenced, then
from watchrun.core.lifecycle.state import (
    Advice,
    Context,
    Intent,
    Ladder,
    Lifecycle,
    Note,
    Step,
)
from watchrun.core.model import Activity, Assessment, State, Verdict
from watchrun.core.policy import Guards, Restart
from watchrun.core.text import excerpt
from watchrun.core.units import format_duration

MAX_NUDGES = 3
NUDGES_FORGOTTEN, LOOP_FORGOTTEN = 60.0, 600.0  # seconds of real work
LONGEST_CREDIT = 3.0  # for one verdict that has new progress
TOLD, RESTARTED = 1, 2


def is_own_effect(life: Lifecycle, verdict: Verdict, at: Context) -> bool:
    if verdict.assessment.state is not State.PROGRESSING or life.nudged_at is None:
        return False
    return keyboard.progress_at(verdict, at) < life.nudged_at + keyboard.OWN_EFFECT


def credit_work(life: Lifecycle, verdict: Verdict, at: Context) -> Lifecycle:
    """A little progress earns another nudge. Only a stretch of it wipes the count."""
    ladder, progress_at = life.ladder, keyboard.progress_at(verdict, at)
    if verdict.assessment.state is not State.PROGRESSING or is_own_effect(life, verdict, at):
        return life
    if ladder.nudges or ladder.rung:
        worked = ladder.worked + min(max(0.0, progress_at - ladder.counted_at), LONGEST_CREDIT)
        nudges = ladder.nudges if worked < NUDGES_FORGOTTEN else 0
        ladder = Ladder(nudges, ladder.rung if worked < LOOP_FORGOTTEN else 0, worked, progress_at)
    return replace(life, ladder=ladder, nudged_at=None, gave_up=False)


def _is_looked_after(guards: Guards) -> bool:
    return guards.unattended or (bool(guards.described.name) and guards.restart is Restart.ON_STALL)


def _is_on_ladder(found: Assessment, guards: Guards) -> bool:
    return found.activity is Activity.LOOPING and _is_looked_after(guards)


def _repeated(found: Assessment) -> str:
    return excerpt(found.repeats, 400) or "itself"


def _loop_advice(found: Assessment) -> Advice:
    what = f"Your work keeps repeating {_repeated(found)}."
    return Advice(f"{what} Doing it again will not help. Work out why, and try another way.")


def _nudge_keys(life: Lifecycle, guards: Guards) -> bytes:
    agent, keys = guards.described, guards.nudge
    if not keys and _is_looked_after(guards) and guards.converses and agent.interrupt_keys:
        keys = agent.interrupt_keys + guards.continue_keys
    return with_clearing(keys, guards.clear_keys) if life.ladder.nudges < MAX_NUDGES else b""


def _first_aid(life: Lifecycle, verdict: Verdict, at: Context) -> Step | None:
    """None if there is nothing left to type."""
    found, guards, ladder = verdict.assessment, at.guards, life.ladder
    looping = _is_on_ladder(found, guards)
    listens = guards.converses and (guards.described.interrupt_keys or life.has_turns)
    tells = looping and listens and not guards.nudge
    keys = _nudge_keys(life, guards)
    if life.nudged_at is not None or (looping and ladder.rung) or not (tells or keys):
        return None
    if found.prompt and (found.prompt.secret or found.prompt.choices):
        return None
    if not keyboard.may_press(life, verdict, at):
        return life, []
    tried = Ladder(ladder.nudges + 1, TOLD if looping else ladder.rung)
    life = replace(life, nudged_at=at.now, ladder=tried)
    waiting = f"waiting {format_duration(guards.patience)}"
    if tells:
        life, effects = keyboard.tell(life, _loop_advice(found), at, interrupt=True)
        told = f"told the worker that its work keeps repeating {_repeated(found)}; {waiting}"
        return life, [*effects, Note("interrupted", told)]
    life, effects = keyboard.press(life, keys, at)
    again = f" again ({tried.nudges} of {MAX_NUDGES})" if ladder.nudges else ""
    return life, [*effects, Note("nudged", f"typed the nudge{again}; {waiting}")]


def on_verdict(life: Lifecycle, verdict: Verdict, at: Context) -> Step:
    guards = at.guards
    if not restarts.stall_allows_action(life, verdict.assessment, at.now):
        return life, []
    if not life.gave_up and (aid := _first_aid(life, verdict, at)):
        return aid
    nudging = life.nudged_at is not None and at.now - life.nudged_at < guards.patience
    if guards.restart is not Restart.ON_STALL or nudging or life.gave_up:
        return life, []
    if not restarts.can_start_again(life, guards):
        note = Note("gave_up", "stalled, and left running: its piped input cannot be read again")
        return replace(life, gave_up=True), [note]
    return moves.capture(life, Intent.STALL, at)


def confirm(life: Lifecycle, found: Assessment, at: Context) -> Step:
    guards, looping = at.guards, _is_on_ladder(found, at.guards)
    still = restarts.stall_allows_action(life, found, at.now)
    if not still or not restarts.can_start_again(life, guards):
        return moves.call_off(life, f"checked again before acting: {found.reason}")
    refusal = "" if restarts.within_limit(life, at.now, guards) else restarts.limit_reached(guards)
    if looping and life.ladder.rung == RESTARTED:
        refusal = "gave up on a loop that a restart did not break"
    if refusal:
        ending = replace(life, intent=Intent.GIVE_UP)
        life, effects = moves.give_up(ending, f"{refusal}: {found.reason}")
    else:
        if looping:
            life = replace(life, ladder=Ladder(rung=RESTARTED), advice=_loop_advice(found))
        effects = [Note("restarting", f"checked again, and still stalled: {found.reason}")]
    return then(effects, moves.terminate(fenced(life), at))
