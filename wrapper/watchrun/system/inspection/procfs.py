"""Looking at a tree through Linux's /proc. A process that has not run is not read again."""

import contextlib
import os
import stat
import time
from typing import NamedTuple

from watchrun.core.samples import On, TreeSample, Wait
from watchrun.core.text import excerpt
from watchrun.system import family
from watchrun.system.family import Family, read_proc
from watchrun.system.inspection import threads
from watchrun.system.inspection.look import Look, condense
from watchrun.system.inspection.sockets import Sockets

MAX_THREADS = 256
MAX_DESCRIPTORS = 1024
_TICKS = os.sysconf("SC_CLK_TCK")
_NOT_FILES = ("/dev/", "/proc/", "/sys/", "/memfd:")


class _Thread(NamedTuple):
    """`target` is what the descriptor that it is blocked on leads to, where that can be read."""

    main: bool
    on: On
    name: bytes
    target: str = ""
    timer: int | None = None
    selects: bool = False  # it is known to watch some descriptor


class _Process:
    """One reading of one process."""

    def __init__(self, pid: int, clock: int, before: "_Process | None") -> None:
        self.pid, self.clock, self.root = pid, clock, f"/proc/{pid}"
        head, _, rest = read_proc(f"{self.root}/stat").rpartition(b") ")
        fields = rest.split()
        self.name = excerpt(head.partition(b"(")[2].decode("utf-8", "replace"), 24)
        self.state, self.born = fields[0], fields[19]
        self.reaped_cpu = (int(fields[13]) + int(fields[14])) / _TICKS
        tasks = os.listdir(f"{self.root}/task") if fields[17] != b"1" else [str(pid)]
        self.children = family.children(pid, tasks) if family.CAN_LIST_CHILDREN else []
        self.zombie = self.state == b"Z" and len(tasks) == 1
        same = before if before and (before.born, before.name) == (self.born, self.name) else None
        self.new = same is None
        self.folders: set[str] = same.folders if same else self._folders()
        self.written = self.writes = self.stored = 0
        self.links: dict[int, str] = {}
        self.sockets: dict[int, str] = {}
        self.writing: list[str] = []
        self.offsets: list[tuple[str, int]] = []
        self.hidden = False
        try:
            io = read_proc(f"{self.root}/io").split()
            self.written, self.writes, self.stored = int(io[3]), int(io[7]), int(io[11])
        except (OSError, IndexError):
            self.written = -1
        # An event loop wakes itself with writes of exactly eight bytes.
        self.spoke = bool(same and self.written - same.written != 8 * (self.writes - same.writes))
        try:
            self._read_descriptors(same.sockets if same else {})
        except PermissionError:  # set-uid, or made non-dumpable
            self.hidden = not self.zombie
        self.threads = {} if self.zombie else {t: self._thread(t) for t in tasks[:MAX_THREADS]}

    def settle(self) -> None:
        """A wait can gain its name without the thread running; see `threads.channel`."""
        for tid, thread in self.threads.items():
            if not thread.name and not self.hidden:
                self.threads[tid] = self._thread(tid)

    def _folders(self) -> set[str]:
        with contextlib.suppress(OSError):
            words = os.fsdecode(read_proc(f"{self.root}/cmdline")).split("\0")[1:16]
            given = (word.rpartition("=")[2] for word in words)
            pointed = {w for w in given if w.startswith(("/", "../")) and os.path.isdir(w)}
            return {os.readlink(f"{self.root}/cwd"), *map(os.path.abspath, pointed)}
        return set()

    def _read_descriptors(self, protocols: dict[int, str]) -> None:
        for name in os.listdir(f"{self.root}/fd")[:MAX_DESCRIPTORS]:
            path = f"{self.root}/fd/{name}"
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                link = self.links[int(name)] = os.readlink(path)
                if link.startswith("socket:"):
                    inode = int(link[8:-1])
                    self.sockets[inode] = protocols.get(inode) or _protocol(path)
                elif link[0] == "/" and not link.startswith(_NOT_FILES):
                    if os.lstat(path).st_mode & stat.S_IWUSR:
                        self.writing.append(link)
                    elif len(self.offsets) < 16:
                        position = read_proc(f"{self.root}/fdinfo/{name}").split()[1]
                        self.offsets.append((link, int(position)))

    def _thread(self, tid: str) -> _Thread:
        task, main = f"{self.root}/task/{tid}", tid == str(self.pid)
        name = threads.channel(task)
        on = threads.kind_of(name)
        if on is On.OTHER or (main and self.state in b"TtD"):
            state = self.state if main and name else _state(task)
            by_state = {b"R": On.NOTHING, b"T": On.STOPPED, b"t": On.STOPPED, b"D": On.DISK}
            if not name and state == b"S":  # it has gone to sleep since
                on = threads.kind_of(name := threads.channel(task))
            on = on if on is On.CHILD else by_state.get(state, on)
        if on is On.SLEEP:
            return _Thread(main, on, name, timer=threads.wake_mark(task))
        if on in (On.LOCK, On.POLL) and main and not self.children:
            given = threads.arguments(task)
            timer = threads.wake_mark(task) if threads.is_timed(on, name, given) else None
            return _Thread(main, on, name, "", timer, on is On.POLL and bool(given) and not timer)
        if on in (On.EMPTY_PIPE, On.FULL_PIPE, On.TERMINAL) or name == threads.AMBIGUOUS:
            given = threads.arguments(task)
            return _Thread(main, on, name, self.links.get(given[0], "") if given else "")
        return _Thread(main, On.OTHER if on is On.CHILD and not self.children else on, name)


