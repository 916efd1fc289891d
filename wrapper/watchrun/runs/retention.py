"""Keeping the state folder small. A live run is never touched, nor a file that is not ours."""

import os
import stat
import time
from typing import NamedTuple

from watchrun.core.errors import UserError
from watchrun.core.model import Phase
from watchrun.core.outcome import Outcome
from watchrun.core.stored.files import Meta, Snapshot, outcome_of
from watchrun.runs import ownership, sockets
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system.debug import suppress

AUTOMATIC_EVERY = 3600.0
# A removal that is cut short leaves a run, which the next one finishes.
_LAST_TO_GO = {"lock": 1, "state.json": 2, "run.json": 3, ownership.MARK: 4}


class Retention(NamedTuple):
    age: float = 14 * 86400.0
    runs: int = 1000
    size: int = 1 << 30


def surplus(home: Home, keep: Retention, now: float) -> list[tuple[Run, int]]:
    """The finished runs past any of the limits, with their sizes. An open review stays."""
    found, count, total = [], 0, 0
    for run in reversed(home.runs()):
        if run.is_held():
            continue
        try:
            meta = run.meta()
            files = [*map(os.fspath, ownership.own_files(run.path))]
            files += ownership.snapshot_files(run.path)
            size = sum(os.lstat(file).st_size for file in files)
        except (OSError, UserError):  # it has been removed, or is in a newer format
            continue
        stored = run.snapshot()
        if outcome_of(stored, held=False) is Outcome.NEEDS_REVIEW:
            continue
        count, total = count + 1, total + size
        too_big = total > keep.size and count > 1
        is_past = count > keep.runs or too_big or now - stored.written.wall >= keep.age
        if is_past and not _has_a_worker(meta, stored):
            found.append((run, size))
    return found


def _has_a_worker(meta: Meta, stored: Snapshot) -> bool:
    """A lost run's record is all that keeps `rerun` from starting a copy beside its worker."""
    if stored.phase is Phase.ENDED:
        return False
    from watchrun.runs import copies  # psutil is slow to load

    return copies.surviving_worker(meta, stored) is not None


def remove(home: Home, run: Run) -> None:
    """Whatever else is in its folder stays there, and the folder is then a run no more."""
    sockets.remove(run, os.path.dirname(run.socket(sockets.CONTROL)))
    remove_snapshots(run)
    with suppress(OSError):
        files = ownership.own_files(run.path)
        for entry in sorted(files, key=lambda entry: _LAST_TO_GO.get(entry.name, 0)):
            with suppress(OSError):
                os.unlink(entry)
        run.path.rmdir()
    with suppress(OSError):
        os.utime(home.folder)  # the views list the runs again when this time changes


def remove_snapshots(run: Run) -> None:
    for path in ownership.snapshot_files(run.path):
        with suppress(OSError):
            os.rmdir(path) if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink(path)


def prune_if_due(home: Home, ending: Run) -> None:
    """The run that is `ending` stays, though a step of the clock may have made it look old."""
    stamp = home.folder / ".watchrun-pruned"
    with suppress(OSError, UserError, ImportError):  # we may have been upgraded meanwhile
        if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > AUTOMATIC_EVERY:
            stamp.touch(0o600)
            for run, _ in surplus(home, Retention(), time.time()):
                if run.path != ending.path:
                    remove(home, run)
