"""The four truths and the verdict, as the public JSON names them."""

from enum import StrEnum, auto

from msgspec import Struct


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


class Assessment(Struct, frozen=True):
    """What `assess` concludes. `restartable` is false when only a person should act on it."""

    state: State
    confidence: float
    reason: str
    activity: Activity = Activity.UNKNOWN
    transport: Transport = Transport.UNKNOWN
    evidence: tuple[Evidence, ...] = ()
    progress_age: float | None = None
    timeout: Timeout | None = None
    restartable: bool = False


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
