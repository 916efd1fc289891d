"""The JSON of a run directory. A change here is a change of format: see docs/format.md."""

from msgspec import Struct, field

from watchrun.core.lifecycle.state import Phase
from watchrun.core.model import Gate, Moment, Source, State, Verdict
from watchrun.core.policy import Policy

FORMAT = 1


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


class Pids(Struct, frozen=True):
    worker: int | None = None
    relay: int | None = None
    keeper: int | None = None
    supervisor: int | None = None


class Snapshot(Struct, frozen=True):
    """state.json, replaced by the keeper at least every few seconds while the run lives."""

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
    gave_up: bool = False
    verdict: Verdict | None = None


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
