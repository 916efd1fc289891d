"""The lifecycle: the fence, then one table with an answer for every input in every phase."""

import signal
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from watchrun.core.exits import GAVE_UP, REJECTED, TIMED_OUT, describe_exit, shell_status
from watchrun.core.lifecycle import episodes, restarts
from watchrun.core.lifecycle.state import (
    Action,
    Captured,
    Command,
    Continued,
    Effect,
    Exited,
    Forward,
    GateFinished,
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
    Timer,
    TreeGone,
    Verb,
    combined_gate,
)
from watchrun.core.model import Gate, Moment
from watchrun.core.policy import Guards, Restart
from watchrun.core.units import format_duration, plural

CAPTURE_LIMIT = 8.0
CONFIRM_LIMIT = 15.0
KILL_AGAIN = 1.0
ENDING_SIGNALS = {signal.SIGHUP, signal.SIGTERM}
KEYBOARD_SIGNALS = {signal.SIGINT, signal.SIGQUIT}

Handler = Callable[[Lifecycle, Any, float, Guards], Step]


def begin(now: float, guards: Guards) -> Step:
    return _launch(Lifecycle(attempt=0), now, guards)


def step(life: Lifecycle, event: Input, now: float, moment: Moment, guards: Guards) -> Step:
    if stale := staleness(life, event, moment):
        refusal: list[Effect] = [Refuse(stale)] if isinstance(event, Command) else []
        return life, [Note("stale_dropped", stale), *refusal]
    key = event.verb if isinstance(event, Command) else type(event)
    return TABLE[key][life.phase](life, event, now, guards)


def staleness(life: Lifecycle, event: Input, moment: Moment) -> str:
    """The fence: why this input belongs to the past, if it does."""
    match event:
        case Command(verb, int(made)) if made != life.generation:
            what = f"{verb} was meant for"
        case Timer(made) if made != life.generation:
            what = "a timer was set in"
        case Report(verdict) if (made := verdict.generation) != life.generation:
            what = "a verdict was made in"
        case Report(verdict) if moment.until(verdict.expires) <= 0:
            return "a verdict had expired when it arrived"
        case GateFinished(attempt) | Captured(attempt) if attempt != life.attempt:
            return f"a result belongs to attempt {attempt}, and this is attempt {life.attempt}"
        case _:
            return ""
    where = "has moved on to" if made < life.generation else "is in"
    return f"{what} generation {made}, but the run {where} generation {life.generation}"


# Moves that several inputs share.


def _enter(
    life: Lifecycle, phase: Phase, deadline: float | None = None, **changes: object
) -> Lifecycle:
    return replace(life, phase=phase, deadline=deadline, **changes)


def _fenced(life: Lifecycle) -> Lifecycle:
    return replace(life, generation=life.generation + 1)


def _then(first: list[Effect], following: Step) -> Step:
    return following[0], [*first, *following[1]]


def _launch(life: Lifecycle, now: float, guards: Guards) -> Step:
    """Only the guards' memory and the open alert outlive an attempt."""
    fresh = Lifecycle(
        generation=life.generation + bool(life.attempt),
        attempt=life.attempt + 1,
        launched_at=now,
        history=life.history,
        streak=life.streak,
        episode=life.episode,
        stdin_spent=life.stdin_spent,
        check=Gate.PENDING if guards.gate else Gate.NONE,
        review=Gate.PENDING if guards.review else Gate.NONE,
    )
    if not life.attempt:
        return fresh, [Action.LAUNCH, Note("started", "attempt 1 started")]
    spent = ", without the input that was piped to the last" if life.stdin_spent else ""
    return fresh, [Action.LAUNCH, Note("restarted", f"attempt {fresh.attempt} started{spent}")]


def _end(life: Lifecycle, status: int, why: str) -> Step:
    said = life.gave_up and why == life.note  # by the alert just before
    note = Note("ended", f"ended with status {shell_status(status)}" if said else why)
    return _enter(life, Phase.ENDED, status=status, note=why), [note]


def _end_early(life: Lifecycle, number: int, why: str) -> Step:
    """A run that was cut short never reports success for a gate that it did not pass."""
    check = Gate.FAILED if life.check is Gate.RUNNING else life.check
    unproven = combined_gate(check, life.review) not in (Gate.NONE, Gate.PASSED)
    status = life.exit_code or (-number if unproven else 0)
    effects: list[Effect] = [Action.KILL_GATE] if life.phase is Phase.GATING else []
    return _then(effects, _end(replace(life, check=check), status, why))


