"""Which of the worker's streams go through the PTY, which through a pipe, and which direct."""

import fcntl
import os
import socket
import stat
from typing import NamedTuple

from watchrun.core.policy import Launch
from watchrun.core.stored.records import Kind
from watchrun.runs.handover import CLOSED, ON_PTY
from watchrun.system import descriptors
from watchrun.system.debug import suppress


class OutputPipe(NamedTuple):
    kind: Kind
    source: int
    sinks: tuple[int, ...]  # our own descriptors that lead where it goes: two after `2>&1`


class OutputFile(NamedTuple):
    """A regular file. The worker writes to it itself, as it may seek in it or must not read it."""

    kind: Kind
    openings: tuple[int, ...]  # our own descriptors, one for each offset: two after `>f 2>f`


class Wiring(NamedTuple):
    streams: tuple[int, ...]
    pipes: tuple[OutputPipe, ...] = ()
    terminal: int | None = None  # the outer terminal, opened anew where that is allowed
    screen: int | None = None  # where the PTY's output and our notifications go
    on_terminal: frozenset[int] = frozenset()  # those of our streams that are that terminal
    alone: bool = False  # a job by itself: no script or pipeline around it can want the keyboard
    types_stdin: bool = False  # our stdin is no terminal, and is copied into the PTY
    files: tuple[OutputFile, ...] = ()
    unseen: tuple[int, ...] = ()  # our streams that go to the worker and cannot be read back


def plan(launch: Launch, closed: set[int], others: frozenset[int]) -> Wiring:
    """`others` are the descriptors above 2 that the worker inherits."""
    if launch.detach:
        return Wiring((ON_PTY,) * 3)
    ttys = [fd for fd in (0, 1, 2) if os.isatty(fd)]
    ours = [fd for fd in ttys if _is_controlling(fd) or os.path.sameopenfile(fd, ttys[0])]
    terminal = _open_terminal(ours)
    alone = {0, 1} <= set(ours) and os.getpgrp() == os.getpid()
    if launch.pty:
        return Wiring((ON_PTY,) * 3, (), terminal, 1, frozenset(ours), alone, 0 not in ours)

    streams: list[int] = []
    pipes: list[OutputPipe] = []
    files: list[OutputFile] = []
    unseen: list[int] = []
    for fd in (0, 1, 2):
        kind = Kind.STDOUT if fd == 1 else Kind.STDERR
        if fd in closed or fd in ours:
            streams.append(CLOSED if fd in closed else ON_PTY)
        elif fd == 0:  # a pipe would take input that the worker may leave
            streams.append(os.dup(fd))
        elif stat.S_ISREG(os.fstat(fd).st_mode):
            streams.append(os.dup(fd))
            if not files or not os.path.sameopenfile(1, 2):
                files.append(OutputFile(kind, (fd,)))
            elif not descriptors.is_one_opening(1, 2):
                files[0] = files[0]._replace(openings=(1, 2))
        elif not _is_like_a_pipe(fd):
            streams.append(os.dup(fd))
            unseen.append(fd)
        elif pipes and os.path.sameopenfile(1, 2):  # 2>&1 keeps its order
            streams.append(streams[1])
            pipes[0] = pipes[0]._replace(sinks=(1, 2))
        else:
            source, sink = os.pipe()
            streams.append(sink)
            pipes.append(OutputPipe(kind, source, (fd,)))
            _join_copies(fd, sink, others)
    screen = next((fd for fd in (1, 2) if fd in ours), terminal)
    keyboard = terminal if ours else None  # without one, the worker uses /dev/tty itself
    return Wiring(
        tuple(streams), tuple(pipes), keyboard, screen, frozenset(ours), alone,
        files=tuple(files), unseen=tuple(unseen),
    )  # fmt: skip


def _join_copies(fd: int, sink: int, others: frozenset[int]) -> None:
    """After `3>&1`, a write to 3 must not overtake those to 1 that we have yet to pass on."""
    for other in others if stat.S_ISFIFO(os.fstat(fd).st_mode) else ():
        if os.path.sameopenfile(other, fd) and descriptors.only_writes(other):
            os.dup2(sink, other)


def _is_like_a_pipe(fd: int) -> bool:
    """Whether a pipe can stand in for it. /dev/null counts, or its output could never be judged.

    A disk is sought in, a tape or a datagram socket keeps each write apart, and on a socket that is
    also its input the worker may call `shutdown` before we have passed on its answer.
    """
    status = os.fstat(fd)
    if stat.S_ISSOCK(status.st_mode):
        connection = socket.socket(fileno=fd)
        is_stream = connection.type == socket.SOCK_STREAM
        connection.detach()
        return is_stream and not os.path.sameopenfile(0, fd)
    if stat.S_ISCHR(status.st_mode):
        return status.st_rdev == os.stat(os.devnull).st_rdev
    return stat.S_ISFIFO(status.st_mode)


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
