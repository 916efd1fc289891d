"""What a model can do with a request, in no provider's words."""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True)
class Say:
    """Answer, and end the turn."""

    text: str


@dataclass(frozen=True)
class Run:
    """Call for a shell command. One in the `background` is left running."""

    command: str
    remark: str = ""
    background: bool = False


@dataclass(frozen=True)
class Use:
    """Call for a tool that only one agent has."""

    tool: str
    arguments: dict[str, object]
    remark: str = ""


@dataclass(frozen=True)
class Hang:
    """Keep the connection open and send nothing."""


@dataclass(frozen=True)
class Reset:
    """Reset the connection, and for `refuses` seconds accept no other."""

    refuses: float = 0.0


class Cause(Enum):
    LIMIT = auto()
    LOGIN = auto()
    CREDIT = auto()
    SERVER = auto()
    OVERLOAD = auto()
    FULL = auto()  # the conversation is longer than the model can read


@dataclass(frozen=True)
class Refuse:
    """Fail the request. A limit `resets` at that wall time."""

    cause: Cause
    resets: float = 0.0


Answer = Say | Run | Use
Reply = Answer | Hang | Reset | Refuse
