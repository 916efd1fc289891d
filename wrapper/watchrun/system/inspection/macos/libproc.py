"""libproc's calls, and their answers as records. Every failure is an OSError."""

import ctypes
import errno
import os
import socket
import stat
from ctypes import c_int, c_uint32, c_uint64, c_void_p
from functools import cached_property
from typing import NamedTuple, Protocol

from watchrun.core.words.text import excerpt
from watchrun.system.inspection.look import MAX_DESCRIPTORS, MAX_THREADS, endpoint
from watchrun.system.inspection.macos import layouts
from watchrun.system.inspection.macos.layouts import Layout

PATH = "/usr/lib/libproc.dylib"
MAX_CHILDREN = 4096
_ROOM = 4096  # for proc_pid_rusage, which is not told the size of its buffer
_SIGNATURES = {
    "proc_listpids": (c_uint32, c_uint32, c_void_p, c_int),
    "proc_pidinfo": (c_int, c_int, c_uint64, c_void_p, c_int),
    "proc_pidfdinfo": (c_int, c_int, c_int, c_void_p, c_int),
    "proc_pid_rusage": (c_int, c_int, c_void_p),
}


class Calls(Protocol):
    """The four calls, each giving the bytes that it filled."""

    def listpids(self, kind: int, key: int, size: int) -> bytes: ...

    def pidinfo(self, pid: int, flavor: int, argument: int, size: int) -> bytes: ...

    def pidfdinfo(self, pid: int, fd: int, flavor: int, size: int) -> bytes: ...

    def pid_rusage(self, pid: int, flavor: int) -> bytes: ...


class Library:
    def __init__(self, path: str = PATH) -> None:
        self._path = path

    @cached_property
    def _library(self) -> ctypes.CDLL:
        library = ctypes.CDLL(self._path, use_errno=True)
        for name, signature in _SIGNATURES.items():
            getattr(library, name).argtypes = signature
        return library

    def _filled(self, name: str, size: int, *arguments: int) -> bytes:
        """These give 0 both for a failure and for an empty list, so errno decides."""
        call, buffer = getattr(self._library, name), ctypes.create_string_buffer(size)
        ctypes.set_errno(0)
        count = call(*arguments, buffer, size)
        if count <= 0 and (code := ctypes.get_errno()):
            raise OSError(code, os.strerror(code))
        return buffer[: max(0, count)]  # type: ignore[return-value]

    def listpids(self, kind: int, key: int, size: int) -> bytes:
        return self._filled("proc_listpids", size, kind, key)

    def pidinfo(self, pid: int, flavor: int, argument: int, size: int) -> bytes:
        return self._filled("proc_pidinfo", size, pid, flavor, argument)

    def pidfdinfo(self, pid: int, fd: int, flavor: int, size: int) -> bytes:
        return self._filled("proc_pidfdinfo", size, pid, fd, flavor)

    def pid_rusage(self, pid: int, flavor: int) -> bytes:
        buffer = ctypes.create_string_buffer(_ROOM)
        if self._library.proc_pid_rusage(pid, flavor, buffer):
            code = ctypes.get_errno() or errno.EINVAL
            raise OSError(code, os.strerror(code))
        return buffer.raw


class Identity(NamedTuple):
    parent: int
    name: str
    stopped: bool


class Usage(NamedTuple):
    """Times are in ticks. `written` is bytes bound for the internal disk; a deletion lowers it."""

    born: int
    own: int
    reaped: int
    written: int


class Thread(NamedTuple):
    running: bool
    used: int


class File(NamedTuple):
    path: str
    regular: bool
    writes: bool
    watched: bool
    offset: int


class Pipe(NamedTuple):
    handle: int
    peer: int
    reader_waits: bool
    writer_waits: bool


class InternetSocket(NamedTuple):
    """`state` is TCP's, and None for UDP."""

    handle: int
    state: int | None
    local: str
    peer: str
    ports: tuple[int, int]


class UnixSocket(NamedTuple):
    """`name` is the other end's, or else its own."""

    handle: int
    peer: int
    name: str
    queued: tuple[int, int]


