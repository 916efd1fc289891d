"""The output log, as the relay's threads share it."""

import threading
from collections.abc import Callable

from watchrun.core.stored.records import Kind, pack_size
from watchrun.runs.directory import OUTPUT, SHARE_OF_CAP, Run
from watchrun.runs.log import HEADER, LogWriter, encode
from watchrun.system.clock import now

FLUSH_EVERY = 0.02
SIZE_EVERY = 16 << 10  # bytes of log; less than any reader keeps when it skips ahead
INPUT_GRAIN = 0.25  # coarser than typing, so the log does not give away a password's rhythm


class Journal:
    def __init__(self, run: Run, cap: int) -> None:
        self._lock = threading.Lock()
        self._size = pack_size(0, 0)
        self.writer = LogWriter(
            run.path,
            OUTPUT,
            int(cap * SHARE_OF_CAP[OUTPUT]),
            lambda at: encode(Kind.RESIZE, at, self._size),
        )
        self._flushed_at = self._input_logged_at = 0.0
        self._since_size = 0
        self.output_at: float | None = None
        self.input_at = 0.0  # set by the keyboard; logged later, off the keystroke's path
        self.on_keyboard: Callable[[float], None] = lambda at: None

    def output(self, kind: Kind, data: bytes) -> None:
        with self._lock:
            self.output_at = at = now()
            if self.input_at:
                self._log_input()
            self.writer.append_stream(kind, at, data)
            self._since_size += HEADER.size + len(data)
            if self._since_size > SIZE_EVERY:
                self._since_size = 0
                self.writer.append(Kind.RESIZE, at, self._size)
            if at - self._flushed_at > FLUSH_EVERY:
                self._flushed_at = at
                self.writer.flush()

    def note(self, kind: Kind, data: bytes = b"") -> None:
        with self._lock:
            self.writer.append(kind, now(), data)
            self.writer.flush()

    def resize(self, rows: int, columns: int) -> None:
        if (size := pack_size(rows, columns)) != self._size:
            self._size = size
            self.note(Kind.RESIZE, size)

    def flush(self) -> None:
        with self._lock:
            if self.input_at:
                self._log_input()
            self.writer.flush()

    def typed(self, whose: bytes) -> None:
        """Keys that came as a message are about to be typed. `whose` is empty for a person's."""
        with self._lock:
            if whose:
                self.writer.append(Kind.INPUT, now(), whose)
            else:
                self._append_input(now())

    def _log_input(self) -> None:
        at, self.input_at = self.input_at, 0.0
        if self._append_input(at):
            self.on_keyboard(at)

    def _append_input(self, at: float) -> bool:
        if due := at - self._input_logged_at > INPUT_GRAIN:
            self._input_logged_at = at
            self.writer.append(Kind.INPUT, at)
        return due
