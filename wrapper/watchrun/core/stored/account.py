"""What is stored so that a run can be reported on, and started again, whatever its logs lost."""

from typing import Any

from msgspec import Struct


class Account(Struct, frozen=True, omit_defaults=True):
    """`seconds` is the time in each state. The heads are git's, at the start and at the end."""

    seconds: dict[str, float] = {}
    first_head: str | None = None
    last_head: str | None = None


class SavedLaunch(Struct, frozen=True, omit_defaults=True):
    """launch.json. The command and the paths are bytes, since they need not be UTF-8.

    `settings` has the flags and the config merged, by config key. `withheld` names those that were
    left out because they may hold secrets.
    """

    command: tuple[bytes, ...]
    cwd: bytes
    settings: dict[str, Any] = {}
    withheld: tuple[str, ...] = ()
    config: bytes = b""
    profile: str = ""
    no_config: bool = False
