"""Telling a signal that was sent to the whole job from one that was sent to watchrun alone.

The kernel does not say which it was, and the worker must get each exactly once. So a small process
(witness_main.py) stands in the job's process group with every signal blocked. A signal that is
pending there too was sent to the group.

It begins as a shell that waits for a line, and becomes Python only when it is woken. Pending
signals outlast the exec, and a short command does not pay for a second interpreter.
"""

import contextlib
import os
import signal
import socket
import sys
from _thread import allocate_lock  # `threading` would load before the fork

from watchrun.system import waiting, witness_main
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.inheritance import CATCHABLE
from watchrun.system.witness_main import END, LIST

ANSWER_WITHIN = 2.0
WAKE_AFTER = 0.1
_WAIT_THEN_RUN = ["/bin/sh", "-c", 'read line; exec "$@"', "sh"]


class Witness:
    """Make it before the keeper is forked. The relay and the keeper each have a line to it."""

    def __init__(self) -> None:
        self.relay_line, self._from_relay = socket.socketpair()
        self.keeper_line, self._from_keeper = socket.socketpair()
        self.pid: int | None = None
        self.awake, self._wake_at, self._lock = False, now() + WAKE_AFTER, allocate_lock()
        self._asking = allocate_lock()  # two of the relay's threads share its line

    def start(self) -> None:
        """If there is no room for it, every signal counts as sent to watchrun alone."""
        streams = [
            (os.POSIX_SPAWN_DUP2, self._from_relay.fileno(), 0),
            (os.POSIX_SPAWN_DUP2, self._from_keeper.fileno(), 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        argv = [*_WAIT_THEN_RUN, sys.executable, "-I", "-S", witness_main.__file__, *sys.path]
        with suppress(OSError):
            self.pid = os.posix_spawn(
                argv[0], argv, os.environ, file_actions=streams, setsigmask=CATCHABLE
            )

    def its_ends(self) -> set[int]:
        return {self._from_relay.fileno(), self._from_keeper.fileno()} - {-1}

    def close_its_ends(self) -> None:
        self._from_relay.close()
        self._from_keeper.close()

    def wake_if_due(self) -> None:
        """For the relay, which must call it often until the witness is `awake`."""
        if now() >= self._wake_at:
            self._wake()

    def _wake(self) -> None:
        with self._lock, suppress(OSError):
            if not self.awake:
                self.awake = True
                self.relay_line.send(b"\n")

    def also_got(self, number: int) -> bool:
        """For the relay. The signal is then used up."""
        return number in self._ask_for_relay(number)

    def has(self, number: int) -> bool:
        """For the relay: whether the job got that signal, and `also_got` has not used it up."""
        return number in self._ask_for_relay(LIST)

    def _ask_for_relay(self, question: int) -> bytes:
        self._wake()
        with self._asking:
            return _ask(self.relay_line, question) or b""

    def pending(self) -> bytes | None:
        """For the keeper: the job's signals that the relay has not asked about. None if killed."""
        return _ask(self.keeper_line, LIST)

    def end(self) -> None:
        """For the relay, if it is the parent. While its line is open, its pid is still its own."""
        if self.pid and not waiting.readable(self.relay_line, 0):
            with suppress(OSError):
                os.kill(self.pid, signal.SIGKILL)

    def await_end(self) -> None:
        if self.pid:
            with suppress(OSError):  # not closed, since a late signal may still ask on it
                self.relay_line.shutdown(socket.SHUT_RDWR)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self.pid, os.WUNTRACED)


def _ask(line: socket.socket, question: int) -> bytes | None:
    with suppress(OSError):
        if waiting.readable(line, 0):  # the answer to a question that was given up on
            line.recv(4096)
        line.send(bytes([question]))
        if not waiting.readable(line, ANSWER_WITHIN):
            return b""
        if answer := line.recv(4096):
            return answer.rstrip(END)
    return None
