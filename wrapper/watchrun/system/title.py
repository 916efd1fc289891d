"""How a process shows in `ps`, and so which `pkill` reaches it."""

import os


def set_title(title: str, name: str) -> None:
    """`title` replaces the command line, and `name` is the short name that Linux also keeps."""
    os.environ["SPT_NOENV"] = "1"  # or the title is written over /proc/PID/environ
    import setproctitle

    setproctitle.setproctitle(title)
    setproctitle.setthreadtitle(name)
    del os.environ["SPT_NOENV"]
