"""A rerun must not start beside a copy of itself: the two would do one job in one folder."""

from collections.abc import Iterable

import psutil

from watchrun.core.errors import UserError
from watchrun.core.model import Phase
from watchrun.core.stored.files import Meta, Snapshot
from watchrun.runs.directory import Run
from watchrun.system.debug import suppress

START_TIME_ERROR = 2.0  # Linux dates a process from a boot time in whole seconds


def first_of(meta: Meta) -> int:
    """The id of the run with which its series of reruns began."""
    return meta.rerun_of or meta.id


def refuse_beside_a_copy(new: Meta, runs: Iterable[Run]) -> None:
    for run in runs:
        held, state = run.is_held(), run.snapshot()
        if state.phase is Phase.ENDED:
            continue
        try:
            meta = run.meta()
        except UserError:  # a newer format
            continue
        if not _is_copy(meta, new):
            continue
        which = f'"{run.name}" (run {run.id})'
        if held:
            raise UserError(
                f"{which} is still running, and a rerun would be a second copy of it;"
                f" `watchrun restart {run.id}` starts it again"
            )
        if pid := surviving_worker(meta, state):
            raise UserError(f"the worker of {which} is still running, as pid {pid}; end it first")


def _is_copy(one: Meta, other: Meta) -> bool:
    """It is of the same series, or the same launch was typed again."""
    same_launch = (one.name, one.command, one.cwd) == (other.name, other.command, other.cwd)
    return same_launch or first_of(one) == first_of(other)


def surviving_worker(meta: Meta, state: Snapshot) -> int | None:
    """A lost run's worker may live on, and a stranger may have its pid by now.

    The worker started while the run was recorded. Should the clock have been set since, its
    environment still tells, unless it has cleared that.
    """
    if not (pid := state.pids.worker):
        return None
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        if meta.started - START_TIME_ERROR <= process.create_time() <= state.written.wall:
            return pid
        found = process.environ()
        if (found.get("WATCHRUN_ID"), found.get("WATCHRUN_NAME")) == (str(meta.id), meta.name):
            return pid
    return None
