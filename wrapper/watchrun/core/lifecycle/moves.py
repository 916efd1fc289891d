"""Changes of phase that several inputs share."""

from msgspec.structs import replace

from watchrun.core.agent import CARRY_ON
from watchrun.core.exits import REJECTED, shell_status
from watchrun.core.lifecycle.state import (
    Action,
    Advice,
    Context,
    Effect,
    Intent,
    Ladder,
    Lifecycle,
    Note,
    Phase,
    Spending,
    Start,
    Step,
    combined_gate,
)
from watchrun.core.model import Gate

CAPTURE_LIMIT = 8.0


def enter(
    life: Lifecycle, phase: Phase, deadline: float | None = None, **changes: object
) -> Lifecycle:
    return replace(life, phase=phase, deadline=deadline, **changes)


def fenced(life: Lifecycle) -> Lifecycle:
    return replace(life, generation=life.generation + 1)


def then(first: list[Effect], following: Step) -> Step:
    return following[0], [*first, *following[1]]


def nothing(life: Lifecycle, *_: object) -> Step:
    return life, []


def launch(life: Lifecycle, at: Context, resumes: bool = False) -> Step:
    """Only what belongs to the whole run outlives an attempt."""
    guards, agent = at.guards, at.guards.described
    resumes = (resumes or life.attempt > 0) and life.exit_code not in agent.lost_statuses
    resumed = resumes and agent.resuming(life.session)
    must_be_typed = resumed and guards.converses and not agent.resume_takes_message
    fresh = Lifecycle(
        generation=life.generation + bool(life.attempt),
        attempt=life.attempt + 1,
        launched_at=at.now,
        history=life.history,
        streak=life.streak,
        episode=life.episode,
        stdin_spent=life.stdin_spent,
        check=Gate.PENDING if guards.gate else Gate.NONE,
        review=Gate.PENDING if guards.review else Gate.NONE,
        message=life.message,
        session=life.session,
        untold=(life.advice or Advice(CARRY_ON)) if must_be_typed else None,
        rounds=life.rounds,
        gates_dropped=life.gates_dropped,
        planned=life.planned + (life.intent in (Intent.LIMIT, Intent.GATE)),
        outage=replace(life.outage, said=None),
        ladder=Ladder(rung=life.ladder.rung),
        spending=Spending(life.spending.total, doubted=life.spending.doubted),
    )
    start = Start(life.advice, resumes)
    if not life.attempt:
        return fresh, [start, Note("started", "attempt 1 started")]
    how = ", resuming its conversation" if resumed else ""
    if life.stdin_spent and not resumed:
        how = ", without the input that was piped to the last"
    return fresh, [start, Note("restarted", f"attempt {fresh.attempt} started{how}")]


def end(life: Lifecycle, status: int, why: str) -> Step:
    said = (life.gave_up or life.over_budget) and why == life.note  # by the alert just before
    note = Note("ended", f"ended with status {shell_status(status)}" if said else why)
    return enter(life, Phase.ENDED, status=status, note=why), [note]


def end_early(life: Lifecycle, number: int, why: str) -> Step:
    """A run that was cut short never reports success for a gate that it did not pass."""
    unproven = combined_gate(life.check, life.review) not in (Gate.NONE, Gate.PASSED)
    status = life.exit_code or (-number if unproven else 0)
    life, effects = abandon_gate(life)
    return then(effects, end(life, status, why))


def abandon_gate(life: Lifecycle) -> Step:
    """A gate that is cut short after the worker's exit has failed."""
    if life.phase is not Phase.GATING:
        return life, []
    return replace(life, check=Gate.FAILED), [Action.KILL_GATE]


def capture(life: Lifecycle, intent: Intent, at: Context) -> Step:
    return enter(life, Phase.CAPTURING, at.now + CAPTURE_LIMIT, intent=intent), [Action.CAPTURE]


def terminate(life: Lifecycle, at: Context) -> Step:
    return enter(life, Phase.TERMINATING, at.now + at.guards.kill_after), [Action.TERM_TREE]


def call_off(life: Lifecycle, why: str) -> Step:
    return enter(life, Phase.RUNNING, intent=None), [Note("restart_cancelled", why)]


def give_up(life: Lifecycle, why: str) -> Step:
    return replace(life, gave_up=True, note=why), [Note("gave_up", why)]


def conclude(life: Lifecycle) -> Step:
    """The worker has done its work, and its gate command, if any, has passed."""
    did = did_finish(life)
    if life.review is Gate.PENDING:
        note = Note("needs_review", "finished, and waits for approve or reject")
        return enter(life, Phase.REVIEWING), [note]
    if life.review is Gate.FAILED:
        return end(life, REJECTED, f"{did}, but was {life.note}")
    passed = ", and passed its gate" if Gate.PASSED in (life.check, life.review) else ""
    return end(life, 0, f"{did}{passed}")


def did_finish(life: Lifecycle) -> str:
    return "finished its turn" if life.intent is Intent.FINISH else "exited 0"
