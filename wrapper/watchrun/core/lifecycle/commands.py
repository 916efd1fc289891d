"""What a person can ask of a run: with a command, a signal or job control."""

import signal

from msgspec.structs import replace

from watchrun.core.exits import describe_exit
from watchrun.core.lifecycle import moves
from watchrun.core.lifecycle.moves import enter, fenced, then
from watchrun.core.lifecycle.state import (
    FINAL,
    Action,
    Command,
    Context,
    Effect,
    Forward,
    Intent,
    Interrupted,
    Lifecycle,
    Note,
    Phase,
    Refuse,
    Signalled,
    Step,
    Verb,
)
from watchrun.core.model import Gate

ENDING_SIGNALS = {signal.SIGHUP, signal.SIGTERM}
KEYBOARD_SIGNALS = {signal.SIGINT, signal.SIGQUIT}


def pause(life: Lifecycle, *_: object) -> Step:
    dropped = [Note("stale_dropped", "a pending restart was dropped by the pause")]
    between = life.phase is Phase.BACKOFF
    paused = enter(life, Phase.HELD if between else Phase.PAUSED, intent=None, nudged_at=None)
    return fenced(paused), [
        *([] if between else [Action.FREEZE]),
        *(dropped if life.intent and life.intent is not Intent.LIMIT else []),
        Note("paused", "paused"),
    ]


def resume(life: Lifecycle, *_: object) -> Step:
    return fenced(enter(life, Phase.RUNNING)), [Action.THAW, Note("resumed", "resumed")]


def resume_held(life: Lifecycle, _: Command, at: Context) -> Step:
    intent = Intent.LIMIT if life.outage.said else Intent.RESTART
    resumed = replace(fenced(life), intent=intent)
    return then([Note("resumed", "resumed")], moves.terminate(resumed, at))


def _asked(life: Lifecycle, command: Command) -> Step:
    intent = Intent.STOP if command.verb is Verb.STOP else Intent.RESTART
    note = Note(f"{command.verb}_requested", command.reason or f"{command.verb} was asked for")
    return replace(fenced(life), intent=intent), [note]


def end_worker(life: Lifecycle, command: Command, at: Context) -> Step:
    life, effects = _asked(life, command)
    assert life.intent
    return then(effects, moves.capture(life, life.intent, at))


def end_leftovers(life: Lifecycle, command: Command, at: Context) -> Step:
    """The worker is gone, but what it left behind may not be."""
    life, asked = _asked(life, command)
    life, effects = moves.abandon_gate(life)
    return then([*asked, *effects], moves.terminate(life, at))


def stop_instead(life: Lifecycle, command: Command, *_: object) -> Step:
    return (life, []) if life.intent in (Intent.STOP, *FINAL) else _asked(life, command)


def reload(life: Lifecycle, *_: object) -> Step:
    return life, [Action.REPLACE_SUPERVISOR]


def decide(life: Lifecycle, command: Command, *_: object) -> Step:
    """The new generation shuts out a decision that was made without knowing of this one."""
    if life.review is Gate.NONE:
        return life, [Refuse(f"cannot {command.verb}: the run was not started with --review")]
    approved = command.verb is Verb.APPROVE
    if life.phase is Phase.ENDED and life.review is not Gate.PENDING:
        return life, [Refuse(f"cannot {command.verb}: the run has ended, and its review is closed")]
    note = ("approved" if approved else "rejected") + (command.reason and f": {command.reason}")
    decided = replace(fenced(life), review=Gate.PASSED if approved else Gate.FAILED, note=note)
    effects: list[Effect] = [Note("approved" if approved else "gate_failed", note)]
    if life.phase is Phase.REVIEWING:
        return then(effects, moves.conclude(decided))
    return decided, effects


def suspend(life: Lifecycle, *_: object) -> Step:
    suspended = fenced(enter(life, Phase.SUSPENDED, intent=None, nudged_at=None))
    return suspended, [Action.SUSPEND_RELAY, Note("suspended", "suspended by job control")]


def pause_again(life: Lifecycle, *_: object) -> Step:
    """A CONT to the job also wakes a worker that is in the job's process group."""
    return life, [Action.FREEZE]


def carry_on(life: Lifecycle, *_: object) -> Step:
    effects: list[Effect] = [Forward(signal.SIGCONT), Note("resumed", "continued")]
    return fenced(enter(life, Phase.RUNNING)), effects


def signalled(life: Lifecycle, event: Signalled | Interrupted, at: Context) -> Step:
    """A signal that asks for an end must be able to arrive, so it wakes a paused worker."""
    effects: list[Effect] = [Forward(event.number)] if isinstance(event, Signalled) else []
    if event.number in ENDING_SIGNALS:
        life = replace(life, leaving=True)
    elif event.number in KEYBOARD_SIGNALS:
        life = replace(life, interrupted_at=at.now)
    elif event.number == signal.SIGTSTP and life.phase is Phase.PAUSED:
        return life, [Action.SUSPEND_RELAY]  # the worker cannot stop twice to ask for it
    else:
        return life, effects
    if life.phase in (Phase.PAUSED, Phase.SUSPENDED):
        return then(effects, resume(life))
    if life.phase is Phase.TERMINATING and life.intent not in FINAL:
        return replace(life, intent=Intent.STOP), effects
    if life.intent in (Intent.FAILURE, Intent.MEMORY):
        return replace(life, intent=Intent.STOP), effects
    return life, effects


def signalled_between(life: Lifecycle, event: Signalled | Interrupted, *_: object) -> Step:
    waits_long = life.phase in (Phase.REVIEWING, Phase.HELD) or life.intent is Intent.LIMIT
    if event.number == signal.SIGTSTP and waits_long:
        return life, [Action.SUSPEND_RELAY]  # the person needs a shell for the next command
    if event.number not in ENDING_SIGNALS | KEYBOARD_SIGNALS:
        return life, []
    thaw: list[Effect] = [Action.THAW] if life.phase is Phase.HELD else []
    why = f"{describe_exit(life.exit_code or 0)}; then interrupted"
    return then(thaw, moves.end_early(life, event.number, why))
