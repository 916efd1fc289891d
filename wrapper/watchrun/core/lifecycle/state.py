"""Where a run is in its life: the run's own state, its attempt's, and their small machines.

Times are on the monotonic clock, unless they are called wall times. Exit codes are negative for
death by a signal.
"""

import math
from enum import StrEnum, auto

from msgspec import Struct, field

from watchrun.core.doubts import PassDoubt
from watchrun.core.events import EventKind
from watchrun.core.lifecycle.effects import Advice, Flow, Note
from watchrun.core.lifecycle.inputs import Job, Looked
from watchrun.core.model import Gate, Phase, Reader, Statement, Verdict
from watchrun.core.outcome import Ending
from watchrun.core.words.units import DOLLARS

NEVER = -math.inf  # as the time of something that has not happened
HALTED = (Phase.PAUSED, Phase.SUSPENDED)
AT_WORK = (Phase.RUNNING, Phase.CAPTURING, Phase.CONFIRMING)


class Intent(StrEnum):
    """Why the tree is being ended, while the run's own ending is still open."""

    STALL = auto()
    FAILURE = auto()
    ERROR = auto()  # it has exited 0, though an error cut its turn short
    RESTART = auto()
    MEMORY = auto()
    LIMIT = auto()  # it has exited on a usage limit, which is sat out
    RENEW = auto()  # a new process may get through where this one does not
    FRESH = auto()  # its conversation is full, and is left for a fresh one
    GATE = auto()  # a failed gate, or the closing question, goes to the next attempt
    FINISH = auto()  # the gate has passed a worker that would never exit


class GateStage(StrEnum):
    """IDLE → LOOKING → RUNNING → WEIGHING → JUDGED → RETURNING → IDLE, if nothing comes between."""

    IDLE = auto()
    LOOKING = auto()  # at the files that it is to see
    RUNNING = auto()
    OVERDUE = auto()  # it is being ended, and will count as failed
    DROPPED = auto()  # it is being ended, and will not count
    WEIGHING = auto()  # the files are looked at again
    JUDGED = auto()  # its result waits to be acted on
    RETURNING = auto()  # its output, or the closing question, is being typed


class GateRun(Struct, frozen=True):
    """`turn` is the time of the statement that ended the turn, or None after an exit."""

    stage: GateStage = GateStage.IDLE
    since: float = 0.0  # when this stage began
    turn: float | None = None
    status: int = 0
    how: str = ""
    broken: str = ""
    files: Looked = Looked()
    after: Looked = Looked()
    stirred: bool = False  # the worker's tree has, while it ran
    is_counted: bool = False  # as a round; so is a pass that stands, on the same files
    message: str = ""  # the worker's last before the closing question, which it may answer at once

    @property
    def has_processes(self) -> bool:
        return self.stage in (GateStage.RUNNING, GateStage.OVERDUE, GateStage.DROPPED)


class Proof(Struct, frozen=True):
    """What the rounds so far have shown."""

    tree: str = ""  # the files after the last of them
    spans: tuple[tuple[str, str], ...] = ()  # before and after each run of the gate that wrote any
    is_green: bool = False
    hidden: str = ""  # the failures that the last run of the gate told of, though it passed
    failed_with_no_work: bool = False  # so a pass shows work that no file does
    free: int = 0  # rounds that do not count toward --gate-rounds
    idle: int = 0  # failures in a row on files that had not changed
    redone: int = 0  # runs of the gate in a row that did not count, since files changed meanwhile
    asleep_since: float = math.inf  # when it first waited for a wake-up, since the last round
    is_owed: bool = False  # the closing question
    asked: int = 0
    doubts: tuple[PassDoubt, ...] = ()
    findings: tuple[str, ...] = ()  # for the report, on the files of the last round
    remarks: tuple[str, ...] = ()  # the same, on the whole run


class Background(Struct, frozen=True):
    """The wait for what a `turn` has left going on. That is its end's time, or None for an exit."""

    turn: float | None
    since: float
    worked_at: float
    held_at: float  # when there was last anything to wait for
    workers: frozenset[int] = frozenset()  # the jobs that have shown work
    ended: int = 0  # jobs
    is_noted: bool = False
    is_over: bool = False
    unfinished: str = ""  # what was still going on then


class OutageStage(StrEnum):
    """CLEAR → WAITING → RESET → CLEAR, or CLEAR → ABANDONED until there is real work again."""

    CLEAR = auto()
    WAITING = auto()
    RESET = auto()  # the worker has its chance to go on by itself
    ABANDONED = auto()


class Outage(Struct, frozen=True):
    """A series of usage limits or errors, with no stretch of real work between them.

    Past `until`, the worker has so many seconds' `chance` to go on by itself.
    """

    stage: OutageStage = OutageStage.CLEAR
    changed_at: float = NEVER
    said: Statement | None = None  # the latest of the series
    since: float = 0.0  # wall time
    until: float = 0.0  # wall time
    tries: int = 0
    chance: float = 0.0
    told: tuple[float, ...] = ()  # when this process was told to go on
    worked: float = 0.0  # seconds of real work since the latest

    @property
    def is_sat_out(self) -> bool:
        return self.stage in (OutageStage.WAITING, OutageStage.RESET)


class OverflowStage(StrEnum):
    """NONE → COMPACTED → LEFT → FRESH, and back to NONE after a stretch of real work."""

    NONE = auto()
    COMPACTED = auto()  # or the agent has had its chance to do that by itself
    LEFT = auto()  # the next attempt begins a fresh conversation
    FRESH = auto()


