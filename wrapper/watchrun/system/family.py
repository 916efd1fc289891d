"""Which processes belong to a run: the worker, its descendants, and those that escaped it."""

import contextlib
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from watchrun.system.platform import LINUX

if TYPE_CHECKING:
    import psutil

# Set for the supervisor, gates and alert commands, so that nothing they start is taken for the
# worker's. Its value is the keeper's pid, which keeps nested runs apart.
HELPER_VARIABLE = "WATCHRUN_HELPER"
MARKER_VARIABLE = "WATCHRUN_SOCKET"
_PR_SET_CHILD_SUBREAPER = 36
CAN_LIST_CHILDREN = LINUX and os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def adopt_orphans() -> None:
    """Have daemonised descendants handed to this process, not to init."""
    if LINUX and sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def wake(processes: Iterable[tuple[int, float]]) -> None:
    """Continue each pid, if it still has the start time that is given with it."""
    for pid, started in processes:
        import psutil

        with contextlib.suppress(psutil.Error):
            if (process := psutil.Process(pid)).create_time() == started:
                process.resume()


def read_proc(path: str) -> bytes:
    """A small /proc file. It runs per thread and per tick, so it skips Python's file objects."""
    fd = os.open(path, os.O_RDONLY)
    try:
        data = os.read(fd, 65536)
        while len(data) >= 4000 and (more := os.read(fd, 65536)):  # some end a read at a page
            data += more
        return data
    finally:
        os.close(fd)


def children(pid: int, threads: list[str] | None = None) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(OSError):
        for thread in threads or os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                found += map(int, read_proc(f"/proc/{pid}/task/{thread}/children").split())
    return found


class Family:
    """`marker` is the run's own value of `MARKER_VARIABLE`."""

    def __init__(self, keeper: int, marker: str) -> None:
        self._keeper, self._marker = keeper, marker
        self._helpers: dict[int, bool] = {}

    def roots(self, worker: int | None, helpers: frozenset[int]) -> list[int]:
        """On Linux: the worker, then the orphans that the keeper has adopted from it."""
        others = [pid for pid in children(self._keeper) if pid != worker and pid not in helpers]
        known = self._helpers
        self._helpers = {p: known[p] if p in known else self._is_helper(p) for p in others}
        return [*([worker] if worker else []), *(p for p in others if not self._helpers[p])]

    def members(self, worker: int | None, helpers: frozenset[int], deep: bool = True) -> list[int]:
        """Parents before children. `deep` also reads environments, to find the escaped."""
        if not CAN_LIST_CHILDREN:
            return self._scan(worker, helpers, deep)
        found = self.roots(worker, helpers)
        for pid in found:
            found += children(pid)
        return found

    def _is_helper(self, pid: int) -> bool:
        import psutil

        try:
            return psutil.Process(pid).environ().get(HELPER_VARIABLE) == str(self._keeper)
        except psutil.Error:
            return False

    def _scan(self, worker: int | None, helpers: frozenset[int], deep: bool) -> list[int]:
        """With no subreaper, an orphan is known by its session or by the marker it inherited."""
        import psutil

        offspring: dict[int, list[int]] = {}
        found = [worker] if worker else []
        for process in psutil.process_iter():
            pid = process.pid
            with contextlib.suppress(psutil.Error, OSError):
                parent = process.ppid()
                offspring.setdefault(parent, []).append(pid)
                if pid in (worker, self._keeper) or pid in helpers:
                    continue
                adopted = parent == self._keeper and not self._is_helper(pid)
                if adopted or os.getsid(pid) == self._keeper or (deep and self._marked(process)):
                    found.append(pid)
        seen = set(found)
        for pid in found:
            fresh = [child for child in offspring.get(pid, ()) if child not in seen]
            seen.update(fresh)
            found += fresh
        return found

    def _marked(self, process: "psutil.Process") -> bool:
        return process.environ().get(MARKER_VARIABLE) == self._marker
