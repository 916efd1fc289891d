"""From the end of one attempt to the start of the next, or to the end of the run."""

import signal

from msgspec.structs import replace

from watchrun.core.agent import CARRY_ON
from watchrun.core.events import EventKind
from watchrun.core.exits import describe_exit, shell_status
from watchrun.core.lifecycle import budgets, endings, outages, overflows, restarts, rounds, verdicts
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Action, Advice, Start
from watchrun.core.lifecycle.inputs import Exited
from watchrun.core.lifecycle.state import (
    Attempt,
    GateRun,
    Intent,
    Ladder,
    OutageStage,
    OverflowStage,
)
from watchrun.core.model import Cue, Gate, Phase, Statement, combined_gate
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Restart
from watchrun.core.words.setbacks import setback_in
from watchrun.core.words.units import format_duration

KILL_AGAIN = 1.0
_NO_INPUT = "not restarted, since its piped input cannot be read again"
_ASKS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)  # for an end
_PLANNED = (Intent.LIMIT, Intent.GATE, Intent.RENEW, Intent.FRESH)  # and so no restart
_CAUSES: dict[object, str] = {
    Intent.STALL: "stalled",
    Intent.MEMORY: "held too much memory",
    Intent.ERROR: "had its turn cut short by an error",
}


def launch(run: Draft, resumes: bool = False) -> None:
    life, guards, agent = run.life, run.guards, run.guards.described
    resumes = (resumes or life.attempt > 0) and run.attempt.exit_code not in agent.lost_statuses
    if anew := life.overflow.stage is OverflowStage.LEFT:
        resumes, life.advice = False, overflows.begin_afresh(run)
    resumed = resumes and bool(agent.resuming(life.session))
    takes_message = agent.has_task if anew else agent.resume_takes_message
    must_be_typed = (
        bool(resumed or (anew and agent.name)) and guards.converses and not takes_message
    )
    run.do(Start(life.advice, resumes, anew))
    life.advice = (life.advice or Advice(CARRY_ON)) if must_be_typed else None
    life.generation += bool(life.attempt)
    life.attempt += 1
    life.planned += life.intent in _PLANNED
    is_closing = life.intent is Intent.GATE and life.proof.is_green
    if life.proof.is_green and not is_closing:  # it may do more, or redo what no file shows
        life.proof = replace(life.proof, tree="", is_owed=True)
    budgets.carry_over(life)
    life.intent = None
    life.gate, life.ladder = GateRun(), Ladder(rung=life.ladder.rung)
    life.current = Attempt(
        run.now,
        check=Gate.PENDING if guards.gate else Gate.NONE,
        review=Gate.PENDING if guards.review else Gate.NONE,
        needs_telling=must_be_typed,
        owes_a_turn=is_closing,
    )
    outages.relaunched(run)
    run.enter(Phase.RUNNING)
    if life.attempt == 1:
        return run.note(EventKind.STARTED, "attempt 1 started")
    how = ", resuming its conversation" if resumed else ""
    if anew:
        how = ", in a fresh conversation"
    elif life.stdin_spent and not resumed:
        how = ", without the input that was piped to the last"
    run.note(EventKind.RESTARTED, f"attempt {life.attempt} started{how}")


def note_exit(run: Draft, event: Exited) -> None:
    run.attempt.exit_code = event.code
    run.note(EventKind.EXITED, f"attempt {run.life.attempt} {describe_exit(event.code)}")
    budgets.charge(run, event.cost)
    budgets.doubt_the_cap(run)


def exited_in_capture(run: Draft, event: Exited) -> None:
    """A restart that watchrun itself decided on must not run finished work again."""
    intent = run.life.intent
    is_off = intent is Intent.STALL or (intent is Intent.MEMORY and not event.code)
    (exited if is_off else note_exit)(run, event)


def exited(run: Draft, event: Exited) -> None:
    paused, run.life.intent = run.phase is Phase.PAUSED, None
    note_exit(run, event)
    verdicts.remember(run, event.said)
    _follow_exit(run, event)
    if paused and run.phase is not Phase.HELD:
        run.do(Action.THAW)