class Overflow(Struct, frozen=True):
    """What has been done about a full context. `changed` names the files, if they are known."""

    stage: OverflowStage = OverflowStage.NONE
    fresh: int = 0  # conversations that were begun for this reason
    worked: float = 0.0
    looked_at: float = NEVER
    changed: str | None = None


class Remedy(StrEnum):
    """What has been done about the present stall."""

    NONE = auto()
    NUDGED = auto()
    ABANDONED = auto()  # it is left running, since no attempt could follow


class Rung(StrEnum):
    """What has been done about a loop, which outlives an attempt."""

    NONE = auto()
    TOLD = auto()
    RESTARTED = auto()


class Ladder(Struct, frozen=True):
    """What has been tried against stalls, and the seconds of real work since."""

    remedy: Remedy = Remedy.NONE
    rung: Rung = Rung.NONE
    nudges: int = 0
    worked: float = 0.0
    counted_at: float = NEVER
    broke_a_call: bool = False  # with one of those nudges


class Purpose(StrEnum):
    """Why watchrun types."""

    ANSWER = auto()
    NUDGE = auto()
    LOOP = auto()
    CONTINUE = auto()
    COMPACT = auto()
    HAND_BACK = auto()
    CLOSE = auto()  # the closing question
    WAKE = auto()  # its work in the background has ended
    RESUME = auto()  # a resumed agent is told to carry on


class Typing(Struct, frozen=True):
    """Keys of ours that are on their way. `note` is logged once they have arrived."""

    purpose: Purpose
    at: float
    note: Note
    flow: Flow = Flow.GO


class KeyHistory(Struct):
    """Who has typed into this attempt, and when."""

    typing: Typing | None = None
    person_at: float = NEVER
    own_at: float = NEVER
    signalled_at: float = NEVER  # our keys held a Ctrl-C, or another that sends a signal
    answered_at: float = NEVER  # by either, with keys that could answer a prompt
    spent: str = ""  # the id of the prompt that waited then
    is_prompt_wanted: bool = False  # the latest message that it took is the user's
    draft: str = ""  # the text of the prompt at which a person last typed
    replied_at: float = NEVER  # statements up to this time have been dealt with
    reader: tuple[float, Reader] | None = None  # who had the keyboard at that statement
    refused: tuple[float, str] = (NEVER, "")  # when the relay last held keys back, and why
    blocked: str = ""  # why keys that are due cannot be typed
    answers: tuple[str, ...] = ()  # the prompts that were answered since the last real work


class Attempt(Struct):
    """What ends with one worker."""

    launched_at: float = 0.0
    exit_code: int | None = None
    was_ended: bool = False  # by watchrun
    check: Gate = Gate.NONE
    review: Gate = Gate.NONE
    decision: str = ""  # the review's, in words
    verdict: Verdict | None = None
    told: Statement | None = None  # by its messages, which reach the keeper before the judge
    has_turns: bool = False
    needs_telling: bool = False  # it was resumed, and must be typed its message
    owes_a_turn: bool = False  # on a message that it may ignore, and it has said nothing since
    dropped_turn: float | None = None  # the last whose gate did not count
    jobs: tuple[Job, ...] = ()
    background: Background | None = None
    cost: float | None = None
    tokens: int | None = None
    is_answered: bool = False  # by its model, since its last step
    requests: int = 0
    interrupted_at: float = NEVER
    leaving: bool = False  # told to end by a signal: nothing more is started
    keyboard: KeyHistory = field(default_factory=KeyHistory)


class Lifecycle(Struct):
    """Once there is an `ending`, neither a request nor a signal changes it."""

    phase: Phase = Phase.RUNNING
    generation: int = 1
    attempt: int = 1
    current: Attempt = field(default_factory=Attempt)
    deadline: float | None = None  # of the phase
    intent: Intent | None = None
    ending: Ending | None = None
    gate: GateRun = GateRun()
    outage: Outage = Outage()
    overflow: Overflow = Overflow()
    ladder: Ladder = Ladder()
    rounds: int = 0  # results of the gate that counted
    proof: Proof = Proof()
    is_agent: bool = False  # it has a description, or has reported the start of a turn
    wakings: int = 0
    history: tuple[float, ...] = ()  # automatic restarts inside the window
    streak: int = 0  # restarts since an attempt outlived the window
    planned: int = 0  # attempts that were not restarts
    answered: int = 0
    episode: tuple[EventKind | None, str] = (None, "")  # the alert in force, and its subject
    stdin_spent: bool = False
    session: str = ""
    message: str = ""  # what the worker said when a turn last ended
    before_closing: str = ""  # the one that the closing question last followed
    question: str = ""  # such a message, if it asks something that nobody has answered
    task: str = ""
    prompts: tuple[str, ...] = ()  # what was piped or typed to it, with "" for one not known
    advice: Advice | None = None  # what it must hear, until a turn starts on it
    earlier_cost: float | None = None
    earlier_tokens: int | None = None
    earlier_requests: int = 0
    currency: str = DOLLARS
    cost_doubted: bool = False  # it has been said that a cap has nothing to go by

    @property
    def cost(self) -> float | None:
        known = [cost for cost in (self.earlier_cost, self.current.cost) if cost is not None]
        return round(sum(known), 9) if known else None

    @property
    def tokens(self) -> int | None:
        known = [count for count in (self.earlier_tokens, self.current.tokens) if count is not None]
        return sum(known) if known else None
