"""Copying one stream. Each has a thread, so a reader that stops holds up only its own."""

import errno
import os
import threading
from collections.abc import Callable

from watchrun.core.stored.records import Kind
from watchrun.relay.journal import FLUSH_EVERY, Journal
from watchrun.relay.reading import Read
from watchrun.system import waiting
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.inheritance import IGNORED_BY_PYTHON

CHUNK = 1 << 16
PTY_CHUNK = 4095  # all that a PTY gives at once; asking for more costs an allocation
LARGE = 1 << 9  # a chunk of this size often has another behind it
BURST = 0.002  # the longest that looking at a flood, and logging it, is put off
ECHO_TURN = 0.001
LAST_BYTES = 1 << 20  # more than a pipe or a PTY holds; past that, a lingering process is writing


def write_all(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data) :]
        except BlockingIOError:  # somebody who shares the descriptor made it so
            waiting.writable(fd)


class Pump(threading.Thread):
    """`deliver` takes each chunk to its reader, and raises OSError when there is none.

    `observe` gets the same bytes afterwards, in a flood many chunks at a time. `shortcut` names
    the descriptor to which `deliver` would write them unchanged just now, if there is one.
    `on_rest` is called when the output pauses, and `on_end` once every writer has closed it.
    `hangup` is a descriptor that becomes readable when the reader has left for good.
    """

    def __init__(
        self,
        kind: Kind,
        source: int,
        journal: Journal,
        deliver: Callable[[bytes], None],
        observe: Callable[[bytes], None] = lambda data: None,
        shortcut: Callable[[], int | None] = lambda: None,
        on_rest: Callable[[], None] = lambda: None,
        on_end: Callable[[], None] = lambda: None,
        read: Read = os.read,
        hangup: int | None = None,
    ) -> None:
        super().__init__(daemon=True, name=kind.name.lower())
        self.kind, self.source = kind, source
        self._journal, self._deliver, self._observe = journal, deliver, observe
        self._shortcut, self._on_rest, self._on_end, self._read = shortcut, on_rest, on_end, read
        self._hangup = hangup
        self._chunk = PTY_CHUNK if kind is Kind.TERMINAL else CHUNK
        self._wake, self._waker = os.pipe()
        self._settled = threading.Event()
        self._finishing = False
        self.lock = threading.RLock()  # held from a chunk's delivery until it is logged
        self.before_logging: Callable[[], None] = lambda: None
        self.writing_since = 0.0
        self.error: OSError | None = None
        self.drained = False
        os.set_blocking(source, False)

    def run(self) -> None:
        source, journal, kind, lock = self.source, self._journal, self.kind, self.lock
        watched, allowance, rested = [source, self._wake], LAST_BYTES, True
        watched += [] if self._hangup is None else [self._hangup]
        while allowance >= 0:
            finishing = self._finishing  # before the read, so that an empty source means the end
            try:
                data = self._read(source, self._chunk)
            except BlockingIOError:
                if finishing:
                    break
                patience = None if rested else FLUSH_EVERY
                ready = waiting.wait(watched, (), patience)[0]
                if not ready:
                    rested = True
                    journal.flush()
                    self._on_rest()
                elif self._hangup in ready and source not in ready:
                    self.error = OSError(errno.EPIPE, os.strerror(errno.EPIPE))
                    self._break_pipe()
                    break
                elif ready == [self._wake]:
                    os.read(self._wake, 64)
                    self._settled.set()
                continue
            except OSError:  # EIO: every process has closed the PTY
                data = b""
            if not data:
                self.drained = True
                self._on_end()
                break
            rested = False
            with lock:
                data = self._deliver_burst(data)
                if journal.input_at:  # probably an echo: let it be shown before it is logged
                    waiting.readable(source, ECHO_TURN)
                self._observe(data)
                self.before_logging()
                journal.output(kind, data)
            if self.error and kind is not Kind.TERMINAL:
                self._break_pipe()
                break
            if finishing:
                allowance -= len(data)
        self._settled.set()

    def _break_pipe(self) -> None:
        """So that the worker meets the broken pipe itself."""
        os.close(self.source)
        self.drained = True

    def _deliver_burst(self, data: bytes) -> bytes:
        """Deliver a chunk and those that are ready behind it. Gives them all, joined."""
        chunks = [data]
        self.writing_since = began = now()
        try:
            self._deliver(data)
            if len(data) >= LARGE:
                self._deliver_more(chunks, CHUNK - len(data), began + BURST)
        except OSError as error:
            self.error = error
        self.writing_since = 0.0
        return b"".join(chunks)

    def _deliver_more(self, chunks: list[bytes], room: int, until: float) -> None:
        """A flood goes at the pace of this loop, so on the shortcut it calls no Python function."""
        source, sink, most = self.source, self._shortcut(), self._chunk
        read, write, size = self._read, os.write, LARGE
        while size >= LARGE and room > 0 and now() < until:
            try:
                data = read(source, most)
            except OSError:  # `run` gets the same error from its next read, and handles it
                return
            chunks.append(data)
            room -= (size := len(data))
            try:
                written = 0 if sink is None else write(sink, data)
            except BlockingIOError:
                written = 0
            if written < size:
                self._deliver(data[written:])

    def settle(self, seconds: float) -> None:
        """Wait until everything written so far has been copied."""
        self._settled.clear()
        if self.is_alive():
            os.write(self._waker, b".")
            self._settled.wait(seconds)

    def finish(self) -> None:
        """Copy what is there, then end."""
        self._finishing = True
        os.write(self._waker, b".")

    def leave_to_cat(self, sink: int | None) -> None:
        """A process that outlives the worker may still write here. `cat` carries on for it."""
        if self.drained or not self.copy_late(sink):
            return
        os.set_blocking(self.source, True)
        null = (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)
        moves = [(os.POSIX_SPAWN_DUP2, self.source, 0), (os.POSIX_SPAWN_DUP2, sink or 2, 1)]
        with suppress(OSError):
            actions = [*moves, null] if sink else [null, *moves]
            os.posix_spawn(
                "/bin/cat", ["cat"], {}, file_actions=actions, setsigmask=(),
                setsigdef=IGNORED_BY_PYTHON,
            )  # fmt: skip

    def copy_late(self, sink: int | None) -> bool:
        """Copy what has come since the thread ended. False if no more can come."""
        try:
            data = os.read(self.source, CHUNK)
            if data and sink:
                write_all(sink, data)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return bool(data)