def _protocol(descriptor: str) -> str:
    getxattr = getattr(os, "getxattr")  # noqa: B009 (it exists on Linux alone)
    return str(getxattr(descriptor, "system.sockprotoname").rstrip(b"\0").decode())


def _state(root: str) -> bytes:
    with contextlib.suppress(OSError):
        return read_proc(f"{root}/stat").rpartition(b") ")[2][:1]
    return b""


def _links(pid: int) -> set[str]:
    found = set()
    with contextlib.suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                found.add(os.readlink(f"/proc/{pid}/fd/{name}"))
    return found


class ProcInspector:
    def __init__(self, keeper: int, marker: str, terminal: str) -> None:
        self._family, self._terminal = Family(keeper, marker), terminal
        # The keeper holds the worker's end of every stream that leads out of the run.
        self._outer = {link for link in _links(keeper) if link.startswith(("pipe:", "socket:"))}
        self._processes: dict[int, _Process] = {}
        self._sockets = Sockets()
        self._namespace = _namespace(os.getpid())
        self._cpu = self._total = 0.0
        self._has_reader: bool | None = None
        self._kernel_names_waits = False

    def is_stopped(self, pid: int) -> bool:
        return _state(f"/proc/{pid}") in (b"T", b"t")

    def _read(self, pid: int) -> _Process | None:
        before = self._processes.get(pid)
        try:
            clock = time.clock_gettime_ns(~pid << 3 | 2)  # clock_getcpuclockid(pid)
            if not before or before.clock != clock:
                return _Process(pid, clock, before)
        except (OSError, IndexError):  # it has exited
            return None
        before.settle()
        return before

    def look(self, worker: int | None, helpers: frozenset[int]) -> Look:
        listed = family.CAN_LIST_CHILDREN
        pids = (
            self._family.roots(worker, helpers) if listed else self._family.members(worker, helpers)
        )
        now: dict[int, _Process] = {}
        for pid in pids:
            if pid not in now and (process := self._read(pid)):
                now[pid] = process
                pids += process.children
        before, self._processes, self._has_reader = self._processes, now, None
        fresh = [process for pid, process in now.items() if before.get(pid) is not process]
        every = now.values()
        total = sum(process.clock / 1e9 + process.reaped_cpu for process in every)
        self._cpu, self._total = self._cpu + max(0.0, total - self._total), total

        network, error = None, ""
        held = {
            inode: (protocol, process.pid)
            for process in every
            for inode, protocol in process.sockets.items()
            if f"socket:[{inode}]" not in self._outer
        }
        try:
            network = self._sockets.network(held)
        except OSError as failure:
            error = f"the kernel does not list sockets ({failure.strerror})"
        talkers = {pid for protocol, pid in held.values() if protocol.startswith("TCP")}
        if hidden := next((process for process in every if process.hidden), None):
            error = f"{hidden.name} (pid {hidden.pid}) cannot be inspected"
        elif any(_namespace(pid) not in (self._namespace, "") for pid in talkers):
            error = "it has a network namespace of its own"

        waits = condense(wait for process in every for wait in self._waits(process))
        self._kernel_names_waits = self._kernel_names_waits or any(
            thread.name for process in every for thread in process.threads.values()
        )
        opaque = any(map(self._is_opaque, every))
        counted = all(process.written >= 0 or process.zombie for process in every)
        watches = any("anon_inode:inotify" in process.links.values() for process in every)
        living = sum(not process.zombie for process in every)
        captured = next((p.name for p in fresh if p.spoke and self._is_captured(p)), "")
        return Look(
            TreeSample(living, round(self._cpu, 3), waits, opaque, watches, captured),
            network,
            error,
            frozenset(path for process in every for path in process.writing),
            tuple(offset for process in every for offset in process.offsets),
            frozenset(folder for process in every for folder in process.folders),
            sum(max(0, process.written) for process in every) if counted else None,
            sum(process.stored for process in every) if counted else None,
            bool(fresh),
            any(p.new or p.reaped_cpu != before[p.pid].reaped_cpu for p in fresh),
        )

    def _is_opaque(self, process: _Process) -> bool:
        """Whether its main thread's wait has no name, and will not get one."""
        main = process.threads.get(str(process.pid))
        if not main or main.name or main.on is not On.OTHER:
            return False
        return process.hidden or process.state == b"Z" or not self._kernel_names_waits

    def _is_captured(self, process: _Process) -> bool:
        output = process.links.get(1, "")
        return output.startswith(("pipe:", "socket:")) and output not in self._outer

    def waits(self, pid: int) -> list[Wait]:
        process = self._processes.get(pid)
        return self._waits(process) if process else []

    def _waits(self, process: _Process) -> list[Wait]:
        return [self._resolve(process, thread) for thread in process.threads.values()]

    def _resolve(self, process: _Process, thread: _Thread) -> Wait:
        on, detail, foreign = thread.on, "", False
        if thread.name == threads.AMBIGUOUS or on is On.TERMINAL:
            on = self._terminal_or_socket(process, thread.target)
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
        keys = thread.selects and self._has_only_the_terminal(process)
        return Wait(process.pid, process.name, on, thread.main, detail, thread.timer, foreign, keys)

    def _has_only_the_terminal(self, process: _Process) -> bool:
        links = set(process.links.values())
        pollable = {link for link in links if link[0] != "/"} - self._outer
        return self._terminal in links and not pollable

    def _terminal_is_read(self) -> bool:
        if self._has_reader is None:
            self._has_reader = threads.terminal_has_reader(self._terminal)
        return self._has_reader

    def _terminal_or_socket(self, process: _Process, target: str) -> On:
        ours = {self._terminal, "/dev/tty"}
        if target.startswith("socket:"):
            return On.SOCKET
        holds = target in ours if target else not ours.isdisjoint(process.links.values())
        if holds and self._terminal_is_read():
            return On.TERMINAL
        talks = not target and any(name.startswith("TCP") for name in process.sockets.values())
        return On.SOCKET if talks else On.OUTPUT if holds else On.OTHER

    def _outer_source(self, process: _Process, thread: _Thread) -> str:
        if b"unix" in thread.name:
            outside = {f"socket:[{n}]": name for n, name in self._sockets.outside.items()}
            targets = [thread.target] if thread.target else process.links.values()
            if found := [excerpt(outside[t]) or "a local socket" for t in targets if t in outside]:
                return found[0]
        opening = b"partner" in thread.name or b"fifo" in thread.name
        alone = "" if process.children or opening else process.links.get(0)
        target = thread.target if thread.target and not opening else alone
        return "its input pipe" if target in self._outer else ""

    def _lock(self, process: _Process) -> tuple[str, bool]:
        files = {}
        for fd, link in process.links.items():
            with contextlib.suppress(OSError):
                files[os.stat(f"{process.root}/fd/{fd}").st_ino] = link
        path, holder = threads.lock_holder(process.pid, files)
        name = excerpt(os.path.basename(path))
        if holder is None or holder == process.pid:
            return f"{name}, which it holds itself" if holder else name, False
        who = f"pid {holder}"
        with contextlib.suppress(OSError):
            comm = read_proc(f"/proc/{holder}/comm").decode("utf-8", "replace")
            who = f"{excerpt(comm)}, {who}"
        return f"{name}, held by {who}", holder not in self._processes


def _namespace(pid: int) -> str:
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/net")
    return ""
