"""Plain words for what the JSON names in its own terms."""

from watchrun.core.events import Event, EventKind
from watchrun.core.model import Gate, Phase, Process, State
from watchrun.core.outcome import Outcome
from watchrun.core.report import Check, RunReport
from watchrun.core.words.labels import span
from watchrun.core.words.text import excerpt, printable

MAX_TASK = 300
_WITHOUT_A_WORKER = {
    Phase.GATING: "checking",
    Phase.REVIEWING: "needs review",
    Phase.BACKOFF: "restarting",
}


def state_word(run: RunReport) -> str:
    """The verdict's state, except that a worker that has exited is said to have ended how."""
    if run.adopted and run.outcome in (Outcome.NOT_WATCHED, Outcome.LOST):
        return "not watched"
    if run.verdict.state is not State.DEAD:
        return run.verdict.state.value
    if run.live:
        return _WITHOUT_A_WORKER.get(run.phase, "ending")
    return outcome_word(run.outcome)


def outcome_word(outcome: Outcome) -> str:
    return outcome.replace("_", " ")


def gate_word(run: RunReport) -> str:
    """The gate's command speaks for itself. The review counts only where there is no command."""
    if run.is_doubted:
        return "doubted"
    if run.check is not Check.NONE:
        return run.check.replace("_", " ")
    never_reviewed = run.review is Gate.PENDING and not (run.live or run.outcome.awaits_decision)
    return "never ran" if never_reviewed else run.review.value


def progress_words(run: RunReport) -> str:
    """As of the verdict, like the ages in its reason and its timeout. Empty if it is not known."""
    return "" if run.progress_age is None else f"{span(run.progress_age)} ago"


def task_line(run: RunReport, width: int = MAX_TASK) -> str:
    return excerpt(run.task or "", width)


def process_word(run: RunReport) -> str:
    if run.adopted and run.process is Process.LOST:
        return "unknown"
    return "exited" if run.process is Process.DEAD else run.process.value


def event_word(event: Event) -> str:
    """A change of verdict is named after the state that it changed to."""
    return printable(event.state if event.kind is EventKind.VERDICT and event.state else event.kind)
