"""The system's own programs that hold off sleep for as long as a command of theirs runs."""

import shutil

from watchrun.system.platform import PLATFORM


def inhibitors(reason: str) -> list[list[str]]:
    """Those that are installed, best first, each without its command.

    GNOME's idle timer heeds only its own session. logind's `sleep` lock leaves the screen free to
    lock, which its `idle` lock does not, but polkit may refuse the first to a remote user.
    """
    gnome = ["--app-id", "watchrun", "--reason", reason, "--inhibit", "suspend"]
    logind = ["--who=watchrun", f"--why={reason}", "--mode=block"]
    arguments = {
        "caffeinate": [["-i"]],
        "gnome-session-inhibit": [gnome],
        "systemd-inhibit": [["--what=sleep", *logind], ["--what=idle", *logind]],
    }
    installed = filter(shutil.which, PLATFORM.inhibitors)
    return [[program, *each] for program in installed for each in arguments[program]]
