"""What the sensors other than the screen saw at one instant. Stored, so that it can be replayed."""

from enum import StrEnum, auto

from msgspec import Struct, field

from watchrun.core.declared import Declared
from watchrun.core.model import Source


class Grade(StrEnum):
    """What a change amounts to, best first."""

    CONTENT = auto()
    LIKELY = auto()  # progress, on weaker grounds
    DOUBTFUL = auto()  # may be work; it counts only if another sensor agrees
    MOTION = auto()


class On(StrEnum):
    """What a thread is blocked on."""

    NOTHING = auto()  # it is running
    TERMINAL = auto()
    SOCKET = auto()
    OUTSIDE = auto()  # a pipe or local socket whose other end is not in the tree
    POLL = auto()
    ACCEPT = auto()
    LOCK = auto()
    FILE_LOCK = auto()
    FULL_PIPE = auto()
    EMPTY_PIPE = auto()
    OUTPUT = auto()  # its own output is not being taken
    CHILD = auto()
    SLEEP = auto()
    STOPPED = auto()
    DISK = auto()
    OTHER = auto()
    UNNAMED = auto()  # it is blocked, and the system does not say on what


class Unread(StrEnum):
    """The keys of `Sample.unread`. Each is one thing that cannot be read of this tree just now."""

    WAITS = auto()  # what some thread is blocked on
    TIMERS = auto()  # whether some wait has a time limit
    BYTES = auto()  # how much has crossed a connection that it holds
    WRITES = auto()  # how much it has written, and how far into its files it has read
    GPU = auto()  # its use of a GPU that it has open


class ThreadWait(Struct, frozen=True, omit_defaults=True):
    """`timer` is set for a wait with a time limit, and changes whenever the thread wakes.

    `maybe_timed` marks a wait whose time limit, if it has one, cannot be read. Such a wait says in
    `ran` whether the thread has run since the last sample: one that has not may be in a long sleep.
    """

    pid: int
    name: str
    on: On
    main: bool = True
    detail: str = ""
    timer: int | None = None
    foreign: bool = False  # held up by a process outside the tree
    for_keys: bool = False  # a poll that nothing but the terminal can end
    maybe_timed: bool = False
    ran: bool | None = None


class Moves(StrEnum):
    """How something in a tree could go on by itself, in the order in which a reason names them."""

    OUTSIDE = auto()  # a thread waits for what may come from outside the tree
    TASKS = auto()  # a process or a thread has started or ended
    TIMER = auto()  # a thread rests in a wait with a time limit
    WAKES = auto()  # a thread has run, and has done something other than write
    ALARM = auto()  # the process has a timer of the kernel's, or a handler for one
    UNKNOWN = auto()  # a thread's wait cannot be read, or is of no kind that is known to last
    EVENT_LOOP = auto()  # as DRAWS, from a poll, which may hold any number of other timers
    DRAWS = auto()  # a thread wakes, writes and reads nothing


class Mover(Struct, frozen=True, array_like=True):
    moves: Moves
    name: str  # of the process


class TreeSample(Struct, frozen=True, omit_defaults=True):
    """`cpu` is in seconds, ever growing. `opaque` is the older form of `Unread.WAITS`.

    `tools_cpu` is the part of `cpu` that went to processes whose stdout is not the worker's, and to
    their children. A process counts from its second sample, which leaves out an agent's hooks.
    """

    count: int
    cpu: float
    waits: tuple[ThreadWait, ...] = ()
    opaque: bool = False
    watches_files: bool = False
    captured: str = ""  # a process that has just written output which only the tree reads
    movers: tuple[Mover, ...] = ()  # none are looked for where waits are unread
    tools_cpu: float | None = None


class Tty(Struct, frozen=True):
    canonical: bool
    echo: bool


class TcpState(StrEnum):
    CONNECTING = auto()
    OPEN = auto()
    PEER_CLOSED = auto()


class Connection(Struct, frozen=True, omit_defaults=True):
    """A TCP connection to somewhere outside the tree. `counted` is false with no byte counts."""

    local: str
    peer: str
    link: TcpState
    pid: int
    counted: bool = True
    sent: int = 0
    received: int = 0
    segments: int = 0
    sent_last: bool = False
    inbound: bool = False


class Traffic(Struct, frozen=True, omit_defaults=True):
    """Traffic for which the kernel keeps no byte count, so it is inferred and proves no progress.

    `count` is the number of samples that have shown signs of it. `peer` is the latest, if known.
    """

    count: int
    pid: int
    peer: str = ""


class Network(Struct, frozen=True, omit_defaults=True):
    connections: tuple[Connection, ...] = ()
    listening: tuple[str, ...] = ()  # in any family; without TCP ports that the tree itself calls
    services: tuple[str, ...] = ()  # local sockets served from outside the tree
    datagrams: Traffic | None = None  # UDP
    local: Traffic | None = None  # Unix sockets that have a name, or lead out of the tree


class Gpu(Struct, frozen=True, omit_defaults=True):
    """A process has a GPU open. `busy` is the tree's share of it in percent, or None if unread."""

    pid: int
    name: str
    busy: int | None = None


class Change(Struct, frozen=True, omit_defaults=True):
    """Something that happened to a file or to git's HEAD. It never holds a file's contents."""

    source: Source
    grade: Grade
    detail: str
    own: bool = False  # a trace that stuck programs leave too, such as their own log
    returns: int = 0  # how often the file has gone back to what it held before
    unseen: int = 0  # bytes that went to no file that is known


class Sample(Struct, frozen=True, omit_defaults=True):
    """`held` says why no clock runs. `failed` gives the reason for each sensor that did."""

    tree: TreeSample | None = None
    tty: Tty | None = None
    network: Network | None = None
    changes: tuple[Change, ...] = ()
    repository: str | None = None  # its HEAD, abbreviated
    declared: Declared = field(default_factory=Declared)
    held: str = ""
    blocked: str = ""
    closed: str = ""
    relay_silent: bool = False
    woke: bool = False  # the machine has slept since the last sample
    failed: dict[Source, str] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)  # an `Unread`, and why
    gpu: Gpu | None = None
    opened: int | None = None  # TCP connections ever tried, by anyone on this machine
    wrote_nothing: bool = False  # but its output, since the last sample; only Linux shows it

    def all_unread(self) -> dict[str, str]:
        """`unread`, and what a sample from before that field says in its place."""
        if self.tree and self.tree.opaque:
            return {Unread.WAITS: "this system does not say what a thread waits on"} | self.unread
        return self.unread
