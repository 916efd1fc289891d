"""Plain words for what the JSON names in its own terms."""

from watchrun.core.events import Event, EventKind
from watchrun.core.model import Phase, Process, State
from watchrun.core.outcome import Outcome
from watchrun.core.policy import ANNOUNCED, HUMAN_CONFIRM, M2M_EXTERNAL, REMOTE, UNDECIDED
from watchrun.core.report import RunReport
from watchrun.core.words.text import excerpt, printable

MAX_KIND, MAX_TASK = 24, 300
_TIMEOUTS = {
    "stall_after": "stall limit",
    "heartbeat": "heartbeat",
    "m2m_internal": "local call",
    M2M_EXTERNAL: "service call",
    REMOTE: "remote reply",
    HUMAN_CONFIRM: "your answer",
    "human_biometric": "your sign-in",
    ANNOUNCED: "announced wait",
    UNDECIDED: "undecided",
    "background": "background work",
}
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
    return "doubted" if run.is_doubted else run.gate.value


def task_line(run: RunReport, width: int = MAX_TASK) -> str:
    return excerpt(run.task or "", width)


def process_word(run: RunReport) -> str:
    if run.adopted and run.process is Process.LOST:
        return "unknown"
    return "exited" if run.process is Process.DEAD else run.process.value


def timeout_label(kind: str) -> str:
    """A worker may name a kind of its own."""
    return _TIMEOUTS.get(kind) or excerpt(kind.replace("_", " "), MAX_KIND)


def event_word(event: Event) -> str:
    """A change of verdict is named after the state that it changed to."""
    return printable(event.state if event.kind is EventKind.VERDICT and event.state else event.kind)
