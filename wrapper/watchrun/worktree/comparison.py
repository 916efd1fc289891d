"""The files as they are now, beside a run's snapshots. git is asked each question once."""

import contextlib
import functools
import os
import re

import psutil

from watchrun.core.words import closing
from watchrun.runs.directory import Run
from watchrun.worktree.record import named
from watchrun.worktree.store import Store
from watchrun.worktree.weakening import is_litter

MOST_RECORDS = 8  # a change of more files than this is work, whatever they hold
_RECORD = re.compile(
    r"\.(log(\.\d+)?|pid)$|(^|/)((junit|coverage)[^/]*\.xml$|logs?/.*\.(jsonl?|ndjson|txt)$)"
)


class Comparison:
    """Compares the present files, whose new snapshot is `now`, with a run's snapshots."""

    def __init__(self, run: Run) -> None:
        self.run, self.store = run, Store(run)
        self.now = self.store.take()
        self._differing = functools.cache(self.store.changed)

    def changed(self, old: str, new: str = "") -> set[str]:
        return {path for path in self._differing(old, new or self.now) if not is_litter(path)}

    def work_in(self, paths: set[str]) -> set[str]:
        """The paths that hold real work, and not records that grow with every turn.

        Records are logs, reports, files that are open for writing, and files that quote our
        messages.
        """
        paths = {path for path in paths if not _RECORD.search(path) and not is_litter(path)}
        if not 0 < len(paths) <= MOST_RECORDS:
            return paths
        contents = self.store.read(self.now, sorted(paths))
        paths -= {path for path, data in contents.items() if closing.is_quoted_in(data)}
        return {it for it in paths if os.path.join(self.store.top, it) not in self._being_written}

    @functools.cached_property
    def _being_written(self) -> set[str]:
        """The files that any process has open for writing. On macOS, every open file counts."""
        paths: set[str] = set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                opened = process.open_files()
                paths.update(it.path for it in opened if getattr(it, "mode", "") != "r")
        return paths


def in_words(paths: set[str]) -> str:
    return named(map(os.fsencode, paths))
