"""The limits on a run's time, cost, tokens and memory, and those that an agent keeps itself."""

import re

from watchrun.core.agent import Counted, OwnCap
from watchrun.core.events import EventKind
from watchrun.core.lifecycle import endings, restarts
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.inputs import Heard
from watchrun.core.lifecycle.state import HALTED, Intent, Lifecycle
from watchrun.core.model import Phase, Statement
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Guards, Restart
from watchrun.core.words.units import format_cost, format_size, format_time

COST_EXPECTED_WITHIN = 300.0
LEAST_LEFT = 1e-6  # less would be written as 0, which is no cap to most programs
# A paused run spends nothing, and is a person's to resume. A finished one waits only for a review.
_EXEMPT = (*HALTED, Phase.HELD, Phase.REVIEWING)


def charge(run: Draft, cost: float | None) -> None:
    """An attempt's total never falls, whichever source reports it last."""
    if cost is not None:
        run.attempt.cost = max(cost, run.attempt.cost or 0.0)


def heard(run: Draft, news: Heard) -> None:
    charge(run, news.cost)
    run.attempt.tokens = run.attempt.tokens if news.tokens is None else news.tokens
    run.attempt.requests = max(news.requests, run.attempt.requests)
    run.life.currency = news.currency or run.life.currency


def carry_over(life: Lifecycle) -> None:
    """For the moment before the next attempt replaces this one."""
    life.earlier_cost, life.earlier_tokens = life.cost, life.tokens
    life.earlier_requests += life.current.requests


def used(life: Lifecycle) -> dict[Counted, float]:
    requests = life.earlier_requests + life.current.requests
    return {Counted.COST: life.cost or 0.0, Counted.REQUESTS: requests}


def excess(run: Draft) -> str:
    life, guards = run.life, run.guards
    if 0 < guards.max_cost < (cost := life.cost or 0.0):
        total, most = (format_cost(it, life.currency) for it in (cost, guards.max_cost))
        return f"has cost {'just over' if total == most else f'{total}, over'} its cap of {most}"
    if 0 < guards.max_tokens < (tokens := life.tokens or 0):
        return f"has used {tokens:,} tokens, over its cap of {guards.max_tokens:,}"
    for cap in guards.described.caps:  # one that no flag can lower is kept for the agent
        if life.attempt > 1 and not cap.flag and _left(life, cap) < 0:
            return _used_up(life, cap)
    return ""


def _left(life: Lifecycle, cap: OwnCap) -> float:
    return cap.most - used(life)[cap.counts] if cap.is_set and cap.counts else float("inf")


def _used_up(life: Lifecycle, cap: OwnCap) -> str:
    most = format_cost(cap.most, life.currency) if cap.counts is Counted.COST else f"{cap.most:g}"
    return f"has used up its {cap.name}" + f" of {most}" * bool(cap.most)


def own_cap_met(run: Draft, fatal: Statement | None) -> str:
    """By the words or the status with which the agent has exited."""
    for cap in run.guards.described.caps:
        has_said = fatal and any(re.search(pattern, fatal.text) for pattern in cap.reached)
        if has_said or run.attempt.exit_code in cap.statuses:
            return _used_up(run.life, cap)
    return ""


def nothing_left(run: Draft) -> str:
    """Why another start would give the agent more than a cap of its own allows, if it would."""
    for cap in run.guards.described.caps:
        if _left(run.life, cap) < LEAST_LEFT:
            return _used_up(run.life, cap)
        if cap.is_set and not _is_counted(run, cap) and run.life.intent is not Intent.RESTART:
            return f"has not told how much of its {cap.name} is left, which a new start would renew"
    return ""


def _is_counted(run: Draft, cap: OwnCap) -> bool:
    """An agent that tells its cost as it exits does not when it is killed."""
    attempt, agent = run.attempt, run.guards.described
    is_heard = bool(run.life.session or attempt.tokens) or not agent.hooked  # hooks may be ignored
    tells_tokens = agent.tells_tokens and is_heard
    if cap.counts is Counted.COST:
        return attempt.cost is not None or (tells_tokens and not attempt.tokens)
    return cap.counts is not None and tells_tokens


def before_another_start(run: Draft) -> None:
    """Once the tree is gone. No attempt starts that would be ended at once, or renew a cap."""
    enforce(run)
    if not _is_exempt(run) and not run.attempt.leaving and (why := nothing_left(run)):
        endings.wind_up(run, Ending(Outcome.OVER_BUDGET, why))


def _is_exempt(run: Draft) -> bool:
    return run.phase in _EXEMPT or bool(run.life.ending) or run.life.intent is Intent.FINISH


def _lateness(run: Draft) -> str:
    deadline, wall = run.guards.deadline, run.moment.wall
    return f"passed its deadline of {format_time(deadline, wall)}" if 0 < deadline <= wall else ""


def enforce(run: Draft, memory: int = 0) -> None:
    if _is_exempt(run):
        return
    most = run.guards.max_memory
    if why := _lateness(run) or excess(run):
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
    """Says once that a cap on cost or tokens has had nothing to go by."""
    life, attempt = run.life, run.attempt
    is_due = attempt.exit_code is not None or run.now - attempt.launched_at >= COST_EXPECTED_WITHIN
    if is_due and not life.cost_doubted and (why := idle_caps(life, run.guards)):
        life.cost_doubted = True
        run.note(EventKind.COST_UNKNOWN, why)


def idle_caps(life: Lifecycle, guards: Guards) -> str:
    """A cap beside one that has something to go by is no cause for an alert."""
    caps = ("cost", guards.max_cost, life.cost), ("tokens", guards.max_tokens, life.tokens)
    given = {what: total for what, most, total in caps if most}
    if any(total is not None for total in given.values()):
        return ""
    return "; ".join(f"has reported no {it}, so --max-{it} has had no effect" for it in given)