def _capture(life: Lifecycle, intent: Intent, now: float) -> Step:
    return _enter(life, Phase.CAPTURING, now + CAPTURE_LIMIT, intent=intent), [Action.CAPTURE]


def _terminate(life: Lifecycle, now: float, guards: Guards) -> Step:
    return _enter(life, Phase.TERMINATING, now + guards.kill_after), [Action.TERM_TREE]


def _call_off(life: Lifecycle, why: str) -> Step:
    return _enter(life, Phase.RUNNING, intent=None), [Note("restart_cancelled", why)]


def _limit_reached(guards: Guards) -> str:
    if not guards.max_restarts:
        return "gave up, with no restart allowed"
    window = format_duration(guards.restart_window)
    return f"gave up after {plural(guards.max_restarts, 'restart')} in {window}"


def _conclude(life: Lifecycle) -> Step:
    """The worker succeeded and its gate command, if any, has passed."""
    if life.review is Gate.PENDING:
        note = Note("needs_review", "finished, and waits for approve or reject")
        return _enter(life, Phase.REVIEWING), [note]
    if life.review is Gate.FAILED:
        return _end(life, REJECTED, f"exited 0, but was {life.note}")
    passed = ", and passed its gate" if Gate.PASSED in (life.check, life.review) else ""
    return _end(life, 0, f"exited 0{passed}")


def _gate_failed(life: Lifecycle, status: int, why: str) -> Step:
    failed = replace(life, check=Gate.FAILED)
    return _then([Note("gate_failed", why)], _end(failed, status, f"exited 0, but {why}"))


def _nothing(life: Lifecycle, *_: object) -> Step:
    return life, []


def _refuse(why: str) -> Handler:
    def refuse(life: Lifecycle, command: Command, *_: object) -> Step:
        return life, [Refuse(f"cannot {command.verb}: {why}")]

    return refuse


def _if_automatic(automatic: Handler, asked: Handler) -> Handler:
    """A kill that watchrun decided on a stall can be called off; one a person asked for stands."""
    return lambda life, *rest: (automatic if life.intent is Intent.STALL else asked)(life, *rest)


# Commands.


def _pause(life: Lifecycle, *_: object) -> Step:
    dropped = [Note("stale_dropped", "a pending restart was dropped by the pause")]
    between = life.phase is Phase.BACKOFF
    paused = _enter(life, Phase.HELD if between else Phase.PAUSED, intent=None, nudged_at=None)
    return _fenced(paused), [
        *([] if between else [Action.FREEZE]),
        *(dropped if life.intent else []),
        Note("paused", "paused"),
    ]


def _resume(life: Lifecycle, *_: object) -> Step:
    return _fenced(_enter(life, Phase.RUNNING)), [Action.THAW, Note("resumed", "resumed")]


def _resume_held(life: Lifecycle, _: Command, now: float, guards: Guards) -> Step:
    resumed = replace(_fenced(life), intent=Intent.RESTART)
    return _then([Note("resumed", "resumed")], _terminate(resumed, now, guards))


def _asked(life: Lifecycle, command: Command) -> Step:
    intent = Intent.STOP if command.verb is Verb.STOP else Intent.RESTART
    note = Note(f"{command.verb}_requested", command.reason or f"{command.verb} was asked for")
    return replace(_fenced(life), intent=intent), [note]


def _end_worker(life: Lifecycle, command: Command, now: float, _: Guards) -> Step:
    life, effects = _asked(life, command)
    assert life.intent
    return _then(effects, _capture(life, life.intent, now))


def _end_leftovers(life: Lifecycle, command: Command, now: float, guards: Guards) -> Step:
    """The worker is gone, but what it left behind may not be."""
    life, effects = _asked(life, command)
    if life.phase is Phase.GATING:
        life, effects = replace(life, check=Gate.FAILED), [*effects, Action.KILL_GATE]
    return _then(effects, _terminate(life, now, guards))


def _stop_instead(life: Lifecycle, command: Command, *_: object) -> Step:
    return (life, []) if life.intent in (Intent.STOP, Intent.GIVE_UP) else _asked(life, command)


def _reload(life: Lifecycle, *_: object) -> Step:
    return life, [Action.REPLACE_SUPERVISOR]


