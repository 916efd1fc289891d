"""Running the gate command, and keeping the end of its output."""

import os
from collections.abc import Callable

from watchrun.core.exits import NOT_EXECUTABLE
from watchrun.keeper.helpers import Helpers
from watchrun.keeper.worker import SHELL
from watchrun.runs.directory import Run
from watchrun.system.clock import now
from watchrun.system.debug import suppress

KEPT = 256 << 10
STORE_EVERY = 1.0
RETURNED = "gate-returned.log"


class GateRun:
    def __init__(self, helpers: Helpers, run: Run) -> None:
        self._helpers, self._run = helpers, run
        self._pid: int | None = None
        self._output = bytearray()
        self._handed_back = ""
        self._store_at: float | None = None
        self.source: int | None = None
        self.returned = ""  # the path of the output that was last handed back

    def start(self, command: str, environment: dict[str, str], done: Callable[[int], None]) -> None:
        def exited(code: int) -> None:
            self._close()
            done(code)

        self._output.clear()
        self._store()
        self.source, sink = os.pipe()
        os.set_blocking(self.source, False)
        try:
            argv = (SHELL, "-c", command)
            self._pid = self._helpers.spawn(argv, environment, exited, (None, sink, sink))
        except OSError as error:
            self._output += f"{error}\n".encode()
            exited(NOT_EXECUTABLE)
        finally:
            os.close(sink)

    def read(self) -> None:
        for _ in range(16):
            try:
                data = os.read(self.source, 1 << 16) if self.source is not None else None
            except BlockingIOError:
                return
            if not data:
                return self._close_pipe()
            self._output += data
            del self._output[:-KEPT]
            self._store_at = self._store_at or now() + STORE_EVERY

    def store_if_due(self) -> None:
        if self._store_at is not None and now() >= self._store_at:
            self._store()

    def hand_back(self) -> str:
        """Gives the output, and keeps it in a file that the next run of the gate leaves alone."""
        if self._pid is not None or self._output:
            self.returned = str(self._run.path.absolute() / RETURNED)
            self._handed_back = self._output.decode("utf-8", "replace")
            with suppress(OSError):
                self._run.replace(RETURNED, bytes(self._output))
        return self._handed_back

    def kill(self) -> None:
        from watchrun.keeper.tree import kill_descendants

        if self._pid in self._helpers.pids:
            kill_descendants(self._pid)
            self._helpers.kill_and_wait(self._pid)
        self._close()

    def forget(self) -> None:
        """An earlier attempt's output says nothing of this one."""
        if self._pid is not None:
            self._pid = None
            self._output.clear()
            self._store()

    def tail(self) -> str:
        from watchrun.core.gate_output import failure_in_view  # few launches ever need it

        return "\n".join(failure_in_view(self._output.decode("utf-8", "replace")))

    def _close_pipe(self) -> None:
        if self.source is not None:
            os.close(self.source)
        self.source = None

    def _close(self) -> None:
        self.read()
        self._close_pipe()
        self._store()

    def _store(self) -> None:
        self._store_at = None
        with suppress(OSError):
            self._run.replace("gate.log", bytes(self._output))
