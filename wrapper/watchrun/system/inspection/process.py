"""One reading of one Linux process, from /proc."""

import functools
import os
import signal
import stat
import time

from watchrun.core.stored.samples import On
from watchrun.core.words.text import excerpt
from watchrun.system import family
from watchrun.system.debug import suppress
from watchrun.system.family import read_proc
from watchrun.system.inspection import arguments, threads
from watchrun.system.inspection.arguments import Ancestor
from watchrun.system.inspection.look import MAX_DESCRIPTORS, MAX_OFFSETS, MAX_THREADS
from watchrun.system.inspection.runtimes import Runtime, runtime_of
from watchrun.system.inspection.threads import LinuxThread

ALTERNATIVES = "/etc/alternatives"
_TICKS = os.sysconf("SC_CLK_TCK")
_NOT_FILES = ("/dev/", "/proc/", "/sys/", "/memfd:")
_BY_STATE = {b"R": On.NOTHING, b"T": On.STOPPED, b"t": On.STOPPED, b"D": On.DISK}
_ON_A_DESCRIPTOR = (On.EMPTY_PIPE, On.FULL_PIPE, On.TERMINAL)


class LinuxProcess:
    def __init__(
        self, pid: int, clock: int, before: "LinuxProcess | None", ancestor: Ancestor
    ) -> None:
        self.pid, self.clock, self.root, self._ancestor = pid, clock, f"/proc/{pid}", ancestor
        head, _, rest = read_proc(f"{self.root}/stat").rpartition(b") ")
        fields = rest.split()
        self._command = head.partition(b"(")[2]
        self.state, self.born = fields[0], fields[19]
        self._caught, self._reaped = int(fields[31]), fields[8]
        self.reaped_cpu = (int(fields[13]) + int(fields[14])) / _TICKS
        self.cpu = clock / 1e9 + self.reaped_cpu
        tasks = os.listdir(f"{self.root}/task") if fields[17] != b"1" else [str(pid)]
        self.children = family.children(pid, tasks) if family.CAN_LIST_CHILDREN else []
        self.zombie = self.state == b"Z" and len(tasks) == 1
        is_same = before and (before.born, before._command) == (self.born, self._command)
        same = before if is_same else None
        self.new = same is None
        self.name: str = same.name if same else self._name()
        self.folders: set[str] = same.folders if same else self._folders()
        self.read = self.written = self.writes = self.stored = 0
        self.links: dict[int, str] = {}
        self.sockets: dict[int, str] = {}
        self.writing: list[str] = []
        self._sizes: dict[str, int] = {}  # of those files
        self.offsets: list[tuple[str, int]] = []
        self.hidden = False
        try:
            io = read_proc(f"{self.root}/io").split()
            self.read, self.written = int(io[1]), int(io[3])
            self.writes, self.stored = int(io[7]), int(io[11])
        except (OSError, IndexError):
            self.written = -1
        self.only_read = bool(same and self.read != same.read and self.written == same.written)
        try:
            self._read_descriptors(same.sockets if same else {})
        except PermissionError:  # set-uid, or made non-dumpable
            self.hidden = not self.zombie
        self.spoke = same is not None and self._has_spoken(same)
        self.has_unread_threads = len(tasks) > MAX_THREADS
        self.runtime: Runtime = runtime_of(pid, tasks[:MAX_THREADS], same.runtime if same else None)
        earlier = same.threads if same else {}
        self.threads: dict[str, LinuxThread] = {
            tid: self._thread(tid, earlier.get(tid))
            for tid in ([] if self.zombie else self.runtime.tasks)
            if tid not in self.runtime.own
        }
        is_as_before = same and (same._reaped, earlier.keys()) == (
            self._reaped,
            self.threads.keys(),
        )
        self.has_other_tasks = not is_as_before

    def _has_spoken(self, before: "LinuxProcess") -> bool:
        """Whether it has written more than its files have grown by.

        An event loop also wakes itself with writes of exactly eight bytes.
        """
        written, writes = self.written - before.written, self.writes - before.writes
        grown = sum(size - before._sizes.get(path, size) for path, size in self._sizes.items())
        return written - grown not in (range(0, 8 * writes, 8) if grown > 0 else (8 * writes,))

    @functools.cached_property
    def has_alarm(self) -> bool:
        """`alarm` shows only by its handler. Go, and a shell with a trap, catch every signal."""
        alarm, any_other = (self._caught >> it - 1 & 1 for it in (signal.SIGALRM, signal.SIGVTALRM))
        with suppress(OSError):
            return alarm > any_other or bool(read_proc(f"{self.root}/timers"))
        return False

    def settle(self) -> None:
        """For a process that has not run. A wait can still gain its name; see `threads.channel`."""
        for tid, thread in self.threads.items():
            if (not thread.name and not self.hidden) or thread.ran:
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
                        self._sizes[link] = os.stat(path).st_size
                    elif len(self.offsets) < MAX_OFFSETS:
                        position = read_proc(f"{self.root}/fdinfo/{name}").split()[1]
                        self.offsets.append((link, int(position)))

    def _thread(self, tid: str, before: LinuxThread | None) -> LinuxThread:
        task, leads = f"{self.root}/task/{tid}", tid == str(self.pid)
        mark, name = threads.wake_mark(task), threads.channel(task)
        on = threads.kind_of(name)
        if on is On.OTHER or (leads and self.state in b"TtD"):
            state = self.state if leads and name else state_of(task)
            if not name and state == b"S":  # it has gone to sleep since
                on = threads.kind_of(name := threads.channel(task))
            on = on if on is On.CHILD else _BY_STATE.get(state, on)
        on = On.OTHER if on is On.CHILD and not self.children else on
        ran = before is None or before.mark != mark
        if before and not (ran or before.ran) and (before.name, before.on) == (name, on):
            return before
        thread = LinuxThread(tid == self.runtime.main, on, name, mark, ran)
        if before:
            thread = thread._replace(calls=before.calls, wakings=before.wakings)
        if ran:
            thread = threads.after_running(thread, task)
        on_a_descriptor = on in _ON_A_DESCRIPTOR or name == threads.AMBIGUOUS
        if not (on_a_descriptor or threads.may_be_timed(on, name)):
            return thread
        given = arguments.read(self.pid, int(tid))
        if given is None and not ran:  # only a wait that lasts is worth the keeper's time
            given = self._ancestor(self.pid, int(tid))
        target = self.links.get(given[0], "") if given and on_a_descriptor else ""
        return thread._replace(given=given, target=target)


def protocol_of(descriptor: str) -> str:
    """Multipath TCP, on which Go listens by default, is listed by the kernel as TCP."""
    getxattr = getattr(os, "getxattr")  # noqa: B009 (it exists on Linux alone)
    name = getxattr(descriptor, "system.sockprotoname").rstrip(b"\0").decode()
    return str(name).removeprefix("MP")


def state_of(root: str) -> bytes:
    with suppress(OSError):
        return read_proc(f"{root}/stat").rpartition(b") ")[2][:1]
    return b""


def cpu_clock(pid: int) -> int:
    """Nanoseconds of CPU time. It raises OSError once the process has gone."""
    return time.clock_gettime_ns(~pid << 3 | 2)  # clock_getcpuclockid(pid)
