"""The keeper's other children: supervisor, gate, evidence and alert commands."""

import os
import signal
from collections.abc import Callable, Sequence
from typing import NamedTuple

from watchrun.system import debug
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.family import HELPER_VARIABLE, MARKER_VARIABLE
from watchrun.system.forking import fork_package
from watchrun.system.inheritance import restore_signals
from watchrun.system.startup import own_module as own_module
from watchrun.system.waiting import readable


class _Helper(NamedTuple):
    on_exit: Callable[[int], None]
    deadline: float | None


class Helpers:
    """Those that are started here run in sessions of their own, away from the worker's terminal."""

    def __init__(self) -> None:
        self._running: dict[int, _Helper] = {}

    @property
    def pids(self) -> frozenset[int]:
        return frozenset(self._running)

    def adopt(self, pid: int) -> None:
        """Count a child that was started elsewhere as a helper, so that it is not the worker's."""
        self._running[pid] = _Helper(lambda code: None, None)

    def spawn(
        self,
        argv: Sequence[str],
        environment: dict[str, str],
        on_exit: Callable[[int], None],
        stdio: tuple[int | None, int | None, int | None] = (None, None, None),
        limit: float | None = None,
    ) -> int:
        """Not `os.posix_spawn`: in Pythons built for an old C library it cannot start a session."""
        import subprocess  # a short command ends before it needs a helper

        marked = environment | debug.helper_environment() | {HELPER_VARIABLE: str(os.getpid())}
        marked.pop(MARKER_VARIABLE, None)
        stdin, stdout, stderr = (subprocess.DEVNULL if fd is None else fd for fd in stdio)
        process = subprocess.Popen(
            argv, stdin=stdin, stdout=stdout, stderr=stderr, env=marked, start_new_session=True,
            preexec_fn=lambda: restore_signals(frozenset(), frozenset()),
        )  # fmt: skip
        pid, process.returncode = process.pid, 0  # the keeper reaps it, so Popen must not
        self._running[pid] = _Helper(on_exit, None if limit is None else now() + limit)
        return pid

    def fork(
        self,
        package: str,
        arguments: Sequence[str],
        on_exit: Callable[[int], None],
        stdio: tuple[int | None, int | None, int | None],
    ) -> int:
        """A fork lacks `HELPER_VARIABLE`, so any child of its would pass for the worker's."""
        pid = fork_package(package, arguments, stdio)
        self._running[pid] = _Helper(on_exit, None)
        return pid

    def spawn_fed(
        self,
        argv: Sequence[str],
        environment: dict[str, str],
        on_exit: Callable[[int], None],
        data: bytes,
        limit: float,
        stdout: int | None = None,
    ) -> int:
        """With `data` on its stdin, which must fit in a pipe: the keeper waits for nobody."""
        source, sink = os.pipe()
        try:
            os.set_blocking(sink, False)
            os.write(sink, data)
            return self.spawn(argv, environment, on_exit, (source, stdout, None), limit)
        finally:
            os.close(source)
            os.close(sink)

    def ask(
        self, argv: Sequence[str], environment: dict[str, str], data: bytes, limit: float
    ) -> bytes:
        """What it prints within `limit`. The keeper waits, so it is only for what it must know."""
        (source, sink), pid, answer, deadline = os.pipe(), None, b"", now() + limit
        with suppress(OSError):
            pid = self.spawn_fed(argv, environment, lambda _: None, data, limit, sink)
        os.close(sink)
        while readable(source, max(0.0, deadline - now())) and (more := os.read(source, 1 << 16)):
            answer += more
        os.close(source)
        self.kill_and_wait(pid)
        return answer

    def reaped(self, pid: int, code: int) -> None:
        if helper := self._running.pop(pid, None):
            helper.on_exit(code)

    def has_exited(self, pid: int) -> bool:
        if pid in self._running and (found := os.waitpid(pid, os.WNOHANG))[0]:
            self.reaped(pid, os.waitstatus_to_exitcode(found[1]))
        return pid not in self._running

    def kill(self, pid: int | None) -> None:
        if pid in self._running:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)

    def kill_and_wait(self, pid: int | None) -> None:
        """Its `on_exit` is not called."""
        if pid in self._running:
            self.kill(pid)
            del self._running[pid]
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)

    def dismiss(self, pid: int | None) -> None:
        """End an adopted one, and not the process group that it shares with others."""
        if pid in self._running:
            del self._running[pid]
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    def kill_overdue(self) -> None:
        for pid, helper in self._running.items():
            if helper.deadline is not None and now() > helper.deadline:
                self.kill(pid)
