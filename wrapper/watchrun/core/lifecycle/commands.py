"""What a person can ask of a run: with a command, a signal or job control."""

import signal

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.exits import describe_exit
from watchrun.core.lifecycle import endings
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Action, Forward, Refuse
from watchrun.core.lifecycle.inputs import Command, Interrupted, Signalled, Verb
from watchrun.core.lifecycle.state import HALTED, Intent, Remedy
from watchrun.core.model import Gate, Phase
from watchrun.core.outcome import Ending, Outcome

ENDING_SIGNALS = {signal.SIGHUP, signal.SIGTERM}
KEYBOARD_SIGNALS = {signal.SIGINT, signal.SIGQUIT}


def _halt(run: Draft, phase: Phase) -> None:
    life = run.life
    life.intent = life.intent if life.intent is Intent.LIMIT else None
    if life.ladder.remedy is Remedy.NUDGED:  # it has not had its window to recover in
        life.ladder = replace(life.ladder, remedy=Remedy.NONE)
    run.enter(phase)
    run.fence()


def pause(run: Draft, _: Command) -> None:
    if run.phase is not Phase.BACKOFF:
        run.do(Action.FREEZE)
    if run.life.intent not in (None, Intent.LIMIT):
        run.note(EventKind.STALE_DROPPED, "a pending restart was dropped by the pause")
    _halt(run, Phase.HELD if run.phase is Phase.BACKOFF else Phase.PAUSED)
    run.note(EventKind.PAUSED, "paused")


def resume(run: Draft, *_: object) -> None:
    run.fence()
    if run.phase is Phase.HELD:
        endings.terminate(run, Intent.LIMIT if run.life.intent is Intent.LIMIT else Intent.RESTART)
    else:
        run.enter(Phase.RUNNING)
        run.do(Action.THAW)
    run.note(EventKind.RESUMED, "resumed")


def suspend(run: Draft, _: object) -> None:
    _halt(run, Phase.SUSPENDED)
    run.do(Action.SUSPEND_RELAY)
    run.note(EventKind.SUSPENDED, "suspended by job control")


def carry_on(run: Draft, _: object) -> None:
    run.enter(Phase.RUNNING)
    run.fence()
    run.do(Forward(signal.SIGCONT))
    run.note(EventKind.RESUMED, "continued")


def stop(run: Draft, command: Command) -> None:
    if endings.is_settled(run):
        return
    run.note(EventKind.STOP_REQUESTED, command.reason or "stop was asked for")
    if run.guards.adopted:
        release(run, "stop was asked for")
    else:
        endings.wind_up(run, endings.stopped())


def release(run: Draft, why: str) -> None:
    endings.end(run, Ending(Outcome.NOT_WATCHED, f"no longer watched, and left running: {why}"))


def restart(run: Draft, command: Command) -> None:
    if run.life.ending:
        return run.do(Refuse("cannot restart: the run is already being stopped"))
    run.note(EventKind.RESTART_REQUESTED, command.reason or "restart was asked for")
    endings.clear_tree(run, Intent.RESTART)


def decide(run: Draft, command: Command) -> None:
    """The new generation shuts out a decision that was made without knowing of this one."""
    attempt, ending, approved = run.attempt, run.life.ending, command.verb is Verb.APPROVE
    is_unproven = ending is not None and ending.outcome is Outcome.UNPROVEN
    if attempt.review is Gate.NONE and not is_unproven:
        return run.do(Refuse(f"cannot {command.verb}: it has no --review, and is not unproven"))
    if run.phase is Phase.ENDED and attempt.review is not Gate.PENDING and not is_unproven:
        return run.do(Refuse(f"cannot {command.verb}: the run has ended, and its review is closed"))
    run.fence()
    attempt.review = Gate.PASSED if approved else Gate.FAILED
    attempt.decision = "approved" if approved else "rejected"
    attempt.decision += command.reason and f": {command.reason}"
    run.note(EventKind.APPROVED if approved else EventKind.GATE_FAILED, attempt.decision)
    if run.phase is Phase.REVIEWING:
        endings.conclude(run)
    elif ending and run.phase is Phase.ENDED:
        decided = Outcome.PASSED if approved else Outcome.REJECTED
        is_open = is_unproven or ending.outcome is Outcome.NEEDS_REVIEW
        outcome = decided if is_open else ending.outcome
        run.life.ending = Ending(outcome, f"{ending.why}; then {attempt.decision}", ending.code)


def signalled(run: Draft, event: Signalled | Interrupted) -> None:
    """A signal that asks for an end must be able to arrive, so it wakes a paused worker."""
    if run.guards.adopted:
        return release(run, "its watcher was told to end")
    if isinstance(event, Signalled):
        run.do(Forward(event.number))
    if event.number in ENDING_SIGNALS:
        run.attempt.leaving = True
    elif event.number in KEYBOARD_SIGNALS:
        run.attempt.interrupted_at = run.now
    else:
        if event.number == signal.SIGTSTP and run.phase is Phase.PAUSED:
            run.do(Action.SUSPEND_RELAY)  # the worker cannot stop twice to ask for it
        return
    is_lost = run.phase is Phase.TERMINATING or run.life.intent in (Intent.FAILURE, Intent.MEMORY)
    if run.phase in HALTED:
        resume(run)
    elif is_lost and not endings.is_settled(run):
        endings.decide(run, _cut_short(run, "was stopped", signal.SIGTERM))


def signalled_between(run: Draft, event: Signalled | Interrupted) -> None:
    waits_long = run.phase in (Phase.REVIEWING, Phase.HELD) or run.life.intent is Intent.LIMIT
    if event.number == signal.SIGTSTP and waits_long:
        run.do(Action.SUSPEND_RELAY)  # the person needs a shell for the next command
    elif event.number in ENDING_SIGNALS | KEYBOARD_SIGNALS and not run.life.ending:
        if run.phase is Phase.HELD:
            run.do(Action.THAW)
        why = f"{describe_exit(run.attempt.exit_code or 0)}; then interrupted"
        endings.end(run, _cut_short(run, why, event.number))


def _cut_short(run: Draft, why: str, number: int) -> Ending:
    """Work that lacks nothing but its review can still be approved afterwards."""
    is_done = run.phase is Phase.REVIEWING or run.life.intent is Intent.FINISH
    return Ending(Outcome.NEEDS_REVIEW if is_done else Outcome.STOPPED, why, -number)
