"""What can happen to a run."""

from enum import StrEnum, auto

from msgspec import Struct

from watchrun.core.model import Reader, Statement, Verdict


class Verb(StrEnum):
    PAUSE = auto()
    RESUME = auto()
    STOP = auto()
    RESTART = auto()
    RELOAD = auto()
    APPROVE = auto()
    REJECT = auto()


class Input(Struct, frozen=True, tag=True):
    """An input of the machine."""


class Command(Input, frozen=True):
    """A person's request. Without a generation it means "whatever runs now".

    With the id of a `prompt`, it holds only while that prompt waits.
    """

    verb: Verb
    generation: int | None = None
    reason: str = ""
    prompt: str = ""


class Report(Input, frozen=True):
    """`answer` is the place of the first known answer that fits the verdict's prompt.

    If its pattern `ran_out` of time, nobody knows whether it fits. The keeper adds the `reader`.
    """

    verdict: Verdict
    answer: int | None = None
    ran_out: bool = False
    reader: Reader | None = None


class Timer(Input, frozen=True):
    generation: int


class Captured(Input, frozen=True):
    attempt: int


class Exited(Input, frozen=True):
    """`said` is the statement that stood at the very end, and `cost` the last that was shown."""

    code: int
    leftovers: bool = False
    said: Statement | None = None
    cost: float | None = None


class Heard(Input, frozen=True):
    """News from the worker's messages, or of the `reader` just after its last statement."""

    said: Statement | None = None
    cost: float | None = None
    session: str = ""
    reader: Reader | None = None


class Tick(Input, frozen=True):
    """Time has passed, perhaps in sleep. `memory` is the tree's, if it was measured."""

    memory: int = 0


class Touched(Input, frozen=True):
    """A person has typed, or asks to. Keys that only move in a menu are no `answer`."""

    at: float
    answer: bool = True
    generation: int | None = None
    prompt: str = ""


class Struck(Input, frozen=True):
    """The keys that were sent `at` this time are all in the terminal, or have also been `read`."""

    at: float
    read: bool = True


class Withheld(Input, frozen=True):
    """The relay has held back, or taken back, the keys that were sent `at` this time."""

    at: float
    why: str


class TreeGone(Input, frozen=True):
    pass


class GateFinished(Input, frozen=True):
    status: int


class Suspended(Input, frozen=True):
    """The worker was stopped by job control."""


class Continued(Input, frozen=True):
    pass


class Interrupted(Input, frozen=True):
    """The terminal's key for this signal was typed. The PTY itself delivers the signal."""

    number: int


class Signalled(Input, frozen=True):
    """The relay was sent a signal that is meant for the worker."""

    number: int


class StdinSpent(Input, frozen=True):
    pass


class SupervisorReplaced(Input, frozen=True):
    pass


class Vanished(Input, frozen=True):
    """An adopted process has exited."""

    why: str
