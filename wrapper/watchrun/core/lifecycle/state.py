"""Where a run is in its life, what can happen to it, and what the keeper must then do."""

from enum import StrEnum, auto

from msgspec import Struct

from watchrun.core.model import Gate, Verdict


class Phase(StrEnum):
    RUNNING = auto()
    PAUSED = auto()
    SUSPENDED = auto()  # by Ctrl-Z
    CAPTURING = auto()  # evidence is being kept, before a kill
    CONFIRMING = auto()  # a stall must still hold in a verdict made after that
    TERMINATING = auto()  # TERM, then KILL, until the whole tree is gone
    BACKOFF = auto()
    HELD = auto()  # paused between two attempts
    GATING = auto()
    REVIEWING = auto()
    ENDED = auto()


class Intent(StrEnum):
    """Why the tree is being ended."""

    STALL = auto()
    FAILURE = auto()
    GIVE_UP = auto()
    RESTART = auto()
    STOP = auto()


class Lifecycle(Struct, frozen=True):
    """Exit codes are negative for death by a signal. Times are on the monotonic clock."""

    phase: Phase = Phase.RUNNING
    generation: int = 1
    attempt: int = 1
    launched_at: float = 0.0
    deadline: float | None = None
    intent: Intent | None = None
    history: tuple[float, ...] = ()  # automatic restarts inside the window
    streak: int = 0  # restarts since an attempt outlived the window
    exit_code: int | None = None  # this attempt's
    status: int | None = None  # watchrun's, once ended
    check: Gate = Gate.NONE
    review: Gate = Gate.NONE
    note: str = ""  # why the gate or the run ended as it did
    verdict: Verdict | None = None
    episode: str = ""  # the alert in force
    nudged_at: float | None = None
    interrupted_at: float | None = None
    leaving: bool = False  # told to end by a signal: nothing more is started
    stdin_spent: bool = False
    gave_up: bool = False


def combined_gate(check: Gate, review: Gate) -> Gate:
    """A run has passed only when everything that gates it has."""
    worst_first = (Gate.FAILED, Gate.RUNNING, Gate.PENDING, Gate.PASSED)
    return next((gate for gate in worst_first if gate in (check, review)), Gate.NONE)


class Verb(StrEnum):
    PAUSE = auto()
    RESUME = auto()
    STOP = auto()
    RESTART = auto()
    RELOAD = auto()
    APPROVE = auto()
    REJECT = auto()


class Input(Struct, frozen=True, tag=True):
    """An input of the machine."""


class Command(Input, frozen=True):
    """A person's request. Without a generation it means "whatever runs now".

    With the id of a `prompt`, it holds only while that prompt waits.
    """

    verb: Verb
    generation: int | None = None
    reason: str = ""
    prompt: str = ""


class Report(Input, frozen=True):
    verdict: Verdict


class Timer(Input, frozen=True):
    generation: int


class Captured(Input, frozen=True):
    attempt: int


class Exited(Input, frozen=True):
    code: int
    leftovers: bool = False


class TreeGone(Input, frozen=True):
    pass


class GateFinished(Input, frozen=True):
    attempt: int
    status: int


class Suspended(Input, frozen=True):
    """The worker was stopped by job control."""


class Continued(Input, frozen=True):
    pass


class Interrupted(Input, frozen=True):
    """The terminal's key for this signal was typed. The PTY itself delivers the signal."""

    number: int


class Signalled(Input, frozen=True):
    """The relay was sent a signal that is meant for the worker."""

    number: int


class StdinSpent(Input, frozen=True):
    pass


class SupervisorReplaced(Input, frozen=True):
    pass


class Action(StrEnum):
    """An effect that needs no argument."""

    LAUNCH = auto()
    FREEZE = auto()
    THAW = auto()
    CAPTURE = auto()
    TERM_TREE = auto()
    KILL_TREE = auto()
    NUDGE = auto()
    RUN_GATE = auto()
    KILL_GATE = auto()
    SUSPEND_RELAY = auto()
    REPLACE_SUPERVISOR = auto()


class Forward(Struct, frozen=True):
    """Send a signal to the worker."""

    number: int


class Note(Struct, frozen=True):
    """Add an event to the history."""

    kind: str
    message: str


class Refuse(Struct, frozen=True):
    """Answer the command with this error."""

    message: str


Effect = Action | Forward | Note | Refuse
Step = tuple[Lifecycle, list[Effect]]
