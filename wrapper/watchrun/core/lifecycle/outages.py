"""A worker that says it cannot go on: for now, at a usage limit or an error, or for good.

A limit resets at a wall time, which passes while the machine sleeps. The patience that a worker
then gets, to go on by itself, runs on the monotonic clock and only while it is not paused.
"""

import math

from msgspec.structs import replace

from watchrun.core.keys import with_clearing
from watchrun.core.lifecycle import keyboard, moves
from watchrun.core.lifecycle.moves import enter, fenced, then
from watchrun.core.lifecycle.state import (
    Context,
    Intent,
    Lifecycle,
    Note,
    Outage,
    Phase,
    Step,
)
from watchrun.core.model import Cue, Statement, Verdict
from watchrun.core.text import quote
from watchrun.core.units import format_duration, format_time

CONTINUE = b"continue\r"  # for an agent with no description, which is known to take messages
FIRST_RETRY, LONGEST_RETRY = 60.0, 900.0  # when no reset was named
FREE_TRIES = 5  # of resets that were named, before the series as a whole is held to the limit
NEW_SERIES_AFTER = 120.0  # without a limit
SAME_RESET = 60.0  # wordings of one reset differ in how they round it
JUST_SAID = 10.0
LAST_WORDS = 3.0  # for a worker to exit by itself, with its own status
TIME_TO_MEND = 300.0  # after the last key of a person who has seen the dead end


def _what(said: Statement) -> str:
    what = "hit a usage limit" if said.cue is Cue.LIMIT else "had its turn cut short by an error"
    return f"{what} ({quote(said.text, 300)})" if said.text else what


def _plan(life: Lifecycle, said: Statement, at: Context) -> tuple[Outage, str]:
    """The wait for this statement, and why it cannot be sat out, if so."""
    wall, most, last = at.moment.wall, at.guards.wait_for_limit, life.outage
    goes_on = last.said or at.now - last.over_at < NEW_SERIES_AFTER
    since, tries = (last.since, last.tries) if goes_on else (wall, 0)
    left, growth = since + most - wall, 2.0 ** min(tries, 16)
    if said.until is None:
        until = wall + min(FIRST_RETRY * growth, LONGEST_RETRY, left)
    else:  # a reset that keeps proving wrong must not make a busy loop
        until = max(said.until, wall + min(growth / 4, LONGEST_RETRY))
    outage = Outage(said, since, until, tries=tries)
    if said.until is not None and said.until - wall > most:
        when = format_time(said.until, wall)
        return outage, f"it resets at {when}, past the {format_duration(most)} that it may wait"
    if left <= 0 and (said.until is None or tries >= FREE_TRIES):
        return outage, f"that has not lifted in {format_duration(wall - since)}"
    return outage, ""


def _waiting(outage: Outage, at: Context) -> Note:
    assert outage.said
    wall = at.moment.wall
    verb = "trying again at" if outage.said.until is None else "waiting until"
    when = f"{format_time(outage.until, wall)}, in {format_duration(outage.until - wall)}"
    return Note("limit_wait", f"{_what(outage.said)}; {verb} {when}")


def _over(life: Lifecycle, at: Context, tried: bool) -> Lifecycle:
    outage = life.outage
    settled_at = outage.said.at if outage.said else outage.settled_at
    over = replace(outage, said=None, tries=outage.tries + tried, settled_at=settled_at)
    return replace(life, outage=replace(over, over_at=at.now))


# While the worker lives.


def on_verdict(life: Lifecycle, verdict: Verdict, at: Context) -> Step:
    said, pending, guards = verdict.assessment.said, life.outage.said, at.guards
    keys = guards.continue_keys or (CONTINUE if guards.unattended and life.has_turns else b"")
    can_continue = bool(keys) and guards.converses
    cues = (Cue.LIMIT, Cue.ERROR) if can_continue else (Cue.LIMIT,)
    if not guards.wait_for_limit or not said or said.cue not in cues:
        if not pending:
            return life, []
        taken_over = life.keyboard.person_at > pending.at
        why = "a person has taken over" if taken_over else "went on by itself"
        return _over(life, at, tried=False), [Note("limit_over", why)]
    if said.at == life.outage.settled_at:
        return life, []
    life, effects = _wait(life, said, at)
    outage = life.outage
    if not outage.said:
        return life, effects
    due = min(outage.due, at.now + max(0.0, outage.until - at.moment.wall) + guards.patience)
    life = replace(life, outage=replace(outage, due=due))
    is_general = keys in (CONTINUE, guards.described.continue_keys)  # the user's may suit a menu
    may_type = keyboard.may_tell if is_general else keyboard.may_press
    if at.now < due or (can_continue and not may_type(life, verdict, at)):
        return life, effects
    life = _over(life, at, tried=True)
    if not can_continue:
        why = "the limit has reset, but the worker has not gone on, and no --continue was given"
        return life, [*effects, Note("limit_over", why)]
    keys = with_clearing(keys, guards.clear_keys)
    life, pressed = keyboard.press(replace(life, nudged_at=at.now), keys, at)
    note = Note("continued", "had not gone on by itself, so typed the keys to continue")
    return life, [*effects, *pressed, note]


