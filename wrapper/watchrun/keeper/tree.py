"""Signalling the worker's whole tree, and never a stranger who was given an old pid."""

import contextlib
import os
import signal
from collections.abc import Callable

import psutil

FREEZE_ROUNDS = 50


class ProcessTree:
    """Members are held as psutil processes, which check their start time before each signal."""

    def __init__(
        self,
        members: Callable[[], list[int]],
        on_frozen: Callable[[tuple[tuple[int, float], ...]], None],
    ) -> None:
        self._members, self._on_frozen = members, on_frozen
        self._known: list[psutil.Process] = []
        self._frozen: list[psutil.Process] = []

    def living(self) -> list[psutil.Process]:
        """Parents first. One that was seen before stays known after it escapes."""
        found = []
        for pid in self._members():
            with contextlib.suppress(psutil.Error):
                found.append(psutil.Process(pid))
        still = set(self._members()) if found else set()  # its pid could have been reused since
        ours = dict.fromkeys([*(p for p in found if p.pid in still), *self._known])
        self._known = [process for process in ours if _lives(process)]
        return self._known

    def is_gone(self, spare_unreachable: bool) -> bool:
        """A set-uid process cannot be signalled. A stop does not wait for it; a restart does."""
        living = self.living()
        if not living:  # one that forked and exited between the two looks left a child
            return not any(_lives_by_pid(pid) for pid in self._members())
        return spare_unreachable and not any(_send(process, 0) for process in living)

    def freeze(self) -> None:
        """Until no new process turns up, since one may fork before it stops."""
        seen = set(self._frozen)
        for _ in range(FREEZE_ROUNDS):
            fresh = [process for process in self.living() if process not in seen]
            if not fresh:
                return
            seen.update(fresh)
            running = [process for process in fresh if not _is(process, psutil.STATUS_STOPPED)]
            self._hold([*self._frozen, *running])  # first, in case this is our last act
            for process in running:
                _send(process, signal.SIGSTOP)

    def _hold(self, frozen: list[psutil.Process]) -> None:
        if frozen or self._frozen:
            self._on_frozen(tuple(filter(None, map(_identity, frozen))))
        self._frozen = frozen

    def thaw(self) -> list[int]:
        """Children first, so that no parent finds its child stopped. Gives those it woke."""
        woken = [p.pid for p in reversed(self._frozen) if _send(p, signal.SIGCONT)]
        self._hold([])
        return woken

    def terminate(self, group: int | None = None) -> None:
        """A stopped process acts on TERM only once it is continued."""
        chosen = [p for p in self.living() if group is None or _group_of(p) == group]
        for process in chosen:
            _send(process, signal.SIGTERM)
        for process in reversed(chosen):
            _send(process, signal.SIGCONT)
        self._hold([])

    def kill(self) -> None:
        self.freeze()
        for process in self.living():
            _send(process, signal.SIGKILL)
        self._hold([])


def kill_descendants(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            _send(process, signal.SIGKILL)


def _send(process: psutil.Process, number: int) -> bool:
    try:
        process.send_signal(number)
    except psutil.Error:
        return False
    return True


def _identity(process: psutil.Process) -> tuple[int, float] | None:
    try:
        return process.pid, process.create_time()
    except psutil.Error:
        return None


def _is(process: psutil.Process, status: str) -> bool:
    try:
        return process.status() == status
    except psutil.Error:
        return False


def _lives(process: psutil.Process) -> bool:
    return process.is_running() and not _is(process, psutil.STATUS_ZOMBIE)


def _lives_by_pid(pid: int) -> bool:
    try:
        return _lives(psutil.Process(pid))
    except psutil.Error:
        return False


def _group_of(process: psutil.Process) -> int | None:
    try:
        return os.getpgid(process.pid)
    except OSError:
        return None
