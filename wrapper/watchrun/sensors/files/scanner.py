"""Finding changed files by walking the folder, a few milliseconds at a time.

A walk needs no inotify watches, which a large tree would take from the worker and the user's
editor, and it is the same on every platform. Where something has changed is looked at every tick.
"""

import os
import stat
import time
from collections import deque
from collections.abc import Iterable, Iterator

from watchrun.system.debug import suppress

SKIPPED = frozenset({".git", ".hg", ".svn", "__pycache__", ".mypy_cache", ".ruff_cache"})
LAST = frozenset({"node_modules", ".venv", "venv", "vendor", ".cache"})
HOT_FOLDERS = 12
HOT_FILES = 32
FOUND_A_TICK = 64
CLOCK_SLACK = 50_000_000  # file times come from a coarser clock

Found = dict[str, os.stat_result]


class Scanner:
    """Walks a folder a little at a time to find changes. `passes` counts the finished walks."""

    def __init__(self, root: str, excluded: str, since_ns: int) -> None:
        self._root, self._excluded = root, excluded
        self._since = self._began = self._hot_since = since_ns
        self._walk: Iterator[os.DirEntry[str]] | None = None
        self._hot_walk: Iterator[os.DirEntry[str]] | None = None
        self._hot_began = since_ns
        self._folders: dict[str, None] = {}
        self._files: dict[str, None] = {}
        self.passes = 0

    def suggest(self, folders: Iterable[str]) -> None:
        for folder in folders:
            if folder not in (self._root, "/") and not folder.startswith(self._excluded):
                _refresh(self._folders, folder, HOT_FOLDERS)

    def scan(self, seconds: float) -> Found:
        """Files and folders that may have changed. The caller tells which it has seen before."""
        found: Found = {}
        for path in self._files:
            with suppress(OSError):
                found[path] = os.stat(path)
        if self._hot_walk is None:
            self._hot_since, self._hot_began = self._hot_began, time.time_ns()
            self._hot_walk = self._entries(list(self._folders), descend=False)
        if self._take(self._hot_walk, min(self._hot_since, self._hot_began), seconds, found):
            self._hot_walk = None
        if self._walk is None:
            self._since, self._began = self._began, time.time_ns()
            self._walk = self._entries([self._root] if self._root else [], descend=True)
        if self._take(self._walk, min(self._since, self._began), seconds, found):
            self._walk, self.passes = None, self.passes + 1
        for folder in (self._root, *self._folders):
            with suppress(OSError):
                if (status := os.stat(folder)).st_mtime_ns >= self._hot_since - CLOCK_SLACK:
                    found[folder] = status
        return found

    def changed(self, path: str, is_folder: bool) -> None:
        if not is_folder:
            _refresh(self._files, path, HOT_FILES)
        self.suggest([path if is_folder else os.path.dirname(path)])

    def _take(
        self, walk: Iterator[os.DirEntry[str]], since: int, seconds: float, found: Found
    ) -> bool:
        """Go on with a walk for `seconds`, and return whether it has ended.

        The budget is CPU time, so a busy machine does not shorten it.
        """
        deadline, latest, room = time.thread_time() + seconds, time.time_ns() + 10**10, FOUND_A_TICK
        for count, entry in enumerate(walk):
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            plain = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
            if plain and room and since - CLOCK_SLACK <= status.st_ctime_ns <= latest:
                found[entry.path], room = status, room - 1
            if count % 32 == 31 and time.thread_time() > deadline:
                return False
        return True

    def _entries(self, roots: list[str], descend: bool) -> Iterator[os.DirEntry[str]]:
        soon: deque[str] = deque(roots)
        later: deque[str] = deque()
        device = None
        while soon or later:
            folder = (soon or later).popleft()
            with suppress(OSError):
                here = os.stat(folder).st_dev
                device = here if device is None else device
                if descend and here != device:  # another mount may be slow, or /proc
                    continue
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if entry.name in SKIPPED or entry.path == self._excluded:
                            continue
                        if descend and entry.is_dir(follow_symlinks=False):
                            (later if entry.name in LAST else soon).append(entry.path)
                        yield entry


def _refresh(recent: dict[str, None], key: str, size: int) -> None:
    recent.pop(key, None)
    recent[key] = None
    if len(recent) > size:
        del recent[next(iter(recent))]
