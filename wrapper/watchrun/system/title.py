"""How a process shows in `ps`, and so which `pkill` reaches it."""

import functools
import importlib
import os
from collections.abc import Callable

from watchrun.system.platform import PLATFORM


def set_title(title: str, name: str) -> None:
    """`title` replaces the command line, and `name` is the short name that Linux also keeps."""
    if PLATFORM.titles_reach_desktop:
        _fork_safe_setter()(title)
        return
    os.environ["SPT_NOENV"] = "1"  # or the title is written over /proc/PID/environ
    setproctitle = importlib.import_module("setproctitle")
    setproctitle.setproctitle(title)
    setproctitle.setthreadtitle(name)
    del os.environ["SPT_NOENV"]


@functools.cache
def _fork_safe_setter() -> Callable[[str], bool]:
    """On macOS, setproctitle also tells Launch Services, after which a fork may crash."""
    processtitle = importlib.import_module("processtitle")
    processtitle.prepare(fork_safe_only=True)
    setter: Callable[[str], bool] = processtitle.set_to
    return setter
