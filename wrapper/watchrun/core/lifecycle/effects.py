"""What the lifecycle has the keeper do."""

from enum import StrEnum, auto

from msgspec import Struct

from watchrun.core.events import EventKind


class Action(StrEnum):
    FREEZE = auto()
    THAW = auto()
    CAPTURE = auto()
    TERM_TREE = auto()
    KILL_TREE = auto()
    RUN_GATE = auto()
    END_GATE = auto()  # TERM, then KILL; `GateFinished` follows once all of it is gone
    SUSPEND_RELAY = auto()
    REPLACE_SUPERVISOR = auto()


class Flow(StrEnum):
    """What the relay is to do with keys of ours that it has yet to type."""

    GO = auto()
    HOLD = auto()
    DROP = auto()


class Advice(Struct, frozen=True):
    """A message for the worker. With `gate`, the gate's output follows the text.

    `prompts` are the user's messages to an earlier conversation, which come first.
    """

    text: str
    gate: bool = False
    prompts: tuple[str, ...] = ()


class Start(Struct, frozen=True):
    """Start the worker. One that `resumes` goes on from an earlier attempt, or an earlier run.

    One that starts `anew` has the task as it was first given, and the advice beside it.
    """

    advice: Advice | None = None
    resumes: bool = False
    anew: bool = False


class Forward(Struct, frozen=True):
    """Send a signal to the worker."""

    number: int


class Press(Struct, frozen=True):
    """Type these keys, and then the message, if there is one, as text and one Enter."""

    keys: bytes
    advice: Advice | None = None


class Look(Struct, frozen=True):
    """Snapshot the files and compare them. `Looked` follows. All but `at` are the ids of trees.

    The last result left the files as `checked`. Each of `spans` is a run of the gate that wrote
    files. `before` is what the gate that has just ended was given.
    """

    at: float
    checked: str
    spans: tuple[tuple[str, str], ...]
    before: str
    examines: bool


class KeepRound(Struct, frozen=True):
    """Store this result of the gate, with its output."""

    number: int
    status: int
    how: str
    tree: str


class Note(Struct, frozen=True):
    """Add an event to the history."""

    kind: EventKind
    message: str


class Refuse(Struct, frozen=True):
    """Answer the request with this error. It is `stale` if the fence has stopped it."""

    message: str
    stale: bool = False


Effect = Action | Flow | Start | Forward | Press | Look | KeepRound | Note | Refuse
