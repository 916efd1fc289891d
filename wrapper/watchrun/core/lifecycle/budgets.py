"""The limits on a run's time, cost and memory."""

from watchrun.core.events import EventKind
from watchrun.core.lifecycle import endings, restarts
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.state import HALTED, Intent
from watchrun.core.model import Phase
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Restart
from watchrun.core.words.units import format_size, format_time

COST_EXPECTED_WITHIN = 300.0
NO_COST = "has reported no cost, so --max-cost has had no effect"
# A paused run spends nothing, and is a person's to resume. A finished one waits only for a review.
_EXEMPT = (*HALTED, Phase.HELD, Phase.REVIEWING)


def charge(run: Draft, cost: float | None) -> None:
    """An attempt's total never falls, whichever source reports it last."""
    if cost is not None:
        run.attempt.cost = max(cost, run.attempt.cost or 0.0)


def cost_excess(run: Draft) -> str:
    total, most = run.life.cost or 0.0, run.guards.max_cost
    return f"has cost {total:g}, over its cap of {most:g}" if 0 < most < total else ""


def _lateness(run: Draft) -> str:
    deadline, wall = run.guards.deadline, run.moment.wall
    return f"passed its deadline of {format_time(deadline, wall)}" if 0 < deadline <= wall else ""


def enforce(run: Draft, memory: int = 0) -> None:
    if run.phase in _EXEMPT or run.life.ending or run.life.intent is Intent.FINISH:
        return
    most = run.guards.max_memory
    if why := _lateness(run) or cost_excess(run):
        endings.wind_up(run, Ending(Outcome.OVER_BUDGET, why))
    elif 0 < most < memory and run.phase is Phase.RUNNING:
        why = f"held {format_size(memory)} of memory, over its cap of {format_size(most)}"
        allowed = run.guards.restart is not Restart.NO and not restarts.refusal(run)
        if allowed and not run.attempt.leaving and restarts.can_start_again(run):
            run.note(EventKind.OVER_BUDGET, f"{why}; restarting it")
            endings.clear_tree(run, Intent.MEMORY)
        else:
            endings.wind_up(run, Ending(Outcome.OVER_BUDGET, why))


def doubt_the_cap(run: Draft) -> None:
    """Says once that a cap on cost has had nothing to go by."""
    life, attempt = run.life, run.attempt
    is_due = attempt.exit_code is not None or run.now - attempt.launched_at >= COST_EXPECTED_WITHIN
    if run.guards.max_cost and life.cost is None and not life.cost_doubted and is_due:
        life.cost_doubted = True
        run.note(EventKind.COST_UNKNOWN, NO_COST)
