"""The lifecycle: the fence, then one table with an answer for every input in every phase."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from watchrun.core.lifecycle import (
    attempts,
    budgets,
    commands,
    gates,
    keyboard,
    moves,
    outages,
    statements,
)
from watchrun.core.lifecycle.moves import enter, fenced, nothing, then
from watchrun.core.lifecycle.state import (
    Captured,
    Command,
    Context,
    Continued,
    Effect,
    Exited,
    GateFinished,
    Heard,
    Input,
    Intent,
    Interrupted,
    Lifecycle,
    Note,
    Phase,
    Refuse,
    Report,
    Signalled,
    StdinSpent,
    Step,
    SupervisorReplaced,
    Suspended,
    Tick,
    Timer,
    Touched,
    TreeGone,
    Verb,
    Withheld,
)
from watchrun.core.model import Moment
from watchrun.core.policy import Guards

CONFIRM_LIMIT = 15.0

Handler = Callable[[Lifecycle, Any, Context], Step]


def begin(at: Context, session: str = "", resumes: bool = False) -> Step:
    return moves.launch(Lifecycle(attempt=0, session=session), at, resumes)


def step(life: Lifecycle, event: Input, now: float, moment: Moment, guards: Guards) -> Step:
    if stale := staleness(life, event, moment):
        refusal: list[Effect] = [Refuse(stale)] if isinstance(event, Command | Touched) else []
        return life, [Note("stale_dropped", stale), *refusal]
    key = event.verb if isinstance(event, Command) else type(event)
    at = Context(now, moment, guards)
    life, effects = TABLE[key][life.phase](life, event, at)
    if life.phase in (Phase.PAUSED, Phase.SUSPENDED):
        life = outages.start_patience_anew(keyboard.cut_short(life, at))
    return then(effects, gates.drop_if_overtaken(life))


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
        case Timer(made) if made != life.generation:
            what = "a timer was set in"
        case Report(verdict) if (made := verdict.generation) != life.generation:
            what = "a verdict was made in"
        case Report(verdict) if moment.until(verdict.expires) <= 0:
            return "a verdict had expired when it arrived"
        case GateFinished(attempt) | Captured(attempt) if attempt != life.attempt:
            return f"a result belongs to attempt {attempt}, and this is attempt {life.attempt}"
        case GateFinished(dropped=dropped) if dropped != life.gates_dropped:
            return "a result belongs to a run of the gate that was dropped"
        case _:
            return ""
    where = "has moved on to" if made < life.generation else "is in"
    return f"{what} generation {made}, but the run {where} generation {life.generation}"


def _refuse(why: str) -> Handler:
    def refuse(life: Lifecycle, command: Command, *_: object) -> Step:
        return life, [Refuse(f"cannot {command.verb}: {why}")]

    return refuse


def _if_automatic(automatic: Handler, asked: Handler) -> Handler:
    """A kill that watchrun decided on a stall can be called off; any other stands."""
    return lambda life, *rest: (automatic if life.intent is Intent.STALL else asked)(life, *rest)


def _on_verdict(life: Lifecycle, report: Report, at: Context) -> Step:
    from watchrun.core.lifecycle import verdicts  # a short command ends before its first verdict

    handlers = {Phase.RUNNING: verdicts.judge, Phase.CONFIRMING: verdicts.confirm}
    return handlers.get(life.phase, verdicts.record)(life, report, at)


def _await_confirmation(life: Lifecycle, _: Input, at: Context) -> Step:
    """The new generation shuts out any verdict that was begun before the evidence was kept."""
    return fenced(enter(life, Phase.CONFIRMING, at.now + CONFIRM_LIMIT)), []


def _unconfirmed(life: Lifecycle, *_: object) -> Step:
    return moves.call_off(life, "no fresh verdict confirmed the stall")


def _tick(life: Lifecycle, tick: Tick, at: Context) -> Step:
    life, effects = budgets.enforce(life, at, tick.memory)
    for check in (outages.stop_at_dead_end, gates.on_tick, budgets.doubt_the_cap):
        if life.phase is Phase.RUNNING:
            life, effects = then(effects, check(life, at))
    if life.phase is Phase.BACKOFF and life.intent is Intent.LIMIT:  # the machine may have slept
        life = replace(life, deadline=at.now + life.outage.until - at.moment.wall)
    return life, effects


def _stdin_spent(life: Lifecycle, *_: object) -> Step:
    return replace(life, stdin_spent=True), []


def _note_supervisor(life: Lifecycle, *_: object) -> Step:
    """A finished worker gets no verdict to shut out, and a decision on it stays good."""
    return life, [Note("supervisor_replaced", "a new supervisor took over")]


def _supervisor_replaced(life: Lifecycle, *_: object) -> Step:
    return _note_supervisor(fenced(life))


def _row(**answers: Handler) -> dict[Phase, Handler]:
    """Each keyword lists phases, joined by underscores."""
    row = {Phase(name): how for names, how in answers.items() for name in names.split("_")}
    if len(row) != sum(names.count("_") + 1 for names in answers):
        raise ValueError(f"a phase is answered twice in {', '.join(answers)}")
    return row


def _always(handler: Handler) -> dict[Phase, Handler]:
    return dict.fromkeys(Phase, handler) | {Phase.ENDED: nothing}


_over = _refuse("the run has ended")
_busy = _refuse("the run is already being stopped or restarted")
_finished = _refuse("the worker has finished")
_captured = _if_automatic(_await_confirmation, lambda life, _, at: moves.terminate(life, at))
_signals = _row(
    running_paused_suspended_capturing_confirming_terminating=commands.signalled,
    backoff_held_gating_reviewing=commands.signalled_between,
    ended=nothing,
)

TABLE: dict[Verb | type[Input], dict[Phase, Handler]] = {
    Verb.PAUSE: _row(
        running_suspended_confirming_backoff=commands.pause,
        capturing=_if_automatic(commands.pause, _busy),
        paused_held=nothing,
        terminating=_busy,
        gating_reviewing=_finished,
        ended=_over,
    ),
    Verb.RESUME: _row(
        paused=commands.resume,
        held=commands.resume_held,
        running_capturing_confirming_terminating_backoff=nothing,
        suspended=_refuse("it was suspended in its terminal; use fg there"),
        gating_reviewing=_finished,
        ended=_over,
    ),
    Verb.STOP: _row(
        running_paused_suspended_confirming=commands.end_worker,
        capturing_terminating=commands.stop_instead,
        backoff_held_gating_reviewing=commands.end_leftovers,
        ended=nothing,
    ),
    Verb.RESTART: _row(
        running_paused_suspended=commands.end_worker,
        capturing_confirming_terminating=_busy,
        backoff_held_gating_reviewing=commands.end_leftovers,
        ended=_over,
    ),
    Verb.RELOAD: _always(commands.reload) | {Phase.ENDED: _over},
    Verb.APPROVE: dict.fromkeys(Phase, commands.decide),
    Verb.REJECT: dict.fromkeys(Phase, commands.decide),
    Report: _row(
        running_capturing_confirming=_on_verdict,
        paused_suspended_terminating_backoff_held_gating_reviewing_ended=nothing,
    ),
    Timer: _row(
        capturing=_captured,
        confirming=_unconfirmed,
        terminating=attempts.kill,
        backoff=attempts.relaunch,
        gating=gates.timed_out,
        running_paused_suspended_held_reviewing_ended=nothing,
    ),
    Captured: _row(
        capturing=_captured,
        running_paused_suspended_confirming_terminating=nothing,
        backoff_held_gating_reviewing_ended=nothing,
    ),
    Exited: _row(
        running_paused_suspended_confirming=attempts.exited,
        capturing=_if_automatic(attempts.exited, attempts.note_exit),
        terminating=attempts.note_exit,
        backoff_held_gating_reviewing_ended=nothing,
    ),
    TreeGone: _row(
        terminating=attempts.tree_gone,
        running_paused_suspended_capturing_confirming=nothing,
        backoff_held_gating_reviewing_ended=nothing,
    ),
    GateFinished: _row(
        gating=gates.finished,
        running=gates.turn_finished,
        paused_suspended_capturing_confirming_terminating=nothing,
        backoff_held_reviewing_ended=nothing,
    ),
    Suspended: _row(
        running_confirming=commands.suspend,
        capturing=_if_automatic(commands.suspend, nothing),
        paused_suspended_terminating_backoff_held_gating_reviewing_ended=nothing,
    ),
    Continued: _row(
        suspended=commands.carry_on,
        paused=commands.pause_again,
        running_capturing_confirming_terminating=nothing,
        backoff_held_gating_reviewing_ended=nothing,
    ),
    Interrupted: _signals,
    Signalled: _signals,
    StdinSpent: _always(_stdin_spent),
    Heard: _always(statements.heard),
    Tick: _always(_tick),
    Touched: _always(keyboard.touched),
    Withheld: _always(keyboard.withheld),
    SupervisorReplaced: _row(
        running_paused_suspended_capturing_confirming=_supervisor_replaced,
        terminating_backoff_held=_supervisor_replaced,
        gating_reviewing=_note_supervisor,
        ended=nothing,
    ),
}
