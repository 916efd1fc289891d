"""Signalling the worker's whole tree, and never a stranger who was given an old pid.

Whatever goes wrong in looking at one process stays here: an error in the keeper would end the run.
"""

import signal
import time
from collections.abc import Callable, Iterator

import psutil

from watchrun.core.stored.files import NamedProcess
from watchrun.core.words.text import excerpt
from watchrun.keeper.sparing import Sparing, parent_of
from watchrun.system.clock import now
from watchrun.system.debug import suppress

FREEZE_ROUNDS = 50
STOP_WITHIN = 2.0
LOOK_EVERY = 0.05
GONE_AFTER_KILL = 2.0
MOST_NAMED = 100
_NOT_YET_STOPPED = (psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING)


class ProcessTree:
    """Members are held as psutil processes, which check their start time before each signal.

    `on_spared` is told what was left out, each time that the rest is signalled.
    """

    def __init__(self, members: Callable[[], list[int]], sparing: Sparing) -> None:
        self._members, self._sparing = members, sparing
        self.on_frozen: Callable[[tuple[tuple[int, float], ...]], None] = lambda _: None
        self.on_spared: Callable[[tuple[NamedProcess, ...]], None] = lambda _: None
        self._known: list[psutil.Process] = []
        self._spared: list[psutil.Process] = []
        self._frozen: list[psutil.Process] = []

    def living(self) -> list[psutil.Process]:
        """Parents first, without the spared. One that was seen before stays known if it escapes."""
        found = []
        for pid in self._members():
            with suppress(Exception):
                found.append(psutil.Process(pid))
        still = set(self._members()) if found else set()  # its pid could have been reused since
        ours = dict.fromkeys([*(p for p in found if p.pid in still), *self._known])
        self._known = [process for process in ours if _lives(process)]
        own, self._spared = self._sparing.divide(self._known)
        return own

    def survivors(self) -> tuple[NamedProcess, ...]:
        """All that still runs. A spared server stands for what is below it."""
        return _named([*self._to_signal(), *self._spared])

    def is_gone(self, spare_unreachable: bool) -> bool:
        """A set-uid process cannot be signalled. A stop does not wait for it; a restart does."""
        living = self.living() or self.living()  # one may have forked and exited during a look
        return not living or (spare_unreachable and not any(_send(p, 0) for p in living))

    def freeze(self) -> None:
        """Until no new process turns up, since one may fork before it stops."""
        seen: set[psutil.Process] = set()
        deadline = now() + STOP_WITHIN
        for _ in range(FREEZE_ROUNDS):
            fresh = [process for process in self._to_signal() if process not in seen]
            if not fresh:
                return
            seen.update(fresh)
            running = [process for process in fresh if _status(process) != psutil.STATUS_STOPPED]
            self._hold(list(dict.fromkeys([*self._frozen, *running])))  # in case the keeper dies
            _stop_parents_first(running, deadline)

    def _to_signal(self) -> list[psutil.Process]:
        own = self.living()
        self.on_spared(_named(self._spared))
        return own

    def _hold(self, frozen: list[psutil.Process]) -> None:
        if frozen or self._frozen:
            self.on_frozen(tuple(filter(None, map(_identity, frozen))))
        self._frozen = frozen

    def thaw(self) -> list[int]:
        """Children first, so that no parent finds its child stopped. Gives those it woke."""
        woken = [p.pid for p in reversed(self._frozen) if _send(p, signal.SIGCONT)]
        self._hold([])
        return woken

    def terminate(self) -> None:
        """A stopped process acts on TERM only once it is continued."""
        chosen = self._to_signal()
        for process in chosen:
            _send(process, signal.SIGTERM)
        for process in reversed(dict.fromkeys([*chosen, *self._frozen])):
            _send(process, signal.SIGCONT)
        self._hold([])

    def kill(self) -> None:
        self.freeze()
        for process in self.living():
            _send(process, signal.SIGKILL)
        self.thaw()  # one that was frozen may have turned out to be a server since

    def end(self, kill_after: float) -> None:
        """TERM, then KILL. It returns when all have gone, or one is stuck in the kernel."""
        self.terminate()
        if not self._goes_within(kill_after):
            self.kill()
            self._goes_within(GONE_AFTER_KILL)

    def _goes_within(self, seconds: float) -> bool:
        deadline = now() + seconds
        while not self.is_gone(spare_unreachable=True):
            if now() >= deadline:
                return False
            time.sleep(LOOK_EVERY)
        return True


def _stop_parents_first(processes: list[psutil.Process], deadline: float) -> None:
    """A shell that sees its foreground job stop takes the terminal back, so it must stop first."""
    stopping: list[psutil.Process] = []
    for generation in _generations(processes):
        for parent in stopping:
            while _status(parent) in _NOT_YET_STOPPED and now() < deadline:
                time.sleep(0.001)
        stopping = [process for process in generation if _send(process, signal.SIGSTOP)]


def _generations(processes: list[psutil.Process]) -> Iterator[list[psutil.Process]]:
    left = {process.pid: (process, parent_of(process)) for process in processes}
    while left:
        eldest = [pid for pid, (_, parent) in left.items() if parent not in left] or list(left)
        yield [left.pop(pid)[0] for pid in eldest]


def _named(processes: list[psutil.Process]) -> tuple[NamedProcess, ...]:
    found = []
    for process in processes[:MOST_NAMED]:
        with suppress(Exception):
            found.append(NamedProcess(process.pid, excerpt(process.name(), 40)))
    return tuple(found)


def _send(process: psutil.Process, number: int) -> bool:
    with suppress(Exception):
        process.send_signal(number)
        return True
    return False


def _identity(process: psutil.Process) -> tuple[int, float] | None:
    with suppress(Exception):
        return process.pid, process.create_time()
    return None


def _status(process: psutil.Process) -> str:
    with suppress(Exception):
        return process.status()
    return ""


def _lives(process: psutil.Process) -> bool:
    """Linux shows a process as a zombie once its main thread has exited, though others work on."""
    with suppress(Exception):
        if not process.is_running():
            return False
        return _status(process) != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False
