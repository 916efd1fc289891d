"""Where a run is in its life, what can happen to it, and what the keeper must then do."""

import math
from enum import StrEnum, auto

from msgspec import Struct

from watchrun.core.model import Gate, Moment, Statement, Verdict
from watchrun.core.policy import Guards

NEVER = -math.inf


class Phase(StrEnum):
    RUNNING = auto()
    PAUSED = auto()
    SUSPENDED = auto()  # by Ctrl-Z
    CAPTURING = auto()  # evidence is being kept, before a kill
    CONFIRMING = auto()  # a stall must still hold in a verdict made after that
    TERMINATING = auto()  # TERM, then KILL, until the whole tree is gone
    BACKOFF = auto()
    HELD = auto()  # paused between two attempts
    GATING = auto()
    REVIEWING = auto()
    ENDED = auto()


class Intent(StrEnum):
    """Why the tree is being ended."""

    STALL = auto()
    FAILURE = auto()
    GIVE_UP = auto()
    RESTART = auto()
    STOP = auto()
    BUDGET = auto()  # the run ends
    MEMORY = auto()  # the worker is restarted
    LIMIT = auto()  # it has exited on a usage limit, which is sat out
    GATE = auto()  # a failed gate goes to the next attempt
    FINISH = auto()  # the gate has settled a run whose worker would never exit


# Once one of these is decided, neither a request nor a signal changes how the run ends.
FINAL = (Intent.GIVE_UP, Intent.BUDGET, Intent.FINISH)


class Advice(Struct, frozen=True):
    """A message for the worker. With `gate`, the gate's output follows the text."""

    text: str
    gate: bool = False


class Keyboard(Struct, frozen=True):
    """Who has typed into this attempt, and when."""

    person_at: float = NEVER
    own_at: float = NEVER
    answered_at: float = NEVER  # by either, with keys that could answer a prompt
    spent: str = ""  # the id of the prompt that waited then
    draft: str = ""  # the text of the prompt at which a person last typed
    under_menu: Statement | None = None  # what the worker had said when we answered a menu


class Turn(Struct, frozen=True):
    """The gate at the end of a turn, which runs while the worker lives."""

    ended_at: float = NEVER  # the time of the latest statement that was gated
    began: float | None = None  # set until its result has been acted on
    due: float | None = None  # set while it runs
    status: int = 0
    how: str = ""
    told_at: float = NEVER  # a turn that ended before a failure was typed is no new one


class Outage(Struct, frozen=True):
    """A series of usage limits or errors, with no time of real work between them."""

    said: Statement | None = None  # what is being sat out now
    since: float = 0.0  # wall time
    until: float = 0.0  # wall time
    due: float = math.inf  # when a worker that lives is told to go on
    tries: int = 0
    settled_at: float = NEVER  # the time of the latest statement that was dealt with
    over_at: float = NEVER


class Ladder(Struct, frozen=True):
    """What has been tried against stalls, and the seconds of real work since."""

    nudges: int = 0
    rung: int = 0  # against a loop: 1 once it has been told, 2 once it has been restarted
    worked: float = 0.0
    counted_at: float = NEVER


class Spending(Struct, frozen=True):
    """Each is None until a cost has been reported."""

    earlier: float | None = None
    attempt: float | None = None
    doubted: bool = False  # it has been said that the cap has nothing to go by

    @property
    def total(self) -> float | None:
        known = [cost for cost in (self.earlier, self.attempt) if cost is not None]
        return round(sum(known), 9) if known else None


