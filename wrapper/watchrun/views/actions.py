"""What a live view offers to do to a run, and what it says once that is tried."""

from msgspec import Struct

from watchrun.core.errors import UserError
from watchrun.core.lifecycle.state import Command, Phase, Verb
from watchrun.core.model import Gate
from watchrun.core.report import RunReport
from watchrun.core.text import printable
from watchrun.runs.control import Refused, ask
from watchrun.runs.home import Home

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


class Outcome(Struct, frozen=True):
    """`stale` means that the run had moved on from the generation that the view showed."""

    done: bool
    message: str
    stale: bool = False


def offered(run: RunReport) -> tuple[Verb, ...]:
    undecided = run.review is Gate.PENDING and run.gate is not Gate.FAILED
    review = (Verb.APPROVE, Verb.REJECT) if undecided and (run.live or run.exit_code == 0) else ()
    return review + (_OFFERED[run.phase] if run.live else ())


def perform(home: Home, number: int, verb: Verb, generation: int, reason: str = "") -> Outcome:
    """Blocks until the keeper has done it, which for a stop can take `--kill-after`."""
    try:
        run = home.by_id(number)
        ask(run, Command(verb, generation, printable(reason.strip())))
    except UserError as error:
        message = printable(str(error))
        if isinstance(error, Refused) and error.stale:
            advice = "Check the run, and try again if you still want to."
            return Outcome(False, f"Nothing was done: {message}. {advice}", stale=True)
        return Outcome(False, message[:1].upper() + message[1:])
    return Outcome(True, f"{DONE[verb]} {printable(run.name)}")
