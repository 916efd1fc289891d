"""A run's helper: `start RUN` at its launch, `baseline RUN` soon after, and `end RUN TIME HEAD`."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from watchrun.runs.directory import Run
from watchrun.runs.retention import remove_snapshots
from watchrun.system.debug import suppress
from watchrun.worktree.changes import record
from watchrun.worktree.dating import note_baseline
from watchrun.worktree.git import NotKnown
from watchrun.worktree.listing import folder_of, repository_of
from watchrun.worktree.record import Span
from watchrun.worktree.store import Store

SAYS_SO_AFTER = 3


def start(run: Run) -> None:
    """Take the launch's snapshot. This process has the launch's own stdout and stderr."""
    signal.signal(signal.SIGALRM, lambda *_: _say("taking the first snapshot of the files"))
    signal.alarm(SAYS_SO_AFTER)
    try:
        Store(run).begin(os.getcwd(), logs=[os.fstat(1), os.fstat(2)])
    except NotKnown as error:
        _say(f"warning: this run has no snapshots, as {error}")
    except FileNotFoundError:
        _say("warning: this run has no snapshots, as its folder is gone")


def baseline(run: Run) -> None:
    with suppress(NotKnown, OSError):
        note_baseline(run, repository_of(folder_of(run)))


def end(run: Run, ended: str, head: str) -> None:
    meta, first = run.meta(), run.snapshot().account.first_head
    try:
        record(run, Span(meta.started, float(ended), first, head or None))
    finally:
        if not meta.terms.snapshots:
            remove_snapshots(run)


def _say(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"watchrun: {text}\n".encode())


_JOBS: dict[str, Callable[..., None]] = {"start": start, "baseline": baseline, "end": end}

if __name__ == "__main__":
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it is ignored, git's status is lost
    job, folder, *words = sys.argv[1:]
    _JOBS[job](Run(Path(folder)), *words)
