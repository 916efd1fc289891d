"""Checking each of libproc's calls against a specimen: this process, whose state is known."""

import contextlib
import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from watchrun.system.inspection.look import endpoint
from watchrun.system.inspection.macos import layouts
from watchrun.system.inspection.macos.libproc import InternetSocket, Libproc, UnixSocket

PATIENCE = 2.0
WRITTEN = 1 << 16
SHORTEST_TICK, LONGEST_TICK = 0.5e-9, 200e-9  # 1 ns on Intel, and 41.67 on Apple Silicon


class FailedTrial(Exception):
    """A call that cannot be done without has failed."""


class Trial(NamedTuple):
    """`tick` is in seconds. The others say why that reading is left out, or are empty."""

    tick: float
    threads: str
    pipes: str
    writes: str


def try_libproc(libproc: Libproc) -> Trial:
    for check in (_processes, _cpu_time, _files, _sockets):
        if why := _failure(check, libproc):
            raise FailedTrial(why)
    optional = (_failure(check, libproc) for check in (_threads, _pipes, _writes))
    return Trial(_tick(libproc), *optional)


def _failure(check: Callable[[Libproc], bool], libproc: Libproc) -> str:
    what = check.__name__.replace("_", " ").strip()
    try:
        return "" if check(libproc) else f"libproc's account of {what} failed its check"
    except Exception as error:  # a wrong layout may show itself as any error
        return f"libproc gives no account of {what} ({error})"


def _processes(libproc: Libproc) -> bool:
    me, parent = os.getpid(), os.getppid()
    found = libproc.identity(me)
    return (found.parent, found.stopped) == (parent, False) and me in libproc.children(parent)


def _tick(libproc: Libproc) -> float:
    """Measured, because mach_timebase_info is wrong for an x86_64 Python on Apple Silicon."""
    return time.process_time() / libproc.usage(os.getpid()).own


def _cpu_time(libproc: Libproc) -> bool:
    return SHORTEST_TICK < _tick(libproc) < LONGEST_TICK


def _files(libproc: Libproc) -> bool:
    me = os.getpid()
    with open(__file__, "rb", buffering=0) as source, open(os.devnull, "wb") as sink:
        source.seek(77)
        read, written = libproc.file(me, source.fileno()), libproc.file(me, sink.fileno())
        return (
            libproc.descriptors(me)[source.fileno()] == layouts.IS_FILE
            and os.path.samefile(read.path, __file__)
            and (read.regular, read.writes, read.offset) == (True, False, 77)
            and (written.regular, written.writes) == (False, True)
        )


@contextlib.contextmanager
def loopback() -> Iterator[tuple[socket.socket, socket.socket]]:
    """Both ends of a TCP connection, the caller's first."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        address = server.getsockname()
        with socket.create_connection(address, PATIENCE) as near, server.accept()[0] as far:
            far.settimeout(PATIENCE)
            yield near, far


def _sockets(libproc: Libproc) -> bool:
    me, (left, right) = os.getpid(), socket.socketpair()
    with left, right, loopback() as (near, _):
        tcp, one, other = (libproc.socket(me, each.fileno()) for each in (near, left, right))
        ends = endpoint(*near.getsockname()), endpoint(*near.getpeername())
        return (
            isinstance(tcp, InternetSocket)
            and (tcp.state, tcp.local, tcp.peer) == (layouts.ESTABLISHED, *ends)
            and isinstance(one, UnixSocket)
            and isinstance(other, UnixSocket)
            and one.peer == other.handle != 0
        )


@contextlib.contextmanager
def _blocked_reader() -> Iterator[tuple[int, int]]:
    """A pipe, with a thread that reads it."""
    source, sink = os.pipe()
    reader = threading.Thread(target=os.read, args=(source, 1), daemon=True)
    try:
        reader.start()
        yield source, sink
    finally:
        os.close(sink)
        reader.join(PATIENCE)
        os.close(source)


def _comes_true(holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE
    while not (held := holds()) and time.monotonic() < deadline:
        time.sleep(0.005)
    return held


def _threads(libproc: Libproc) -> bool:
    """The main thread comes first and runs. One that is blocked shows as such, and uses no time."""

    def told_apart() -> bool:
        first = list(libproc.threads(os.getpid()).values())
        time.sleep(0.005)
        main, *_, reader = libproc.threads(os.getpid()).values()
        ran = main.running and main.used > first[0].used
        return ran and not reader.running and reader == first[-1]

    with _blocked_reader():
        return _comes_true(told_apart)


def _pipes(libproc: Libproc) -> bool:
    me = os.getpid()
    with _blocked_reader() as (source, sink):
        seen = _comes_true(lambda: libproc.pipe(me, source).reader_waits)
        end = libproc.pipe(me, source)
        return seen and not end.writer_waits and libproc.pipe(me, sink).peer == end.handle != 0


def _writes(libproc: Libproc) -> bool:
    with tempfile.TemporaryFile(buffering=0) as file:
        before = libproc.usage(os.getpid()).written
        file.write(bytes(WRITTEN))
        return WRITTEN // 2 <= libproc.usage(os.getpid()).written - before <= WRITTEN * 64
