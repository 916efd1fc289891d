"""Which of the worker's streams go through the PTY, which through a pipe, and which direct."""

import contextlib
import fcntl
import os
import stat
from typing import NamedTuple

from watchrun.core.policy import Launch, Restart
from watchrun.core.records import Kind
from watchrun.runs.handover import CLOSED, ON_PTY


class Pipe(NamedTuple):
    kind: Kind
    source: int
    sink: int


class Wiring(NamedTuple):
    streams: tuple[int, ...]
    pipes: tuple[Pipe, ...] = ()
    terminal: int | None = None  # the outer terminal, opened anew where that is allowed
    screen: int | None = None  # where the PTY's output goes
    exclusive: bool = False  # nothing else in a pipeline can want the keyboard
    feed: int | None = None  # where our own stdin is copied to, or `ON_PTY`
    stdin_is_stream: bool = False


def plan(launch: Launch, closed: set[int]) -> Wiring:
    if launch.detach:
        return Wiring((ON_PTY,) * 3)
    ttys = [fd for fd in (0, 1, 2) if os.isatty(fd)]
    ours = [fd for fd in ttys if _is_controlling(fd) or os.path.sameopenfile(fd, ttys[0])]
    terminal = _open_terminal(ours)
    if launch.pty:
        feed = None if 0 in ours else ON_PTY
        return Wiring((ON_PTY,) * 3, (), terminal, 1, {0, 1} <= set(ours), feed)

    streams = [CLOSED if fd in closed else ON_PTY if fd in ours else None for fd in (0, 1, 2)]
    pipes: list[Pipe] = []
    for fd, kind in ((1, Kind.STDOUT), (2, Kind.STDERR)):
        if streams[fd] is not None:
            continue
        if fd in ttys:  # some other terminal: a pipe would hide that
            streams[fd] = os.dup(fd)
        elif pipes and os.path.sameopenfile(1, 2):  # 2>&1 keeps its order
            streams[fd] = streams[1]
        else:
            source, streams[fd] = os.pipe()
            pipes.append(Pipe(kind, source, fd))

    mode, feed = os.fstat(0).st_mode, None
    is_stream = streams[0] is None and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
    if is_stream and launch.guards.restart is not Restart.NO:
        streams[0], feed = os.pipe()  # only by copying it can we know that it is spent
    elif streams[0] is None:
        streams[0] = os.dup(0)
    screen = next((fd for fd in (1, 2) if fd in ours), terminal)
    chosen = tuple(fd for fd in streams if fd is not None)
    return Wiring(chosen, tuple(pipes), terminal, screen, {0, 1} <= set(ours), feed, is_stream)


def _is_controlling(fd: int) -> bool:
    try:
        return os.tcgetpgrp(fd) >= 0
    except OSError:
        return False


def _open_terminal(ours: list[int]) -> int | None:
    """A description of our own can be non-blocking without making the shell's so."""
    flags = os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK
    with contextlib.suppress(OSError):
        return os.open(os.ttyname(ours[0]) if ours else "/dev/tty", flags)
    return fcntl.fcntl(ours[0], fcntl.F_DUPFD_CLOEXEC, 3) if ours else None
