"""The worker's output streams as a whole, and the gaps in which watchrun may add its own words."""

import contextlib
import errno
import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from watchrun.core.messages import Launched
from watchrun.core.stored.records import Kind
from watchrun.core.words.text import printable
from watchrun.relay import reading
from watchrun.relay.journal import Journal
from watchrun.relay.outlet import Outlet
from watchrun.relay.pump import LAST_BYTES, PTY_CHUNK, Pump, write_all
from watchrun.relay.wiring import OutputPipe, Wiring
from watchrun.system import descriptors, terminal, waiting
from watchrun.system.debug import suppress

if TYPE_CHECKING:
    from watchrun.relay.files.following import Following

LOCK_PATIENCE = 0.05  # a flood lets go of the terminal only between bursts
EXIT_POLL = 0.01
_READER_LEFT = (errno.EPIPE, errno.EIO, errno.ECONNRESET)


def _following(wiring: Wiring, journal: Journal) -> "Following | None":
    if not wiring.files:
        return None
    from watchrun.relay.files.following import Following  # most launches do without

    return Following(wiring.files, journal)


def _pump_for(pipe: OutputPipe, journal: Journal) -> Pump:
    """When the worker closes its end, ours closes too, and the reader sees the end."""
    kind, source, (sink, *_) = pipe
    write = functools.partial(write_all, sink)
    if not descriptors.is_stream(sink):
        return Pump(kind, source, journal, write)
    close = functools.partial(descriptors.to_null, *pipe.sinks)
    hangup = sink if _is_unnamed_pipe(sink, like=source) else None
    if read := reading.by_page(sink):
        return Pump(
            kind, source, journal, write, shortcut=lambda: sink, on_end=close, read=read,
            hangup=hangup,
        )  # fmt: skip

    def write_by_line(data: bytes) -> None:
        for piece in reading.atomic_pieces(data):
            write(piece)

    return Pump(kind, source, journal, write_by_line, on_end=close, hangup=hangup)


def _is_unnamed_pipe(fd: int, like: int) -> bool:
    """Its writing end is readable only once the reader has left. A named one may get another."""
    return os.fstat(fd).st_dev == os.fstat(like).st_dev and descriptors.only_writes(fd)


class Outputs:
    """`notices` are for stderr, between workers. `notification` is for the terminal, any time."""

    def __init__(self, wiring: Wiring, master: int, outlet: Outlet, journal: Journal) -> None:
        self.outlet = outlet
        read = reading.ByLine(outlet.is_interactive) if outlet.is_shared else os.read
        self.terminal = Pump(
            Kind.TERMINAL, master, journal, outlet.deliver, outlet.observe, outlet.shortcut,
            outlet.rest, read=read,
        )  # fmt: skip
        self.pumps = [self.terminal, *(_pump_for(pipe, journal) for pipe in wiring.pipes)]
        self._files, self._unseen = _following(wiring, journal), wiring.unseen
        if self._files:
            for pump in self.pumps:  # a line in a file must not follow the prompt that it preceded
                pump.before_logging = self._files.catch_up_if_due
        self._sinks = [wiring.screen, *(pipe.sinks[0] for pipe in wiring.pipes)]
        self._initial_modes = terminal.modes(master)
        self.notices: list[str] = []
        self.notification = ""

    def start(self) -> None:
        for pump in self.pumps:
            pump.start()
        if self._files:
            self._files.start()
        # Our copy of a socket would keep its peer from learning that the worker has closed it.
        descriptors.to_null(*filter(descriptors.is_stream, self._unseen))

    def launched(self, launched: Launched) -> None:
        if self._files:
            self._files.launched = launched

    @property
    def files(self) -> tuple[tuple[int, int], ...]:
        return self._files.inodes if self._files else ()

    @property
    def unseen(self) -> str:
        """Why some of the output never reaches the log, if it does not."""
        if self._unseen:
            name = "stdout" if 1 in self._unseen else "stderr"
            return f"its {name} is a device or a socket that watchrun cannot read back"
        return self._files.unseen if self._files else ""

    def settle(self, seconds: float) -> None:
        """Log all that has been written so far. Each reader is waited for this long."""
        for pump in self.pumps:
            pump.settle(seconds)
        if self._files:
            self._files.catch_up()

    def try_to_notify(self) -> None:
        if self.notification and self.terminal.lock.acquire(timeout=LOCK_PATIENCE):
            if self.outlet.notify(self.notification):
                self.notification = ""
            self.terminal.lock.release()

    def clean_up(self) -> None:
        """Put the terminal back as the last worker found it."""
        self.settle(0.2)
        if self._initial_modes:
            terminal.set_modes(self.terminal.source, self._initial_modes)
        if not any(pump.writing_since for pump in self.pumps):
            with self.terminal.lock:
                self.outlet.restore()
                self.say_notices()

    def say_notices(self) -> None:
        notices, self.notices = self.notices, []
        for notice in notices:
            modes = terminal.modes(2)
            end = "\r\n" if modes and not terminal.adds_returns(modes) else "\n"
            text = end.join(map(printable, f"watchrun: {notice}".splitlines())) + end
            aside = self._files.looking_away() if self._files else contextlib.nullcontext()
            with aside, suppress(OSError):
                write_all(2, text.encode())

    def drain(self, gives_up: Callable[[], bool]) -> None:
        """The last output waits for its reader, as the worker itself would have."""
        if self._files:
            self._files.finish()
        for pump in self.pumps:
            pump.finish()
        for pump in self.pumps:
            while pump.is_alive():
                pump.join(0.1)
                if gives_up() and pump.writing_since:
                    return

    def failures(self) -> list[str]:
        """Output that was lost, other than to a reader that chose to leave."""
        return [
            f"cannot write to {pump.name}: {pump.error.strerror}"
            for pump in self.pumps
            if pump.error and pump.error.errno not in _READER_LEFT
        ]

    def read_until_exit_of(self, keeper: int) -> None:
        """On macOS the PTY's session leader cannot exit while any output in the PTY is unread."""
        pump = self.terminal
        sink = None if pump.is_alive() else self._sinks[0]
        with contextlib.suppress(ChildProcessError):
            while not os.waitpid(keeper, os.WNOHANG)[0]:
                if waiting.readable(pump.source, EXIT_POLL) and not pump.copy_late(sink):
                    os.waitpid(keeper, 0)
                    return
        for _ in range(LAST_BYTES // PTY_CHUNK):  # what it left there must not come after our exit
            if not waiting.readable(pump.source, 0) or not pump.copy_late(sink):
                return

    def leave_to_cat(self) -> None:
        """Call it once the keeper, which holds every stream open, has exited."""
        for pump, sink in zip(self.pumps, self._sinks, strict=True):
            if not pump.is_alive():
                pump.leave_to_cat(sink)
