"""A run as every reader sees it. This is where a verdict expires and a run is found lost."""

from enum import StrEnum, auto

from msgspec import Struct

from watchrun.core.doubts import PassDoubt
from watchrun.core.exits import describe_exit, shell_status
from watchrun.core.model import (
    VERDICT_LIFETIME,
    Activity,
    Assessment,
    Evidence,
    Gate,
    Moment,
    Phase,
    Process,
    Prompt,
    Source,
    State,
    Timeout,
    Transport,
    combined_gate,
)
from watchrun.core.outcome import Outcome
from watchrun.core.policy import UNDECIDED
from watchrun.core.stored.files import Meta, NamedProcess, Pids, Snapshot, outcome_of
from watchrun.core.words.units import DOLLARS, format_duration, format_time, iso

DAY = 86400.0  # a run that ended badly asks for attention this long at most
_ENDED_BADLY = {
    Outcome.LOST: "lost",
    Outcome.OVER_BUDGET: "over budget",
    Outcome.GATE_FAILED: "gate failed",
    Outcome.REJECTED: "gate failed",
    Outcome.GAVE_UP: "gave up",
    Outcome.UNPROVEN: "unproven",
}


class Check(StrEnum):
    """What came of the gate's command, apart from any review."""

    NONE = auto()
    PENDING = auto()
    RUNNING = auto()
    PASSED = auto()
    FAILED = auto()
    NEVER_RAN = auto()  # these two are what becomes of `PENDING` once the run is over
    NO_RESULT = auto()  # it has run, but not to its end on the final work


class VerdictReport(Struct, frozen=True):
    """`expires_at` is null once nothing can change it."""

    state: State
    confidence: float
    expires_at: str | None
    reason: str
    evidence: tuple[Evidence, ...]
    actionable: bool = False


class RunReport(Struct, frozen=True):
    """The public JSON of a run. `attention` says why it needs a person, or is null."""

    outcome: Outcome
    id: int
    name: str
    command: tuple[str, ...]
    cwd: str
    started_at: str
    ended_at: str | None
    detached: bool
    phase: Phase
    generation: int
    attempt: int
    restarts: int
    exit_code: int | None
    exit_status: int | None
    pids: Pids
    process: Process
    activity: Activity
    transport: Transport
    gate: Gate
    review: Gate
    verdict: VerdictReport
    progress_age: float | None
    timeout: Timeout | None
    attention: str | None
    prompt: Prompt | None = None
    stopped: bool = False
    takes_input: bool = False
    gate_command: str | None = None
    gate_rounds: int = 0
    cost: float | None = None
    currency: str = DOLLARS
    tokens: int | None = None
    limit_until: str | None = None
    adopted: str = ""
    survivors: tuple[NamedProcess, ...] = ()
    spared: tuple[NamedProcess, ...] = ()
    agent: str | None = None
    task: str | None = None
    doubts: tuple[PassDoubt, ...] = ()
    rerun_of: int | None = None
    check: Check = Check.NONE

    @property
    def live(self) -> bool:
        return self.phase is not Phase.ENDED and self.process is not Process.LOST

    @property
    def is_unseen(self) -> bool:
        """Whether it asks for attention that being seen will meet."""
        return bool(self.attention) and not self.live and self.outcome is not Outcome.NEEDS_REVIEW

    @property
    def is_doubted(self) -> bool:
        """Doubts stay stored once a person has approved the run, and then count no more."""
        is_open = self.outcome.awaits_decision or self.outcome is Outcome.REJECTED
        return bool(self.doubts) and is_open


def report(meta: Meta, snapshot: Snapshot, held: bool, now: Moment) -> RunReport:
    """`held` says whether the keeper still holds the run's lock."""
    ended = snapshot.phase is Phase.ENDED
    lost = not ended and not held
    found, left = _current(snapshot, lost, now)
    process, outcome = _process(snapshot, lost), outcome_of(snapshot, held)
    gate = combined_gate(snapshot.check, snapshot.review)
    expires_at = None if left is None else iso(now.wall + left)
    return RunReport(
        id=meta.id,
        name=meta.name,
        command=meta.command,
        cwd=meta.cwd,
        started_at=iso(meta.started),
        ended_at=iso(snapshot.written.wall) if ended or lost else None,
        detached=meta.detached,
        phase=snapshot.phase,
        generation=snapshot.generation,
        attempt=snapshot.attempt,
        restarts=max(0, snapshot.attempt - 1 - snapshot.planned),
        exit_code=None if snapshot.exit_code is None else shell_status(snapshot.exit_code),
        exit_status=None if snapshot.status is None else shell_status(snapshot.status),
        pids=Pids() if ended or lost else snapshot.pids,
        process=process,
        activity=found.activity,
        transport=found.transport,
        gate=Gate.PENDING if lost and gate is Gate.RUNNING else gate,
        check=_check(snapshot, ended or lost),
        review=snapshot.review,
        verdict=VerdictReport(
            found.state,
            found.confidence,
            expires_at,
            found.reason,
            found.evidence,
            found.actionable,
        ),
        progress_age=found.progress_age,
        timeout=found.timeout,
        attention=_attention(meta, snapshot, outcome, found, now),
        outcome=outcome,
        prompt=found.prompt,
        stopped=outcome is Outcome.STOPPED,
        takes_input=snapshot.takes_input,
        gate_command=meta.terms.gate or None,
        gate_rounds=snapshot.rounds,
        cost=snapshot.cost,
        currency=snapshot.currency,
        tokens=snapshot.tokens,
        adopted=meta.adopted,
        survivors=snapshot.survivors,
        spared=snapshot.spared,
        agent=meta.terms.agent or None,
        task=_task(meta, snapshot) or None,
        doubts=snapshot.doubts,
        rerun_of=meta.rerun_of or None,
        limit_until=iso(snapshot.limit_until) if snapshot.limit_until and not lost else None,
    )