def decide(life: Lifecycle, command: Command, *_: object) -> Step:
    if life.review is Gate.NONE:
        return life, [Refuse(f"cannot {command.verb}: the run was not started with --review")]
    approved = command.verb is Verb.APPROVE
    if life.phase is Phase.ENDED and life.review is not Gate.PENDING:
        return life, [Refuse(f"cannot {command.verb}: the run has ended, and its review is closed")]
    note = ("approved" if approved else "rejected") + (command.reason and f": {command.reason}")
    decided = replace(life, review=Gate.PASSED if approved else Gate.FAILED, note=note)
    effects: list[Effect] = [Note("approved" if approved else "gate_failed", note)]
    if life.phase is Phase.REVIEWING:
        return _then(effects, _conclude(decided))
    return decided, effects


# Verdicts.


def _record(life: Lifecycle, report: Report, *_: object) -> Step:
    return episodes.accept(life, report.verdict)


def _judge(life: Lifecycle, report: Report, now: float, guards: Guards) -> Step:
    life, effects = episodes.accept(life, report.verdict)
    if not restarts.stall_allows_action(life, report.verdict.assessment, now):
        return life, effects
    if guards.nudge and life.nudged_at is None:
        note = Note("nudged", f"typed the nudge; waiting {format_duration(guards.patience)}")
        return replace(life, nudged_at=now), [*effects, Action.NUDGE, note]
    nudging = life.nudged_at is not None and now - life.nudged_at < guards.patience
    if guards.restart is not Restart.ON_STALL or nudging or life.gave_up:
        return life, effects
    if life.stdin_spent:
        note = Note("gave_up", "stalled, and left running: its piped input cannot be read again")
        return replace(life, gave_up=True), [*effects, note]
    return _then(effects, _capture(life, Intent.STALL, now))


def _confirm(life: Lifecycle, report: Report, now: float, guards: Guards) -> Step:
    life, effects = episodes.accept(life, report.verdict)
    found = report.verdict.assessment
    if life.stdin_spent or not restarts.stall_allows_action(life, found, now):
        return _then(effects, _call_off(life, f"checked again before acting: {found.reason}"))
    if restarts.within_limit(life, now, guards):
        effects.append(Note("restarting", f"checked again, and still stalled: {found.reason}"))
    else:
        why = f"{_limit_reached(guards)}: {found.reason}"
        life = replace(life, intent=Intent.GIVE_UP, note=why, gave_up=True)
        effects.append(Note("gave_up", why))
    return _then(effects, _terminate(_fenced(life), now, guards))


# The worker, its tree and its gate.


def _note_exit(life: Lifecycle, exited: Exited, *_: object) -> Step:
    note = Note("exited", f"attempt {life.attempt} {describe_exit(exited.code)}")
    return replace(life, exit_code=exited.code), [note]


def _exited(life: Lifecycle, exited: Exited, now: float, guards: Guards) -> Step:
    life, effects = _note_exit(replace(life, intent=None), exited)
    how, paused = describe_exit(exited.code), life.phase is Phase.PAUSED
    wanted = restarts.failure_wants_restart(life, now, guards)
    if wanted and paused and not life.stdin_spent:
        return _enter(life, Phase.HELD), effects
    if paused:
        effects.append(Action.THAW)
    if life.leaving:
        return _then(effects, _end_early(life, signal.SIGTERM, how))
    if exited.code == 0 and guards.gate:
        gating = _enter(life, Phase.GATING, now + guards.gate_timeout, check=Gate.RUNNING)
        return gating, [*effects, Action.RUN_GATE, Note("gate_started", "running the gate")]
    if exited.code == 0:
        return _then(effects, _conclude(life))
    if not wanted:
        return _then(effects, _end(life, exited.code, how))
    if life.stdin_spent or not restarts.within_limit(life, now, guards):
        spent = "not restarted, since its piped input cannot be read again"
        why = f"{how}; {spent if life.stdin_spent else _limit_reached(guards)}"
        life = replace(life, gave_up=True, note=why)
        return _then([*effects, Note("gave_up", why)], _end(life, exited.code, why))
    life = replace(_fenced(life), intent=Intent.FAILURE)
    if exited.leftovers:
        return _then(effects, _capture(life, Intent.FAILURE, now))
    return _then(effects, _terminate(life, now, guards))


def _await_confirmation(life: Lifecycle, _: Input, now: float, __: Guards) -> Step:
    """The new generation shuts out any verdict that was begun before the evidence was kept."""
    return _fenced(_enter(life, Phase.CONFIRMING, now + CONFIRM_LIMIT)), []


