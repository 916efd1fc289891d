"""What a description adds to one invocation. None of the user's files is ever written."""

import json
import os
from collections.abc import Collection
from typing import Any, NamedTuple

from watchrun.agents import command_line
from watchrun.agents.command_line import Argument
from watchrun.agents.description import Addition, Description
from watchrun.agents.templates import Values, expand_path, json_object, merged
from watchrun.system.debug import suppress


class Invocation(NamedTuple):
    arguments: list[Argument]
    environment: dict[str, str]
    hooked: bool


def own_settings(agent: Description, arguments: list[Argument]) -> dict[str, Any]:
    """The agent's settings as it will see them. It reports a broken file itself."""
    sources = [str(expand_path(each, os.environ)) for each in agent.settings.files]
    if agent.settings.flag:
        sources.append(command_line.last_value(arguments, agent.settings.flag))
    settings: dict[str, Any] = {}
    for source in sources:
        table = json_object(source)
        if table is None and os.path.isfile(source):
            with suppress(OSError), open(source, encoding="utf-8-sig", errors="replace") as file:
                table = json_object(file.read())
        settings = merged(table or {}, settings)
    return settings


def invoke(
    agent: Description, arguments: list[Argument], facts: Collection[str], values: Values
) -> Invocation:
    environment: dict[str, str] = {}
    hooked = False
    for addition in (each for each in agent.add if each.applies(facts)):
        if addition.json:
            if (text := _merged_json(addition, arguments, environment, values)) is None:
                continue
            if addition.variable:
                environment[addition.variable] = text
            else:
                arguments = command_line.with_value(arguments, addition.flag, text)
        added = command_line.parse(tuple(map(values.fill, addition.args)), agent.command)
        arguments = command_line.with_added(arguments, added)
        hooked |= addition.hooks
    return Invocation(arguments, environment, hooked)


def _merged_json(
    addition: Addition, arguments: list[Argument], environment: dict[str, str], values: Values
) -> str | None:
    """None if the user's own value is not JSON, and so must be left as it is."""
    if addition.variable:
        theirs = (os.environ | environment).get(addition.variable)
    else:
        theirs = command_line.last_value(arguments, addition.flag)
    if (table := json_object(theirs or "{}")) is None:
        return None
    return json.dumps(merged(values.fill_object(addition.json), table), separators=(",", ":"))
