"""What one TOML file says of an agent. docs/descriptions.md explains each key."""

import re
from collections.abc import Collection
from typing import Literal

from msgspec import Struct, field

from watchrun.core.agent import Counted

Words = tuple[str, ...]


class Table(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Conditional(Table, frozen=True, kw_only=True):
    """It applies if some fact of the launch matches `when`, and none matches `unless`."""

    when: Words = ()
    unless: Words = ()

    def applies(self, facts: Collection[str]) -> bool:
        return (not self.when or matches(self.when, facts)) and not matches(self.unless, facts)


def matches(patterns: Words, facts: Collection[str]) -> bool:
    return any(re.fullmatch(pattern, fact, re.DOTALL) for pattern in patterns for fact in facts)


class CommandSyntax(Table, frozen=True):
    """How to read the agent's command line. Nothing is assumed of a flag that is not listed."""

    programs: Words = ()
    packages: Words = ()
    tasks: Words = ()
    chores: Words = ()
    headless: Words = ()
    fed: Words = ()
    continues: Words = ()
    prompts: Words = ()
    switches: Words = ()
    switch_values: Words = ()
    options: Words = ()
    lists: Words = ()
    session: Words = ()
    once: Words = ()
    lost: tuple[int, ...] = ()

    @property
    def flags(self) -> Words:
        """All that are known. Those in neither `switches` nor `lists` take one value."""
        return self.switches + self.options + self.lists + self.prompts + self.session + self.once


class Version(Table, frozen=True):
    since: str
    before: str = ""
    args: Words = ("--version",)
    pattern: str = r"(\d+(?:\.\d+)+)"


class Keys(Table, frozen=True):
    interrupt: str = ""
    clear: str = ""
    carry_on: str = field(default="", name="continue")
    compact: str = ""
    dismiss: Words = ()


class Addition(Conditional, frozen=True):
    """Arguments, or JSON to merge into the value of a `flag` or an environment `variable`."""

    args: Words = ()
    json: str = ""
    flag: str = ""
    variable: str = ""
    hooks: bool = False


class Resume(Conditional, frozen=True):
    args: Words


class Wording(Conditional, frozen=True):
    after_failure: bool = False
    fatal: Words = ()
    limit: Words = ()
    full: Words = ()
    error: Words = ()
    working: Words = ()
    answered: Words = ()
    turn_done: Words = ()
    cost: Words = ()
    noise: Words = ()


class Translation(Table, frozen=True):
    """What to `send` for a JSON object in which each field of `match` has its pattern."""

    match: dict[str, str] = {}
    send: dict[str, str] = {}


class HookTranslation(Translation, frozen=True):
    cost_since_first: str = ""
    pass_on: str = ""
    unless_recorded: dict[str, str] = {}


class Hooks(Table, frozen=True):
    on: tuple[HookTranslation, ...] = ()
    follow: Words = ()
    follow_beside: Words = ()
    each: str = ""
    ignore: Words = ()
    varies: Words = ()


class Lines(Conditional, frozen=True):
    """JSON lines that the agent writes to `files`, or to its standard `output`.

    The files may hold plain `text` instead.
    """

    files: Words = ()
    output: bool = False
    text: bool = False
    time: str = ""
    on: tuple[Translation, ...] = ()
    each: str = ""
    ignore: Words = ()
    varies: Words = ()


class Settings(Table, frozen=True):
    """The agent's own JSON settings, which are only ever read. Later ones win."""

    files: Words = ()
    flag: str = ""


class Elsewhere(Conditional, frozen=True):
    """A case in which the work is done outside the run's processes."""

    says: str
    pid_file: str = ""


class Remark(Conditional, frozen=True):
    says: str


class Cap(Conditional, frozen=True):
    """A cap of the agent's own, set by a `flag`, a `variable` or a `setting`, or by facts `given`.

    It is met when a line is `reached`, or the agent exits with a `status`.
    """

    flag: str = ""
    variable: str = ""
    setting: str = ""
    given: Words = ()
    name: str = ""
    counts: Counted | None = None
    reached: Words = ()
    status: tuple[int, ...] = ()


class Unreported(Conditional, frozen=True):
    """A case in which the agent does not tell `what` a cap of watchrun's would go by."""

    what: Literal["cost", "tokens"]
    says: str = ""


class Description(Table, frozen=True):
    name: str
    command: CommandSyntax = CommandSyntax()
    version: Version | None = None
    keys: Keys = Keys()
    settings: Settings = Settings()
    values: dict[str, str] = {}
    files: dict[str, str] = {}
    hooks: Hooks = Hooks()
    lines: tuple[Lines, ...] = ()
    add: tuple[Addition, ...] = ()
    resume: tuple[Resume, ...] = ()
    screen: tuple[Wording, ...] = ()
    elsewhere: tuple[Elsewhere, ...] = ()
    note: tuple[Remark, ...] = ()
    cap: tuple[Cap, ...] = ()
    unreported: tuple[Unreported, ...] = ()
