"""The worker's descriptors, of which the keeper holds a copy for the next attempt."""

import os
import stat
from collections.abc import Callable

from watchrun.core.lifecycle.inputs import Input, StdinSpent
from watchrun.core.model import Phase
from watchrun.runs.handover import Handover
from watchrun.system import descriptors
from watchrun.system.clock import now

SOONEST, LATEST = 0.1, 1.0


class Streams:
    """Make it before the worker starts. `due_at` is when `close_unused` next has work to do."""

    def __init__(self, handover: Handover, members: Callable[[], list[int]]) -> None:
        self._members = members
        for fd in handover.inherited.descriptors:
            os.set_inheritable(fd, False)
        pipes = {fd for fd in handover.streams if fd >= 0 and descriptors.is_stream(fd)}
        given = {fd for fd in handover.inherited.descriptors if _is_missed_if_open(fd)}
        relaunches, stdin = handover.launch.guards.relaunches, handover.streams[0]
        self._was_read: Callable[[], bool] = lambda: False
        if stdin in pipes:  # without restarts it only words an event, so it is not worth a watch
            self._was_read = descriptors.watch_reads(stdin) if relaunches else lambda: True
        self._kept = set() if relaunches else pipes | given
        self._unused: set[int] = set()
        self._started_at = now()
        self.due_at = self._started_at + SOONEST if self._kept else None

    def news(self) -> list[Input]:
        if not self._was_read():
            return []
        self._was_read = lambda: False
        return [StdinSpent()]

    def close_unused(self, phase: Phase, worker: int | None) -> None:
        """Close our copy of what the worker has closed, so that a lock is freed or a reader ends.

        It must be unused at two looks: a look can miss a descriptor that is on its way to a child,
        and many programs close their output just before they exit. A file that holds no lock
        stays open, or a worker that is restarted by hand would write to /dev/null in its place.
        """
        if self.due_at is None or now() < self.due_at:
            return
        unused: set[int] = set()
        if phase is Phase.RUNNING and worker is not None:
            unused = self._kept - descriptors.held_by([worker], self._kept)
        if unused:
            unused -= descriptors.held_by(self._members(), unused)
        if closing := unused & self._unused:
            descriptors.to_null(*(fd for fd in closing if not descriptors.is_unlocked_file(fd)))
        self._kept, self._unused = self._kept - closing, unused - closing
        pause = SOONEST if self._unused else (now() - self._started_at) / 4
        self.due_at = now() + min(max(pause, SOONEST), LATEST) if self._kept else None


def _is_missed_if_open(fd: int) -> bool:
    """Nobody waits for a device such as /dev/null to be closed."""
    return not stat.S_ISCHR(os.fstat(fd).st_mode)
