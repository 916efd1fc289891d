"""Having what a run changed recorded. A helper does the work, and only where there may be any."""

import fcntl
import os
import time

from watchrun.core.policy import Guards
from watchrun.keeper.helpers import Helpers
from watchrun.runs.ownership import CHANGES, CHANGES_LOCK
from watchrun.sensors.files.git import Head
from watchrun.system.clock import now
from watchrun.system.debug import helper_environment, suppress
from watchrun.system.family import HELPER_VARIABLE
from watchrun.system.inheritance import open_descriptors
from watchrun.system.startup import own_module

A_MOMENT = 1.0  # a run that is shorter pays for nothing that can be done after its exit
RECORDED_WITHIN, SNAPSHOT_WITHIN = 5.0, 60.0


class ChangeWatch:
    """Make it in the run's folder, before the worker starts."""

    def __init__(self, helpers: Helpers, guards: Guards) -> None:
        self._helpers, self._has_snapshots = helpers, guards.compares_files
        self._started, self._long_at = time.time(), now() + A_MOMENT
        self._folder = ""
        with suppress(OSError):  # it has been removed
            self._folder = os.getcwd()
        self._first_head = Head(self._folder).read()
        self._wants_baseline = self._first_head is not None and not self._has_snapshots
        self._baseline: int | None = None

    def attend(self) -> None:
        """With no snapshots, which files the user had edited is noted once the run has lasted."""
        if self._wants_baseline and now() > self._long_at:
            self._wants_baseline = False
            with suppress(OSError), open(os.devnull) as nothing:
                self._baseline = self._spawn(nothing.fileno(), "baseline")

    def at_end(self) -> None:
        """The helper holds a lock until it is done, so readers can wait if the keeper has not."""
        self._helpers.kill_and_wait(self._baseline)
        run, head, ended = self._helpers.run, Head(self._folder).read(), time.time()
        if head is None and not self._has_snapshots:
            return
        with suppress(OSError, ImportError):  # we may have been upgraded meanwhile
            from watchrun.worktree.glance import is_touched

            is_sure = self._has_snapshots or head != self._first_head
            touched = is_sure or is_touched(self._folder, self._started)
            if touched is False:
                return run.replace(CHANGES, b"{}")
            with open(os.open(run.path / CHANGES_LOCK, os.O_RDWR | os.O_CREAT, 0o600)) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                pid = self._spawn(lock.fileno(), "end", repr(ended), head or "")
            limit = SNAPSHOT_WITHIN if self._has_snapshots else RECORDED_WITHIN
            deadline = now() + (limit if touched or now() > self._long_at else 0.0)
            while now() < deadline and not self._helpers.has_exited(pid):
                time.sleep(0.005)

    def _spawn(self, stdin: int, job: str, *words: str) -> int:
        """Not `Helpers.spawn`, whose import and fork would add a tenth to a short command."""
        helpers = self._helpers
        argv = [*own_module("watchrun.worktree"), job, str(helpers.run.path), *words]
        marked = helpers.environment() | helper_environment() | {HELPER_VARIABLE: str(os.getpid())}
        null = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
        closed = [(os.POSIX_SPAWN_CLOSE, fd) for fd in open_descriptors() - {0, 1, 2}]
        actions = [(os.POSIX_SPAWN_DUP2, stdin, 0), *null, *closed]
        pid = os.posix_spawn(
            argv[0], argv, marked, file_actions=actions, setpgroup=0, setsigmask=()
        )
        helpers.adopt(pid)
        return pid
