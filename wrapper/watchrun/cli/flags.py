"""The flags of a launch, as argparse reads them."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from watchrun.cli.options import GROUPS, OPTIONS, Option, Settings, only, parse_timeout
from watchrun.cli.values import parse_word
from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.policy import Restart


class UsageError(UserError):
    pass


class _Combining(argparse.Action):
    """Stores what `combine` makes of all the values so far. argparse would keep only the last."""

    combine: Callable[[Sequence[Any]], object] = staticmethod(only)

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        found: argparse.Namespace,
        value: Any,
        option_string: str | None = None,
    ) -> None:
        given = vars(found).setdefault("every_value", {}).setdefault(self.dest, [])
        given.append(value)
        try:
            setattr(found, self.dest, self.combine(given))
        except UserError as error:
            raise argparse.ArgumentError(self, str(error)) from error


class FlagParser(argparse.ArgumentParser):
    """One line for a mistake, and no abbreviations, which a later flag could make ambiguous.

    A flag that names no action of its own is refused if it is given two values.
    """

    def __init__(self, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        super().__init__(allow_abbrev=False, **options)
        self.register("action", None, _Combining)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')} (see {self.prog} --help)")

    def parse(self, words: list[str]) -> argparse.Namespace:
        found, extra = self.parse_known_args(words)
        if extra and extra[0].startswith("-"):
            flag = extra[0].partition("=")[0]
            self.error(f'unknown option "{flag}"{did_you_mean(flag, self._option_string_actions)}')
        if extra:
            self.error(f'unexpected argument "{extra[0]}"')
        return found


def checked(parse: Callable[[str], object]) -> Callable[[str], object]:
    def read(text: str) -> object:
        try:
            return parse(text)
        except UserError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return read


def _add(group: argparse._ActionsContainer, options: Iterable[Option]) -> None:
    for option in options:
        flag, key = f"--{option.key}", option.key
        if not option.parse:
            switch = argparse.BooleanOptionalAction
            group.add_argument(flag, dest=key, action=switch, help=option.help)
            continue
        action: Any = group.add_argument(
            flag, dest=key, metavar=option.metavar, type=checked(option.parse), help=option.help
        )
        action.combine = option.combine
        if key == "restart":
            action.completer = lambda **_: list(Restart)


def add_verdict_flags(parser: FlagParser) -> None:
    group = parser.add_argument_group("the verdict")
    _add(group, GROUPS["the verdict"])
    group.add_argument(
        "--timeout", metavar="KIND=DUR", action="append", type=checked(parse_timeout), default=[],
        help="limit for a kind of wait, such as remote=10m or human_confirm=3m; repeatable",
    )  # fmt: skip
    group = parser.add_argument_group("config")
    word = checked(parse_word)
    group.add_argument(
        "--profile", metavar="NAME", type=word, help="use this profile of the config"
    )
    group.add_argument(
        "--config", metavar="FILE", type=word, help="use this file, not the project's"
    )


def add_launch_flags(parser: FlagParser) -> None:
    for title, options in GROUPS.items():
        if title != "the verdict":
            _add(parser.add_argument_group(title), options)
    add_verdict_flags(parser)
    parser.add_argument("--no-config", action="store_true", help="look for no config file")


def settings_of(found: argparse.Namespace) -> Settings:
    given = {key: each for key, each in vars(found).items() if key in OPTIONS and each is not None}
    return given | {"timeouts": dict(found.timeout), "flags": tuple(given)}
