"""An agent's own arguments: which are flags, which is the task, and where more may go.

A restart leaves out the task and keeps every other word, in its order. A flag that the description
does not list may take any number of the words after it. Where that leaves the task in doubt, the
command line is not rewritten at all.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from watchrun.agents.description import CommandSyntax, Words


class Argument(NamedTuple):
    """A flag with its values, a subcommand, or an operand. `words` are exactly as typed.

    In a cluster such as `-pc`, the first flag carries the words and the others have none.
    A flag is `open` if it is not known, and plain words follow that may or may not be its own.
    """

    words: Words
    flag: str = ""
    value: str = ""
    is_subcommand: bool = False
    is_open: bool = False

    @property
    def is_operand(self) -> bool:
        return not self.flag and not self.is_subcommand


END_OF_FLAGS = Argument(("--",))


def option(flag: str, value: str) -> Argument:
    return Argument((flag, value), flag, value)


def parse(words: Words, agent: CommandSyntax) -> list[Argument]:
    parsed: list[Argument] = []
    at = 0
    while at < len(words):
        word, at = words[at], at + 1
        if word == "--":
            return [*parsed, END_OF_FLAGS, *(Argument((each,)) for each in words[at:])]
        subcommands = () if any(each.is_operand for each in parsed) else agent.tasks
        if not _is_flag(word):
            parsed.append(Argument((word,), is_subcommand=word in subcommands))
            continue
        *switches, (flag, attached) = _cluster(word, agent)
        is_known = flag in agent.flags
        is_whole = attached is not None and (is_known or "=" in word)
        values = () if is_whole else _values(flag, words[at:], agent, subcommands)
        at += len(values)
        value = " ".join(values if is_known else values[:1]) if attached is None else attached
        last = Argument((), flag, value, is_open=bool(values) and not is_known)
        found = [*(Argument((), name) for name, _ in switches), last]
        parsed += [found[0]._replace(words=(word, *values)), *found[1:]]
    return parsed


def _is_flag(word: str) -> bool:
    """A text such as "- be brief" is none."""
    return bool(re.fullmatch(r"--?[^\s=-][^\s=]*(=.*)?|-\w.*", word, re.DOTALL))


def _cluster(word: str, agent: CommandSyntax) -> Iterator[tuple[str, str | None]]:
    """Each flag in one word, and the value that is attached to the last."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        yield flag, value if equals else None
        return
    for at in range(1, len(word)):
        flag, rest = f"-{word[at]}", word[at + 1 :]
        if flag not in agent.switches or rest.startswith("="):
            yield flag, rest.removeprefix("=") if rest else None
            return
        yield flag, None


def _values(flag: str, rest: Words, agent: CommandSyntax, subcommands: Words) -> Words:
    """The words that follow a flag and belong to it, or may."""
    first = rest[0] if rest else "--"
    if flag in agent.switches:
        return rest[:1] if first in agent.switch_values else ()
    if flag in agent.flags and flag not in agent.lists:
        return rest[:1] if _is_plain(first) or re.fullmatch(r"-[\d.]+", first) else ()
    stops = () if flag in agent.lists else subcommands
    ends = (at for at, word in enumerate(rest) if not _is_plain(word) or word in stops)
    return rest[: next(ends, len(rest))]


def _is_plain(word: str) -> bool:
    return word != "--" and not _is_flag(word)


def unparse(arguments: list[Argument]) -> Words:
    return tuple(word for argument in arguments for word in argument.words)


def facts(arguments: list[Argument]) -> set[str]:
    """What conditions are matched against: each subcommand, each flag, and `FLAG VALUE`."""
    found = {each.words[0] for each in arguments if each.is_subcommand}
    found |= {each.flag for each in arguments if each.flag}
    found |= {"with operand" for each in arguments if each.is_operand and each != END_OF_FLAGS}
    return found | {f"{each.flag} {each.value}" for each in arguments if each.value}


def last_value(arguments: list[Argument], *flags: str) -> str:
    return next((each.value for each in reversed(arguments) if each.flag in flags), "")


def task(arguments: list[Argument], agent: CommandSyntax) -> str:
    """A task is a sentence, given as an operand or after one of the agent's flags for it."""
    given = [each.words[0] for each in arguments if each.is_operand]
    given += [each.value for each in arguments if each.flag in agent.prompts]
    return next((text for text in given if " " in text), "")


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


def with_value(arguments: list[Argument], flag: str, value: str) -> list[Argument]:
    """A flag that is there already keeps its place, where it may be what ends a list."""
    if not any(each.flag == flag for each in arguments):
        return with_added(arguments, [option(flag, value)])
    return [option(flag, value) if each.flag == flag else each for each in arguments]


def resumed(arguments: list[Argument], template: Words, agent: CommandSyntax) -> Words:
    """Fill in `$flags`, `$operands` and `$words`, which is both.

    Flags that came before a subcommand stay before it.
    """
    first = next((at for at, each in enumerate(arguments) if each.is_subcommand), 0)
    before, after = _kept(arguments[:first], agent), _kept(arguments[first:], agent)
    parts = {
        "$flags": unparse([each for each in after if each.flag]),
        "$operands": unparse([each for each in after if each.is_operand]),
        "$words": unparse(after),
    }
    return (*unparse(before), *(word for each in template for word in parts.get(each, (each,))))


def _kept(arguments: list[Argument], agent: CommandSyntax) -> list[Argument]:
    """Without what is for the first start only. A cluster that loses a flag is written out."""
    groups: list[list[Argument]] = []
    for each in arguments:
        groups.append([each]) if each.words else groups[-1].append(each)
    kept: list[Argument] = []
    for group in groups:
        left = [each for each in group if each.flag not in (*agent.once, *agent.session)]
        if left != group:
            *switches, last = group
            word, *values = group[0].words
            words: dict[Argument, Words] = {each: (each.flag,) for each in switches}
            words[last] = (f"-{word[len(group) :]}", *values)
            left = [each._replace(words=words[each]) for each in left]
        kept += (each for each in left if not each.is_subcommand)
    return kept


def doubt(arguments: list[Argument], template: Words, agent: CommandSyntax) -> str:
    """The flag that would have to be guessed at to resume by this template, if there is one."""
    unknown = [each for each in arguments if each.flag and each.flag not in agent.flags]
    has_task = task(arguments, agent) or last_value(arguments, *agent.prompts)
    keeps_all = "$words" in template or ("$operands" not in template and has_task)
    for each in unknown:
        if (each.is_open and not keeps_all) or _may_spell(each.flag, (*agent.once, *agent.session)):
            return each.flag
    # A flag that is left out may have been all that kept an operand from being taken for a value.
    again = parse(resumed(arguments, template, agent), agent)
    typed = {each.words for each in arguments if each.words}
    greedy = {each.flag for each in unknown} | set(agent.lists)
    grown = (each for each in again if each.flag in greedy and each.words[1:])
    return next((each.flag for each in grown if each.words not in typed), "")


def _may_spell(flag: str, known: Words) -> bool:
    """Some parsers take `--mess` for `--message`, and some `--sessionId` for `--session-id`."""
    letters = flag.replace("-", "").lower()
    return len(letters) > 1 and any(it.replace("-", "").startswith(letters) for it in known)
