"""From the end of one attempt to the start of the next, or to the end of the run."""

import signal

from msgspec.structs import replace

from watchrun.core.exits import GAVE_UP, OVER_BUDGET, describe_exit, shell_status
from watchrun.core.lifecycle import budgets, gates, moves, outages, restarts, statements
from watchrun.core.lifecycle.moves import enter, fenced, then
from watchrun.core.lifecycle.state import (
    Action,
    Context,
    Exited,
    Intent,
    Lifecycle,
    Note,
    Phase,
    Step,
)
from watchrun.core.model import Cue, Gate, Statement
from watchrun.core.policy import Restart
from watchrun.core.units import format_duration

KILL_AGAIN = 1.0
_NO_INPUT = "not restarted, since its piped input cannot be read again"


def note_exit(life: Lifecycle, exited: Exited, at: Context) -> Step:
    note = Note("exited", f"attempt {life.attempt} {describe_exit(exited.code)}")
    unread = life.advice or life.untold
    life = replace(budgets.charge(life, exited.cost), exit_code=exited.code, advice=unread)
    return then([note], budgets.doubt_the_cap(life, at))


def exited(life: Lifecycle, event: Exited, at: Context) -> Step:
    life, dropped = gates.drop(replace(life, intent=None), "the worker has exited")
    life, effects = then(dropped, note_exit(life, event, at))
    said = statements.last_words(life, event.said, at)
    life = statements.remember(life, said)
    standing = life.fatal if life.fatal_is_declared or event.code else None  # 0 outweighs a verdict
    fatal = next((s for s in (standing, event.said) if s and s.cue is Cue.FATAL), None)
    paused = life.phase is Phase.PAUSED
    life, following = _follow_exit(replace(life, fatal=fatal), event, said, at)
    if paused and life.phase is not Phase.HELD:
        effects.append(Action.THAW)
    return life, [*effects, *following]


def _give_up(life: Lifecycle, status: int, why: str) -> Step:
    life, effects = moves.give_up(life, why)
    return then(effects, moves.end(life, status, why))


def _follow_exit(life: Lifecycle, event: Exited, said: Statement | None, at: Context) -> Step:
    code, how = event.code, describe_exit(event.code)
    if life.leaving:
        return moves.end_early(life, signal.SIGTERM, how)
    if why := budgets.cost_excess(life, at):
        life, effects = budgets.overspent(life, why)
        return then(effects, moves.terminate(life, at))
    by_person = restarts.ended_by_person(life, at.now)
    if life.fatal and not by_person and (code or not at.guards.gate):
        return _give_up(life, code, f"{how}; {outages.dead_end(life.fatal)}")
    if shell_status(code) in at.guards.no_restart_on:
        return _give_up(life, code, f"{how}, which --no-restart-on lists")
    if said and not by_person and not life.fatal and outages.ended_on_a_limit(life, said, at):
        return _after_limit(life, said, at)
    if code == 0:
        return gates.start(life, at) if at.guards.gate else moves.conclude(life)
    if at.guards.restart is Restart.NO or by_person:
        return moves.end(life, code, how)
    return _after_failure(life, event, at)


def _after_limit(life: Lifecycle, said: Statement, at: Context) -> Step:
    code = life.exit_code or 0
    planned, refusal = outages.plan_next_attempt(life, said, at)
    if refusal or not restarts.can_start_again(life, at.guards):
        return _give_up(life, code or GAVE_UP, f"{describe_exit(code)}; {refusal or _NO_INPUT}")
    if life.phase is Phase.PAUSED:
        return enter(planned, Phase.HELD), []
    return moves.terminate(replace(fenced(planned), intent=Intent.LIMIT), at)


def _after_failure(life: Lifecycle, event: Exited, at: Context) -> Step:
    how = describe_exit(event.code)
    life = replace(life, outage=replace(life.outage, said=None))
    if not restarts.can_start_again(life, at.guards):
        return _give_up(life, event.code, f"{how}; {_NO_INPUT}")
    if life.phase is Phase.PAUSED:
        return enter(life, Phase.HELD), []
    if not restarts.within_limit(life, at.now, at.guards):
        return _give_up(life, event.code, f"{how}; {restarts.limit_reached(at.guards)}")
    life = replace(fenced(life), intent=Intent.FAILURE)
    return moves.capture(life, Intent.FAILURE, at) if event.leftovers else moves.terminate(life, at)


def kill(life: Lifecycle, _: object, at: Context) -> Step:
    return replace(life, deadline=at.now + KILL_AGAIN), [Action.KILL_TREE]


def tree_gone(life: Lifecycle, _: object, at: Context) -> Step:
    match life.intent:
        case Intent.GIVE_UP:
            return moves.end(life, GAVE_UP, life.note)
        case Intent.BUDGET:
            return moves.end(life, OVER_BUDGET, life.note)
        case Intent.FINISH if life.ending:
            return moves.end(life, life.ending, life.note)
        case Intent.FINISH if not (life.leaving and life.review is Gate.PENDING):
            return moves.conclude(life)
    if life.intent is Intent.STOP or life.leaving:
        return moves.end_early(life, signal.SIGTERM, "was stopped")
    life, effects = budgets.enforce(life, at)  # no attempt starts that would be ended at once
    if life.intent is Intent.BUDGET:
        return then(effects, moves.end(life, OVER_BUDGET, life.note))
    if life.intent in (Intent.RESTART, Intent.GATE):
        return moves.launch(life, at)
    if life.intent is Intent.LIMIT and life.outage.said:
        return outages.sit_out(life, at)
    causes = {Intent.STALL: "stalled", Intent.MEMORY: "held too much memory"}
    cause = causes.get(life.intent or Intent.FAILURE) or describe_exit(life.exit_code or 0)
    life, delay = restarts.back_off(life, at.now, at.guards)
    note = Note("backoff", f"{cause}; attempt {life.attempt + 1} in {format_duration(delay)}")
    return enter(life, Phase.BACKOFF, at.now + delay), [note]


def relaunch(life: Lifecycle, _: object, at: Context) -> Step:
    if life.intent is Intent.LIMIT:
        return outages.relaunch(life, at)
    return moves.launch(restarts.charge(life, at.now, at.guards), at)
