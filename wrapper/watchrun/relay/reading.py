"""Reading the worker's output in pieces that can be written beside other jobs' without tearing."""

import fcntl
import os
import select
import stat
import sys
from collections.abc import Callable, Iterator

from watchrun.system import waiting
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.descriptors import waiting_bytes
from watchrun.system.platform import PLATFORM

Read = Callable[[int, int], bytes]  # as `os.read`
REST_OF_LINE_WITHIN = 0.02


def by_page(sink: int) -> Read | None:
    """Reads a pipe in pieces that keep each atomic write whole in `sink`, where that can be done.

    Linux never lays a write of up to PIPE_BUF bytes across two of a pipe's pages. So a page holds
    whole writes, and is small enough to be written whole in turn. `read` does not show where a page
    ends, but `splice` into a pipe with room for one does. Full pages can go together into a pipe,
    which lays them out as they were.
    """
    size = select.PIPE_BUF
    if sys.platform != "linux" or not PLATFORM.has_linux_calls or os.sysconf("SC_PAGE_SIZE") > size:
        return None
    to_pipe, flooding = stat.S_ISFIFO(os.fstat(sink).st_mode), False

    def read(source: int, most: int) -> bytes:
        nonlocal flooding
        if flooding and waiting_bytes(source) == fcntl.fcntl(source, fcntl.F_GETPIPE_SZ):
            return os.read(source, most - most % size)
        moved = os.splice(source, into_page, most, flags=os.SPLICE_F_NONBLOCK)
        flooding = to_pipe and moved == size
        return os.read(page, moved) if moved else b""

    with suppress(OSError):
        page, into_page = os.pipe()
        fcntl.fcntl(into_page, fcntl.F_SETPIPE_SZ, size)
        os.splice(page, into_page, 0)  # a sandbox may forbid the call
        return read
    return None


def atomic_pieces(data: bytes) -> Iterator[bytes]:
    """For want of the writes' own bounds: as many whole lines as a pipe takes in one piece."""
    start = 0
    while len(data) - start > select.PIPE_BUF:
        end = data.rfind(b"\n", start, start + select.PIPE_BUF) + 1
        end = end or data.find(b"\n", start) + 1 or len(data)
        yield data[start:end]
        start = end
    if start < len(data):
        yield data[start:]


class ByLine:
    """Reads a PTY, which cuts anywhere, up to the end of a line if that comes at once."""

    def __init__(self, is_interactive: Callable[[], bool]) -> None:
        self._is_interactive = is_interactive
        self._rest = b""

    def __call__(self, source: int, most: int) -> bytes:
        data, self._rest = self._rest or os.read(source, most), b""
        if self._is_interactive():  # an echo must not wait
            return data
        deadline = now() + REST_OF_LINE_WITHIN
        while data and b"\n" not in data and len(data) < most:
            if not waiting.readable(source, max(0.0, deadline - now())):
                break
            try:
                more = os.read(source, most)
            except OSError:  # the next read meets the same
                break
            data += more
            if not more:
                break
        end = data.rfind(b"\n") + 1 or len(data)
        self._rest = data[end:]
        return data[:end]
