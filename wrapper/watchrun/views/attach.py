"""`attach`: this terminal as a detached run's own."""

import os
import signal
import socket
import sys
from pathlib import Path

from watchrun.core.errors import UserError
from watchrun.core.exits import shell_status
from watchrun.core.messages import (
    Attached,
    Finished,
    Notice,
    Resized,
    ScreenData,
    ToAttached,
    Typed,
)
from watchrun.runs import sockets
from watchrun.runs.channel import Channel
from watchrun.runs.directory import Run
from watchrun.runs.mirror import ScreenMirror
from watchrun.system import terminal, waiting
from watchrun.system.debug import suppress
from watchrun.system.escapes import ModeTracker
from watchrun.system.wakeup import SignalPipe
from watchrun.terminal.playback import play

TYPING_BACKLOG = 1 << 20


def attach(run: Run, detach_key: bytes) -> int:
    """Gives the run's status if it ends meanwhile, and otherwise 0."""
    if not run.is_held():
        raise UserError(f'"{run.name}" has ended; `watchrun logs` shows its output')
    if not run.meta().detached:
        raise UserError(f'"{run.name}" has a terminal of its own; only a --detach run can attach')
    cooked = terminal.modes(0)
    if cooked is None or not os.isatty(1):
        raise UserError("attach needs a terminal; `watchrun logs --follow` and `send` do not")
    if not detach_key:
        raise UserError("the detach key cannot be empty")
    session = _Session(run, detach_key)
    terminal.set_modes(0, terminal.raw(cooked))
    try:
        while session.farewell is None:  # the relay lets go of a terminal that falls far behind
            session.connect()
    finally:
        session.show(session.modes.undo())
        terminal.set_modes(0, cooked)
    print(f"\nwatchrun: {session.farewell}", file=sys.stderr)
    return session.status


class _Session:
    def __init__(self, run: Run, detach_key: bytes) -> None:
        self._run = run
        # A program that turned on an extended keyboard protocol changes what the key sends.
        code = ord(chr(detach_key[0] + 64).lower())
        extended = (b"\x1b[%d;5u" % code, b"\x1b[27;5;%d~" % code) if detach_key < b" " else ()
        self._detach_keys = (detach_key, *extended)
        self._signals = SignalPipe((signal.SIGWINCH, signal.SIGTERM, signal.SIGHUP))
        self.modes = ModeTracker()
        self.farewell: str | None = None
        self.status = 0

    def show(self, data: bytes) -> None:
        self.modes.scan(data)
        with suppress(OSError):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    def connect(self) -> None:
        with socket.socket(socket.AF_UNIX) as connection:
            try:
                connection.connect(self._run.socket(sockets.ATTACH))
            except OSError as error:
                raise UserError(f'cannot reach "{self._run.name}": {error.strerror}') from error
            relay: Channel[ToAttached] = Channel(connection, ToAttached)
            self._send_size(relay)
            while self.farewell is None and not relay.closed:
                self._turn(relay)

    def _send_size(self, relay: Channel[ToAttached]) -> None:
        relay.send(Resized(*terminal.unpack_window(terminal.window(0))))

    def _turn(self, relay: Channel[ToAttached]) -> None:
        watched = [relay.fileno(), self._signals.fileno(), *[0] * (relay.backlog < TYPING_BACKLOG)]
        ready = waiting.wait(watched, [relay] if relay.backlog else ())[0]
        relay.flush()
        for number in self._signals.take():
            if number == signal.SIGWINCH:
                self._send_size(relay)
            else:
                self.farewell = "detached"
        if 0 in ready:
            self._type(relay)
        for message in relay.receive() if relay.fileno() in ready else ():
            match message:
                case Attached(at):
                    self._repaint(at)
                case ScreenData(data):
                    self.show(data)
                case Notice(text):
                    self.farewell = f"detached: {text}"
                case Finished(status):
                    self.status = shell_status(status)
                    self.farewell = f'"{self._run.name}" has ended with status {self.status}'

    def _type(self, relay: Channel[ToAttached]) -> None:
        keys = b""
        with suppress(OSError):
            keys = os.read(0, 1 << 16)
        places = [keys.index(key) for key in self._detach_keys if key in keys]
        if places or not keys:
            self.farewell = f'detached; "{self._run.name}" runs on'
        relay.send(Typed(keys[: min(places)] if places else keys))

    def _repaint(self, at: float) -> None:
        with ScreenMirror(self._run) as screen:
            play(screen.emulator, (record for record in screen.reader if record.time <= at))
            self.show(self.modes.undo() + screen.emulator.repaint())


if __name__ == "__main__":  # for `top`, which knows a run by its folder and has signals of its own
    try:
        attach(Run(Path(sys.argv[1])), b"\x1d")
    except UserError as error:
        sys.exit(str(error))
