"""The outer terminal's keyboard: when the relay takes it, and what it does with the keys.

A command that has the terminal to itself takes the keyboard whenever it is in the foreground. In
a pipeline a pager or a password prompt may own it, so there it is taken only while the worker has
changed its own terminal's modes, and otherwise only lines that nobody else read are passed on.
"""

import os
import re
import select
import signal
import termios
import threading
import time
from collections.abc import Callable

from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.system import terminal
from watchrun.system.clock import now

RECHECK = 0.25  # `fg` on a running job sends no signal, and neither does a change of modes
OTHERS_TURN = 0.05
# What a terminal says by itself: answers to queries, focus, and a mouse that is only moving.
_REPORTS = re.compile(
    rb"(?:\x1b(?:\[(?:[IO]|[?>]?[\d;]+(?:[Rcnt]|\$y)|\?\d+u|<35;\d+;\d+M)"
    rb"|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)))+"
)
_SIGNAL_KEYS = {b"\x03": signal.SIGINT, b"\x1c": signal.SIGQUIT, b"\x1a": signal.SIGTSTP}
_SIGNAL_KEY = re.compile(b"[%s]" % b"".join(_SIGNAL_KEYS))
_STATUS_ANSWER = re.compile(rb"\x1b\]7501;\?(?:\x07|\x1b\\)")


def is_typing(keys: bytes) -> bool:
    return not (keys.startswith(b"\x1b") and _REPORTS.fullmatch(keys))


def without_status_answer(keys: bytes) -> bytes:
    """The relay has answered that query already, and the program must hear it only once."""
    return _STATUS_ANSWER.sub(b"", keys) if b"7501" in keys else keys


def signal_of(keys: bytes) -> int | None:
    """The signal that these keys ask for. In raw mode too, Ctrl-C says what the person wants."""
    found = _SIGNAL_KEY.search(keys)
    return _SIGNAL_KEYS[found[0]] if found else None


class Keyboard(threading.Thread):
    def __init__(
        self,
        outer: int,
        exclusive: bool,
        inbox: Inbox,
        journal: Journal,
        on_signal_key: Callable[[int], None],
        on_hangup: Callable[[], None],
    ) -> None:
        super().__init__(daemon=True, name="keyboard")
        self._outer, self.exclusive = outer, exclusive
        self._inbox, self._journal = inbox, journal
        self._on_signal_key, self._on_hangup = on_signal_key, on_hangup
        self._lock = threading.RLock()
        self._saved: terminal.Modes | None = None
        self._withheld = False
        self.initial = terminal.modes(inbox.master)
        self.expected_echo = b""

    @property
    def taken(self) -> bool:
        return self._saved is not None

    def reconsider(self) -> None:
        with self._lock:
            wanted = self.exclusive or terminal.modes(self._inbox.master) != self.initial
            if self._withheld or not wanted or not terminal.in_foreground(self._outer):
                self._give_back()
            elif not self.taken:
                self._take()

    def _take(self) -> None:
        modes = terminal.modes(self._outer)
        if modes and (os.isatty(1) or terminal.line_by_line(modes)):  # else a pager has it
            self._pass_on_typeahead(modes)
            self._saved = modes
            terminal.set_modes(self._outer, terminal.raw(modes))

    def withhold(self) -> None:
        """Give the terminal back as it was, until `retake`."""
        with self._lock:
            self._withheld = True
            self._give_back()

    def retake(self) -> None:
        with self._lock:
            self._withheld = False
            if self._saved and terminal.in_foreground(self._outer):  # after a stop from outside
                terminal.set_modes(self._outer, terminal.raw(self._saved))
            self.reconsider()

    def _give_back(self) -> None:
        if self._saved and terminal.in_foreground(self._outer):
            terminal.set_modes(self._outer, self._saved)
        self._saved = None

    def _pass_on_typeahead(self, modes: terminal.Modes) -> None:
        """Raw mode would turn a Ctrl-D that is already waiting into a NUL."""
        for _ in range(1000 * terminal.canonical(modes)):
            if not self._readable(0):
                break
            self._pass_on_line(modes)

    def _readable(self, seconds: float | None) -> bool:
        return bool(select.select([self._outer], (), (), seconds)[0])

    def run(self) -> None:
        try:
            while self._step():
                pass
        except OSError:
            pass
        if self.taken:
            self._on_hangup()

    def _step(self) -> bool:
        if self.taken:
            if not self._readable(None if self.exclusive else RECHECK):
                self.reconsider()
                return True
            with self._lock:
                keys = self._read() if self.taken else None
            if keys:
                self._type(keys)
            return keys != b""
        modes = terminal.modes(self._outer)
        if self._may_borrow(modes) and self._readable(RECHECK):
            time.sleep(OTHERS_TURN)
            with self._lock:
                if modes and self._may_borrow(terminal.modes(self._outer)) and self._readable(0):
                    self._pass_on_line(modes)
        elif not self._may_borrow(modes):
            time.sleep(RECHECK)
        self.reconsider()
        return modes is not None

    def _may_borrow(self, modes: terminal.Modes | None) -> bool:
        free = not (self.taken or self.exclusive or self._withheld)
        return free and terminal.line_by_line(modes) and terminal.in_foreground(self._outer)

    def _read(self) -> bytes | None:
        try:
            return os.read(self._outer, 1 << 16)
        except BlockingIOError:
            return None

    def _pass_on_line(self, modes: terminal.Modes) -> None:
        """The outer terminal has echoed it already, so the PTY's echo is dropped."""
        if (line := self._read()) is None:
            return
        if terminal.echoes(modes) and terminal.line_by_line(terminal.modes(self._inbox.master)):
            self.expected_echo += line.replace(b"\n", b"\r\n")
        self._journal.input_at = now()
        self._inbox.put(line if line.endswith(b"\n") else line + terminal.key(modes, termios.VEOF))

    def _type(self, keys: bytes) -> None:
        if min(keys) >= 0x20:  # plain text, where no time is to be lost
            self._journal.input_at = now()
        elif (keys := without_status_answer(keys)) and is_typing(keys):
            self._journal.input_at = now()
            if number := signal_of(keys):
                self._on_signal_key(number)
        self._inbox.put_and_wait(keys)
