"""The lifecycle: the fence, then one table with an answer for every input in every phase."""

from collections.abc import Callable
from typing import Any

from watchrun.core.events import EventKind
from watchrun.core.lifecycle import (
    attempts,
    background,
    budgets,
    commands,
    endings,
    gates,
    inputs,
    keyboard,
    outages,
    overflows,
    stalls,
    verdicts,
)
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Action, Effect, Note, Refuse
from watchrun.core.lifecycle.inputs import Command, Input, Touched, Verb
from watchrun.core.lifecycle.state import Intent, Lifecycle
from watchrun.core.model import Moment, Phase
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Guards

CONFIRM_LIMIT = 15.0
_ADOPTED = "it was adopted, and is never signalled; `stop` ends only the watching"

Handler = Callable[[Draft, Any], None]


def begin(
    now: float, moment: Moment, guards: Guards, session: str = "", resumes: bool = False
) -> tuple[Lifecycle, list[Effect]]:
    life = Lifecycle(attempt=0, is_agent=bool(guards.described.name), session=session)
    run = Draft(life, now, moment, guards)
    attempts.launch(run, resumes)
    return run.life, run.effects


def step(
    life: Lifecycle, event: Input, now: float, moment: Moment, guards: Guards
) -> tuple[Lifecycle, list[Effect]]:
    if stale := staleness(life, event, moment):
        refusal = [Refuse(stale, stale=True)] if isinstance(event, Command | Touched) else []
        return life, [Note(EventKind.STALE_DROPPED, stale), *refusal]
    key = event.verb if isinstance(event, Command) else type(event)
    if guards.adopted and isinstance(key, Verb) and key not in (Verb.STOP, Verb.RELOAD):
        return life, [Refuse(f"cannot {key}: {_ADOPTED}")]
    run = Draft(life, now, moment, guards)
    TABLE[key][life.phase](run, event)
    for see_to in (outages.advance, gates.advance, keyboard.steer):
        if run.phase is not Phase.ENDED and not guards.adopted:
            see_to(run)
    return run.life, run.effects


def staleness(life: Lifecycle, event: Input, moment: Moment) -> str:
    """The fence: why this input belongs to the past, if it does."""
    match event:
        case Command(verb, int(made)) if made != life.generation:
            what = f"{verb} was meant for"
        case Touched(generation=int(made)) if made != life.generation:
            what = "the keys were meant for"
        case Command(prompt=meant) | Touched(prompt=meant) if meant:
            prompt = keyboard.waiting_prompt(life, moment)
            instead = "another waits now" if prompt else "none is known to wait now"
            return "" if prompt and prompt.id == meant else f"that prompt has passed; {instead}"
        case inputs.Timer(made) if made != life.generation:
            what = "a timer was set in"
        case inputs.Report(verdict) if (made := verdict.generation) != life.generation:
            what = "a verdict was made in"
        case inputs.Report(verdict) if moment.until(verdict.expires) <= 0:
            return "a verdict had expired when it arrived"
        case inputs.Captured(attempt) if attempt != life.attempt:
            return f"a result belongs to attempt {attempt}, and this is attempt {life.attempt}"
        case _:
            return ""
    where = "has moved on to" if made < life.generation else "is in"
    return f"{what} generation {made}, but the run {where} generation {life.generation}"


def _nothing(*_: object) -> None:
    pass


def _refuse(why: str) -> Handler:
    return lambda run, command: run.do(Refuse(f"cannot {command.verb}: {why}"))


def _if_for_a_stall(automatic: Handler, other: Handler) -> Handler:
    """A kill that watchrun decided on a stall can be called off; any other stands."""
    return lambda run, event: (automatic if run.life.intent is Intent.STALL else other)(run, event)


def _await_confirmation(run: Draft, _: Input) -> None:
    """The new generation shuts out any verdict that was begun before the evidence was kept."""
    run.enter(Phase.CONFIRMING, CONFIRM_LIMIT)
    run.fence()


def _tick(run: Draft, tick: inputs.Tick) -> None:
    budgets.enforce(run, tick.memory)
    budgets.doubt_the_cap(run)


def _stdin_spent(run: Draft, _: Input) -> None:
    run.life.stdin_spent = True


