"""The four truths and the verdict, as the public JSON names them."""

from enum import StrEnum, auto

from msgspec import Struct, field

from watchrun.core.policy import UNDECIDED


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


def combined_gate(check: Gate, review: Gate) -> Gate:
    """A run has passed only when everything that gates it has."""
    worst_first = (Gate.FAILED, Gate.RUNNING, Gate.PENDING, Gate.PASSED)
    return next((gate for gate in worst_first if gate in (check, review)), Gate.NONE)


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

    `keys` has what to type for each of the `choices`, in the notation of `send --keys`. It is
    empty for a menu with separators or disabled rows.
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


class Origin(StrEnum):
    """How a statement is known, surest first."""

    DECLARED = auto()  # by a message, or a status in OSC 7501
    DESCRIBED = auto()  # by a line that a rule or an agent's description names
    GUESSED = auto()  # by wording that is common to many programs


class Statement(Struct, frozen=True, omit_defaults=True):
    """A cue, from a message or from the screen.

    `at` is on the monotonic clock, and tells one statement from the next. `until` is the wall time
    at which a limit resets, if that was said. A `lasting` one is a status, which the program itself
    takes back. One that is `followed` has had other lines printed after it. At a turn's end so many
    commands may go on in the `background`, and the worker `wakes` if it has set itself a wake-up.
    """

    cue: Cue
    at: float
    text: str = ""
    until: float | None = None
    origin: Origin = Origin.DECLARED
    lasting: bool = False
    followed: bool = False
    background: int = 0
    wakes: bool = False

    @property
    def is_printed(self) -> bool:
        return self.origin is not Origin.DECLARED

    @property
    def is_message(self) -> bool:
        return not self.is_printed and not self.lasting


class Obstacle(StrEnum):
    """Why a worker that has said that it waits could not be typed to just now."""

    QUESTION = auto()  # it has asked something else since
    DEAF = auto()  # it does not read its terminal


class Hitch(StrEnum):
    """What keeps a turn from its end, or a finished worker from its exit."""

    RETRIES = auto()  # it keeps trying to reach its model
    STUCK = auto()  # nothing has computed or moved data for the `undecided` timeout
    AWAITS_REPLY = auto()  # a request of its own is unanswered


class Reader(Struct, frozen=True):
    """Who would get keys that were typed now.

    `programs` has the pid and executable of each process that could read the terminal. Those
    that are `aside` are seen not to, while another waits for keys. The rest may be `only_scripts`
    for a shell. `shell` names one that would run any line as code.
    """

    programs: frozenset[tuple[int, str]] = frozenset()
    shell: str = ""
    only_scripts: bool = False
    aside: frozenset[tuple[int, str]] = frozenset()

    def is_still(self, earlier: "Reader") -> bool:
        """No new program would get the keys, nor the script around the one that has ended."""
        is_script_left = self.only_scripts and not earlier.only_scripts
        return self.programs - self.aside <= earlier.programs and not is_script_left


class Assessment(Struct, frozen=True):
    """What the judge concludes, and by which `rule`. Only an `actionable` stall may lead to a kill.

    `said` is the worker's last statement, for as long as it holds. `cost` is this attempt's total,
    `repeats` quotes what keeps coming round, and `call` is the latest tool call that still runs.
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
    obstacle: Obstacle | None = None
    call: str = ""
    hitch: Hitch | None = None

    @property
    def is_undecided(self) -> bool:
        """Whether `unknown` has outlasted its timeout."""
        timeout = self.timeout
        return timeout is not None and timeout.kind == UNDECIDED and timeout.used > timeout.limit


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
