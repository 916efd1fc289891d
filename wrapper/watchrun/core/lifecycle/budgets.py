"""The limits on a run's time, cost and memory."""

from msgspec.structs import replace

from watchrun.core.lifecycle import moves, restarts
from watchrun.core.lifecycle.moves import fenced, then
from watchrun.core.lifecycle.state import FINAL, Context, Intent, Lifecycle, Note, Phase, Step
from watchrun.core.policy import Restart
from watchrun.core.units import format_size, format_time

COST_EXPECTED_WITHIN = 300.0
NO_COST = "has reported no cost, so --max-cost has had no effect"
# A paused run spends nothing, and is a person's to resume. A finished one waits only for a review.
_EXEMPT = (Phase.PAUSED, Phase.SUSPENDED, Phase.HELD, Phase.REVIEWING, Phase.ENDED)


def charge(life: Lifecycle, cost: float | None) -> Lifecycle:
    """An attempt's total never falls, whichever source reports it last."""
    known = life.spending.attempt
    if cost is None or (known is not None and cost <= known):
        return life
    return replace(life, spending=replace(life.spending, attempt=cost))


def cost_excess(life: Lifecycle, at: Context) -> str:
    total, most = life.spending.total or 0.0, at.guards.max_cost
    return f"has cost {total:g}, over its cap of {most:g}" if 0 < most < total else ""


def _lateness(at: Context) -> str:
    deadline, wall = at.guards.deadline, at.moment.wall
    return f"passed its deadline of {format_time(deadline, wall)}" if 0 < deadline <= wall else ""


def overspent(life: Lifecycle, why: str) -> Step:
    life = replace(life, over_budget=True, note=why, intent=Intent.BUDGET)
    return fenced(life), [Note("over_budget", why)]


def enforce(life: Lifecycle, at: Context, memory: int = 0) -> Step:
    if life.phase in _EXEMPT or life.intent in (Intent.STOP, *FINAL):
        return life, []
    if why := _lateness(at) or cost_excess(life, at):
        return _end(life, why, at)
    most = at.guards.max_memory
    if not 0 < most < memory or life.phase is not Phase.RUNNING:
        return life, []
    why = f"held {format_size(memory)} of memory, over its cap of {format_size(most)}"
    allowed = at.guards.restart is not Restart.NO and restarts.within_limit(life, at.now, at.guards)
    if not allowed or life.leaving or not restarts.can_start_again(life, at.guards):
        return _end(life, why, at)
    note = Note("over_budget", f"{why}; restarting it")
    return then([note], moves.capture(fenced(life), Intent.MEMORY, at))


def _end(life: Lifecycle, why: str, at: Context) -> Step:
    life, effects = overspent(life, why)
    if life.phase in (Phase.CAPTURING, Phase.TERMINATING):
        return life, effects
    if life.phase in (Phase.RUNNING, Phase.CONFIRMING):
        return then(effects, moves.capture(life, Intent.BUDGET, at))
    life, killed = moves.abandon_gate(life)
    return then([*effects, *killed], moves.terminate(life, at))


def doubt_the_cap(life: Lifecycle, at: Context) -> Step:
    """Says once that a cap on cost has had nothing to go by."""
    spending = life.spending
    if not at.guards.max_cost or spending.total is not None or spending.doubted:
        return life, []
    if life.exit_code is None and at.now - life.launched_at < COST_EXPECTED_WITHIN:
        return life, []
    note = Note("cost_unknown", NO_COST)
    return replace(life, spending=replace(spending, doubted=True)), [note]
