"""What the user asked for: how to judge a run, when to act on it, and how to launch it."""

from enum import StrEnum, auto

from msgspec import Struct, field

from watchrun.core.agent import Agent
from watchrun.core.doubts import DoubtKind
from watchrun.core.stored.account import SavedLaunch

REMOTE = "remote"
M2M_EXTERNAL = "m2m_external"
HUMAN_CONFIRM = "human_confirm"
ANNOUNCED = "announced"
UNDECIDED = "undecided"
BACKGROUND = "background"
DEFAULT_TIMEOUTS = {
    "m2m_internal": 5.0,
    M2M_EXTERNAL: 30.0,
    REMOTE: 600.0,
    HUMAN_CONFIRM: 180.0,
    "human_biometric": 300.0,
    ANNOUNCED: 21600.0,
    UNDECIDED: 900.0,
    BACKGROUND: 3600.0,
}


class Meaning(StrEnum):
    PHASE = auto()
    PROGRESS = auto()
    NOISE = auto()
    TURN_DONE = auto()
    COST = auto()
    LIMIT = auto()
    FATAL = auto()
    FULL = auto()
    ERROR = auto()
    WORKING = auto()
    ANSWERED = auto()


class Rule(Struct, frozen=True):
    """What a line of output means. A `PHASE` rule with no `phase` ends the current one.

    One that `stands_in` for an agent's hooks counts only until they have been heard.
    """

    pattern: str
    meaning: Meaning
    phase: str = ""
    stands_in: bool = False
    after_failure: bool = False  # it counts only in the last words of a worker that has failed


class Policy(Struct, frozen=True):
    """How a run is judged."""

    stall_after: float = 30.0
    timeouts: dict[str, float] = field(default_factory=DEFAULT_TIMEOUTS.copy)
    heartbeat: float | None = None
    rules: tuple[Rule, ...] = ()
    guesses_limits: bool = True  # not for an agent whose own wording is known
    is_agent: bool = False  # it has a description; any other agent is known by its `TURN=start`

    def timeout(self, kind: str) -> float:
        """A kind that nobody defined gets the most patient inferred timeout."""
        timeouts = DEFAULT_TIMEOUTS | self.timeouts  # a stored policy may predate a kind
        return timeouts.get(kind, timeouts[REMOTE])


def is_human(kind: str) -> bool:
    return kind.startswith("human")


class Restart(StrEnum):
    NO = "no"
    ON_FAILURE = "on-failure"
    ON_STALL = "on-stall"


class Answer(Struct, frozen=True):
    """The keys for any prompt in which `pattern` is found."""

    pattern: str
    keys: bytes


class Guards(Struct, frozen=True):
    """When the keeper may act on a run. A limit of zero is off.

    `patience` is how long a worker gets to go on, after a nudge or a usage limit's reset.
    An agent is nudged without proof once its stall has outlasted `suspicion`.
    A turn's work may go on in the `background` for so long, or show no sign for `quiet_background`.
    `deadline` is a wall time. `clear_keys` empty an input box. The keeper fills in the last three
    fields: whether the worker's stdin is the terminal, the agent that it is, if that is known, and
    whether it was adopted, in which case it is only watched.
    """

    restart: Restart = Restart.NO
    backoff: float = 1.0
    backoff_max: float = 30.0
    max_restarts: int = 5
    restart_window: float = 300.0
    kill_after: float = 10.0
    nudge: bytes = b""
    patience: float = 30.0
    suspicion: float = DEFAULT_TIMEOUTS[REMOTE]
    gate: str = ""
    gate_timeout: float = 600.0
    review: bool = False
    unattended: bool = False
    gate_rounds: int = 0
    confirm_done: bool = False
    accept: tuple[DoubtKind, ...] = ()
    snapshots: bool = False
    background: float = DEFAULT_TIMEOUTS[BACKGROUND]
    quiet_background: float = DEFAULT_TIMEOUTS[UNDECIDED]
    wait_for_limit: float = 0.0
    continue_keys: bytes = b""
    no_restart_on: tuple[int, ...] = ()
    answers: tuple[Answer, ...] = ()
    deadline: float = 0.0
    max_cost: float = 0.0
    max_tokens: int = 0
    max_memory: int = 0
    clear_keys: bytes = b""
    takes_input: bool = True
    described: Agent = Agent("")
    adopted: bool = False

    @property
    def relaunches(self) -> bool:
        """Whether a new attempt can start with no person asking for it."""
        return self.restart is not Restart.NO or bool(self.gate_rounds or self.wait_for_limit)

    @property
    def looks_after(self) -> bool:
        """Whether an agent's own keys may be typed to get it out of trouble."""
        return self.unattended or (bool(self.described.name) and self.restart is Restart.ON_STALL)

    @property
    def compares_files(self) -> bool:
        """Whether snapshots are taken. Without `snapshots`, they go when the run ends."""
        return self.snapshots or bool(self.gate and (self.unattended or self.confirm_done))

    @property
    def converses(self) -> bool:
        """Whether a message that is typed would be read."""
        return self.takes_input and self.described.interactive


DEFAULT_PING_PERIOD = 60.0


class Alerting(Struct, frozen=True):
    """Who is told. It may hold secrets, so it is never stored."""

    command: str = ""
    notify: bool = False
    webhook: str = ""
    urls: tuple[str, ...] = ()
    public_url: str = ""
    ping: str = ""
    ping_every: float = DEFAULT_PING_PERIOD


DEFAULT_LOG_SIZE = 50 << 20


class Launch(Struct, frozen=True):
    """Everything that starts a run.

    `agent` is the description that `agent_choice`, a name or `auto`, led to. `implied` has the
    flags that `--unattended` set. A launch that `resumes` goes on from an earlier run, in its
    `session`, so its first attempt starts as a restart does.
    """

    command: tuple[str, ...]
    name: str
    name_is_explicit: bool = False
    policy: Policy = field(default_factory=Policy)
    guards: Guards = field(default_factory=Guards)
    alerting: Alerting = field(default_factory=Alerting)
    restart_command: str = ""
    detach: bool = False
    pty: bool = False
    log_size: int = DEFAULT_LOG_SIZE
    agent_choice: str = ""
    agent: Agent | None = None
    implied: tuple[str, ...] = ()
    saved: SavedLaunch | None = None
    rerun_of: int = 0
    resumes: bool = False
    session: str = ""
    spare: tuple[str, ...] = ()
    kill_leftovers: bool = False
    keep_awake: bool = False
