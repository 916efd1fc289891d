"""Looking at a tree with what psutil offers on macOS.

That is: no I/O counters, no CPU time of reaped children, no byte counts on a connection, no mode
or offset of an open file, and no word of what a thread waits on.
"""

import contextlib

import psutil

from watchrun.core.samples import Connection, On, TcpState, TreeSample, Wait
from watchrun.core.text import excerpt
from watchrun.system.family import Family
from watchrun.system.inspection.look import Look, condense, endpoint, outward

DEEP_EVERY = 30  # looks; reading every process's environment is dear
_LINKS = {
    psutil.CONN_ESTABLISHED: TcpState.OPEN,
    psutil.CONN_SYN_SENT: TcpState.CONNECTING,
    psutil.CONN_CLOSE_WAIT: TcpState.PEER_CLOSED,
}


class PortableInspector:
    def __init__(self, keeper: int, marker: str) -> None:
        self._family = Family(keeper, marker)
        self._used: dict[psutil.Process, float] = {}
        self._waits: dict[int, Wait] = {}
        self._cpu = 0.0
        self._looks = 0

    def is_stopped(self, pid: int) -> bool:
        try:
            return psutil.Process(pid).status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False

    def waits(self, pid: int) -> list[Wait]:
        return [self._waits[pid]] if pid in self._waits else []

    def look(self, worker: int | None, helpers: frozenset[int]) -> Look:
        self._looks += 1
        members = dict.fromkeys(process for process in self._used if process.is_running())
        for pid in self._family.members(worker, helpers, deep=self._looks % DEEP_EVERY == 0):
            with contextlib.suppress(psutil.Error):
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
            except psutil.AccessDenied:
                error = f"pid {process.pid} cannot be inspected"
            except (psutil.Error, OSError):
                continue
        spent = sum(used - before.get(process, 0.0) for process, used in self._used.items())
        self._cpu += spent
        tree = TreeSample(
            len(self._used), round(self._cpu, 3), condense(self._waits.values()), True
        )
        return Look(
            tree, outward(connections, listening), error, frozenset(files), (), frozenset(folders),
            spawned=not self._used.keys() <= before.keys(),
        )  # fmt: skip

    def _read(self, process: psutil.Process) -> None:
        """macOS calls nearly every process running, so only a stop is believed."""
        with process.oneshot():
            status, name = process.status(), excerpt(process.name(), 24)
            if status == psutil.STATUS_ZOMBIE:
                return
            self._used[process] = sum(process.cpu_times()[:2])
        if status == psutil.STATUS_STOPPED:
            self._waits[process.pid] = Wait(process.pid, name, On.STOPPED)
        elif name == "sleep":
            self._waits[process.pid] = Wait(process.pid, name, On.SLEEP, timer=0)


def _read_sockets(
    process: psutil.Process, connections: list[Connection], listening: list[str]
) -> None:
    for found in process.net_connections("tcp"):
        if found.status == psutil.CONN_LISTEN and found.laddr:
            listening.append(endpoint(*found.laddr))
        elif found.status in _LINKS and found.laddr and found.raddr:
            ends = endpoint(*found.laddr), endpoint(*found.raddr)
            connections.append(Connection(*ends, _LINKS[found.status], process.pid, counted=False))
