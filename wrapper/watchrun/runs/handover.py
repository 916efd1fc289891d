"""What the relay hands to the keeper that it forks."""

import socket
from typing import NamedTuple

from watchrun.core.policy import Launch
from watchrun.runs.directory import Run
from watchrun.runs.sockets import Listeners
from watchrun.system.witness import Witness

ON_PTY = -1
CLOSED = -2


class Program(NamedTuple):
    path: str
    argv: tuple[str, ...]


class Inherited(NamedTuple):
    """What the worker would have got without the prefix."""

    environment: dict[str, str]
    ignored_signals: frozenset[int]
    blocked_signals: frozenset[int]
    descriptors: frozenset[int]
    umask: int = 0o022
    open_files: tuple[int, int] | None = None  # its limits, if watchrun had to raise them


class Handover(NamedTuple):
    """`streams` gives the worker's 0, 1 and 2: a descriptor, `ON_PTY` or `CLOSED`.

    The job is the process group that watchrun was started in. A worker with no terminal stays in
    it. Its number is 0 when its leader is outside our PID namespace.
    """

    launch: Launch
    program: Program
    run: Run
    lock: int
    listeners: Listeners
    relay: socket.socket
    inherited: Inherited
    streams: tuple[int, ...]
    has_terminal: bool
    is_service: bool = False
    witness: Witness | None = None
    job: int = 0
    leads_job: bool = True

    def descriptors(self) -> set[int]:
        own = (self.listeners.control, self.listeners.notify, self.relay)
        passed = {fd for fd in self.streams if fd >= 0} | self.inherited.descriptors
        if self.witness:
            lines = self.witness.keeper_line, self.witness.relay_line
            passed |= {*(line.fileno() for line in lines), *self.witness.its_ends()}
        return {self.lock, *(each.fileno() for each in own), *passed}
