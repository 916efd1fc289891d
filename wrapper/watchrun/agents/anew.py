"""The command line of a fresh conversation that takes over from a full one."""

from collections.abc import Collection

from watchrun.agents import command_line
from watchrun.agents.command_line import Argument
from watchrun.agents.description import CommandSyntax, Words, matches
from watchrun.core.agent import MESSAGE, NEW_SESSION


def words(arguments: list[Argument], agent: CommandSyntax, facts: Collection[str]) -> Words:
    """The user's own words, with a place for our message.

    The message follows the task. Without one, an agent with an input box is typed the message.
    """
    arguments = [it for it in arguments if it.flag not in agent.session or it.value == NEW_SESSION]
    typed = list(command_line.unparse(arguments))
    if task := _task(arguments, agent):
        at = max(at for at, word in enumerate(typed) if word.endswith(task))
        return (*typed[:at], f"{typed[at]}\n\n{MESSAGE}", *typed[at + 1 :])
    is_unclear = any(it.is_operand or it.is_open or it.flag in agent.once for it in arguments)
    if "interactive" in facts or is_unclear or matches(agent.fed, facts):
        return tuple(typed)
    last = max((at for at, each in enumerate(arguments) if each.is_subcommand), default=-1)
    flag = agent.prompts[:1] if last < 0 else ()
    before, after = arguments[: last + 1], arguments[last + 1 :]
    return (*command_line.unparse(before), *flag, MESSAGE, *command_line.unparse(after))


def _task(arguments: list[Argument], agent: CommandSyntax) -> str:
    """A task of one word, or in a script without spaces, is known by its place."""
    operands = [each.words[0] for each in arguments if each.is_operand and each.words != ("--",)]
    takes_operand = not agent.prompts or any(each.is_subcommand for each in arguments)
    by_place = operands[-1] if takes_operand and operands and operands[-1] != "-" else ""
    named = command_line.last_value(arguments, *agent.prompts)
    return named or command_line.task(arguments, agent) or by_place
