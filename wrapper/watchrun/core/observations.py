"""What the sensors have made of a run so far. Times are on a clock that stops when the run does."""

from enum import StrEnum, auto

from msgspec import Struct, field

from watchrun.core.model import Source
from watchrun.core.samples import Tty, Wait


class Sign(Struct, frozen=True):
    """One sighting, of progress or of something that may be."""

    source: Source
    at: float
    detail: str
    sure: bool = True


class Loop(Struct, frozen=True):
    """The line most repeated since the last progress. `gap` is the longest pause between two."""

    line: str
    count: int
    failing: bool
    at: float
    gap: float


class Call(StrEnum):
    """How a program has asked for its person."""

    BLOCKED = auto()  # OSC 7501
    DONE = auto()  # OSC 7501: its turn is over
    TITLE = auto()
    NOTIFICATION = auto()
    BELL = auto()


class Summons(Struct, frozen=True):
    call: Call
    at: float
    text: str = ""


class DeclaredPhase(Struct, frozen=True):
    kind: str
    since: float


class Ticking(StrEnum):
    TIME_OF_DAY = auto()
    COUNTDOWN = auto()


class ScreenView(Struct, frozen=True):
    """Counts are since the last progress. `question` is the likeliest one on the screen."""

    output_at: float | None = None
    output_bytes: int = 0
    changed_at: float | None = None
    title_changed_at: float | None = None
    redraws: int = 0
    moving_line: str = ""
    loop: Loop | None = None
    question: str = ""
    prompting: bool = False  # the cursor rests after something that looks like a prompt
    offers_choice: bool = False  # a yes-or-no question, or a menu with a selection
    summons: Summons | None = None
    claims_working: bool = False
    skipped_at: float | None = None
    ticking: Ticking | None = None
    prompted: bool = False  # a bare prompt was written, though it may since have been drawn over


class Sleep(Struct, frozen=True):
    name: str
    since: float
    main: bool


class ProcessView(Struct, frozen=True):
    count: int = 0
    cpu: float = 0.0  # cores, lately
    runnable: bool = False
    waits: tuple[Wait, ...] = ()
    opaque: bool = False
    reading_since: float | None = None  # some thread has been blocked on the terminal
    outside_since: float | None = None
    sleeps: tuple[Sleep, ...] = ()
    watches_files: bool = False


class Stage(StrEnum):
    CONNECTING = auto()
    UNANSWERED = auto()
    KEPT_ALIVE = auto()
    PARTLY_ANSWERED = auto()  # some bytes came at once; they may have been the whole answer
    STREAM_STOPPED = auto()


class Reply(Struct, frozen=True):
    """A connection that may be waiting for more, quiet `since` then."""

    peer: str
    pid: int
    stage: Stage
    since: float
    received: int = 0
    bulk: bool = False  # a download, as against a conversation


class NetworkView(Struct, frozen=True):
    """`requests` and `waited`, the time spent on earlier replies, are since the last progress."""

    open: int = 0
    replies: tuple[Reply, ...] = ()
    requests: int = 0
    waited: float = 0.0
    uncounted: tuple[str, ...] = ()
    closed_by: str = ""  # set when every connection has been closed by its peer
    closed_at: float = 0.0
    listening: tuple[str, ...] = ()
    services: tuple[str, ...] = ()


class Observations(Struct, frozen=True):
    """`signs` has each source's latest progress, and `beats` the times of the last few."""

    started: float = 0.0
    held: str = ""
    blocked: str = ""
    closed: str = ""
    relay_silent: bool = False
    woke_at: float | None = None
    signs: dict[Source, Sign] = field(default_factory=dict)
    beats: tuple[float, ...] = ()
    doubts: dict[Source, Sign] = field(default_factory=dict)
    motion: dict[Source, Sign] = field(default_factory=dict)
    input_at: float | None = None
    released: Sign | None = None  # the latest end of a wait, which starts the stall clock anew
    screen: ScreenView = field(default_factory=ScreenView)
    processes: ProcessView = field(default_factory=ProcessView)
    network: NetworkView = field(default_factory=NetworkView)
    tty: Tty | None = None
    repository: str | None = None
    phase: DeclaredPhase | None = None
    extension: tuple[float, float] | None = None  # from when, and for how long
    heartbeat_at: float | None = None
    status: str = ""
    failed: dict[Source, str] = field(default_factory=dict)