def _supervisor_replaced(run: Draft, _: Input) -> None:
    """A finished worker gets no verdict to shut out, and a decision on it stays good."""
    if run.phase not in (Phase.GATING, Phase.REVIEWING):
        run.fence()
    run.note(EventKind.SUPERVISOR_REPLACED, "a new supervisor took over")


def _row(otherwise: Handler, **answers: Handler) -> dict[Phase, Handler]:
    """Each keyword lists phases, joined by underscores. An ended run heeds only what is listed."""
    row = {Phase(name): how for names, how in answers.items() for name in names.split("_")}
    if len(row) != sum(names.count("_") + 1 for names in answers):
        raise ValueError(f"a phase is answered twice in {', '.join(answers)}")
    return dict.fromkeys(Phase, otherwise) | {Phase.ENDED: _nothing} | row


_over = _refuse("the run has ended")
_busy = _refuse("the run is already being stopped or restarted")
_finished = _refuse("the worker has finished")
_captured = _if_for_a_stall(
    _await_confirmation, lambda run, _: endings.terminate(run, run.life.intent)
)
_signals = _row(commands.signalled, backoff_held_gating_reviewing=commands.signalled_between)

TABLE: dict[Verb | type[Input], dict[Phase, Handler]] = {
    Verb.PAUSE: _row(
        commands.pause,
        capturing=_if_for_a_stall(commands.pause, _busy),
        paused_held=_nothing,
        terminating=_busy,
        gating_reviewing=_finished,
        ended=_over,
    ),
    Verb.RESUME: _row(
        _nothing,
        paused_held=commands.resume,
        suspended=_refuse("it was suspended in its terminal; use fg there"),
        gating_reviewing=_finished,
        ended=_over,
    ),
    Verb.STOP: _row(commands.stop),
    Verb.RESTART: _row(commands.restart, capturing_confirming_terminating=_busy, ended=_over),
    Verb.RELOAD: _row(lambda run, _: run.do(Action.REPLACE_SUPERVISOR), ended=_over),
    Verb.APPROVE: _row(commands.decide, ended=commands.decide),
    Verb.REJECT: _row(commands.decide, ended=commands.decide),
    inputs.Report: _row(_nothing, running_capturing_confirming=verdicts.judged),
    inputs.Timer: _row(
        _nothing,
        capturing=_captured,
        confirming=lambda run, _: stalls.call_off(run, "no fresh verdict confirmed the stall"),
        terminating=attempts.kill,
        backoff=attempts.relaunch,
    ),
    inputs.Captured: _row(_nothing, capturing=_captured),
    inputs.Exited: _row(
        _nothing,
        running_paused_suspended_confirming=attempts.exited,
        capturing=attempts.exited_in_capture,
        terminating=attempts.note_exit,
    ),
    inputs.TreeGone: _row(_nothing, terminating=attempts.tree_gone),
    inputs.GateFinished: _row(gates.finished),
    inputs.Looked: _row(gates.looked, backoff_held=overflows.looked),
    inputs.Surveyed: _row(background.surveyed),
    inputs.Suspended: _row(
        _nothing,
        running_confirming=commands.suspend,
        capturing=_if_for_a_stall(commands.suspend, _nothing),
    ),
    # A CONT to the job also wakes a paused worker that is in the job's process group.
    inputs.Continued: _row(
        _nothing, suspended=commands.carry_on, paused=lambda run, _: run.do(Action.FREEZE)
    ),
    inputs.Interrupted: _signals,
    inputs.Signalled: _signals,
    inputs.StdinSpent: _row(_stdin_spent),
    inputs.Heard: _row(verdicts.heard),
    inputs.Prompted: _row(overflows.note_prompt),
    inputs.Tick: _row(_tick),
    inputs.Touched: _row(keyboard.touched),
    inputs.Struck: _row(verdicts.struck),
    inputs.Withheld: _row(lambda run, event: keyboard.withheld(run, event.at, event.why)),
    inputs.SupervisorReplaced: _row(_supervisor_replaced),
    inputs.Vanished: _row(lambda run, event: endings.end(run, Ending(Outcome.ENDED, event.why))),
}