def _tree_gone(life: Lifecycle, _: TreeGone, now: float, guards: Guards) -> Step:
    if life.intent is Intent.GIVE_UP:
        return _end(life, GAVE_UP, life.note)
    if life.intent is Intent.STOP or life.leaving:
        return _end_early(life, signal.SIGTERM, "was stopped")
    if life.intent is Intent.RESTART:
        return _launch(life, now, guards)
    life, delay = restarts.back_off(life, now, guards)
    cause = "stalled" if life.intent is Intent.STALL else describe_exit(life.exit_code or 0)
    note = Note("backoff", f"{cause}; attempt {life.attempt + 1} in {format_duration(delay)}")
    return _enter(life, Phase.BACKOFF, now + delay), [note]


def _relaunch(life: Lifecycle, _: Timer, now: float, guards: Guards) -> Step:
    return _launch(restarts.charge(life, now, guards), now, guards)


def _gate_finished(life: Lifecycle, gate: GateFinished, *_: object) -> Step:
    if gate.status == 0:
        passed = replace(life, check=Gate.PASSED)
        return _then([Note("gate_passed", "the gate passed")], _conclude(passed))
    verb = "could not run" if gate.status in (126, 127) else "failed"
    status = shell_status(gate.status)
    return _gate_failed(life, status, f"the gate {verb} ({describe_exit(gate.status)})")


def _gate_timed_out(life: Lifecycle, _: Timer, __: float, guards: Guards) -> Step:
    why = f"the gate timed out after {format_duration(guards.gate_timeout)}"
    return _then([Action.KILL_GATE], _gate_failed(life, TIMED_OUT, why))


def _kill(life: Lifecycle, _: Timer, now: float, __: Guards) -> Step:
    return replace(life, deadline=now + KILL_AGAIN), [Action.KILL_TREE]


# The terminal and the relay.


def _suspend(life: Lifecycle, *_: object) -> Step:
    suspended = _fenced(_enter(life, Phase.SUSPENDED, intent=None, nudged_at=None))
    return suspended, [Action.SUSPEND_RELAY, Note("suspended", "suspended by job control")]


def _continue(life: Lifecycle, *_: object) -> Step:
    effects: list[Effect] = [Forward(signal.SIGCONT), Note("resumed", "continued")]
    return _fenced(_enter(life, Phase.RUNNING)), effects


def _signalled(life: Lifecycle, event: Signalled | Interrupted, now: float, _: Guards) -> Step:
    """A signal that asks for an end must be able to arrive, so it wakes a paused worker."""
    effects: list[Effect] = [Forward(event.number)] if isinstance(event, Signalled) else []
    if event.number in ENDING_SIGNALS:
        life = replace(life, leaving=True)
    elif event.number in KEYBOARD_SIGNALS:
        life = replace(life, interrupted_at=now)
    elif event.number == signal.SIGTSTP and life.phase is Phase.PAUSED:
        return life, [Action.SUSPEND_RELAY]  # the worker cannot stop twice to ask for it
    else:
        return life, effects
    if life.phase in (Phase.PAUSED, Phase.SUSPENDED):
        return _then(effects, _resume(life))
    if life.phase is Phase.TERMINATING and life.intent is not Intent.GIVE_UP:
        return replace(life, intent=Intent.STOP), effects
    if life.intent is Intent.FAILURE:
        return replace(life, intent=Intent.STOP), effects
    return life, effects


def _signalled_between(life: Lifecycle, event: Signalled | Interrupted, *_: object) -> Step:
    if event.number == signal.SIGTSTP and life.phase in (Phase.REVIEWING, Phase.HELD):
        return life, [Action.SUSPEND_RELAY]  # the person needs a shell for the next command
    if event.number not in ENDING_SIGNALS | KEYBOARD_SIGNALS:
        return life, []
    thaw: list[Effect] = [Action.THAW] if life.phase is Phase.HELD else []
    why = f"{describe_exit(life.exit_code or 0)}; then interrupted"
    return _then(thaw, _end_early(life, event.number, why))


def _stdin_spent(life: Lifecycle, *_: object) -> Step:
    return replace(life, stdin_spent=True), []


def _note_supervisor(life: Lifecycle, *_: object) -> Step:
    """A finished worker gets no verdict to shut out, and a decision on it stays good."""
    return life, [Note("supervisor_replaced", "a new supervisor took over")]


