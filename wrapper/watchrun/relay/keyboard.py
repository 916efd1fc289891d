"""The outer terminal's keyboard: when the relay takes it, and what it does with the keys.

A command that is a job by itself takes the keyboard whenever it is in the foreground. In a script
or a pipeline others may want it too. There it is taken only while the worker has changed its own
terminal's modes. Otherwise the outer terminal stays as it is, and a line that nobody else has read
is passed on when the worker wants one.
"""

import os
import re
import signal
import termios
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from watchrun.core.messages import Launched
from watchrun.relay.borrowed import BorrowedModes
from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.relay.wiring import Wiring
from watchrun.system import terminal, waiting
from watchrun.system.clock import now
from watchrun.system.debug import suppress

if TYPE_CHECKING:
    from watchrun.relay.typeahead import Demand

RECHECK = 0.25  # `fg` on a running job sends no signal, and neither does a change of modes
OTHERS_TURN = 0.05
MOST_LINES_AHEAD = 1000
# What a terminal says by itself: answers to queries, focus, and a mouse that moves or scrolls.
_REPORTS = re.compile(
    rb"(?:\x1b(?:\[(?:[IO]|[?>]?[\d;]+(?:[Rcnt]|\$y)|\?\d+u|<(?:35|6[4-7]);\d+;\d+M)"
    rb"|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)))+"
)
SUSPEND_KEY = b"\x1a"  # it is meant for the shell, and takes nothing over from watchrun
_SIGNAL_KEYS = {b"\x03": signal.SIGINT, b"\x1c": signal.SIGQUIT, SUSPEND_KEY: signal.SIGTSTP}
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
    """`prompted` is set while the worker's output ends in an unfinished line."""

    def __init__(
        self,
        wiring: Wiring,
        outer: int,
        inbox: Inbox,
        journal: Journal,
        on_signal_key: Callable[[int], None],
        on_hangup: Callable[[], None],
    ) -> None:
        super().__init__(daemon=True, name="keyboard")
        self._outer, self.alone, self._on_terminal = outer, wiring.alone, wiring.on_terminal
        self._inbox, self._journal = inbox, journal
        self._on_signal_key, self._on_hangup = on_signal_key, on_hangup
        self._lock = threading.RLock()
        self._withheld = self._left = self._passed_on = False
        self._demand: Demand | None = None
        self.modes = BorrowedModes(outer, wiring.alone)
        self.launched = Launched()
        self.expected_echo = b""
        self.prompted = False
        # In the background, the modes out there are those of the shell's line editor.
        found = terminal.modes(outer) if terminal.in_foreground(outer) else None
        if found and (self.alone or not terminal.is_borrowed(found)):
            terminal.set_modes(inbox.master, found)
        self._initial = terminal.modes(inbox.master)

    @property
    def taken(self) -> bool:
        return self.modes.taken

    def reconsider(self) -> None:
        with self._lock:
            if self._withheld or not self._is_wanted() or not terminal.in_foreground(self._outer):
                self.modes.give_back()
            elif not self.taken or (not self.alone and self.modes.was_reset()):
                self._take()

    def _is_wanted(self) -> bool:
        if self.alone or terminal.modes(self._inbox.master) != self._initial:
            return True
        set_by_script = not terminal.line_by_line(self._initial)
        return {0, 1} <= self._on_terminal and (set_by_script or self.has_jobs())

    def has_jobs(self) -> bool:
        """Whether the worker has given its terminal to another process group, as a shell does."""
        usual = (0, self.launched.group, self.launched.keeper)
        return bool(self.launched.group) and terminal.foreground(self._inbox.master) not in usual

    def _take(self) -> None:
        modes = terminal.modes(self._outer)
        if modes and (
            1 in self._on_terminal or terminal.line_by_line(modes)
        ):  # else a pager has it
            self._pass_on_typeahead(modes)
            self.modes.take(modes)

    def withhold(self) -> None:
        """Give the terminal back as it was, until `retake`."""
        with self._lock:
            self._withheld = True
            self.modes.give_back()

    def retake(self) -> None:
        with self._lock:
            self._withheld = self._left
            self.modes.renew()
            self.reconsider()

    def leave(self) -> None:
        """Give the terminal back for good."""
        with self._lock:
            self._left = True
            self.withhold()

    def return_unread(self) -> None:
        """Call it after `leave`. What watchrun itself has typed must never reach the shell."""
        if self._passed_on and self._inbox.all_from_keyboard and self.launched.terminal:
            from watchrun.relay.typeahead import give_back

            give_back(self.launched.terminal, self._inbox.unsent, self._outer)

    def _pass_on_typeahead(self, modes: terminal.Modes) -> None:
        """Raw mode would turn a Ctrl-D that is already waiting into a NUL."""
        for _ in range(MOST_LINES_AHEAD if terminal.canonical(modes) else 0):
            if not waiting.readable(self._outer, 0):
                break
            self._pass_on_line(modes)

    def run(self) -> None:
        with suppress(OSError):
            while self._pass_on_keys() if self.taken else self._share():
                pass
        if self.taken:
            self._on_hangup()

    def _pass_on_keys(self) -> bool:
        """False once the terminal has hung up."""
        if not waiting.readable(self._outer, None if self.alone else RECHECK):
            self.reconsider()
            return True
        with self._lock:
            keys = self._read() if self.taken else None
        if keys:
            self._type(keys)
        return keys != b""

    def _share(self) -> bool:
        """False once the terminal has hung up."""
        if not self._may_borrow():
            time.sleep(RECHECK)
        elif waiting.readable(self._outer, RECHECK):
            time.sleep(OTHERS_TURN)
            self._offer_line()
        elif self._demand:
            self._demand.forget()
        self.reconsider()
        return terminal.modes(self._outer) is not None

    def _offer_line(self) -> None:
        from watchrun.relay.typeahead import Demand

        demand = self._demand = self._demand or Demand(self._outer, 0 in self._on_terminal)
        if not demand.wants_line(self.launched, self.prompted):
            return time.sleep(RECHECK - OTHERS_TURN)
        demand.forget()
        with self._lock:
            modes = terminal.modes(self._outer)
            if modes and self._may_borrow() and waiting.readable(self._outer, 0):
                self._pass_on_line(modes)

    def _may_borrow(self) -> bool:
        if self.taken or self.alone or self._withheld or not terminal.in_foreground(self._outer):
            return False
        return terminal.line_by_line(terminal.modes(self._outer))

    def _read(self) -> bytes | None:
        try:
            keys = os.read(self._outer, 1 << 16)
        except BlockingIOError:
            return None
        self._passed_on = True
        return keys

    def _pass_on_line(self, modes: terminal.Modes) -> None:
        """The outer terminal has echoed it already, so the PTY's echo is dropped."""
        if (line := self._read()) is None:
            return
        if terminal.echoes(modes) and terminal.line_by_line(terminal.modes(self._inbox.master)):
            self.expected_echo += line.replace(b"\n", b"\r\n")
        self._journal.input_at = now()
        end = b"" if line.endswith(b"\n") else terminal.key(modes, termios.VEOF)
        self._inbox.put(line + end, from_keyboard=True)

    def _type(self, keys: bytes) -> None:
        if min(keys) >= 0x20:  # plain text, where no time is to be lost
            self._journal.input_at = now()
        elif (keys := without_status_answer(keys)) and is_typing(keys):
            if keys != SUSPEND_KEY:
                self._journal.input_at = now()
            if number := signal_of(keys):
                self._on_signal_key(number)
        self._inbox.put_and_wait(keys, from_keyboard=True)
