"""The events of a run's history: their kinds, and one table of what each kind means to readers."""

from enum import Enum, StrEnum, auto

from msgspec import Struct

from watchrun.core.model import State


class EventKind(StrEnum):
    STALLED = auto()
    UNDECIDED = auto()
    NEEDS_INPUT = auto()
    RECOVERED = auto()
    NEEDS_REVIEW = auto()
    GATE_FAILED = auto()
    UNPROVEN = auto()
    GAVE_UP = auto()
    OVER_BUDGET = auto()
    COST_UNKNOWN = auto()
    VERDICT = auto()
    TRANSPORT = auto()
    STARTED = auto()
    RESTARTED = auto()
    EXITED = auto()
    NUDGED = auto()
    RESTARTING = auto()
    RESTART_CANCELLED = auto()
    BACKOFF = auto()
    PAUSED = auto()
    SUSPENDED = auto()
    RESUMED = auto()
    STOP_REQUESTED = auto()
    RESTART_REQUESTED = auto()
    GATE_STARTED = auto()
    GATE_PASSED = auto()
    APPROVED = auto()
    GATE_RETURNED = auto()
    GATE_DROPPED = auto()
    BACKGROUND_WAIT = auto()
    BACKGROUND_OVER = auto()
    CLOSING_ASKED = auto()
    DENIED = auto()
    LIMIT_WAIT = auto()
    CONTINUED = auto()
    LIMIT_OVER = auto()
    RENEWING = auto()
    COMPACTED = auto()
    FRESH_START = auto()
    ANSWERED = auto()
    INTERRUPTED = auto()
    NOT_TYPED = auto()
    STALE_DROPPED = auto()
    SUPERVISOR_FAILED = auto()
    SUPERVISOR_REPLACED = auto()
    RELAY_LOST = auto()
    LAUNCH_FAILED = auto()
    ALERT_FAILED = auto()
    ALERT_DELIVERED = auto()
    PING_FAILED = auto()
    PING_DELIVERED = auto()
    ENDED = auto()
    TEST = auto()  # `doctor` sends it, and no run has it


class Event(Struct, frozen=True):
    """One line of a run's history. `time` is ISO 8601, in UTC."""

    time: str
    kind: EventKind
    message: str
    name: str = ""
    id: int = 0
    generation: int = 0
    attempt: int = 0
    state: State | None = None
    confidence: float | None = None


class Trait(Enum):
    ALERT = auto()  # a person is told
    TROUBLE = auto()  # it opens an episode, which `recovered` closes
    QUESTION = auto()  # it waits for a person's answer
    ANSWER = auto()  # it settles the question that was open
    FINAL = auto()  # it tells why the run is about to end
    INTERVENTION = auto()  # watchrun or a person acted on the run
    GATE_RESULT = auto()
    GOOD_NEWS = auto()
    ALOUD = auto()  # no worker is drawing then, so it is also printed on stderr
    ROUTINE = auto()  # a report leaves it out


_K, _T = EventKind, Trait
_TRAITS = {
    _K.STALLED: [_T.ALERT, _T.TROUBLE],
    _K.UNDECIDED: [_T.ALERT, _T.TROUBLE],
    _K.NEEDS_INPUT: [_T.ALERT, _T.TROUBLE, _T.QUESTION],
    _K.RECOVERED: [_T.ALERT, _T.ANSWER, _T.GOOD_NEWS],
    _K.NEEDS_REVIEW: [_T.ALERT, _T.QUESTION, _T.ALOUD],
    _K.GATE_FAILED: [_T.ALERT, _T.FINAL, _T.GATE_RESULT],
    _K.UNPROVEN: [_T.ALERT, _T.FINAL],
    _K.GAVE_UP: [_T.ALERT, _T.FINAL, _T.INTERVENTION],
    _K.OVER_BUDGET: [_T.ALERT, _T.FINAL, _T.INTERVENTION],
    _K.COST_UNKNOWN: [_T.ALERT],
    _K.VERDICT: [_T.ROUTINE],
    _K.TRANSPORT: [_T.ROUTINE],
    _K.STALE_DROPPED: [_T.ROUTINE],
    _K.RESTARTED: [_T.INTERVENTION, _T.ANSWER],
    _K.EXITED: [_T.ANSWER],
    _K.NUDGED: [_T.INTERVENTION],
    _K.RESTARTING: [_T.INTERVENTION],
    _K.BACKOFF: [_T.ALOUD],
    _K.PAUSED: [_T.INTERVENTION],
    _K.SUSPENDED: [_T.INTERVENTION],
    _K.RESUMED: [_T.INTERVENTION],
    _K.STOP_REQUESTED: [_T.INTERVENTION],
    _K.RESTART_REQUESTED: [_T.INTERVENTION],
    _K.GATE_PASSED: [_T.GATE_RESULT, _T.GOOD_NEWS],
    _K.APPROVED: [_T.INTERVENTION, _T.GOOD_NEWS],
    _K.GATE_RETURNED: [_T.INTERVENTION, _T.GATE_RESULT],
    _K.CLOSING_ASKED: [_T.INTERVENTION],
    _K.LIMIT_WAIT: [_T.INTERVENTION, _T.ANSWER],
    _K.CONTINUED: [_T.INTERVENTION],
    _K.RENEWING: [_T.INTERVENTION, _T.ANSWER],
    _K.COMPACTED: [_T.INTERVENTION, _T.ANSWER],
    _K.FRESH_START: [_T.INTERVENTION, _T.ANSWER],
    _K.ANSWERED: [_T.INTERVENTION, _T.ANSWER],
    _K.INTERRUPTED: [_T.INTERVENTION],
    _K.LAUNCH_FAILED: [_T.ALOUD],
    _K.ENDED: [_T.ANSWER],
}


def having(trait: Trait) -> frozenset[EventKind]:
    return frozenset(kind for kind, traits in _TRAITS.items() if trait in traits)


ALERTS = having(Trait.ALERT)
_END_OF_TROUBLE = (
    *having(Trait.TROUBLE), _K.RECOVERED, _K.ANSWERED, _K.LIMIT_WAIT, _K.GATE_STARTED, _K.EXITED,
    _K.BACKGROUND_WAIT,
)  # fmt: skip
# The events that begin something that lasts, and those that end it. So does the run's own end.
LASTS_UNTIL: dict[EventKind, tuple[EventKind, ...]] = {
    **dict.fromkeys(having(Trait.TROUBLE), _END_OF_TROUBLE),
    _K.LIMIT_WAIT: (_K.LIMIT_WAIT, _K.LIMIT_OVER, _K.CONTINUED, _K.RECOVERED, _K.RESTARTED),
    _K.BACKGROUND_WAIT: (_K.BACKGROUND_OVER, _K.RESTARTED),
    _K.NEEDS_REVIEW: (_K.APPROVED, _K.GATE_FAILED, _K.RESTARTED),
    _K.PAUSED: (_K.RESUMED, _K.RESTARTED),
    _K.SUSPENDED: (_K.RESUMED, _K.RESTARTED),
}