class Libproc:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def _info(self, pid: int, layout: Layout, argument: int = 0) -> bytes:
        return self._calls.pidinfo(pid, layout.flavor, argument, layout.size)

    def _open(self, pid: int, fd: int, layout: Layout) -> bytes:
        return self._calls.pidfdinfo(pid, fd, layout.flavor, layout.size)

    def children(self, pid: int) -> list[int]:
        data = self._calls.listpids(layouts.BY_PARENT, pid, MAX_CHILDREN * layouts.PID.size)
        return [child for (child,) in layouts.PID.iter_unpack(data) if child]

    def identity(self, pid: int) -> Identity:
        """A zombie counts as gone."""
        found = layouts.IDENTITY.read(self._info(pid, layouts.IDENTITY))
        name = excerpt(_string(found.name).decode("utf-8", "replace"))
        return Identity(found.parent, name, found.status == layouts.STOPPED)

    def usage(self, pid: int) -> Usage:
        found = layouts.USAGE.read(self._calls.pid_rusage(pid, layouts.USAGE.flavor))
        reaped = found.child_user + found.child_system
        return Usage(found.born, found.user + found.system, reaped, found.written)

    def footprint(self, pid: int) -> int:
        data = self._calls.pid_rusage(pid, layouts.MEMORY.flavor)
        return int(layouts.MEMORY.read(data).footprint)

    def folder(self, pid: int) -> str:
        return os.fsdecode(_string(layouts.FOLDER.read(self._info(pid, layouts.FOLDER)).path))

    def threads(self, pid: int) -> dict[int, Thread]:
        """By handle, oldest first."""
        data = self._calls.pidinfo(pid, layouts.LIST_THREADS, 0, MAX_THREADS * layouts.HANDLE.size)
        threads = {}
        for (handle,) in layouts.HANDLE.iter_unpack(data):
            try:
                found = layouts.THREAD.read(self._info(pid, layouts.THREAD, handle))
            except ProcessLookupError:  # it has ended since the list was made
                continue
            threads[handle] = Thread(found.state == layouts.RUNNING, found.user + found.system)
        return threads

    def descriptors(self, pid: int) -> dict[int, int]:
        """Each one's type."""
        size = MAX_DESCRIPTORS * layouts.DESCRIPTOR.size
        data = self._calls.pidinfo(pid, layouts.LIST_DESCRIPTORS, 0, size)
        return dict(layouts.DESCRIPTOR.iter_unpack(data))

    def file(self, pid: int, fd: int) -> File:
        found = layouts.FILE.read(self._open(pid, fd, layouts.FILE))
        return File(
            os.fsdecode(_string(found.path)), stat.S_ISREG(found.mode),
            bool(found.flags & layouts.WRITES), bool(found.flags & layouts.EVENTS_ONLY),
            found.offset,
        )  # fmt: skip

    def pipe(self, pid: int, fd: int) -> Pipe:
        found = layouts.PIPE.read(self._open(pid, fd, layouts.PIPE))
        return Pipe(
            found.handle, found.peer, bool(found.status & layouts.READER_WAITS),
            bool(found.status & layouts.WRITER_WAITS),
        )  # fmt: skip

    def socket(self, pid: int, fd: int) -> InternetSocket | UnixSocket | None:
        found = layouts.SOCKET.read(self._open(pid, fd, layouts.SOCKET))
        if found.kind == layouts.UNIX:
            name = (_string(found.peer_name) or _string(found.name)).decode("utf-8", "replace")
            return UnixSocket(found.handle, found.peer, name, (found.to_read, found.to_send))
        is_udp = found.kind == layouts.INTERNET and found.type == layouts.DATAGRAMS
        if found.kind != layouts.TCP and not is_udp:
            return None
        return InternetSocket(
            found.handle, None if is_udp else found.state,
            _address(found.versions, found.host, found.port),
            _address(found.versions, found.peer_host, found.peer_port),
            (found.port, found.peer_port),
        )  # fmt: skip


def _string(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _address(versions: int, host: bytes, port: int) -> str:
    """An IPv4 address lies in the last four bytes. A socket that has both versions is IPv6's."""
    if versions & layouts.IPV6:
        return endpoint(socket.inet_ntop(socket.AF_INET6, host), port)
    return endpoint(socket.inet_ntop(socket.AF_INET, host[12:]), port)
