"""Telling a signal that was sent to the whole job from one that was sent to watchrun alone.

The kernel does not say which it was, and the worker must get each exactly once. So a small process
(witness_main.py) stands in the job's process group with every signal blocked. A signal that is
pending there too was sent to the group.

It is a shell that waits for a line, and becomes Python only when it is woken by one. Pending
signals outlast an exec, so on Linux it becomes the shell again after each question, and costs
little memory. macOS drops a blocked signal that has no handler and would be ignored, so there it
is woken soon after the start and stays awake.
"""

import contextlib
import os
import shlex
import signal
import socket
import sys
from _thread import allocate_lock  # `threading` would load before the fork

from watchrun.system import waiting, witness_main
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.inheritance import CATCHABLE, open_descriptors
from watchrun.system.platform import PLATFORM
from watchrun.system.witness_main import ASKS, END, LIST, PROGRAM, SHELL, WAKE

ANSWER_WITHIN = 2.0
WAKE_AFTER = 0.1


class Witness:
    """Make it before the keeper is forked. The relay and the keeper each have a line to it.

    The shell reads only the relay's, so the keeper holds that one too, to wake it.
    """

    def __init__(self) -> None:
        self.relay_line, self._from_relay = socket.socketpair()
        self.keeper_line, self._from_keeper = socket.socketpair()
        self.pid: int | None = None
        self.wake_at = None if PLATFORM.has_linux_calls else now() + WAKE_AFTER
        self._asking = allocate_lock()  # two of the relay's threads share its line

    def start(self) -> None:
        """If there is no room for it, every signal counts as sent to watchrun alone."""
        streams = [
            (os.POSIX_SPAWN_DUP2, self._from_relay.fileno(), 0),
            (os.POSIX_SPAWN_DUP2, self._from_keeper.fileno(), 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
            *((os.POSIX_SPAWN_CLOSE, fd) for fd in open_descriptors() - {0, 1, 2}),
        ]
        rests = "stays" if self.wake_at else "rests"
        python = [sys.executable, "-I", "-S", witness_main.__file__, rests, *sys.path]
        variables = os.environ | {PROGRAM: f"read line; exec {shlex.join(python)}"}
        with suppress(OSError):
            self.pid = os.posix_spawn(
                SHELL[0], SHELL, variables, file_actions=streams, setsigmask=CATCHABLE
            )

    def its_ends(self) -> set[int]:
        return {self._from_relay.fileno(), self._from_keeper.fileno()} - {-1}

    def close_its_ends(self) -> None:
        self._from_relay.close()
        self._from_keeper.close()

    def wake_if_due(self) -> None:
        """For the relay, which must call it often while there is a time to `wake_at`."""
        if self.wake_at and now() >= self.wake_at:
            self.wake_at = None
            with suppress(OSError):
                self.relay_line.send(WAKE)

    def also_got(self, number: int) -> bool:
        """For the relay. The signal is then used up."""
        return number in self._ask_for_relay(number)

    def has(self, number: int) -> bool:
        """For the relay: whether the job got that signal, and `also_got` has not used it up."""
        return number in self._ask_for_relay(LIST)

    def _ask_for_relay(self, question: int) -> bytes:
        with self._asking:
            return self._ask(self.relay_line, question) or b""

    def pending(self) -> bytes | None:
        """For the keeper: the job's signals that the relay has not asked about. None if killed."""
        return self._ask(self.keeper_line, LIST)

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

    def _ask(self, line: socket.socket, question: int) -> bytes | None:
        with suppress(OSError):
            if waiting.readable(line, 0):  # the answer to a question that was given up on
                line.recv(4096)
            line.send(WAKE * (line is self.relay_line) + bytes([ASKS + question]))
            if line is not self.relay_line:
                self.relay_line.send(WAKE)
            if not waiting.readable(line, ANSWER_WITHIN):
                return b""
            if answer := line.recv(4096):
                return answer.rstrip(END)
        return None
