"""Which of the worker's streams go through the PTY, which through a pipe, and which direct."""

import fcntl
import os
from typing import NamedTuple

from watchrun.core.policy import Launch
from watchrun.core.records import Kind
from watchrun.runs.handover import CLOSED, ON_PTY
from watchrun.system.debug import suppress


class Pipe(NamedTuple):
    kind: Kind
    source: int
    sinks: tuple[int, ...]  # our own descriptors that lead where it goes: two after `2>&1`


class Wiring(NamedTuple):
    streams: tuple[int, ...]
    pipes: tuple[Pipe, ...] = ()
    terminal: int | None = None  # the outer terminal, opened anew where that is allowed
    screen: int | None = None  # where the PTY's output and our notifications go
    on_terminal: frozenset[int] = frozenset()  # those of our streams that are that terminal
    alone: bool = False  # a job by itself: no script or pipeline around it can want the keyboard
    types_stdin: bool = False  # our stdin is no terminal, and is copied into the PTY


def plan(launch: Launch, closed: set[int]) -> Wiring:
    if launch.detach:
        return Wiring((ON_PTY,) * 3)
    ttys = [fd for fd in (0, 1, 2) if os.isatty(fd)]
    ours = [fd for fd in ttys if _is_controlling(fd) or os.path.sameopenfile(fd, ttys[0])]
    terminal = _open_terminal(ours)
    alone = {0, 1} <= set(ours) and os.getpgrp() == os.getpid()
    if launch.pty:
        return Wiring((ON_PTY,) * 3, (), terminal, 1, frozenset(ours), alone, 0 not in ours)

    streams: list[int] = []
    pipes: list[Pipe] = []
    for fd in (0, 1, 2):
        if fd in closed or fd in ours:
            streams.append(CLOSED if fd in closed else ON_PTY)
        elif fd == 0 or fd in ttys:  # a pipe would take input, or hide some other terminal
            streams.append(os.dup(fd))
        elif pipes and os.path.sameopenfile(1, 2):  # 2>&1 keeps its order
            streams.append(streams[1])
            pipes[0] = pipes[0]._replace(sinks=(1, 2))
        else:
            source, sink = os.pipe()
            streams.append(sink)
            pipes.append(Pipe(Kind.STDOUT if fd == 1 else Kind.STDERR, source, (fd,)))
    screen = next((fd for fd in (1, 2) if fd in ours), terminal)
    keyboard = terminal if ours else None  # without one, the worker uses /dev/tty itself
    return Wiring(tuple(streams), tuple(pipes), keyboard, screen, frozenset(ours), alone)


def _is_controlling(fd: int) -> bool:
    try:
        return os.tcgetpgrp(fd) >= 0
    except OSError:
        return False


def _open_terminal(ours: list[int]) -> int | None:
    """A description of our own can be non-blocking without making the shell's so."""
    flags = os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK
    with suppress(OSError):
        return os.open(os.ttyname(ours[0]) if ours else "/dev/tty", flags)
    return fcntl.fcntl(ours[0], fcntl.F_DUPFD_CLOEXEC, 3) if ours else None
