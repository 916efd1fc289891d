"""One reading of one Linux process, from /proc."""

import os
import stat
import time
from typing import NamedTuple

from watchrun.core.stored.samples import On
from watchrun.core.words.text import excerpt
from watchrun.system import family
from watchrun.system.debug import suppress
from watchrun.system.family import read_proc
from watchrun.system.inspection import arguments, threads
from watchrun.system.inspection.arguments import Ancestor
from watchrun.system.inspection.look import MAX_DESCRIPTORS, MAX_OFFSETS, MAX_THREADS

ALTERNATIVES = "/etc/alternatives"
_TICKS = os.sysconf("SC_CLK_TCK")
_NOT_FILES = ("/dev/", "/proc/", "/sys/", "/memfd:")
_BY_STATE = {b"R": On.NOTHING, b"T": On.STOPPED, b"t": On.STOPPED, b"D": On.DISK}
_ON_A_DESCRIPTOR = (On.EMPTY_PIPE, On.FULL_PIPE, On.TERMINAL)


class LinuxThread(NamedTuple):
    """`target` is what the descriptor that it is blocked on leads to, where that can be read."""

    main: bool
    on: On
    name: bytes
    target: str = ""
    timer: int | None = None
    selects: bool = False  # it is known to watch some descriptor
    maybe_timed: bool = False
    mark: int | None = None  # changes whenever it runs; kept only where that matters
    ran: bool = True  # since the last reading, if it has a mark


class LinuxProcess:
    def __init__(
        self, pid: int, clock: int, before: "LinuxProcess | None", ancestor: Ancestor
    ) -> None:
        self.pid, self.clock, self.root, self._ancestor = pid, clock, f"/proc/{pid}", ancestor
        head, _, rest = read_proc(f"{self.root}/stat").rpartition(b") ")
        fields = rest.split()
        self._command = head.partition(b"(")[2]
        self.state, self.born = fields[0], fields[19]
        self.reaped_cpu = (int(fields[13]) + int(fields[14])) / _TICKS
        tasks = os.listdir(f"{self.root}/task") if fields[17] != b"1" else [str(pid)]
        self.children = family.children(pid, tasks) if family.CAN_LIST_CHILDREN else []
        self.zombie = self.state == b"Z" and len(tasks) == 1
        is_same = before and (before.born, before._command) == (self.born, self._command)
        same = before if is_same else None
        self.new = same is None
        self.name: str = same.name if same else self._name()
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
        earlier = same.threads if same else {}
        self.threads: dict[str, LinuxThread] = {
            tid: self._thread(tid, earlier.get(tid))
            for tid in ([] if self.zombie else tasks[:MAX_THREADS])
        }

    def settle(self) -> None:
        """For a process that has not run. A wait can still gain its name; see `threads.channel`."""
        for tid, thread in self.threads.items():
            if (not thread.name and not self.hidden) or (thread.mark is not None and thread.ran):
                self.threads[tid] = self._thread(tid, thread)

    def _name(self) -> str:
        """Debian runs `less` as `pager`, and `nano` as `editor`: roles that name no program."""
        name = os.fsdecode(self._command)
        if os.path.islink(role := f"{ALTERNATIVES}/{name}"):
            with suppress(OSError):
                if os.path.samefile(role, f"{self.root}/exe"):
                    name = os.path.basename(os.readlink(role))
        return excerpt(os.fsencode(name).decode("utf-8", "replace"), 24)

    def _folders(self) -> set[str]:
        with suppress(OSError):
            words = os.fsdecode(read_proc(f"{self.root}/cmdline")).split("\0")[1:16]
            given = (word.rpartition("=")[2] for word in words)
            pointed = {w for w in given if w.startswith(("/", "../")) and os.path.isdir(w)}
            return {os.readlink(f"{self.root}/cwd"), *map(os.path.abspath, pointed)}
        return set()

    def _read_descriptors(self, protocols: dict[int, str]) -> None:
        for name in os.listdir(f"{self.root}/fd")[:MAX_DESCRIPTORS]:
            path = f"{self.root}/fd/{name}"
            with suppress(FileNotFoundError, ProcessLookupError):
                link = self.links[int(name)] = os.readlink(path)
                if link.startswith("socket:"):
                    inode = int(link[8:-1])
                    self.sockets[inode] = protocols.get(inode) or protocol_of(path)
                elif link[0] == "/" and not link.startswith(_NOT_FILES):
                    # The number may have been given to another file since the link was read.
                    if os.lstat(path).st_mode & stat.S_IWUSR and os.readlink(path) == link:
                        self.writing.append(link)
                    elif len(self.offsets) < MAX_OFFSETS:
                        position = read_proc(f"{self.root}/fdinfo/{name}").split()[1]
                        self.offsets.append((link, int(position)))

    def _thread(self, tid: str, before: LinuxThread | None) -> LinuxThread:
        task, main = f"{self.root}/task/{tid}", tid == str(self.pid)
        name = threads.channel(task)
        on = threads.kind_of(name)
        if on is On.OTHER or (main and self.state in b"TtD"):
            state = self.state if main and name else state_of(task)
            if not name and state == b"S":  # it has gone to sleep since
                on = threads.kind_of(name := threads.channel(task))
            on = on if on is On.CHILD else _BY_STATE.get(state, on)
        if on is On.SLEEP:
            return LinuxThread(main, on, name, timer=threads.wake_mark(task))
        may_be_timed = on in (On.LOCK, On.POLL) and main and not self.children
        if not (may_be_timed or on in _ON_A_DESCRIPTOR or name == threads.AMBIGUOUS):
            return LinuxThread(main, On.OTHER if on is On.CHILD and not self.children else on, name)

        given = arguments.read(self.pid, int(tid))
        denied = given is None
        mark = threads.wake_mark(task) if denied or b"unix" in name else None
        ran = mark is None or before is None or (before.mark, before.name) != (mark, name)
        if denied and before and not ran:  # only a wait that lasts is worth the keeper's time
            if not before.ran:
                return before
            given = self._ancestor(self.pid, int(tid))
        thread = LinuxThread(main, on, name, mark=mark, ran=ran)
        if not may_be_timed:
            return thread._replace(target=self.links.get(given[0], "") if given else "")
        if given and threads.is_timed(on, name, given):
            return thread._replace(timer=threads.wake_mark(task))
        return thread._replace(selects=on is On.POLL and bool(given), maybe_timed=given is None)


def protocol_of(descriptor: str) -> str:
    getxattr = getattr(os, "getxattr")  # noqa: B009 (it exists on Linux alone)
    return str(getxattr(descriptor, "system.sockprotoname").rstrip(b"\0").decode())


def state_of(root: str) -> bytes:
    with suppress(OSError):
        return read_proc(f"{root}/stat").rpartition(b") ")[2][:1]
    return b""


def cpu_clock(pid: int) -> int:
    """Nanoseconds of CPU time. It raises OSError once the process has gone."""
    return time.clock_gettime_ns(~pid << 3 | 2)  # clock_getcpuclockid(pid)
