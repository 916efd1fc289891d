"""An agent's own caps, and whether watchrun's can work for it.

An agent counts toward its cap from each start. So a later attempt is given only what is left, and
where that cannot be told, there is no later attempt.
"""

import math
import os
from collections.abc import Collection, Iterator
from typing import Any

from watchrun.agents import command_line
from watchrun.agents.command_line import Argument
from watchrun.agents.description import Cap, Description, matches
from watchrun.agents.hook import lookup
from watchrun.core.agent import LEFT_OF, Counted, OwnCap
from watchrun.core.errors import UserError
from watchrun.core.policy import Launch, Meaning

UNDESCRIBED = "without --agent auto"
_FLAGS = {"cost": "--max-cost", "tokens": "--max-tokens"}


def found(
    agent: Description, arguments: list[Argument], facts: Collection[str], settings: dict[str, Any]
) -> Iterator[OwnCap]:
    """Also those that are not seen to be set, since the agent may yet say that it reached one."""
    for cap in (each for each in agent.cap if each.applies(facts)):
        sources = {
            cap.flag: command_line.last_value(arguments, cap.flag),
            cap.variable: os.environ.get(cap.variable, ""),
            cap.setting: str(lookup(settings, cap.setting) or ""),
        }
        name, text = next(((it, text) for it, text in sources.items() if it and text), ("", ""))
        most = _number(text)
        is_set = matches(cap.given, facts) or (bool(text) and (most is None or most > 0))
        yield OwnCap(
            cap.name or name or cap.flag or cap.setting, is_set, (most or 0.0) * is_set,
            cap.counts if most else None, cap.flag, cap.reached, cap.status,
        )  # fmt: skip


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def with_max_cost(
    agent: Description, arguments: list[Argument], facts: Collection[str], most: float
) -> list[Argument]:
    """An agent that tells its cost only as it exits must stop by itself."""
    for cap in filter(_caps_cost, agent.cap):
        theirs = _number(command_line.last_value(arguments, cap.flag) or "1e99")
        if cap.applies(facts) and theirs and 0 < most < theirs:
            arguments = command_line.with_value(arguments, cap.flag, f"{most:.12g}")
    return arguments


def _caps_cost(cap: Cap) -> bool:
    return cap.counts is Counted.COST and bool(cap.flag)


def for_later(arguments: list[Argument], caps: tuple[OwnCap, ...]) -> list[Argument]:
    for cap in caps:
        if cap.flag and cap.counts and cap.is_set:
            arguments = command_line.with_value(arguments, cap.flag, LEFT_OF + cap.flag)
    return arguments


def refuse_idle(
    launch: Launch, name: str, unreported: dict[str, str], typed: Collection[str]
) -> None:
    """`unreported` says why the agent will not tell its `cost` or its `tokens`.

    One config may cap both for all agents, so a cap from there may be idle beside one that works.
    """
    if any(rule.meaning is Meaning.COST for rule in launch.policy.rules):
        unreported = {what: why for what, why in unreported.items() if what != "cost"}
    given = {"cost": launch.guards.max_cost, "tokens": launch.guards.max_tokens}
    has_one = any(most and what not in unreported for what, most in given.items())
    for what, why in unreported.items():
        if given[what] and (_FLAGS[what][2:] in typed or not has_one):
            other = next((_FLAGS[it] for it in _FLAGS if it not in unreported), "--deadline")
            cause = f"{name} reports no {what} {why}".strip()
            remedy = "add that" if why == UNDESCRIBED else f"use {other} instead"
            if why != UNDESCRIBED and unreported.get("tokens") == UNDESCRIBED:
                remedy = "use --agent auto --max-tokens N instead"
            raise UserError(f"{_FLAGS[what]} cannot work, since {cause}; {remedy}")
