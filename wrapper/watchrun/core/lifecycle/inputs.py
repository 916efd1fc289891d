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
    """`said` is the statement that stood at the very end, and `cost` the last that was shown.

    `error` is a guess at why it failed, from its last lines.
    """

    code: int
    leftovers: bool = False
    said: Statement | None = None
    cost: float | None = None
    error: Statement | None = None


class Heard(Input, frozen=True):
    """News from the worker's messages, or of the `reader` just after its last statement."""

    said: Statement | None = None
    cost: float | None = None
    session: str = ""
    task: str = ""
    denied: str = ""  # a tool call that it was not allowed to make
    reader: Reader | None = None
    tokens: int | None = None
    requests: int = 0
    currency: str = ""
    is_answered: bool | None = None


class Prompted(Input, frozen=True):
    """An agent has begun a turn on a message. A second has its `text`, if all of that came."""

    text: str = ""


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
    """`broken` is a line which shows that it could not run, `hidden` one that belies its 0."""

    status: int
    broken: str = ""
    hidden: str = ""


class Looked(Input, frozen=True):
    """The answer to the `Look` that was asked for `at` this time. With no `tree`, it is `unknown`.

    Since the last result the files are the same, or `moved` names those that are work. Before
    the gate, an agent's work is examined. After it, `written` names a file that changed meanwhile
    and that no earlier run of the gate wrote, and `altered` says that it was there before.
    """

    at: float = 0.0
    tree: str = ""
    unknown: str = ""
    is_same: bool = False
    moved: str = ""
    no_work: str = ""  # how it shows that the files hold none
    uncommitted: str = ""  # what its commits lack
    weakened: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    written: str = ""
    altered: bool = False
    since_launch: str = ""  # the names of the files that have changed


class Job(Struct, frozen=True):
    """A process that the worker has started, with those below it, since the last survey.

    It has `moved` if it has written, or started anything but a sleep. It `lasts` if it was there
    already, and `serves` if it listens on a port or watches files. `cpu` is its share of a core.
    """

    pid: int
    name: str
    cpu: float = 0.0
    moved: bool = False
    lasts: bool = True
    serves: bool = False
    sleeps: bool = False


class Surveyed(Input, frozen=True):
    """The tree has `stirred` if any process of it has written, started or ended."""

    jobs: tuple[Job, ...] = ()
    stirred: bool = False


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