def _check(snapshot: Snapshot, is_over: bool) -> Check:
    if not is_over or snapshot.check not in (Gate.PENDING, Gate.RUNNING):
        return Check(snapshot.check)
    has_run = snapshot.rounds or snapshot.check is Gate.RUNNING
    return Check.NO_RESULT if has_run else Check.NEVER_RAN


def _task(meta: Meta, snapshot: Snapshot) -> str:
    """The first thing that a rerun is asked may be our own message to carry on."""
    return (meta.rerun_of and meta.terms.task) or snapshot.task or meta.terms.task


def _process(snapshot: Snapshot, lost: bool) -> Process:
    if lost or snapshot.outcome is Outcome.NOT_WATCHED:
        return Process.LOST
    if snapshot.phase in (Phase.PAUSED, Phase.SUSPENDED, Phase.HELD):
        return Process.PAUSED
    running = snapshot.exit_code is None and snapshot.phase is not Phase.ENDED
    return Process.ALIVE if running else Process.DEAD


def _current(snapshot: Snapshot, lost: bool, now: Moment) -> tuple[Assessment, float | None]:
    """The assessment that holds now, and the seconds for which it will."""
    if lost:
        why = "watchrun's keeper went away without recording an exit; the worker's fate is unknown"
        return _fact(State.UNKNOWN, 0.0, why, Activity.UNKNOWN, Transport.DEAD), None
    if snapshot.outcome is Outcome.NOT_WATCHED:
        return _fact(State.UNKNOWN, 0.0, snapshot.note, Activity.UNKNOWN, Transport.UNKNOWN), None
    if snapshot.phase is Phase.ENDED:
        return _fact(State.DEAD, 1.0, snapshot.note), None
    verdict = snapshot.verdict
    found, expires = _from_phase(snapshot), snapshot.written.after(VERDICT_LIFETIME)
    if found is None and verdict and verdict.generation == snapshot.generation:
        found, expires = verdict.assessment, verdict.expires
    left = min(now.until(expires), VERDICT_LIFETIME)
    if left <= 0:
        why = f"the last verdict expired {format_duration(-left)} ago, and no newer one has come"
        return Assessment(State.UNKNOWN, 0.0, why), 0.0
    return found or Assessment(State.UNKNOWN, 0.0, "waiting for the supervisor's verdict"), left


def _from_phase(snapshot: Snapshot) -> Assessment | None:
    """What the lifecycle settles without any sensor."""
    how = "" if snapshot.exit_code is None else describe_exit(snapshot.exit_code)
    match snapshot.phase:
        case Phase.PAUSED:
            return _fact(State.IDLE, 1.0, "paused; no timeout runs until it is resumed")
        case Phase.HELD:
            return _fact(State.IDLE, 1.0, f"{how}; paused before the next attempt")
        case Phase.SUSPENDED:
            return _fact(State.IDLE, 1.0, "suspended by job control; no timeout runs until fg")
        case Phase.GATING:
            does = "is running" if snapshot.check is Gate.RUNNING else "is to follow"
            return _fact(State.DEAD, 1.0, f"{how}; its gate {does}")
        case Phase.REVIEWING:
            did = how if snapshot.exit_code == 0 else "finished its turn"
            return _fact(State.DEAD, 1.0, f"{did}; waits for approve or reject")
        case Phase.BACKOFF if snapshot.limit_until:
            when = format_time(snapshot.limit_until, snapshot.written.wall)
            return _fact(State.IDLE, 1.0, f"{how} at a usage limit; it starts again at {when}")
        case Phase.BACKOFF:
            return _fact(State.DEAD, 1.0, f"{how}; attempt {snapshot.attempt + 1} starts soon")
        case _ if how:
            return _fact(State.DEAD, 1.0, f"{how}; what it left running is being ended")
        case Phase.TERMINATING:
            return _fact(State.UNKNOWN, 0.0, "was told to end, and has not yet")
    return None


def _fact(
    state: State,
    confidence: float,
    reason: str,
    activity: Activity = Activity.QUIET,
    transport: Transport = Transport.HEALTHY,
) -> Assessment:
    evidence = (Evidence(Source.PID, state is State.IDLE, reason),)
    return Assessment(state, confidence, reason, activity, transport, evidence)


def _attention(
    meta: Meta, snapshot: Snapshot, outcome: Outcome, found: Assessment, now: Moment
) -> str | None:
    if outcome is Outcome.NEEDS_REVIEW:
        return "needs review"
    if outcome is not Outcome.RUNNING:
        if now.wall - snapshot.written.wall > DAY:
            return None
        if outcome is Outcome.FAILED and (meta.terms.implied or snapshot.check is Gate.FAILED):
            return "failed"  # of any other failure, whoever typed the command has been told
        return _ENDED_BADLY.get(outcome)
    if found.activity is Activity.WAITING_INPUT and not snapshot.in_hand:
        return "needs input"
    if found.is_undecided:
        return UNDECIDED
    return "stalled" if found.state is State.STALLED else None
