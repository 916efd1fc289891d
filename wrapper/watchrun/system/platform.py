"""The platform, chosen once. Other modules ask what it can do, never what it is called."""

import os
import sys
from types import SimpleNamespace


class Platform(SimpleNamespace):
    """A namespace, since every launch imports it and a NamedTuple takes longer to define."""

    name: str
    has_proc: bool  # Linux's /proc, with its lists of children and a process's first environment
    adopts_orphans: bool  # a process can ask to be given its orphaned descendants
    forks_safely: bool  # macOS's system libraries may crash in a fork that does not exec
    has_linux_calls: bool  # splice, inotify, and a fault that kills even while it is blocked
    reports_crashes: bool  # any death by SEGV, ABRT or the like leaves a crash report
    has_footprints: bool  # the kernel keeps an account of the memory that each process costs
    titles_reach_desktop: bool  # setproctitle would pass them to a library that forks cannot use
    inspector: str  # the module in system/inspection that looks at a tree
    state_folder: str
    notifier: str
    inhibitors: tuple[str, ...]  # the programs that may hold off sleep


_LINUX = Platform(
    name="Linux",
    has_proc=True,
    adopts_orphans=True,
    forks_safely=True,
    has_linux_calls=True,
    reports_crashes=False,
    has_footprints=False,
    titles_reach_desktop=False,
    inspector="procfs",
    state_folder="~/.local/state",
    notifier="notify-send",
    inhibitors=("gnome-session-inhibit", "systemd-inhibit"),
)
_OTHER = Platform(
    name=sys.platform,
    has_proc=False,
    adopts_orphans=False,
    forks_safely=False,
    has_linux_calls=False,
    reports_crashes=True,
    has_footprints=False,
    titles_reach_desktop=False,
    inspector="basic",
    state_folder=_LINUX.state_folder,
    notifier=_LINUX.notifier,
    inhibitors=_LINUX.inhibitors,
)


def _choose() -> Platform:
    if (system := str(sys.platform)) == "darwin":
        state = "~/Library/Application Support"
        return _like_other(
            name="macOS", inspector="macos", state_folder=state, notifier="osascript",
            inhibitors=("caffeinate",), has_footprints=True, titles_reach_desktop=True,
        )  # fmt: skip
    if system != "linux":
        return _OTHER
    if os.environ.get("WATCHRUN_PORTABLE") == "1":
        return _like_other(
            name="Linux, held to what macOS has", inspector="macos.imitation",
            inhibitors=("caffeinate",), has_footprints=True,
        )  # fmt: skip
    return _LINUX


def _like_other(**differences: object) -> Platform:
    return Platform(**vars(_OTHER) | differences)


PLATFORM = _choose()
