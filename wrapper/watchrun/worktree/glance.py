"""What can be told of a work tree without git, in a fraction of a millisecond."""

import itertools
import os
import stat
import time

MOST_ENTRIES = 100
CLOCK_TICK = 0.01  # a file's times lag the clock by up to this


def work_tree_of(folder: str) -> str:
    """The nearest folder that has a `.git`, or else `folder` itself."""
    above = folder
    while not os.path.lexists(f"{above}/.git"):
        if above == (above := os.path.dirname(above)):
            return folder
    return above


def is_touched(folder: str, since: float) -> bool | None:
    """Whether anything in the folder's work tree has changed, or None if a glance cannot tell."""
    paths = [work_tree_of(folder)]
    try:
        for path in paths:
            status = os.lstat(path)
            if changed_at(status) >= since - CLOCK_TICK:
                return True
            if stat.S_ISDIR(status.st_mode) and len(paths) <= MOST_ENTRIES:
                with os.scandir(path) as entries:
                    found = (entry.path for entry in entries if entry.name != ".git")
                    paths += itertools.islice(found, MOST_ENTRIES + 1 - len(paths))
    except OSError:
        return None
    return None if len(paths) > MOST_ENTRIES else False


def changed_at(status: os.stat_result) -> float:
    """When a file changed, rounded up where the file system keeps only whole seconds."""
    return status.st_ctime if status.st_ctime % 1 else min(status.st_ctime + 1, time.time())
