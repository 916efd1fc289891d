"""Looking at a tree through Linux's /proc. A process that has not run is not read again."""

import os
from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from watchrun.core.messages import NO_KEEPER
from watchrun.core.stored.samples import Mover, Moves, Network, On, ThreadWait, TreeSample, Unread
from watchrun.core.words.text import excerpt
from watchrun.system import family
from watchrun.system.debug import suppress
from watchrun.system.descriptors import links_of
from watchrun.system.family import Family, read_proc
from watchrun.system.inspection import threads
from watchrun.system.inspection.arguments import Ancestor
from watchrun.system.inspection.gpu import GpuReader
from watchrun.system.inspection.look import MAX_NAMED, STANDARD_STREAMS, Inspector, Look, condense
from watchrun.system.inspection.movers import Edges, fewest, movers
from watchrun.system.inspection.process import LinuxProcess, cpu_clock, state_of
from watchrun.system.inspection.sockets import Sockets
from watchrun.system.inspection.threads import LinuxThread
from watchrun.system.inspection.traffic import Datagrams, LocalTraffic, counters


def inspector(keeper: int, marker: str, terminal: str, ancestor: Ancestor) -> Inspector:
    if os.path.exists("/proc/self/stat"):
        return ProcInspector(keeper, marker, terminal, ancestor)
    from watchrun.system.inspection.basic import BasicInspector

    return BasicInspector(keeper, marker, "/proc is not mounted")


