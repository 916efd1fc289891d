"""What a live view offers to do to a run, and what it says once that is tried."""

from typing import Annotated

from msgspec import Meta, Struct

from watchrun.core.errors import UserError
from watchrun.core.events import EventKind
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.model import Gate, Phase
from watchrun.core.outcome import Outcome
from watchrun.core.report import RunReport
from watchrun.core.words.text import printable
from watchrun.runs.control import Refused, ask
from watchrun.runs.directory import Run
from watchrun.runs.events import EventReader
from watchrun.runs.home import Home
from watchrun.views.fleet import note_seen, own_report, read_report
from watchrun.views.live.situation import Situation, what_changed

Generation = Annotated[int, Meta(ge=0, le=2**53)]
MAX_REASON = 500
DONE = {
    Verb.PAUSE: "Paused",
    Verb.RESUME: "Resumed",
    Verb.RESTART: "Restarted",
    Verb.STOP: "Stopped",
    Verb.APPROVE: "Approved",
    Verb.REJECT: "Rejected",
}
_OFFERED = {
    Phase.RUNNING: (Verb.PAUSE, Verb.RESTART, Verb.STOP),
    Phase.PAUSED: (Verb.RESUME, Verb.RESTART, Verb.STOP),
    Phase.SUSPENDED: (Verb.PAUSE, Verb.RESTART, Verb.STOP),
    Phase.CAPTURING: (Verb.STOP,),
    Phase.CONFIRMING: (Verb.PAUSE, Verb.STOP),
    Phase.TERMINATING: (Verb.STOP,),
    Phase.BACKOFF: (Verb.PAUSE, Verb.RESTART, Verb.STOP),
    Phase.HELD: (Verb.RESUME, Verb.RESTART, Verb.STOP),
    Phase.GATING: (Verb.RESTART, Verb.STOP),
    Phase.REVIEWING: (Verb.RESTART, Verb.STOP),
}
_MOVES = {
    EventKind.PAUSED: "was paused",
    EventKind.RESUMED: "was paused and resumed",
    EventKind.RESTARTED: "was restarted",
    EventKind.RESTART_REQUESTED: "was told to restart",
    EventKind.STOP_REQUESTED: "was told to stop",
    EventKind.APPROVED: "was approved",
    EventKind.SUPERVISOR_REPLACED: "got a new supervisor",
}


class ActionResult(Struct, frozen=True):
    """`stale` means that the run had moved on from what the view showed.

    `partly` means that of a typed answer, the worker took only the first key.
    """

    done: bool
    message: str
    stale: bool = False
    partly: bool = False


def offered(run: RunReport) -> tuple[Verb, ...]:
    if run.adopted:
        return (Verb.STOP,) * run.live
    undecided = run.live and run.review is Gate.PENDING and run.gate is not Gate.FAILED
    is_open = run.review is Gate.PENDING and run.outcome is Outcome.NEEDS_REVIEW
    is_open = is_open or run.outcome is Outcome.UNPROVEN
    review = (Verb.APPROVE, Verb.REJECT) if undecided or is_open else ()
    return review + (_OFFERED[run.phase] if run.live else ())


def perform(
    home: Home,
    number: int,
    verb: Verb,
    generation: int,
    reason: str = "",
    seen: Situation | None = None,
) -> ActionResult:
    """Blocks until the keeper has done it, which for a stop can take `--kill-after`."""
    try:
        run = home.by_id(number)
        before = read_report(run)
        if seen and (change := what_changed(seen, before)):
            return _too_late(before, change)
        prompt = seen.prompt if seen and verb in (Verb.RESTART, Verb.STOP) else ""
        ask(run, Command(verb, generation, printable(reason.strip()), prompt))
    except Refused as refusal:
        if not refusal.stale:
            return failure(refusal)
        after = read_report(run)
        return _too_late(after, (seen and what_changed(seen, after)) or _last_move(run, generation))
    except UserError as error:
        return failure(error)
    if verb is Verb.REJECT:
        see(home, number)
    watching = " watching" * bool(before.adopted)
    return ActionResult(True, f"{DONE[verb]}{watching} {printable(run.name)}")


def see(home: Home, number: int) -> ActionResult:
    """A person has opened a run that was shown as unseen."""
    try:
        run = home.by_id(number)
        note_seen(run, own_report(run))
    except UserError as error:
        return failure(error)
    return ActionResult(True, "Seen")


def failure(error: UserError) -> ActionResult:
    message = printable(str(error))
    return ActionResult(False, message[:1].upper() + message[1:])


def _too_late(run: RunReport, change: str) -> ActionResult:
    advice = "Check the run, and try again if you still want to."
    return ActionResult(
        False, printable(f"Nothing was done: {run.name} {change}. {advice}"), stale=True
    )


def _last_move(run: Run, generation: int) -> str:
    """Why the keeper called a request stale, where the run's report does not show it."""
    moves = [event for event in EventReader(run).read() if event.kind in _MOVES]
    if moves and moves[-1].generation > generation:
        return f"{_MOVES[moves[-1].kind]} meanwhile"
    same = run.snapshot().generation == generation
    return "was answered meanwhile" if same else "has moved on"
