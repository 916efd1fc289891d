"""Telling a signal that was sent to the whole job from one that was sent to watchrun alone.

The kernel does not say which it was, and the worker must get each exactly once. So a small process
stands in the job's process group with every signal blocked. A signal that is pending there too was
sent to the group.
"""

import contextlib
import functools
import os
import signal
import socket

from watchrun.system import waiting
from watchrun.system.debug import suppress
from watchrun.system.inheritance import CATCHABLE, open_descriptors
from watchrun.system.title import set_title

TITLE = "signal-witness"  # `pkill watchrun` must miss it, or it would pass for a signal to the job
ANSWER_WITHIN = 2.0
_TAKE, _LOOK, _LEAVE = range(3)


class Witness:
    """Make it before the keeper is forked. The relay and the keeper each have a line to it."""

    def __init__(self) -> None:
        self.relay_line, self._from_relay = socket.socketpair()
        self.keeper_line, self._from_keeper = socket.socketpair()
        self.pid: int | None = None

    def start(self, named_after: float = 0.0) -> None:
        """Call it with every signal blocked. Naming takes time that a short command can skip."""
        if (pid := os.fork()) == 0:
            try:
                _serve([self._from_relay, self._from_keeper], named_after)
            finally:
                os._exit(0)
        self.pid = pid
        self.close_its_ends()

    def its_ends(self) -> set[int]:
        return {self._from_relay.fileno(), self._from_keeper.fileno()} - {-1}

    def close_its_ends(self) -> None:
        self._from_relay.close()
        self._from_keeper.close()

    def also_got(self, number: int) -> bool:
        """For the relay. The signal is then used up."""
        return number in (_ask(self.relay_line, _TAKE, number) or ())

    def pending(self) -> bytes | None:
        """For the keeper: the job's signals that the relay has not asked about. None if killed."""
        return _ask(self.keeper_line, _LOOK)

    def dismiss(self) -> None:
        """For the relay. It also leaves once both lines have closed."""
        with suppress(OSError):
            self.relay_line.send(bytes([_LEAVE, 0]))

    def await_exit(self) -> None:
        """For the relay, if it is the parent. One that is stopped leaves when it is continued."""
        if self.pid:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self.pid, os.WUNTRACED)


def _ask(line: socket.socket, question: int, number: int = 0) -> bytes | None:
    with suppress(OSError):
        if waiting.readable(line, 0):  # the answer to a question that was given up on
            line.recv(4096)
        line.send(bytes([question, number]))
        if not waiting.readable(line, ANSWER_WITHIN):
            return b""
        if answer := line.recv(4096):
            return answer.rstrip(b"\0")
    return None


def _serve(lines: list[socket.socket], named_after: float) -> None:
    for fd in open_descriptors() - {line.fileno() for line in lines}:
        os.close(fd)
    if not named_after or not waiting.wait(lines, (), named_after)[0]:
        _take_title()
    while lines:
        for line in waiting.wait(lines)[0]:
            try:
                question, number = line.recv(2)
                if question == _LEAVE:
                    return
                line.send(_answer(question, number) + b"\0")
            except (OSError, ValueError):  # that line has closed
                lines.remove(line)
        _take_title()


def _answer(question: int, number: int) -> bytes:
    pending = signal.sigpending()
    if question == _LOOK:
        return bytes(pending & CATCHABLE)
    return bytes([signal.sigwait([number])]) if number in pending else b""


@functools.cache
def _take_title() -> None:
    with suppress(Exception):
        set_title(TITLE, TITLE)
