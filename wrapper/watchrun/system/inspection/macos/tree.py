"""Looking at a tree through libproc. Of a process that has not run, little is read again.

macOS has no wait channel. It does say whether each thread has run, and whether somebody is blocked
at either end of a pipe.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

from watchrun.core.messages import NO_KEEPER
from watchrun.core.stored.samples import On, ThreadWait, TreeSample, Unread
from watchrun.system.debug import suppress
from watchrun.system.family import Family
from watchrun.system.inspection.look import MAX_OFFSETS, STANDARD_STREAMS, Look, condense
from watchrun.system.inspection.macos import layouts
from watchrun.system.inspection.macos.libproc import File, Libproc, Pipe, Thread, Usage
from watchrun.system.inspection.macos.nettop import Nettop
from watchrun.system.inspection.macos.sockets import MacSockets
from watchrun.system.inspection.macos.trial import Trial

DEEP_EVERY = 30  # looks; reading every process's environment is dear
STDOUT = 1
_UNSEEN = Usage(0, 0, 0, 0)
Record = TypeVar("Record")


def _each(read: Callable[[int, int], Record], pid: int, fds: list[int]) -> dict[int, Record]:
    found = {}
    for fd in fds:
        with suppress(OSError):  # closed since it was listed
            found[fd] = read(pid, fd)
    return found


class _Process:
    """One reading of one process. It raises OSError for one that has gone."""

    def __init__(self, pid: int, libproc: Libproc, trial: Trial, before: "_Process | None") -> None:
        self.pid, self.usage, self.hidden = pid, _UNSEEN, False
        _, self.name, self.stopped = libproc.identity(pid)
        try:
            self.usage = libproc.usage(pid)
        except PermissionError:  # another user's, as under sudo
            self.hidden = True
        same = before if before and before.usage.born == self.usage.born else None
        self.earlier: Usage = same.usage if same else _UNSEEN
        self.new = same is None
        self.ran = self.new or self.usage != self.earlier
        self.children = libproc.children(pid)
        self.folder: str = ""
        self.files: dict[int, File] = {}
        self.threads: dict[int, Thread] = {}
        self._kinds: dict[int, int] = {}
        if same and not self.ran and not same.hidden:
            self.folder, self.files, self._kinds = same.folder, same.files, same._kinds
            self.threads = same.threads
        elif not self.hidden:
            try:
                self._kinds = libproc.descriptors(pid)
                self.threads = {} if trial.threads else libproc.threads(pid)
            except PermissionError:  # a security policy can refuse one call and allow another
                self.hidden = True
            self.files = _each(libproc.file, pid, self._of_kind(layouts.IS_FILE))
            with suppress(OSError):
                self.folder = libproc.folder(pid)
        earlier = same.threads if same else {}
        self.woken: set[int] = {h for h, t in self.threads.items() if t != earlier.get(h)}
        # The other end can change these two while the process sleeps.
        self.pipes = _each(libproc.pipe, pid, self._of_kind(layouts.IS_PIPE))
        sockets = _each(libproc.socket, pid, self._of_kind(layouts.IS_SOCKET))
        self.sockets = {fd: found for fd, found in sockets.items() if found}

    def _of_kind(self, kind: int) -> list[int]:
        return [fd for fd, found in self._kinds.items() if found == kind]

    def streams(self) -> dict[int, int]:
        """The handle of each pipe and socket."""
        return {fd: each.handle for fd, each in (*self.pipes.items(), *self.sockets.items())}

    def output(self) -> int | str | None:
        """Where its stdout leads."""
        return file.path if (file := self.files.get(STDOUT)) else self.streams().get(STDOUT)

    def spent(self) -> int:
        """The ticks of CPU time since the last reading, its children's included."""
        return self.usage.own + self.usage.reaped - self.earlier.own - self.earlier.reaped


