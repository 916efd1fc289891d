"""The JSON of a run directory. A change here is a change of format: see docs/format.md."""

from msgspec import Struct, field

from watchrun.core.doubts import PassDoubt
from watchrun.core.model import Gate, Moment, Phase, Source, State, Verdict
from watchrun.core.outcome import Outcome
from watchrun.core.policy import Launch, Policy
from watchrun.core.stored.account import Account
from watchrun.core.words.text import printable
from watchrun.core.words.units import DOLLARS

FORMAT = 3


class Terms(Struct, frozen=True, omit_defaults=True):
    """What a launch asked for, as far as readers show it. A limit of zero is off.

    `deadline` is a wall time, and `implied` has the flags that `--unattended` set.
    """

    gate: str = ""
    gate_rounds: int = 0
    deadline: float = 0.0
    max_cost: float = 0.0
    max_memory: int = 0
    implied: tuple[str, ...] = ()
    agent: str = ""
    agent_note: str = ""
    task: str = ""
    snapshots: bool = False
    max_tokens: int = 0


def terms_of(launch: Launch) -> Terms:
    guards, agent = launch.guards, launch.agent
    return Terms(
        printable(guards.gate), guards.gate_rounds, guards.deadline, guards.max_cost,
        guards.max_memory, launch.implied, agent.name if agent else "", agent.note if agent else "",
        agent.task if agent else "", guards.snapshots, guards.max_tokens,
    )  # fmt: skip


class Meta(Struct, frozen=True):
    """run.json, written once. `started` is the wall time at which the logs' clock read `origin`."""

    format: int
    id: int
    name: str
    command: tuple[str, ...]
    cwd: str
    started: float
    origin: float
    policy: Policy = field(default_factory=Policy)
    detached: bool = False
    terms: Terms = Terms()
    adopted: str = ""  # what was adopted: "pid 123" or "tmux pane %3"
    rerun_of: int = 0  # the id of the first run, if this is a rerun of it or of one of its reruns


class Pids(Struct, frozen=True):
    worker: int | None = None
    relay: int | None = None
    keeper: int | None = None
    supervisor: int | None = None


class NamedProcess(Struct, frozen=True):
    pid: int
    name: str


class Snapshot(Struct, frozen=True):
    """state.json, replaced by the keeper at least every few seconds while the run lives.

    `status`, `note` and `outcome` are set when it ends. A worker is `in_hand` while it waits for
    something that the keeper is about to do.

    `rounds` counts the gate's results. `planned` counts the attempts that followed a usage limit
    or a failed gate, which are not restarts. `limit_until` is the wall time at which a limit that
    is being sat out resets. `message` is what the worker said when its last turn ended, and
    `resume` is the command with which a person goes on with its conversation.

    `task` is the first thing that it was asked, and `question` a message of its own that nobody has
    answered. `free_rounds` do not count toward --gate-rounds. `remarks` are for the report.
    """

    written: Moment
    phase: Phase
    generation: int
    attempt: int
    pids: Pids
    exit_code: int | None = None
    status: int | None = None
    check: Gate = Gate.NONE
    review: Gate = Gate.NONE
    note: str = ""
    outcome: Outcome | None = None
    verdict: Verdict | None = None
    in_hand: bool = False
    takes_input: bool = False
    rounds: int = 0
    planned: int = 0
    limit_until: float | None = None
    cost: float | None = None
    currency: str = DOLLARS
    tokens: int | None = None
    message: str = ""
    session: str = ""
    resume: tuple[str, ...] = ()
    account: Account = Account()
    survivors: tuple[NamedProcess, ...] = ()
    spared: tuple[NamedProcess, ...] = ()
    task: str = ""
    question: str = ""
    before_closing: str = ""  # the message that the closing question last followed
    free_rounds: int = 0
    doubts: tuple[PassDoubt, ...] = ()
    remarks: tuple[str, ...] = ()
    not_kept_awake: str = ""  # why --keep-awake could not hold off sleep


def outcome_of(snapshot: Snapshot, held: bool) -> Outcome:
    """A review stays open when its keeper is lost, since it can be decided without one."""
    if snapshot.outcome:
        return snapshot.outcome
    if snapshot.phase is Phase.REVIEWING:
        return Outcome.NEEDS_REVIEW
    return Outcome.RUNNING if held else Outcome.LOST


class KeptEvidence(Struct, frozen=True):
    """evidence.json: how things stood just before the latest kill."""

    time: float
    attempt: int
    cause: str
    screen: tuple[str, ...]
    processes: tuple[str, ...]
    stacks: dict[int, str]
    verdict: Verdict | None = None


MARK_SPAN = 15.0


class Mark(Struct, frozen=True):
    """A point of the timeline. It holds until the next one, and for `MARK_SPAN` at most.

    `active` lists the sources that moved: `output` is any bytes, `screen` is new content.
    """

    time: float
    state: State
    active: tuple[Source, ...]


class Keyframe(Struct, frozen=True):
    """screen.json: the screen as it stood at one place in the output log."""

    segment: int
    offset: int
    time: float
    rows: int
    columns: int
    paint: bytes
