"""The parts of xnu's structures that are read, from bsd/sys/proc_info.h and bsd/sys/resource.h.

Sizes and offsets are those of xnu 11417 (macOS 15.4), and the same on arm64 and x86_64.
"""

import struct
from types import SimpleNamespace
from typing import Any


class Layout:
    """A call's flavor, and its structure's size. A field is an offset and a `struct` format."""

    def __init__(self, flavor: int, size: int, **fields: tuple[int, str]) -> None:
        self.flavor, self.size = flavor, size
        self._fields = {name: (at, struct.Struct(form)) for name, (at, form) in fields.items()}

    def read(self, data: bytes) -> Any:
        if len(data) < self.size:
            raise OSError(f"libproc gave {len(data)} bytes, not {self.size}")
        fields = self._fields.items()
        return SimpleNamespace(**{n: form.unpack_from(data, at)[0] for n, (at, form) in fields})

    def build(self, **values: int | bytes) -> bytes:
        data = bytearray(self.size)
        for name, value in values.items():
            at, form = self._fields[name]
            form.pack_into(data, at, value)
        return bytes(data)


# proc_listpids
BY_PARENT = 6

# proc_pidinfo. The two lists hold a proc_fdinfo, and a thread's handle, for each entry.
LIST_DESCRIPTORS, LIST_THREADS = 1, 6
PID, DESCRIPTOR, HANDLE = struct.Struct("i"), struct.Struct("iI"), struct.Struct("Q")
IS_FILE, IS_SOCKET, IS_PIPE = 1, 2, 6
# proc_bsdshortinfo, which may be read of any user's process
IDENTITY = Layout(13, 64, parent=(4, "I"), status=(12, "I"), name=(16, "16s"))
RUNNABLE, STOPPED = 2, 4
# proc_threadinfo, with times in nanoseconds
THREAD = Layout(5, 112, user=(0, "Q"), system=(8, "Q"), state=(24, "i"))
RUNNING, WAITING = 1, 3
# proc_vnodepathinfo
FOLDER = Layout(9, 2352, path=(152, "1024s"))

# proc_pid_rusage: rusage_info_v4, with times in ticks of the processor's clock
USAGE = Layout(
    4, 296, user=(16, "Q"), system=(24, "Q"), born=(80, "Q"), child_user=(96, "Q"),
    child_system=(104, "Q"), written=(232, "Q"),
)  # fmt: skip
# rusage_info_v0. The footprint is in bytes, and is what Activity Monitor calls Memory.
MEMORY = Layout(0, 96, footprint=(72, "Q"))

# proc_pidfdinfo. Each structure begins with the flags that the descriptor was opened with.
READS, WRITES, EVENTS_ONLY = 0x1, 0x2, 0x8000
# vnode_fdinfowithpath
FILE = Layout(2, 1200, flags=(0, "I"), offset=(8, "q"), mode=(28, "H"), path=(176, "1024s"))
# pipe_fdinfo. The reading end holds the status for both ends (bsd/kern/sys_pipe.c).
PIPE = Layout(6, 184, flags=(0, "I"), handle=(160, "Q"), peer=(168, "Q"), status=(176, "i"))
READER_WAITS, WRITER_WAITS = 0x8, 0x10
# socket_fdinfo. From offset 264 it is a union, and `kind` says of what. Ports are big-endian.
SOCKET = Layout(
    3, 792, handle=(160, "Q"), type=(176, "i"), to_read=(208, "I"), to_send=(232, "I"),
    kind=(256, "i"),
    peer_port=(264, "!H"), port=(268, "!H"), versions=(288, "B"), peer_host=(296, "16s"),
    host=(312, "16s"), state=(344, "i"),
    peer=(264, "Q"), name=(282, "253s"), peer_name=(537, "253s"),
)  # fmt: skip
INTERNET, TCP, UNIX = 1, 2, 3
DATAGRAMS = 2
IPV4, IPV6 = 0x1, 0x2
LISTEN, SYN_SENT, ESTABLISHED, CLOSE_WAIT, FIN_WAIT_1, FIN_WAIT_2 = 1, 2, 4, 5, 6, 9