class Lifecycle(Struct, frozen=True):
    """Exit codes are negative for death by a signal. Times are on the monotonic clock."""

    phase: Phase = Phase.RUNNING
    generation: int = 1
    attempt: int = 1
    launched_at: float = 0.0
    deadline: float | None = None
    intent: Intent | None = None
    history: tuple[float, ...] = ()  # automatic restarts inside the window
    streak: int = 0  # restarts since an attempt outlived the window
    exit_code: int | None = None  # this attempt's
    status: int | None = None  # watchrun's, once ended
    check: Gate = Gate.NONE
    review: Gate = Gate.NONE
    note: str = ""  # why the gate or the run ended as it did
    verdict: Verdict | None = None
    episode: str = ""  # the alert in force
    nudged_at: float | None = None
    interrupted_at: float | None = None
    leaving: bool = False  # told to end by a signal: nothing more is started
    stdin_spent: bool = False
    gave_up: bool = False
    over_budget: bool = False
    subject: str = ""  # what the `needs_input` in force was about
    ending: int | None = None  # the gate's status, while the tree is ended for `FINISH`
    said: Statement | None = None  # from this attempt's latest message
    fatal: Statement | None = None
    fatal_is_declared: bool = False  # by a message, which no later output takes back
    message: str = ""  # what the worker said when a turn last ended
    session: str = ""
    advice: Advice | None = None  # for the next attempt
    untold: Advice | None = None  # for this one, to be typed when it waits
    has_turns: bool = False
    rounds: int = 0  # results of the gate that counted
    gates_dropped: int = 0
    planned: int = 0  # attempts that were not restarts
    keyboard: Keyboard = Keyboard()
    turn: Turn = Turn()
    outage: Outage = Outage()
    ladder: Ladder = Ladder()
    spending: Spending = Spending()


class Context(Struct, frozen=True):
    """When a step is taken, and under which guards."""

    now: float
    moment: Moment
    guards: Guards


def combined_gate(check: Gate, review: Gate) -> Gate:
    """A run has passed only when everything that gates it has."""
    worst_first = (Gate.FAILED, Gate.RUNNING, Gate.PENDING, Gate.PASSED)
    return next((gate for gate in worst_first if gate in (check, review)), Gate.NONE)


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
    verdict: Verdict


class Timer(Input, frozen=True):
    generation: int


class Captured(Input, frozen=True):
    attempt: int


class Exited(Input, frozen=True):
    """`said` and `cost` are from its last output, which no verdict may have covered."""

    code: int
    leftovers: bool = False
    said: Statement | None = None
    cost: float | None = None


class Heard(Input, frozen=True):
    """News from the worker's messages."""

    said: Statement | None = None
    cost: float | None = None
    session: str = ""


class Tick(Input, frozen=True):
    """Time has passed, perhaps in sleep. `memory` is the tree's, if it was measured."""

    memory: int = 0


class Touched(Input, frozen=True):
    """A person has typed, or asks to. Keys that only move in a menu are no `answer`."""

    at: float
    answer: bool = True
    generation: int | None = None
    prompt: str = ""


class Withheld(Input, frozen=True):
    """The relay found it unsafe to type what the lifecycle had decided on."""

    why: str


class TreeGone(Input, frozen=True):
    pass


class GateFinished(Input, frozen=True):
    """`dropped` is the number of gates that had been dropped when this one began."""

    attempt: int
    status: int
    dropped: int = 0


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


class Action(StrEnum):
    """An effect that needs no argument."""

    FREEZE = auto()
    THAW = auto()
    CAPTURE = auto()
    TERM_TREE = auto()
    KILL_TREE = auto()
    RUN_GATE = auto()
    KILL_GATE = auto()
    SUSPEND_RELAY = auto()
    REPLACE_SUPERVISOR = auto()


class Start(Struct, frozen=True):
    """Start the worker. One that `resumes` goes on from an earlier attempt, or an earlier run."""

    advice: Advice | None = None
    resumes: bool = False


class Forward(Struct, frozen=True):
    """Send a signal to the worker."""

    number: int


class Press(Struct, frozen=True):
    """Type these keys, and then the message, if there is one, as text and one Enter."""

    keys: bytes
    advice: Advice | None = None


class Note(Struct, frozen=True):
    """Add an event to the history."""

    kind: str
    message: str


class Refuse(Struct, frozen=True):
    """Answer the command with this error."""

    message: str


Effect = Action | Start | Forward | Press | Note | Refuse
Step = tuple[Lifecycle, list[Effect]]
