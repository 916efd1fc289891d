"""Where the platform keeps state and settings."""

import os
from pathlib import Path

from watchrun.system.platform import PLATFORM

SOCKET_PATH_LIMIT = 103  # macOS's; Linux allows four bytes more
SHORT_TEMP = "/tmp"  # macOS's own $TMPDIR uses half of that limit


def _xdg(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    return Path(value if os.path.isabs(value) else os.path.expanduser(default))


def state_folder() -> Path:
    """Root may have a user's HOME, as after `sudo -E`. What it made there would lock them out."""
    if chosen := os.environ.get("WATCHRUN_HOME"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    folder = _xdg("XDG_STATE_HOME", PLATFORM.state_folder)
    if os.geteuid() == 0 and _owner(folder) != 0:
        folder = Path(os.path.expanduser(PLATFORM.state_folder.replace("~", "~root", 1)))
    return folder / "watchrun"


def _owner(path: Path) -> int:
    """The user who owns it, or the nearest folder above it that exists."""
    found = (os.stat(each).st_uid for each in (path, *path.parents) if os.path.exists(each))
    return next(found, os.geteuid())


def user_config() -> Path:
    return _xdg("XDG_CONFIG_HOME", "~/.config") / "watchrun" / "config.toml"
