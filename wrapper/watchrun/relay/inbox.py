"""Everything that is typed into the PTY, in order, without ever blocking its sender."""

import os
import select
import termios
import threading

from watchrun.system import terminal


class Inbox:
    def __init__(self, master: int) -> None:
        self.master = master
        self._lock = threading.Lock()
        self._unsent = bytearray()

    @property
    def backlog(self) -> int:
        return len(self._unsent)

    def put(self, data: bytes = b"") -> None:
        with self._lock:
            self._unsent += data
            try:
                while self._unsent:
                    del self._unsent[: os.write(self.master, self._unsent)]
            except BlockingIOError:
                pass
            except OSError:
                self._unsent.clear()

    def put_end(self) -> None:
        """Ctrl-D, or whichever key the terminal has for it."""
        if modes := terminal.modes(self.master):
            self.put(terminal.key(modes, termios.VEOF))

    def put_and_wait(self, data: bytes) -> None:
        """For threads that should slow down to the worker's pace."""
        self.put(data)
        while self._unsent:
            select.select((), [self.master], (), 0.5)
            self.put()
