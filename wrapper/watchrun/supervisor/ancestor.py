"""Asking the keeper for what the kernel shows only to a process's ancestors."""

import socket

import msgspec

from watchrun.core.messages import ReadCall, Reply
from watchrun.runs import sockets
from watchrun.runs.directory import Run
from watchrun.system import clock, debug

ANSWER_WITHIN = 2.0
REST = 10.0  # after no answer, so that a large tree does not wait once for each process


class KeeperAsAncestor:
    def __init__(self, run: Run) -> None:
        self._run, self._rests_until = run, 0.0

    def __call__(self, pid: int, thread: int) -> tuple[int, ...] | None:
        """None if it may not read them either, is too busy, or is too old to know the request."""
        if clock.now() < self._rests_until:
            return None
        try:
            with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
                connection.settimeout(ANSWER_WITHIN)
                connection.connect(self._run.socket(sockets.CONTROL))
                connection.sendall(msgspec.json.encode(ReadCall(pid, thread)) + b"\n")
                return msgspec.json.decode(lines.readline(), type=Reply).arguments
        except (OSError, msgspec.DecodeError) as error:
            debug.swallowed(error)
            self._rests_until = clock.now() + REST
            return None
