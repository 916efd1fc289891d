"""Where the platform keeps state and settings."""

import os
from pathlib import Path

from watchrun.system.platform import MACOS

SOCKET_PATH_LIMIT = 103  # macOS's; Linux allows four bytes more
SHORT_TEMP = "/tmp"  # macOS's own $TMPDIR uses half of that limit


def _xdg(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    return Path(value if os.path.isabs(value) else os.path.expanduser(default))


def state_folder() -> Path:
    if chosen := os.environ.get("WATCHRUN_HOME"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    default = "~/Library/Application Support" if MACOS else "~/.local/state"
    return _xdg("XDG_STATE_HOME", default) / "watchrun"


def user_config() -> Path:
    return _xdg("XDG_CONFIG_HOME", "~/.config") / "watchrun" / "config.toml"