def _supervisor_replaced(life: Lifecycle, *_: object) -> Step:
    return _note_supervisor(_fenced(life))


def _row(**answers: Handler) -> dict[Phase, Handler]:
    """Each keyword lists phases, joined by underscores."""
    row = {Phase(name): how for names, how in answers.items() for name in names.split("_")}
    if len(row) != sum(names.count("_") + 1 for names in answers):
        raise ValueError(f"a phase is answered twice in {', '.join(answers)}")
    return row


def _always(handler: Handler) -> dict[Phase, Handler]:
    return dict.fromkeys(Phase, handler) | {Phase.ENDED: _nothing}


_over = _refuse("the run has ended")
_busy = _refuse("the run is already being stopped or restarted")
_finished = _refuse("the worker has finished")
_captured = _if_automatic(_await_confirmation, lambda life, _, *rest: _terminate(life, *rest))
_signals = _row(
    running_paused_suspended_capturing_confirming_terminating=_signalled,
    backoff_held_gating_reviewing=_signalled_between,
    ended=_nothing,
)

TABLE: dict[Verb | type[Input], dict[Phase, Handler]] = {
    Verb.PAUSE: _row(
        running_suspended_confirming_backoff=_pause,
        capturing=_if_automatic(_pause, _busy),
        paused_held=_nothing,
        terminating=_busy,
        gating_reviewing=_finished,
        ended=_over,
    ),
    Verb.RESUME: _row(
        paused=_resume,
        held=_resume_held,
        running_capturing_confirming_terminating_backoff=_nothing,
        suspended=_refuse("it was suspended in its terminal; use fg there"),
        gating_reviewing=_finished,
        ended=_over,
    ),
    Verb.STOP: _row(
        running_paused_suspended_confirming=_end_worker,
        capturing_terminating=_stop_instead,
        backoff_held_gating_reviewing=_end_leftovers,
        ended=_nothing,
    ),
    Verb.RESTART: _row(
        running_paused_suspended=_end_worker,
        capturing_confirming_terminating=_busy,
        backoff_held_gating_reviewing=_end_leftovers,
        ended=_over,
    ),
    Verb.RELOAD: _always(_reload) | {Phase.ENDED: _over},
    Verb.APPROVE: dict.fromkeys(Phase, decide),
    Verb.REJECT: dict.fromkeys(Phase, decide),
    Report: _row(
        running=_judge,
        confirming=_confirm,
        capturing=_record,
        paused_suspended_terminating_backoff_held_gating_reviewing_ended=_nothing,
    ),
    Timer: _row(
        capturing=_captured,
        confirming=lambda life, *_: _call_off(life, "no fresh verdict confirmed the stall"),
        terminating=_kill,
        backoff=_relaunch,
        gating=_gate_timed_out,
        running_paused_suspended_held_reviewing_ended=_nothing,
    ),
    Captured: _row(
        capturing=_captured,
        running_paused_suspended_confirming_terminating=_nothing,
        backoff_held_gating_reviewing_ended=_nothing,
    ),
    Exited: _row(
        running_paused_suspended_confirming=_exited,
        capturing=_if_automatic(_exited, _note_exit),
        terminating=_note_exit,
        backoff_held_gating_reviewing_ended=_nothing,
    ),
    TreeGone: _row(
        terminating=_tree_gone,
        running_paused_suspended_capturing_confirming=_nothing,
        backoff_held_gating_reviewing_ended=_nothing,
    ),
    GateFinished: _row(
        gating=_gate_finished,
        running_paused_suspended_capturing_confirming_terminating=_nothing,
        backoff_held_reviewing_ended=_nothing,
    ),
    Suspended: _row(
        running_confirming=_suspend,
        capturing=_if_automatic(_suspend, _nothing),
        paused_suspended_terminating_backoff_held_gating_reviewing_ended=_nothing,
    ),
    Continued: _row(
        suspended=_continue,
        running_paused_capturing_confirming_terminating=_nothing,
        backoff_held_gating_reviewing_ended=_nothing,
    ),
    Interrupted: _signals,
    Signalled: _signals,
    StdinSpent: _always(_stdin_spent),
    SupervisorReplaced: _row(
        running_paused_suspended_capturing_confirming=_supervisor_replaced,
        terminating_backoff_held=_supervisor_replaced,
        gating_reviewing=_note_supervisor,
        ended=_nothing,
    ),
}
