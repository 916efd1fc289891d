"""An agent's own arguments: which are flags, which is the task, and where more may go."""

from collections.abc import Iterator
from typing import NamedTuple

from watchrun.agents.description import CommandSyntax, Words


class Argument(NamedTuple):
    """A flag with its values, a subcommand, or an operand. `words` are exactly as typed."""

    words: Words
    flag: str = ""
    value: str = ""
    is_subcommand: bool = False

    @property
    def is_operand(self) -> bool:
        return not self.flag and not self.is_subcommand


END_OF_FLAGS = Argument(("--",))


def parse(words: Words, agent: CommandSyntax) -> list[Argument]:
    parsed: list[Argument] = []
    at = 0
    while at < len(words):
        word, at = words[at], at + 1
        if word == "--":
            return [*parsed, END_OF_FLAGS, *(Argument((each,)) for each in words[at:])]
        if not _is_flag(word):
            leads = not any(each.is_operand for each in parsed)
            parsed.append(Argument((word,), is_subcommand=leads and word in agent.tasks))
            continue
        *switches, (flag, attached) = _cluster(word, agent)
        start = at
        if attached is None and flag not in agent.switches:
            most = len(words) if flag in agent.lists else min(at + 1, len(words))
            while at < most and not _is_flag(words[at]):
                at += 1
        # The first flag of a cluster carries the word, and the others only say that they are there.
        value = " ".join(words[start:at]) if attached is None else attached
        found = [*(Argument((), name) for name, _ in switches), Argument((), flag, value)]
        parsed += [found[0]._replace(words=(word, *words[start:at])), *found[1:]]
    return parsed


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _cluster(word: str, agent: CommandSyntax) -> Iterator[tuple[str, str | None]]:
    """Each flag in one word, and the value that is attached to the last."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        yield flag, value if equals else None
        return
    for at in range(1, len(word)):
        flag, rest = f"-{word[at]}", word[at + 1 :]
        if flag not in agent.switches:
            yield flag, rest.removeprefix("=") if rest else None
            return
        yield flag, None


def unparse(arguments: list[Argument]) -> Words:
    return tuple(word for argument in arguments for word in argument.words)


def facts(arguments: list[Argument]) -> set[str]:
    """What conditions are matched against: each subcommand, each flag, and `FLAG VALUE`."""
    found = {each.words[0] for each in arguments if each.is_subcommand}
    found |= {each.flag for each in arguments if each.flag}
    return found | {f"{each.flag} {each.value}" for each in arguments if each.value}


def last_value(arguments: list[Argument], *flags: str) -> str:
    return next((each.value for each in reversed(arguments) if each.flag in flags), "")


def with_added(arguments: list[Argument], added: list[Argument]) -> list[Argument]:
    """Add flags after the last of their kind, or else after all others.

    Some parsers let a flag after a subcommand replace every use of it before the subcommand.
    """
    for argument in added:
        same = [at + 1 for at, each in enumerate(arguments) if each.flag == argument.flag]
        end = arguments.index(END_OF_FLAGS) if END_OF_FLAGS in arguments else len(arguments)
        at = same[-1] if same and argument.flag else end
        arguments = [*arguments[:at], argument, *arguments[at:]]
    return arguments


def resumed(arguments: list[Argument], template: Words, agent: CommandSyntax) -> Words:
    """Fill in `$flags` and `$operands`. Every flag is kept but those for the first start only.

    Flags that came before a subcommand stay before it.
    """
    first = next((at for at, each in enumerate(arguments) if each.is_subcommand), 0)
    dropped = {*agent.once, *agent.session}
    parts = {
        "$flags": _flags(arguments[first:], dropped),
        "$operands": unparse([each for each in arguments if each.is_operand]),
    }
    filled = (word for each in template for word in parts.get(each, (each,)))
    return (*_flags(arguments[:first], dropped), *filled)


def _flags(arguments: list[Argument], dropped: set[str]) -> Words:
    words: list[str] = []
    for at, each in enumerate(arguments):
        in_cluster = not each.words or (at + 1 < len(arguments) and not arguments[at + 1].words)
        if each.flag and each.flag not in dropped:
            words += filter(None, (each.flag, each.value)) if in_cluster else each.words
    return tuple(words)
