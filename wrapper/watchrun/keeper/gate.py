"""Running the gate command, keeping both ends of its output, and ending its processes."""

import functools
import os
import signal
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from watchrun.core.exits import NOT_EXECUTABLE
from watchrun.core.lifecycle.effects import KeepRound
from watchrun.core.lifecycle.inputs import GateFinished
from watchrun.keeper.helpers import Helpers, OnExit
from watchrun.keeper.worker import SHELL
from watchrun.system import family
from watchrun.system.clock import now
from watchrun.system.debug import suppress

if TYPE_CHECKING:
    from watchrun.keeper.tree import ProcessTree

KEPT, KEPT_OF_START, LONGEST_LINE = 256 << 10, 64 << 10, 4096
STORE_EVERY = KILL_AGAIN = 1.0
RETURNED = "gate-returned.log"
MakeTree = Callable[[Callable[[], list[int]], Callable[[], int | None]], "ProcessTree"]


class KeptOutput:
    """A long output loses its middle: its start has the first failure, and its end sums up."""

    def __init__(self) -> None:
        self._start: bytes | None = None  # until something has to go
        self._end, self._lines_lost = bytearray(), 0

    def add(self, data: bytes) -> None:
        end = self._end
        end += data
        if self._start is None and len(end) > KEPT:
            self._start = bytes(end[: end.rfind(b"\n", 0, KEPT_OF_START) + 1])
            del end[: len(self._start)]
        if (excess := len(self._start or b"") + len(end) - KEPT) > 0:
            cut = end.find(b"\n", excess - 1, excess + LONGEST_LINE) + 1 or excess
            self._lines_lost += end.count(b"\n", 0, cut)
            del end[:cut]

    def __bytes__(self) -> bytes:
        if self._start is None:
            return bytes(self._end)
        from watchrun.core.words.gate_output import not_kept  # few launches ever need it

        return self._start + f"{not_kept(self._lines_lost)}\n".encode() + self._end

    def text(self) -> str:
        return bytes(self).decode("utf-8", "replace")


class GateProcess:
    """`done` is called once for each start: at its exit, or after `end`, when all of it is gone."""

    def __init__(self, helpers: Helpers, kill_after: float, make_tree: MakeTree, done: OnExit):
        self._helpers, self._run, self._kill_after = helpers, helpers.run, kill_after
        self._make_tree, self._done, self._mark = make_tree, done, str(self._run.path.absolute())
        self._pid: int | None = None  # until it is reported done
        self._output, self._handed_back = KeptOutput(), ""
        self._store_at: float | None = None
        self._kill_at: float | None = None
        self.source: int | None = None
        self.has_run = self._is_fresh = False
        self.returned = ""  # the path of the output that was last handed back

    @functools.cached_property
    def tree(self) -> "ProcessTree":
        """With what earlier runs of the gate have left behind."""
        return self._make_tree(
            lambda: family.of_gate(self._mark, self._pid),
            lambda: self._pid if self._pid in self._helpers.pids else None,
        )

    @property
    def is_ending(self) -> bool:
        return self._kill_at is not None

    def start(self, command: str) -> None:
        def exited(code: int) -> None:
            if self._pid == pid and not self.is_ending:
                self._finish(code)

        self._kill_at, self.has_run, self._is_fresh = None, True, True
        self._output = KeptOutput()
        self._store()
        self.source, sink = os.pipe()
        os.set_blocking(self.source, False)
        try:
            argv, marked = (SHELL, "-c", command), {family.GATE_VARIABLE: self._mark}
            self._pid = pid = self._helpers.spawn(argv, exited, (None, sink, sink), **marked)
        except OSError as error:
            self._output.add(f"{error}\n".encode())
            self._finish(NOT_EXECUTABLE)
        finally:
            os.close(sink)

    def end(self) -> None:
        """TERM is sent only once, since a second would cut short whatever it does to tidy up."""
        if self.has_run and not self.is_ending:
            self._kill_at = now() + self._kill_after
            self.tree.terminate()

    def attend(self) -> None:
        self._read()
        if self._store_at is not None and now() >= self._store_at:
            self._store()
        if self._kill_at is not None and self.tree.is_gone(spare_unreachable=True):
            self._kill_at = None
            if self._pid is not None:
                self._finish(-signal.SIGTERM)
        elif self._kill_at is not None and now() >= self._kill_at:
            self._kill_at = now() + KILL_AGAIN
            self.tree.kill()

    def hand_back(self) -> str:
        """Gives the output, and keeps it in a file that the next run of the gate leaves alone."""
        if self._is_fresh:
            self.returned = str(self._run.path.absolute() / RETURNED)
            self._handed_back = self._output.text()
            with suppress(OSError):
                self._run.replace(RETURNED, bytes(self._output))
        return self._handed_back

    def forget(self) -> None:
        """An earlier attempt's output says nothing of this one."""
        if self._is_fresh:
            self._is_fresh, self._output = False, KeptOutput()
            self._store()

    def result(self, command: str, code: int) -> GateFinished:
        from watchrun.core.words.gate_failure import cannot_run, hidden_failure  # seldom needed

        output = self._output.text()
        if code == 0:
            return GateFinished(0, hidden=hidden_failure(output))
        return GateFinished(code, cannot_run(command, code, output) if code > 0 else "")

    def keep(self, result: KeepRound) -> None:
        from watchrun.runs.rounds import Round, keep_round

        kept = Round(result.number, time.time(), result.status, result.how, result.tree)
        keep_round(self._run, kept, bytes(self._output))

    def tail(self) -> str:
        from watchrun.core.words.gate_output import failure_in_view  # few launches ever need it

        return "\n".join(failure_in_view(self._output.text()))

    def _read(self) -> None:
        for _ in range(16):
            try:
                data = os.read(self.source, 1 << 16) if self.source is not None else None
            except BlockingIOError:
                return
            if not data:
                return self._close_pipe()
            self._output.add(data)
            self._store_at = self._store_at or now() + STORE_EVERY

    def _close_pipe(self) -> None:
        if self.source is not None:
            os.close(self.source)
        self.source = None

    def _finish(self, code: int) -> None:
        self._pid = None
        self._read()
        self._close_pipe()
        self._store()
        self._done(code)

    def _store(self) -> None:
        self._store_at = None
        with suppress(OSError):
            self._run.replace("gate.log", bytes(self._output))