def _follow_exit(run: Draft, event: Exited) -> None:
    attempt, guards, code, how = run.attempt, run.guards, event.code, describe_exit(event.code)
    fatal, by_person = outages.dead_end(run, event.said), restarts.ended_by_person(run)
    is_unchecked = combined_gate(attempt.check, attempt.review) not in (Gate.NONE, Gate.PASSED)
    was_abandoned = run.life.outage.stage is OutageStage.ABANDONED
    error = None if by_person or attempt.leaving else _last_error(run, event)
    if attempt.leaving and (code or fatal or is_unchecked):
        endings.end(run, endings.stopped(how))
    elif guards.gate_rounds and restarts.interrupted(run):  # an agent takes Ctrl-C with an exit 0
        endings.end(run, endings.stopped(f"{how} after an interrupt", signal.SIGINT))
    elif why := budgets.excess(run) or budgets.own_cap_met(run, fatal):
        endings.wind_up(run, Ending(Outcome.OVER_BUDGET, why))
    elif fatal and not (code and by_person):
        _give_up(run, outages.no_restart_helps(fatal))
    elif shell_status(code) in guards.no_restart_on:
        endings.end(run, Ending(Outcome.GAVE_UP, f"{how}, which --no-restart-on lists", code))
    elif not (by_person or attempt.leaving) and outages.exited_on_a_limit(run, event.said):
        assert event.said
        _try_again(run, Intent.LIMIT, outages.plan(run, event.said))
    elif error and _is_out_of_room(run, error):
        if not (refusal := overflows.refusal(run, error)):
            overflows.leave(run, error)
        _try_again(run, Intent.FRESH, refusal)
    elif error and outages.exited_in_an_outage(run, error):
        _try_again(run, Intent.LIMIT, outages.plan(run, error))
    elif code == 0 and error and _is_unfinished(run, error):
        refusal = restarts.refusal(run)
        _try_again(run, Intent.ERROR, refusal and f"it {outages.describe(error)}; {refusal}")
    elif code == 0 and was_abandoned:
        _give_up(run, f"it {outages.describe(run.life.outage.said)}, and has done nothing since")
    elif code == 0 and restarts.ended_by_nudge(run) and not guards.gate:
        _give_up(run, "the nudge had interrupted it, so its work may not be done")
    elif code == 0:
        run.enter(Phase.GATING) if guards.gate else endings.conclude(run)
    elif attempt.owes_a_turn and run.life.proof.is_green and not by_person:
        rounds.remark(run, f"it {how}, and did not answer whether it had finished")
        run.enter(Phase.GATING)
    elif guards.restart is Restart.NO or by_person:
        was_asked = -code in _ASKS or (restarts.interrupted(run) and code - 128 in _ASKS)
        was_asked &= not restarts.ended_by_nudge(run)
        endings.end(run, Ending(Outcome.STOPPED if was_asked else Outcome.FAILED, how, code))
    else:
        refusal = "" if run.phase is Phase.PAUSED else restarts.refusal(run)
        _try_again(run, Intent.FAILURE, refusal, event.leftovers)


def _last_error(run: Draft, event: Exited) -> Statement | None:
    """What cut its turn short. Its last lines may say more than its statement, if it has failed."""
    said, guess = event.said, event.error if event.code else None
    if said and said.cue is Cue.ERROR:
        return said if not guess or setback_in(said.text) else guess
    return None if said and said.cue is Cue.DONE else guess


def _is_out_of_room(run: Draft, error: Statement) -> bool:
    may_follow = run.life.is_agent and run.guards.restart is not Restart.NO
    return may_follow and overflows.is_full(error) and overflows.is_believed(run, error)


def _is_unfinished(run: Draft, error: Statement) -> bool:
    """Some agents exit 0 whatever has happened, and a gate that is green would pass half a task."""
    may_resume = run.guards.restart is not Restart.NO and run.guards.unattended
    resumes = bool(run.guards.described.resuming(run.life.session))
    return may_resume and resumes and outages.is_last_word(run, error)


def _give_up(run: Draft, why: str) -> None:
    code = run.attempt.exit_code or 0
    endings.end(run, Ending(Outcome.GAVE_UP, f"{describe_exit(code)}; {why}", code))


def _try_again(run: Draft, intent: Intent, refusal: str, has_evidence: bool = False) -> None:
    if refusal or not (intent is Intent.FRESH or restarts.can_start_again(run)):
        _give_up(run, refusal or _NO_INPUT)
    elif run.phase is Phase.PAUSED:
        run.life.intent = intent
        run.enter(Phase.HELD)
    else:
        run.fence()
        (endings.capture if has_evidence else endings.terminate)(run, intent)


def kill(run: Draft, _: object) -> None:
    run.enter(Phase.TERMINATING, KILL_AGAIN)
    run.do(Action.KILL_TREE)


def tree_gone(run: Draft, _: object) -> None:
    life = run.life
    budgets.before_another_start(run)
    if life.ending:
        endings.end(run, life.ending)
    elif life.intent is Intent.FINISH:
        endings.conclude(run)
    elif run.attempt.leaving:
        endings.end(run, endings.stopped())
    elif life.intent in (Intent.RESTART, Intent.GATE):
        launch(run)
    elif fatal := outages.dead_end(run, None):  # it said so while it was being ended
        _give_up(run, outages.no_restart_helps(fatal))
    elif life.intent is Intent.RENEW:
        launch(run)
    elif life.intent is Intent.FRESH:
        overflows.prepare(run)
    elif life.intent is Intent.LIMIT:
        run.enter(Phase.BACKOFF, life.outage.until - run.moment.wall)
        outages.announce_wait(run)
    else:
        cause = _CAUSES.get(life.intent) or describe_exit(run.attempt.exit_code or 0)
        run.enter(Phase.BACKOFF, delay := restarts.back_off(run))
        when = f"attempt {life.attempt + 1} in {format_duration(delay)}"
        run.note(EventKind.BACKOFF, f"{cause}; {when}")


def relaunch(run: Draft, _: object) -> None:
    if run.life.intent is Intent.LIMIT:
        run.note(EventKind.CONTINUED, "the wait for the limit is over")
    elif run.life.intent is not Intent.FRESH:
        restarts.charge(run)
    launch(run)
