"""What of a launch is stored for `rerun`. Every launch imports this."""

import os

import msgspec

from watchrun.cli.options import SECRETS, Settings
from watchrun.core.stored.account import SavedLaunch
from watchrun.core.words.text import printable


def saved(
    settings: Settings,
    command: tuple[str, ...],
    config: str | None = None,
    profile: str | None = None,
    no_config: bool = False,
) -> SavedLaunch | None:
    """None if the folder has been removed, since nothing could start there again."""
    try:
        cwd, named = os.getcwdb(), os.fsencode(os.path.abspath(config) if config else "")
    except OSError:
        return None
    given = {key: value for key, value in settings.items() if key != "flags"}
    withheld = tuple(key for key, value in given.items() if key in SECRETS or not _is_text(value))
    kept = {key: value for key, value in given.items() if key not in withheld}
    arguments = tuple(map(os.fsencode, command))
    return SavedLaunch(arguments, cwd, kept, withheld, named, printable(profile or ""), no_config)


def _is_text(value: object) -> bool:
    """JSON cannot hold an argument that is not UTF-8."""
    try:
        msgspec.json.encode(value)
    except UnicodeError:
        return False
    return True