class MacInspector:
    def __init__(
        self, keeper: int, marker: str, libproc: Libproc, trial: Trial, nettop: Nettop
    ) -> None:
        self._family, self._libproc, self._trial = Family(keeper, marker), libproc, trial
        self._sockets = MacSockets(nettop, marker)
        self._processes: dict[int, _Process] = {}
        # The keeper holds the worker's end of every stream that leads out of the run.
        self._adopted = keeper == NO_KEEPER
        holder = None if self._adopted else self._read(keeper)
        self._outer = self._keepers = set(holder.streams().values()) if holder else set()
        self._full: set[int] = set()
        self._cpu = self._total = self._tools_cpu = self._stored = self._looks = 0
        self._spawned = True

    def is_stopped(self, pid: int) -> bool:
        with suppress(OSError):
            return self._libproc.identity(pid).stopped
        return False

    def _read(self, pid: int) -> _Process | None:
        with suppress(OSError):
            return _Process(pid, self._libproc, self._trial, self._processes.get(pid))
        return None

    def _read_tree(self, worker: int | None, helpers: frozenset[int]) -> dict[int, _Process]:
        """An orphan goes to launchd. One that is known is kept, and after a fork all are sought."""
        self._looks += 1
        pids = [worker] if worker else []
        if (deep := self._looks % DEEP_EVERY == 0) or self._spawned:
            pids += self._family.members(worker, helpers, deep)
        found: dict[int, _Process] = {}
        for pid in self._processes:
            if (process := self._read(pid)) and not process.new:  # else its pid was given out again
                found[pid] = process
                pids += process.children
        for pid in pids:
            if pid not in found and (process := self._read(pid)):
                found[pid] = process
                pids += process.children
        return found

    def _outer_streams(self, worker: _Process | None, inner: list[_Process]) -> set[int]:
        """Those that lead out of the run, or between the parts of a run inside it."""
        if self._adopted:
            streams = worker.streams() if worker else {}
            return {streams[fd] for fd in STANDARD_STREAMS if fd in streams}
        pipes = [pipe for process in inner for pipe in process.pipes.values()]
        return self._keepers | ({each.handle for each in pipes} & {each.peer for each in pipes})

    def look(self, worker: int | None, helpers: frozenset[int]) -> Look:
        self._processes = self._read_tree(worker, helpers)
        inner = [self._processes.pop(pid) for pid in helpers & self._processes.keys()]
        self._outer = self._outer_streams(self._processes.get(worker or 0), inner)
        every = self._processes.values()
        fresh = [process for process in every if process.ran]
        self._spawned = any(p.new or p.usage.reaped != p.earlier.reaped for p in fresh)
        total = sum(process.usage.own + process.usage.reaped for process in every)
        self._cpu, self._total = self._cpu + max(0, total - self._total), total
        output = leader.output() if (leader := self._processes.get(worker or 0)) else None
        self._tools_cpu += sum(p.spent() for p in fresh if not p.new and p.output() != output)
        self._stored += sum(max(0, p.usage.written - p.earlier.written) for p in fresh)
        self._full = {e.handle for p in every for e in p.pipes.values() if e.writer_waits}

        held = {e: p.pid for p in every for e in p.sockets.values() if e.handle not in self._outer}
        network, uncounted = self._sockets.network(held, {process.pid for process in fresh})
        hidden = next(
            (f"{p.name} (pid {p.pid}) cannot be inspected" for p in every if p.hidden), ""
        )
        waits = condense(wait for process in every for wait in self._waits(process))
        files = [file for process in every for file in process.files.values()]
        tree = TreeSample(
            len(every), round(self._cpu * self._trial.tick, 3), waits,
            watches_files=any(file.watched for file in files),
            captured=next((p.name for p in fresh if not p.new and self._is_captured(p)), ""),
            tools_cpu=round(self._tools_cpu * self._trial.tick, 3),
        )  # fmt: skip
        return Look(
            tree, network, hidden,
            frozenset(file.path for file in files if file.regular and file.writes),
            tuple(offset for process in every for offset in _offsets(process)),
            frozenset(process.folder for process in every if process.folder),
            stored=None if self._trial.writes else self._stored,
            ran=bool(fresh) or bool(hidden),
            spawned=self._spawned,
            unread=self._unread(waits, uncounted),
        )  # fmt: skip

    def _unread(self, waits: tuple[ThreadWait, ...], uncounted: str) -> dict[str, str]:
        trial = self._trial
        failed = trial.threads or trial.pipes
        unread: dict[str, str] = {
            Unread.WAITS: failed or "macOS does not say what a thread waits on",
            Unread.WRITES: trial.writes or "macOS counts only what is written to the disk",
        }
        if trial.threads or any(wait.maybe_timed and not wait.ran for wait in waits):
            unread[Unread.TIMERS] = trial.threads or "macOS does not tell a sleep from a hang"
        return unread | ({Unread.BYTES: uncounted} if uncounted else {})

    def _is_captured(self, process: _Process) -> bool:
        """Whether it wrote cannot be read, so having run is taken for that."""
        output = process.streams().get(STDOUT)
        return output is not None and output not in self._outer

    def waits(self, pid: int) -> list[ThreadWait]:
        process = self._processes.get(pid)
        return list(self._waits(process)) if process else []

    def _waits(self, process: _Process) -> Iterator[ThreadWait]:
        pid, name = process.pid, process.name
        if process.stopped:
            yield ThreadWait(pid, name, On.STOPPED)
        elif name == "sleep":
            yield ThreadWait(pid, name, On.SLEEP, timer=process.usage.born & 0xFFFFFF)
        elif process.threads:
            (handle, main), *others = process.threads.items()
            on, detail = (On.NOTHING, "") if main.running else self._blocked_on(process)
            # A signal ends a read and leaves the pipe's flag set, so that may now be a sleep.
            unsure = on in (On.UNNAMED, On.EMPTY_PIPE)
            ran = handle in process.woken if unsure else None
            yield ThreadWait(pid, name, on, True, detail, maybe_timed=unsure, ran=ran)
            if any(thread.running for _, thread in others):
                yield ThreadWait(pid, name, On.NOTHING, main=False)
            elif others:
                yield ThreadWait(
                    pid, name, On.UNNAMED, main=False, ran=bool(process.woken - {handle})
                )

    def _blocked_on(self, process: _Process) -> tuple[On, str]:
        """A pipe does not say who waits on it, so only a lone thread with no child is named."""
        alone = len(process.threads) == 1 and not process.children and not self._trial.pipes
        pipes: dict[int, Pipe] = process.pipes if alone else {}
        if any(pipe.peer in self._full for pipe in pipes.values()):
            return On.FULL_PIPE, ""
        for pipe in pipes.values():
            if pipe.reader_waits:
                outer = pipe.handle in self._outer
                return (On.OUTSIDE, "its input pipe") if outer else (On.EMPTY_PIPE, "")
        return On.UNNAMED, ""


def _offsets(process: _Process) -> list[tuple[str, int]]:
    read = (f for f in process.files.values() if f.regular and not (f.writes or f.watched))
    return [(file.path, file.offset) for file in read][:MAX_OFFSETS]
