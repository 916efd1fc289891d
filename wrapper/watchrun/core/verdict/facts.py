"""What every sensor speaks. Times are on a clock that stops when the run does."""

from enum import IntEnum, StrEnum, auto

from msgspec import Struct

from watchrun.core.model import Activity, Evidence, Obstacle, Prompt, Source, Statement, Transport


class Basis(StrEnum):
    """How a thing is known. Each errs in its own way, so two that agree are proof."""

    DECLARED = auto()
    KERNEL = auto()
    STRUCTURE = auto()
    WORDS = auto()


class Case(IntEnum):
    """What speaks for a stall, weakest first."""

    NONE = auto()
    SILENCE = auto()
    REPETITION = auto()
    FAILURE = auto()  # a repetition that says it fails, or one that circles
    DECLARED = auto()  # a timeout has passed, or the worker's own messages show it


class Rank(IntEnum):
    """Which of several waits explains the most, best first."""

    DECLARED = auto()
    PROMPT = auto()
    ANNOUNCED = auto()
    REPLY = auto()
    LIKELY_PROMPT = auto()
    POSSIBLE_REPLY = auto()


class Progress(Struct, frozen=True):
    """`talk` is what a loop makes too: prose, a round's number, a meter, a model's stream."""

    source: Source
    at: float
    detail: str
    basis: Basis = Basis.STRUCTURE
    sure: bool = True
    talk: bool = False
    caveat: str = ""


class Wait(Struct, frozen=True):
    """`what` completes "waiting for", and `limit` is None if it never times out.

    Passing the limit is proof only if it is `binding`. `used` includes the earlier waits of this
    kind since the last progress. `left` is what remains of a length that the program named.
    """

    kind: str
    what: str
    since: float
    limit: float | None
    rank: Rank
    basis: Basis
    activity: Activity = Activity.WAITING_REMOTE
    sure: bool = True
    binding: bool = False
    used: float = 0.0
    left: float | None = None

    @property
    def overdue(self) -> bool:
        return self.limit is not None and self.used > self.limit

    @property
    def for_person(self) -> bool:
        return self.activity is Activity.WAITING_INPUT


class Repetition(Struct, frozen=True):
    """`what` has come round `count` times, and nothing has got anywhere `since` then.

    It `circles` if the talk around it, which would otherwise be progress, is part of the loop.
    One that is `counted` is proven by its number of steps, so it need not outlast the window.
    """

    what: str
    count: int
    since: float
    case: Case
    bases: frozenset[Basis]
    going: bool = True
    circles: bool = False
    counted: bool = False
    under: str = ""  # what keeps changing meanwhile


class Cause(Struct, frozen=True):
    """Something that goes with a stall. With no `basis`, it only describes one."""

    detail: str
    basis: Basis | None = None
    severs: bool = False  # the worker can no longer hear, or be heard


class Ground(StrEnum):
    """A reason to doubt a stall. doubts.py says how much each weighs."""

    BLIND = auto()  # its output or its processes cannot be read
    SHARED_OUTPUT = auto()  # others write to the file that its output goes to
    NETWORK_UNSEEN = auto()
    PARTLY_BLIND = auto()  # another sensor failed, or some output was not read
    TYPED_INTO = auto()
    COMPUTES = auto()  # on a CPU or a GPU
    UNSEEN_OUTPUT = auto()  # which only the tree itself reads
    BARELY_SEEN = auto()
    LONG_SLEEP = auto()
    UNCLEAR_CHANGE = auto()  # on the screen or in a file, with perhaps nothing new
    OWN_FILES = auto()  # its own logs and databases change
    UNCOUNTED_BYTES = auto()
    INFERRED_TRAFFIC = auto()
    SMALL_EXCHANGES = auto()
    SERVES = auto()
    USES_A_SERVICE = auto()
    WATCHES_FILES = auto()
    COUNTS_DOWN = auto()
    JUST_ASKED = auto()
    FOREIGN_LOCK = auto()
    RETRIES = auto()  # an agent, against its model
    POLLS = auto()  # or works through a batch, by its declared steps
    ANNOUNCED_A_WAIT = auto()
    MAY_BE_AT_A_PROMPT = auto()
    AWAITS_OTHERS = auto()  # by its words
    LISTENS = auto()  # so the failures that it prints may be its callers'
    INCIDENTAL = auto()  # a failure repeats, and only its words say that this matters
    MAY_SLEEP = auto()
    JUST_BEGUN = auto()  # a wait or a repetition is too young to judge
    CAN_GO_ON = auto()  # the kernel does not show that the tree is still


class Doubt(Struct, frozen=True):
    ground: Ground
    detail: str


Fact = Wait | Repetition | Cause | Doubt | Evidence | Prompt | Obstacle


class Facts(Struct, frozen=True):
    """`quiet_for` is since the last progress, or the `release` that ended a later wait.

    `unexplained_for` is since there was last any progress or wait, and `idle_for` since there was
    last any sign that work may be going on.
    """

    now: float
    progress: Progress | None = None
    progress_age: float = 0.0
    steady: bool = False
    release: Progress | None = None
    quiet_for: float = 0.0
    unexplained_for: float = 0.0
    idle_for: float = 0.0
    awaits_reply: bool = False
    held: str = ""
    woke: bool = False
    busy: bool = False
    waits: tuple[Wait, ...] = ()
    repetitions: tuple[Repetition, ...] = ()
    causes: tuple[Cause, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    transport: Transport = Transport.HEALTHY
    prompt: Prompt | None = None
    said: Statement | None = None
    cost: float | None = None
    obstacle: Obstacle | None = None
    call: tuple[str, float] | None = None  # the latest tool call that still runs, and since when
