"""The keeper's other children: supervisor, gate, evidence and alert commands."""

import os
import signal
import socket
from collections.abc import Callable, Sequence
from typing import BinaryIO

from watchrun.core.events import EventKind
from watchrun.runs.directory import Run
from watchrun.system import debug
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.family import HELPER_VARIABLE, MARKER_VARIABLE
from watchrun.system.forking import fork_package
from watchrun.system.inheritance import restore_signals
from watchrun.system.startup import own_module
from watchrun.system.waiting import readable

SOCKET_BUFFER = 256 << 10  # macOS's 8 kB might not hold what a keeper says just before it exits
Stdio = tuple[int | None, int | None, int | None]
OnExit = Callable[[int], None]


class Helpers:
    """Those that are started here run in sessions of their own, away from the worker's terminal.

    Whoever starts one finds here the `run`, its `environment`, and a way to `note` a failure.
    """

    def __init__(
        self,
        run: Run,
        environment: Callable[[], dict[str, str]],
        note: Callable[[EventKind, str], None],
    ) -> None:
        self.run, self.environment, self.note = run, environment, note
        self._running: dict[int, OnExit] = {}
        self._deadlines: dict[int, float] = {}

    @property
    def pids(self) -> frozenset[int]:
        return frozenset(self._running)

    def adopt(self, pid: int) -> None:
        """Count a child that was started elsewhere as a helper, so that it is not the worker's."""
        self._running[pid] = lambda code: None

    def spawn(self, argv: Sequence[str], on_exit: OnExit, stdio: Stdio, **variables: str) -> int:
        """Not `os.posix_spawn`: in Pythons built for an old C library it cannot start a session."""
        import subprocess  # a short command ends before it needs a helper

        marked = self.environment() | debug.helper_environment() | variables
        marked[HELPER_VARIABLE] = str(os.getpid())
        marked.pop(MARKER_VARIABLE, None)
        stdin, stdout, stderr = (subprocess.DEVNULL if fd is None else fd for fd in stdio)
        process = subprocess.Popen(
            argv, stdin=stdin, stdout=stdout, stderr=stderr, env=marked, start_new_session=True,
            preexec_fn=lambda: restore_signals(frozenset(), frozenset()),
        )  # fmt: skip
        pid, process.returncode = process.pid, 0  # the keeper reaps it, so Popen must not
        self._running[pid] = on_exit
        return pid

    def spawn_connected(self, module: str, on_exit: OnExit) -> tuple[int, socket.socket]:
        """One of our modules. It is given the run's folder, and a socket to us as its stdin."""
        ours, theirs = socket.socketpair()
        with theirs:
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
            argv = [*own_module(module), str(self.run.path)]
            return self.spawn(argv, on_exit, (theirs.fileno(), None, None)), ours

    def fork(self, package: str, on_exit: OnExit, stdio: Stdio) -> int:
        """A fork lacks `HELPER_VARIABLE`, so any child of its would pass for the worker's."""
        pid = fork_package(package, [str(self.run.path)], stdio)
        self._running[pid] = on_exit
        return pid

    def spawn_fed(
        self, argv: Sequence[str], on_exit: OnExit, data: bytes, limit: float,
        stdout: int | None = None, /, **variables: str,
    ) -> int:  # fmt: skip
        with _holding(data) as source:
            pid = self.spawn(argv, on_exit, (source.fileno(), stdout, None), **variables)
        self._deadlines[pid] = now() + limit
        return pid

    def ask(self, argv: Sequence[str], data: bytes, limit: float) -> bytes:
        """What it prints within `limit`. The keeper waits, so it is only for what it must know."""
        (source, sink), pid, answer, deadline = os.pipe(), None, b"", now() + limit
        with suppress(OSError), _holding(data) as question:
            pid = self.spawn(argv, lambda _: None, (question.fileno(), sink, None))
        os.close(sink)
        while readable(source, max(0.0, deadline - now())) and (more := os.read(source, 1 << 16)):
            answer += more
        os.close(source)
        self.kill_and_wait(pid)
        return answer

    def reaped(self, pid: int, code: int) -> None:
        self._deadlines.pop(pid, None)
        if on_exit := self._running.pop(pid, None):
            on_exit(code)

    def has_exited(self, pid: int) -> bool:
        if pid in self._running and (found := os.waitpid(pid, os.WNOHANG))[0]:
            self.reaped(pid, os.waitstatus_to_exitcode(found[1]))
        return pid not in self._running

    def kill(self, pid: int | None) -> None:
        if pid in self._running:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)

    def kill_and_wait(self, pid: int | None, alone: bool = False) -> None:
        """Its `on_exit` is not called. An adopted one goes `alone`, as it shares its group."""
        if pid in self._running:
            os.kill(pid, signal.SIGKILL) if alone else self.kill(pid)
            del self._running[pid]
            self._deadlines.pop(pid, None)
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)

    def kill_overdue(self) -> None:
        for pid, deadline in self._deadlines.items():
            if now() > deadline:
                self.kill(pid)


def _holding(data: bytes) -> BinaryIO:
    """A pipe with `data` in it, which must fit: the keeper waits for no reader."""
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    with open(sink, "wb", buffering=0) as pipe:
        pipe.write(data)
    return open(source, "rb", buffering=0)
