"""Ending the tree, and ending the run. Every `Ending` takes effect through `end`."""

import signal

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.exits import REJECTED, UNPROVEN, shell_status
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Action
from watchrun.core.lifecycle.state import Intent
from watchrun.core.model import Gate, Phase
from watchrun.core.outcome import Ending, Outcome

CAPTURE_LIMIT = 8.0
_ALERTED = {
    Outcome.GAVE_UP: EventKind.GAVE_UP,
    Outcome.OVER_BUDGET: EventKind.OVER_BUDGET,
    Outcome.UNPROVEN: EventKind.UNPROVEN,
}


def capture(run: Draft, intent: Intent | None) -> None:
    run.life.intent = intent
    run.enter(Phase.CAPTURING, CAPTURE_LIMIT)
    run.do(Action.CAPTURE)


def terminate(run: Draft, intent: Intent | None) -> None:
    run.life.intent, run.attempt.was_ended = intent, True
    run.enter(Phase.TERMINATING, run.guards.kill_after)
    run.do(Action.TERM_TREE)


def clear_tree(run: Draft, intent: Intent | None, keeps_evidence: bool = True) -> None:
    """From any phase. The evidence is kept first, if there is still a worker to show any."""
    run.fence()
    if run.phase in (Phase.CAPTURING, Phase.TERMINATING):
        run.life.intent = intent
    else:
        (capture if keeps_evidence and run.attempt.exit_code is None else terminate)(run, intent)


def decide(run: Draft, ending: Ending) -> None:
    if run.life.ending is None and ending.outcome in _ALERTED:
        run.note(_ALERTED[ending.outcome], ending.why)
    run.life.ending, run.life.intent = ending, None


def wind_up(run: Draft, ending: Ending) -> None:
    """End the whole tree, and then the run."""
    decide(run, ending)
    clear_tree(run, None)


def give_up(run: Draft, why: str) -> None:
    """On a worker that lives. It is ended only if unattended, since a person might rescue it."""
    if run.guards.unattended:
        wind_up(run, Ending(Outcome.GAVE_UP, why))
    else:
        leave_alone(run, why)


def leave_alone(run: Draft, why: str) -> None:
    run.note(EventKind.GAVE_UP, f"{why}, so it is left as it is")


def end(run: Draft, ending: Ending) -> None:
    """What the worker left running is left alone, but a gate that runs is ended first."""
    if ending.outcome in (Outcome.STOPPED, Outcome.NEEDS_REVIEW):
        ending = replace(ending, code=run.attempt.exit_code or ending.code)
    decide(run, ending)
    if run.attempt.check is Gate.RUNNING:
        run.attempt.check = Gate.PENDING
    if run.life.gate.has_processes:
        return run.enter(Phase.GATING)
    run.enter(Phase.ENDED)
    was_told = ending.outcome in _ALERTED
    status = shell_status(ending.status or 0)
    run.note(EventKind.ENDED, f"ended with status {status}" if was_told else ending.why)


def is_settled(run: Draft) -> bool:
    """Whether nothing more is to be decided, so that a stop comes too late to matter."""
    passes = run.life.intent is Intent.FINISH and run.attempt.review is not Gate.PENDING
    return run.life.ending is not None or passes


def stopped(why: str = "was stopped", number: int = signal.SIGTERM) -> Ending:
    return Ending(Outcome.STOPPED, why, -number)


def conclude(run: Draft) -> None:
    """The worker has done its work, and its gate command, if any, has passed.

    An approval settles the doubts only if it was given once they were known.
    """
    attempt, did = run.attempt, did_finish(run)
    doubts = "; ".join(doubt.message for doubt in run.life.proof.doubts)
    if attempt.review is Gate.PENDING:
        run.life.intent = None
        run.enter(Phase.REVIEWING)
        but = doubts and f", but {doubts}"
        run.note(EventKind.NEEDS_REVIEW, f"finished, and waits for approve or reject{but}")
    elif attempt.review is Gate.FAILED:
        end(run, Ending(Outcome.REJECTED, f"{did}, but was {attempt.decision}", REJECTED))
    elif doubts and run.phase is not Phase.REVIEWING:
        end(run, Ending(Outcome.UNPROVEN, f"{did}, but is unproven: {doubts}", UNPROVEN))
    elif Gate.PASSED in (attempt.check, attempt.review):
        how = "passed its gate" if run.guards.gate else "was approved"
        end(run, Ending(Outcome.PASSED, f"{did}, and {how}"))
    else:
        end(run, Ending(Outcome.FINISHED, did))


def did_finish(run: Draft) -> str:
    by_itself = run.attempt.exit_code == 0 and not run.attempt.was_ended
    return "exited 0" if by_itself else "finished its turn"