class ProcInspector:
    def __init__(self, keeper: int, marker: str, terminal: str, ancestor: Ancestor) -> None:
        self._family, self._terminal, self._ancestor = Family(keeper, marker), terminal, ancestor
        # The keeper holds the worker's end of every stream that leads out of the run.
        self._outer, self._adopted = _streams(links_of(keeper).values()), keeper == NO_KEEPER
        self._own = terminal, self._outer
        self._processes: dict[int, LinuxProcess] = {}
        self._sockets = Sockets(marker)
        self._datagrams, self._local, self._gpu = Datagrams(), LocalTraffic(), GpuReader()
        self._namespace = _namespace(os.getpid())
        self._cpu = self._total = self._tools_cpu = 0.0
        self._has_reader: bool | None = None
        self._kernel_names_waits = False
        self._opened: int | None = None

    def is_stopped(self, pid: int) -> bool:
        return state_of(f"/proc/{pid}") in (b"T", b"t")

    def _read(self, pid: int) -> LinuxProcess | None:
        before = self._processes.get(pid)
        try:
            clock = cpu_clock(pid)
            if not before or before.clock != clock:
                return LinuxProcess(pid, clock, before, self._ancestor)
        except (OSError, IndexError):  # it has exited
            return None
        before.settle()
        return before

    def look(self, worker: int | None, helpers: frozenset[int]) -> Look:
        listed = family.CAN_LIST_CHILDREN
        pids = (
            self._family.roots(worker, helpers) if listed else self._family.members(worker, helpers)
        )
        now: dict[int, LinuxProcess] = {}
        self._terminal, self._outer = self._own
        inner_streams: set[str] = set()
        for pid in pids:
            if pid in helpers:  # a part of a run inside this one
                self._look_through(pid, inner_streams)
                pids += family.children(pid)
            elif pid not in now and (process := self._read(pid)):
                now[pid] = process
                pids += process.children
        before, self._processes, self._has_reader = self._processes, now, None
        if self._adopted and worker in now:
            self._outer = _streams(now[worker].links.get(fd, "") for fd in STANDARD_STREAMS)
        fresh = [process for pid, process in now.items() if before.get(pid) is not process]
        every = now.values()
        total = sum(process.cpu for process in every)
        self._cpu, self._total = self._cpu + max(0.0, total - self._total), total
        output = now[worker].links.get(1) if worker in now else None
        tools = (p for p in fresh if not p.new and p.links.get(1, output) != output)
        self._tools_cpu += sum(max(0.0, p.cpu - before[p.pid].cpu) for p in tools)

        network, error = self._network({process.pid for process in fresh})
        self._opened = counters(b"Tcp:").get(b"ActiveOpens") if fresh else self._opened
        waits = {process: self._waits(process) for process in every}
        changed = [p.name for p in fresh if p.has_other_tasks]
        changed += [p.name for pid, p in before.items() if pid not in now]
        self._kernel_names_waits = self._kernel_names_waits or any(
            thread.name for process in every for thread in process.threads.values()
        )
        gpu, gpu_error = self._gpu.read(every)
        unread = self._unread() | ({Unread.GPU: gpu_error} if gpu_error else {})
        counted = Unread.WRITES not in unread
        watches = any("anon_inode:inotify" in process.links.values() for process in every)
        living = sum(not process.zombie for process in every)
        captured = next((p.name for p in fresh if self._is_captured(p)), "")
        return Look(
            TreeSample(
                living,
                round(self._cpu, 3),
                condense(wait for each in waits.values() for wait in each),
                watches_files=watches,
                captured=captured,
                movers=self._movers(waits, changed),
                tools_cpu=round(self._tools_cpu, 3),
            ),
            network,
            error,
            frozenset(path for process in every for path in process.writing),
            tuple(offset for process in every for offset in process.offsets),
            frozenset(folder for process in every for folder in process.folders),
            sum(max(0, process.written) for process in every) if counted else None,
            sum(process.stored for process in every) if counted else None,
            bool(fresh),
            any(p.new or p.reaped_cpu != before[p.pid].reaped_cpu for p in fresh),
            unread,
            gpu,
            self._opened,
        )

    def _movers(
        self, waits: dict[LinuxProcess, list[ThreadWait]], changed: list[str]
    ) -> tuple[Mover, ...]:
        writers = Counter(path for process in waits for path in set(process.writing))
        edges = Edges(self._terminal, self._outer, self._sockets.inner, writers)
        found = [mover for process in waits for mover in movers(process, waits[process], edges)]
        return fewest([*found, *(Mover(Moves.TASKS, name) for name in changed[:1])])

    def _look_through(self, pid: int, seen: set[str]) -> None:
        """An inner run's PTY stands for this run's, and so do the pipes between its own parts."""
        streams = _streams(links_of(pid).values())
        self._outer = self._outer | (streams & seen)
        seen |= streams
        with suppress(OSError):
            stdin = os.readlink(f"/proc/{pid}/fd/0")
            if os.getsid(pid) == pid and stdin.startswith("/dev/pts/"):
                self._terminal = stdin

    def _network(self, ran: set[int]) -> tuple[Network | None, str]:
        """The tree's sockets, and why some or all of them cannot be seen."""
        every = self._processes.values()
        held = {
            inode: (protocol, process.pid)
            for process in every
            for inode, protocol in process.sockets.items()
            if f"socket:[{inode}]" not in self._outer
        }
        try:
            network = self._sockets.network(held)
        except OSError as failure:
            return None, f"the kernel does not list sockets ({failure.strerror})"
        self._datagrams.follow(every, ran)
        self._local.follow(self._sockets.local, self._processes, ran)
        network = replace(
            network,
            listening=(*network.listening, *self._datagrams.listening)[:MAX_NAMED],
            datagrams=self._datagrams.traffic,
            local=self._local.traffic,
        )
        talkers = {pid for protocol, pid in held.values() if protocol.startswith("TCP")}
        if hidden := next((process for process in every if process.hidden), None):
            return network, f"{hidden.name} (pid {hidden.pid}) cannot be inspected"
        if any(_namespace(pid) not in (self._namespace, "") for pid in talkers):
            return network, "it has a network namespace of its own"
        return network, ""

    def _unread(self) -> dict[str, str]:
        unread: dict[str, str] = {}
        for process in self._processes.values():
            who = f"{process.name} (pid {process.pid})"
            if self._is_opaque(process):
                unread[Unread.WAITS] = f"the kernel does not say what {who} waits on"
            if any(_may_sleep(process, it) and not it.ran for it in process.threads.values()):
                unread[Unread.TIMERS] = f"the kernel hides whether {who} waits with a time limit"
            if process.written < 0 and not process.zombie:
                unread[Unread.WRITES] = f"the kernel does not say what {who} writes"
        return unread

    def _is_opaque(self, process: LinuxProcess) -> bool:
        """Whether its main thread's wait has no name, and will not get one."""
        main = process.threads.get(process.runtime.main)
        if not main or main.name or main.on is not On.OTHER:
            return False
        return process.hidden or process.state == b"Z" or not self._kernel_names_waits

    def _is_captured(self, process: LinuxProcess) -> bool:
        """Whether it has written to the tree alone, or has read from it and passed nothing on."""
        links = [process.links.get(1, "")] * process.spoke
        if process.only_read:
            links += [it.target for it in process.threads.values() if it.on is On.EMPTY_PIPE]
        return not _streams(links) <= self._outer

    def waits(self, pid: int) -> list[ThreadWait]:
        process = self._processes.get(pid)
        return self._waits(process) if process else []

    def _waits(self, process: LinuxProcess) -> list[ThreadWait]:
        return [self._resolve(process, thread) for thread in process.threads.values()]

    def _resolve(self, process: LinuxProcess, thread: LinuxThread) -> ThreadWait:
        on, detail, foreign = thread.on, "", False
        if thread.name == threads.AMBIGUOUS or on is On.TERMINAL:
            on = self._terminal_or_socket(process, thread.target)
            if on is On.OTHER and thread.target.startswith(("/dev/pts/", "/dev/tty")):
                detail = "on a terminal that is not the run's"
        elif on is On.OTHER and process.hidden and thread.main and self._terminal_is_read():
            on = On.TERMINAL
        elif on is On.EMPTY_PIPE and (source := self._outer_source(process, thread)):
            on, detail = On.OUTSIDE, source
        elif on is On.FULL_PIPE and (thread.target or process.links.get(1)) in self._outer:
            on = On.OUTPUT
        elif on is On.FILE_LOCK:
            detail, foreign = self._lock(process)
        elif on is On.OTHER:
            detail = f"in {thread.name.decode('ascii', 'replace')}" if thread.name else ""
        sleeps, may_sleep = _sleeps(process, thread), _may_sleep(process, thread)
        selects = thread.main and thread.polls and thread.given and not (sleeps or process.children)
        keys = bool(selects) and self._has_only_the_terminal(process)
        return ThreadWait(
            process.pid, process.name, on, thread.main, detail, thread.mark if sleeps else None,
            foreign, keys, may_sleep, thread.ran if may_sleep else None,
        )  # fmt: skip

    def _has_only_the_terminal(self, process: LinuxProcess) -> bool:
        links = set(process.links.values())
        pollable = {link for link in links if link[0] != "/"} - self._outer
        return self._terminal in links and not pollable

    def _terminal_is_read(self) -> bool:
        if self._has_reader is None:
            self._has_reader = threads.terminal_has_reader(self._terminal)
        return self._has_reader

    def _terminal_or_socket(self, process: LinuxProcess, target: str) -> On:
        ours = {self._terminal, "/dev/tty"}
        if target.startswith("socket:"):
            return On.SOCKET
        holds = target in ours if target else not ours.isdisjoint(process.links.values())
        unseen = not self._terminal and target == "/dev/tty"  # the caller's, as there is no PTY
        if unseen or (holds and self._terminal_is_read()):
            return On.TERMINAL
        talks = not target and any(name.startswith("TCP") for name in process.sockets.values())
        return On.SOCKET if talks else On.OUTPUT if holds else On.OTHER

    def _outer_source(self, process: LinuxProcess, thread: LinuxThread) -> str:
        if b"unix" in thread.name:
            outside = {f"socket:[{n}]": name for n, name in self._sockets.outside.items()}
            targets = [thread.target] if thread.target else process.links.values()
            if found := [excerpt(outside[t]) or "a local socket" for t in targets if t in outside]:
                return found[0]
        opening = b"partner" in thread.name or b"fifo" in thread.name
        alone = "" if process.children or opening else process.links.get(0)
        target = thread.target if thread.target and not opening else alone
        return "its input pipe" if target in self._outer else ""

    def _lock(self, process: LinuxProcess) -> tuple[str, bool]:
        files = {}
        for fd, link in process.links.items():
            with suppress(OSError):
                files[os.stat(f"{process.root}/fd/{fd}").st_ino] = link
        path, holder = threads.lock_holder(process.pid, files)
        name = excerpt(os.path.basename(path))
        if holder is None or holder == process.pid:
            return f"{name}, which it holds itself" if holder else name, holder is None
        who = f"pid {holder}"
        with suppress(OSError):
            comm = read_proc(f"/proc/{holder}/comm").decode("utf-8", "replace")
            who = f"{excerpt(comm)}, {who}"
        return f"{name}, held by {who}", holder not in self._processes


def _sleeps(process: LinuxProcess, thread: LinuxThread) -> bool:
    """A parent's time limit, or one on a poll of descriptors, is more often a timeout."""
    may_be_a_sleep = thread.on is On.LOCK or thread.is_nap or thread.epoll is not None
    return thread.on is On.SLEEP or bool(
        may_be_a_sleep and thread.is_timed and not process.children
    )


def _may_sleep(process: LinuxProcess, thread: LinuxThread) -> bool:
    return thread.on in (On.LOCK, On.POLL) and thread.given is None and not process.children


def _streams(links: Iterable[str]) -> set[str]:
    return {link for link in links if link.startswith(("pipe:", "socket:"))}


def _namespace(pid: int) -> str:
    with suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/net")
    return ""
