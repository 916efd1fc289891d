"""Keys that were typed ahead belong to whoever reads next, and that may not be the worker."""

import os
import termios

from watchrun.core.messages import Launched
from watchrun.system import descriptors, family, readers, terminal
from watchrun.system.debug import suppress
from watchrun.system.inspection import threads
from watchrun.system.platform import PLATFORM

_OPEN = os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK


class Demand:
    """Whether the worker wants a line that is waiting in the outer terminal.

    The kernel shows a process that is blocked on the PTY, but not one that looks in now and then.
    For such a one the line is passed on if it can be given back later, or at a second Enter.
    """

    def __init__(self, outer: int, is_stdin: bool) -> None:
        self._outer, self._is_stdin = outer, is_stdin
        self._waiting = 0
        self._marks: list[int] = []

    def forget(self) -> None:
        self._waiting, self._marks = 0, []

    def wants_line(self, launched: Launched, prompted: bool) -> bool:
        """`prompted` says that its output ends in an unfinished line."""
        if not launched.terminal or readers.unread(launched.terminal):
            return False
        if not PLATFORM.has_proc:
            return self._is_stdin or prompted
        if threads.terminal_has_reader(launched.terminal):
            return True
        names = {"/dev/tty", launched.terminal} if self._is_stdin or prompted else {"/dev/tty"}
        members = family.Family(launched.keeper, "").members(launched.worker, frozenset())
        users = {pid: fds for pid in members if (fds := readers.descriptors_on(pid, names))}
        if any(_polls(pid, fds) for pid, fds in users.items()):
            return True
        waiting, self._waiting = self._waiting, descriptors.waiting_bytes(self._outer)
        marks, self._marks = self._marks, [threads.wake_mark(f"/proc/{pid}") for pid in users]
        has_run = bool(marks) and marks != self._marks
        insists = waiting > 0 and self._waiting == waiting + 1
        return self._is_stdin and (insists or (has_run and terminal.can_push_input()))


def _polls(pid: int, fds: set[str]) -> bool:
    """A `select` or a `poll` may be watching anything."""
    waits = readers.waits_of(pid).values()
    return readers.epoll_watches(pid, fds) or any(map(readers.is_poll, waits))


def give_back(device: str, unsent: bytes, outer: int) -> None:
    """Put what the worker never read into the outer terminal again, where the kernel allows it."""
    modes = terminal.modes(outer)
    if not modes or not terminal.can_push_input() or not terminal.in_foreground(outer):
        return
    with suppress(OSError), open(os.open(device, _OPEN), "rb", buffering=0) as inner:
        if not (keys := terminal.take_input(inner.fileno()) + unsent):
            return
        keys += terminal.take_input(outer)  # what was typed since must stay behind it
        signals = (
            terminal.key(modes, key) for key in (termios.VINTR, termios.VQUIT, termios.VSUSP)
        )
        terminal.push_input(outer, keys.translate(None, b"".join(signals)))