def _wait(life: Lifecycle, said: Statement, at: Context) -> Step:
    """One limit is often stated twice, by a hook and by the screen, and only once with its time."""
    pending = life.outage.said
    named = pending.until if pending else None
    if pending and (said.until is None or (named and abs(said.until - named) < SAME_RESET)):
        said = replace(said, until=said.until or named)
        until = max(life.outage.until, said.until or 0.0)
        due = life.outage.due if until == life.outage.until else math.inf
        return replace(life, outage=replace(life.outage, said=said, until=until, due=due)), []
    outage, refusal = _plan(life, said, at)
    life = replace(life, outage=outage)
    if not refusal:
        return life, [_waiting(outage, at)]
    note = Note("gave_up", f"{_what(said)}; {refusal}, so it is left as it is")
    return replace(_over(life, at, tried=False), gave_up=True), [] if life.gave_up else [note]


def start_patience_anew(life: Lifecycle) -> Lifecycle:
    """A worker that is paused cannot go on by itself."""
    if life.outage.due == math.inf:
        return life
    return replace(life, outage=replace(life.outage, due=math.inf))


# After its exit.


def ended_on_a_limit(life: Lifecycle, said: Statement | None, at: Context) -> bool:
    """A worker that exits 0 may have got past its limit, so mere wording does not run it again."""
    if not at.guards.wait_for_limit or not said or said.cue is not Cue.LIMIT:
        return False
    recent = at.now - said.at < JUST_SAID
    if said.until is None:
        is_sure = said == life.said or bool(at.guards.described.name)
        return (recent and is_sure) or life.exit_code != 0
    return said.until > at.moment.wall or (recent and life.exit_code != 0)


def plan_next_attempt(life: Lifecycle, said: Statement, at: Context) -> tuple[Lifecycle, str]:
    """Also gives the reason to give up instead, if there is one."""
    outage, refusal = _plan(life, said, at)
    return (life, f"{_what(said)}; {refusal}") if refusal else (replace(life, outage=outage), "")


def sit_out(life: Lifecycle, at: Context) -> Step:
    left = max(0.0, life.outage.until - at.moment.wall)
    return enter(life, Phase.BACKOFF, at.now + left), [_waiting(life.outage, at)]


def relaunch(life: Lifecycle, at: Context) -> Step:
    note = Note("continued", "the wait for the limit is over")
    return then([note], moves.launch(_over(life, at, tried=True), at))


# Dead ends.


def dead_end(said: Statement) -> str:
    return f"gave up, since no restart can help: {quote(said.text, 300)}"


def heard(life: Lifecycle, said: Statement) -> Lifecycle:
    if said.cue is Cue.FATAL:
        return replace(life, fatal=life.fatal or said, fatal_is_declared=True)
    if said.cue is Cue.WORKING:  # a person has mended it
        return replace(life, fatal=None, fatal_is_declared=False)
    return life


def seen(life: Lifecycle, said: Statement | None) -> Lifecycle:
    """What was read from the output holds only for as long as the judge says so."""
    if life.fatal_is_declared:
        return life
    return replace(life, fatal=(life.fatal or said) if said and said.cue is Cue.FATAL else None)


def stop_at_dead_end(life: Lifecycle, at: Context) -> Step:
    """A person at the keyboard may be logging in again."""
    fatal = life.fatal
    if not fatal or at.now - fatal.at < LAST_WORDS or keyboard.is_attended(life, at):
        return life, []
    if fatal.at < life.keyboard.person_at > at.now - TIME_TO_MEND:
        return life, []
    life, effects = moves.give_up(fenced(life), dead_end(fatal))
    return then(effects, moves.capture(life, Intent.GIVE_UP, at))
