"""Looking at a tree with what psutil offers on any system. The other inspectors fall back to it.

That is: no I/O counters, no CPU time of reaped children, no byte counts on a connection, no mode
or offset of an open file, and no word of what a thread waits on.
"""

import time

import psutil

from watchrun.core.stored.samples import Connection, On, TcpState, ThreadWait, TreeSample, Unread
from watchrun.core.words.text import excerpt
from watchrun.system.debug import suppress, swallowed
from watchrun.system.family import Family, is_stopped
from watchrun.system.inspection.arguments import Ancestor
from watchrun.system.inspection.look import Inspector, Look, condense, endpoint, outward

DEEP_EVERY = 30  # looks; reading every process's environment is dear
ROSETTA = 125 / 3  # nanoseconds in a tick of Apple Silicon's clock
_LINKS = {
    psutil.CONN_ESTABLISHED: TcpState.OPEN,
    psutil.CONN_SYN_SENT: TcpState.CONNECTING,
    psutil.CONN_CLOSE_WAIT: TcpState.PEER_CLOSED,
}
# On macOS psutil can also raise SystemError and RuntimeError, for a process that is changing.
_ERRORS = (psutil.Error, OSError, SystemError, RuntimeError)


def inspector(keeper: int, marker: str, terminal: str, ancestor: Ancestor) -> Inspector:
    return BasicInspector(keeper, marker, "this system has only psutil's readings")


def _cpu_scale() -> float:
    """An x86_64 Python on Apple Silicon is told that a tick is a nanosecond, and psutil believes
    it. This process's own CPU time, which the kernel also gives in seconds, shows the error.
    """
    with suppress(*_ERRORS):
        if 0 < sum(psutil.Process().cpu_times()[:2]) < time.process_time() / ROSETTA * 2:
            return ROSETTA
    return 1.0


class BasicInspector:
    """`why` says why nothing better is used."""

    def __init__(self, keeper: int, marker: str, why: str) -> None:
        self._family, self._why = Family(keeper, marker), why
        self._used: dict[psutil.Process, float] = {}
        self._waits: dict[int, ThreadWait] = {}
        self._cpu, self._scale = 0.0, _cpu_scale()
        self._looks = 0

    def is_stopped(self, pid: int) -> bool:
        return is_stopped(pid)

    def waits(self, pid: int) -> list[ThreadWait]:
        return [self._waits[pid]] if pid in self._waits else []

    def look(self, worker: int | None, helpers: frozenset[int]) -> Look:
        self._looks += 1
        members = dict.fromkeys(p for p in self._used if p.pid not in helpers and p.is_running())
        for pid in self._family.members(worker, helpers, deep=self._looks % DEEP_EVERY == 0):
            with suppress(*_ERRORS):
                members.setdefault(psutil.Process(pid))
        before, self._used, self._waits = self._used, {}, {}
        connections: list[Connection] = []
        listening: list[str] = []
        files: set[str] = set()
        folders: set[str] = set()
        error = ""
        for process in members:
            try:
                self._read(process)
                files.update(found.path for found in process.open_files())
                folders.add(process.cwd())
                _read_sockets(process, connections, listening)
            except (psutil.NoSuchProcess, ProcessLookupError, FileNotFoundError):
                continue
            except _ERRORS as failure:
                swallowed(failure)
                error = f"pid {process.pid} cannot be inspected"
        spent = sum(used - before.get(process, 0.0) for process, used in self._used.items())
        self._cpu += spent * self._scale
        tree = TreeSample(len(self._used), round(self._cpu, 3), condense(self._waits.values()))
        network = outward(connections, listening)
        unread: list[str] = [Unread.WAITS, Unread.TIMERS, Unread.WRITES]
        unread += [Unread.BYTES] * bool(network.connections)
        return Look(
            tree, network, error, frozenset(files), (), frozenset(folders),
            spawned=not self._used.keys() <= before.keys(), unread=dict.fromkeys(unread, self._why),
        )  # fmt: skip

    def _read(self, process: psutil.Process) -> None:
        """macOS calls nearly every process running, so only a stop is believed."""
        with process.oneshot():
            pid, status, name = process.pid, process.status(), excerpt(process.name(), 24)
            if status == psutil.STATUS_ZOMBIE:
                return
            self._used[process] = sum(process.cpu_times()[:2])
        if status == psutil.STATUS_STOPPED:
            self._waits[pid] = ThreadWait(pid, name, On.STOPPED)
        elif name == "sleep":
            self._waits[pid] = ThreadWait(pid, name, On.SLEEP, timer=0)


def _read_sockets(
    process: psutil.Process, connections: list[Connection], listening: list[str]
) -> None:
    for found in process.net_connections("tcp"):
        if found.status == psutil.CONN_LISTEN and found.laddr:
            listening.append(endpoint(*found.laddr))
        elif found.status in _LINKS and found.laddr and found.raddr:
            ends = endpoint(*found.laddr), endpoint(*found.raddr)
            connections.append(Connection(*ends, _LINKS[found.status], process.pid, counted=False))
