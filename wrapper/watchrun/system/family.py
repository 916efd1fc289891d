"""Which processes belong to a run: the worker, its descendants, and those that escaped it."""

import contextlib
import os
from collections.abc import Iterable
from typing import NamedTuple

from watchrun.system.debug import suppress
from watchrun.system.platform import PLATFORM

# Set for the supervisor, gates and alert commands, so that nothing they start is taken for the
# worker's. Its value is the keeper's pid, which keeps nested runs apart.
HELPER_VARIABLE = "WATCHRUN_HELPER"
MARKER_VARIABLE = "WATCHRUN_SOCKET"
GATE_VARIABLE = "WATCHRUN_GATE_OF"  # the run's folder, by which a gate's orphans are known
SEEN = "members"  # a file beside the run's sockets
_PR_SET_CHILD_SUBREAPER = 36
CAN_LIST_CHILDREN = PLATFORM.has_proc and os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def adopt_orphans() -> None:
    """Have daemonised descendants handed to this process, not to init."""
    if PLATFORM.adopts_orphans:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def wake(processes: Iterable[tuple[int, float]]) -> None:
    """Continue each pid, if it still has the start time that is given with it."""
    for pid, started in processes:
        import psutil

        with suppress(Exception):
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
    with suppress(OSError):
        for thread in threads or os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                found += map(int, read_proc(f"/proc/{pid}/task/{thread}/children").split())
    return found


def environment(pid: int) -> dict[str, str]:
    """Empty if it cannot be read. macOS never shows that of one of Apple's own programs."""
    import psutil

    with suppress(Exception):  # psutil raises more than its own errors here, such as SystemError
        return psutil.Process(pid).environ()
    return {}


def is_stopped(pid: int) -> bool:
    import psutil

    with suppress(Exception):
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    return False


def is_running(pid: int) -> bool:
    """It exists, and is not stopped."""
    import psutil

    return psutil.pid_exists(pid) and not is_stopped(pid)


class Family:
    """`marker` is the run's own value of `MARKER_VARIABLE`."""

    def __init__(self, keeper: int, marker: str) -> None:
        self._keeper, self._marker = keeper, marker
        self._helpers: dict[int, bool] = {}
        self._seen: set[str] = set()

    def roots(self, worker: int | None, helpers: frozenset[int]) -> list[int]:
        """On Linux: the worker, then the orphans that the keeper has adopted from it."""
        others = [pid for pid in children(self._keeper) if pid != worker and pid not in helpers]
        known = self._helpers
        self._helpers = {p: known[p] if p in known else self._is_helper(p) for p in others}
        return [*([worker] if worker else []), *(p for p in others if not self._helpers[p])]

    def members(self, worker: int | None, helpers: frozenset[int], deep: bool = True) -> list[int]:
        """Parents before children. `deep` also reads environments, to find the escaped.

        `helpers` are left out. So is what is below one, unless it is itself below the worker.
        """
        if not CAN_LIST_CHILDREN:
            found = self._scan(worker, helpers, deep)
        else:
            found = self.roots(worker, helpers)
            for pid in found:
                found += children(pid)
        return [pid for pid in found if pid not in helpers]

    def _is_helper(self, pid: int) -> bool:
        return environment(pid).get(HELPER_VARIABLE) == str(self._keeper)

    def _scan(self, worker: int | None, helpers: frozenset[int], deep: bool) -> list[int]:
        """Nobody hands us the orphans here, so each must be recognised.

        It is ours if it is in the PTY's session, was seen in the tree before, or has the marker.
        """
        table = _started_since(self._keeper)
        seen = self._seen | self._recall()
        found = [worker] if worker else []
        for pid, entry in table.items():
            if pid in (worker, self._keeper) or pid in helpers:
                continue
            adopted = entry.parent == self._keeper and not self._is_helper(pid)
            if adopted or entry.session == self._keeper or entry.identity in seen:
                found.append(pid)
            elif deep and environment(pid).get(MARKER_VARIABLE) == self._marker:
                found.append(_escaped_with(pid, table))
        found = _with_descendants(found, table)
        self._remember({table[pid].identity for pid in found if pid in table})
        return found

    @property
    def _notes(self) -> str:
        return os.path.join(os.path.dirname(self._marker), SEEN)

    def _recall(self) -> set[str]:
        """The supervisor looks every second, and so has seen many that the keeper has not."""
        with contextlib.suppress(OSError), open(self._notes, errors="replace") as notes:
            return set(notes.read().split())
        return set()

    def _remember(self, identities: set[str]) -> None:
        if identities - self._seen and os.path.isabs(self._marker):
            draft = f"{self._notes}.{os.getpid()}"
            with suppress(OSError):
                with open(draft, "w") as notes:
                    notes.write(" ".join(identities))
                os.replace(draft, self._notes)
        self._seen = identities


def of_gate(mark: str, gate: int | None) -> list[int]:
    """For the keeper: the session of its gate, and whatever any run of the gate has marked."""
    table = _started_since(os.getpid())
    if gate in table and table[gate].parent != os.getpid():  # a stranger has that pid now
        gate = None
    found = [
        pid
        for pid, entry in table.items()
        if entry.session == gate or environment(pid).get(GATE_VARIABLE) == mark
    ]
    return _with_descendants(found, table)


class _Entry(NamedTuple):
    parent: int
    session: int
    started: float
    identity: str  # its pid and start time, which no later process has


def _started_since(keeper: int) -> dict[int, _Entry]:
    """No process that is older than the keeper can belong to its run."""
    import psutil

    table = {}
    with suppress(Exception):
        for pid in psutil.pids():
            with suppress(Exception), (process := psutil.Process(pid)).oneshot():
                started = process.create_time()
                table[pid] = _Entry(process.ppid(), os.getsid(pid), started, f"{pid}@{started}")
    since = table[keeper].started if keeper in table else 0.0
    return {pid: entry for pid, entry in table.items() if entry.started >= since}


def _escaped_with(pid: int, table: dict[int, _Entry]) -> int:
    """The orphan above a marked process, if all between hide their environment as /bin/sh does."""
    top = pid
    for _ in table:
        if (parent := table[top].parent) == 1:
            return top
        if parent not in table or environment(parent):
            break
        top = parent
    return pid


def _with_descendants(found: list[int], table: dict[int, _Entry]) -> list[int]:
    """Parents before children."""
    offspring: dict[int, list[int]] = {}
    for pid, entry in table.items():
        offspring.setdefault(entry.parent, []).append(pid)
    family = list(dict.fromkeys(found))
    known = set(family)
    for pid in family:
        fresh = [child for child in offspring.get(pid, ()) if child not in known]
        known.update(fresh)
        family += fresh
    ordered = [pid for pid in family if pid not in table or table[pid].parent not in known]
    for pid in ordered:
        ordered += offspring.pop(pid, ())
    return ordered
