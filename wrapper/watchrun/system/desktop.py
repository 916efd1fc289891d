"""Desktop notifications. The text travels as arguments, never as script or markup."""

import html
import os
import shutil

from watchrun.system.platform import PLATFORM

_SCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def has_desktop() -> bool:
    """Over SSH the desktop is somebody else's, and the terminal is the way to the person."""
    if os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY"):
        return False
    return shutil.which(PLATFORM.notifier) is not None


def may_fail_unseen() -> bool:
    """Until Script Editor is allowed to notify, osascript shows nothing and still exits 0."""
    return PLATFORM.notifier == "osascript"


def notification_command(title: str, body: str) -> list[str]:
    if PLATFORM.notifier == "osascript":
        return [
            "osascript",
            *(word for line in _SCRIPT for word in ("-e", line)),
            "--",
            title,
            body,
        ]
    # A notification's body may hold markup, and notify-send expands backslash escapes in it.
    plain = html.escape(body, quote=False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=watchrun", "--", title, plain]
