"""Everything that is typed into the PTY, in order, without ever blocking its sender."""

import os
import termios
import threading
from collections.abc import Callable

from watchrun.system import terminal, waiting
from watchrun.system.debug import swallowed


class Inbox:
    def __init__(self, master: int) -> None:
        self.master = master
        self._lock = threading.Lock()
        self._unsent = bytearray()
        self.all_from_keyboard = True
        self.before_put: Callable[[bytes], None] = lambda _: None

    @property
    def backlog(self) -> int:
        return len(self._unsent)

    @property
    def unsent(self) -> bytes:
        return bytes(self._unsent)

    def put(self, data: bytes = b"", from_keyboard: bool = False) -> None:
        self.before_put(data)
        with self._lock:
            self.all_from_keyboard &= from_keyboard or not data
            self._unsent += data
            try:
                while self._unsent:
                    del self._unsent[: os.write(self.master, self._unsent)]
            except BlockingIOError:
                pass
            except OSError as error:
                swallowed(error)
                self._unsent.clear()

    def discard(self) -> None:
        with self._lock:
            self._unsent.clear()

    def put_end(self) -> None:
        """Ctrl-D, or whichever key the terminal has for it."""
        if modes := terminal.modes(self.master):
            self.put(terminal.key(modes, termios.VEOF))

    def put_and_wait(self, data: bytes, from_keyboard: bool = False) -> None:
        """For threads that should slow down to the worker's pace."""
        self.put(data, from_keyboard)
        while self._unsent:
            waiting.writable(self.master, 0.5)
            self.put()
