"""The four truths and the verdict, as the public JSON names them."""

from enum import StrEnum, auto

from msgspec import Struct, field


class Process(StrEnum):
    ALIVE = auto()
    PAUSED = auto()
    DEAD = auto()
    LOST = auto()


class Activity(StrEnum):
    BUSY = auto()
    WAITING_REMOTE = auto()
    WAITING_INPUT = auto()
    LOOPING = auto()
    QUIET = auto()
    UNKNOWN = auto()


class Transport(StrEnum):
    HEALTHY = auto()
    BLOCKED = auto()
    DEAD = auto()
    UNKNOWN = auto()


class Gate(StrEnum):
    NONE = auto()
    PENDING = auto()
    RUNNING = auto()
    PASSED = auto()
    FAILED = auto()


class State(StrEnum):
    PROGRESSING = auto()
    IDLE = auto()
    STALLED = auto()
    DEAD = auto()
    UNKNOWN = auto()


class Source(StrEnum):
    PID = auto()
    CPU = auto()
    OUTPUT = auto()
    SCREEN = auto()
    HEARTBEAT = auto()
    FILE_CHANGE = auto()
    GIT_HEAD = auto()
    NETWORK = auto()
    TRANSPORT = auto()
    GPU = auto()  # only while the tree has one open


class Evidence(Struct, frozen=True):
    """What one source saw. A source that could not be read has `failed` set."""

    source: Source
    fresh: bool
    detail: str
    failed: bool = False


class Timeout(Struct, frozen=True):
    """The timeout being used up, in seconds."""

    kind: str
    used: float
    limit: float


class Prompt(Struct, frozen=True):
    """A question that waits for a person. Each asking has a new `id`.

    `keys` has what to type for each of the `choices`, in the notation of `send --keys`.
    """

    id: str
    text: str
    choices: tuple[str, ...] = ()
    secret: bool = False
    keys: tuple[str, ...] = ()


class Cue(StrEnum):
    """Where a worker says that it stands."""

    WORKING = auto()
    DONE = auto()  # its turn is over
    IDLE = auto()  # it has no turn: at its start, or after an interrupt
    ASKS = auto()
    ERROR = auto()  # its turn was cut short
    LIMIT = auto()  # it has hit a usage or rate limit
    FATAL = auto()  # no restart can help


class Statement(Struct, frozen=True, omit_defaults=True):
    """A cue, from a message or from the screen.

    `at` is on the monotonic clock, and tells one statement from the next. `until` is the wall time
    at which a limit resets, if that was said.
    """

    cue: Cue
    at: float
    text: str = ""
    until: float | None = None


class Assessment(Struct, frozen=True):
    """What the judge concludes, and by which `rule`. Only an `actionable` stall may lead to a kill.

    `said` is the worker's last statement, for as long as it holds. `cost` is this attempt's total,
    and `repeats` quotes what keeps coming round.
    """

    state: State
    confidence: float
    reason: str
    activity: Activity = Activity.UNKNOWN
    transport: Transport = Transport.UNKNOWN
    evidence: tuple[Evidence, ...] = ()
    progress_age: float | None = None
    timeout: Timeout | None = None
    actionable: bool = field(default=False, name="restartable")
    rule: str = ""
    prompt: Prompt | None = None
    said: Statement | None = None
    cost: float | None = None
    repeats: str = ""


class Moment(Struct, frozen=True):
    """One instant on two clocks: the wall clock, and one that counts sleep and never steps."""

    wall: float
    boot: float

    def after(self, seconds: float) -> "Moment":
        return Moment(self.wall + seconds, self.boot + seconds)

    def until(self, later: "Moment") -> float:
        """Seconds left by whichever clock leaves fewer, so neither a step nor sleep adds any."""
        return min(later.wall - self.wall, later.boot - self.boot)


VERDICT_LIFETIME = 15.0


class Verdict(Struct, frozen=True):
    """An assessment, with the generation it was made in and the moment it stops counting."""

    assessment: Assessment
    generation: int
    expires: Moment


class Event(Struct, frozen=True):
    """One line of a run's history. `time` is ISO 8601, in UTC."""

    time: str
    kind: str
    message: str
    name: str = ""
    id: int = 0
    generation: int = 0
    attempt: int = 0
    state: State | None = None
    confidence: float | None = None
