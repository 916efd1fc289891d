"""libproc and nettop, acted from Linux's /proc, for WATCHRUN_PORTABLE=1.

It answers in xnu's layouts and nettop's text, and with no more than they hold, so that the code
for macOS runs on real workers. It cannot show that a Mac answers alike.
"""

import errno
import os
import re
import socket
from collections.abc import Callable

from watchrun.system import family
from watchrun.system.debug import suppress
from watchrun.system.family import read_proc
from watchrun.system.inspection import arguments, sockdiag, threads, traffic
from watchrun.system.inspection.arguments import Ancestor
from watchrun.system.inspection.basic import ROSETTA
from watchrun.system.inspection.look import Inspector
from watchrun.system.inspection.macos import layouts, tried
from watchrun.system.inspection.macos.libproc import Libproc
from watchrun.system.inspection.process import cpu_clock, protocol_of, state_of

_TICK = 1e9 / os.sysconf("SC_CLK_TCK")
_KINDS = {"/": layouts.IS_FILE, "s": layouts.IS_SOCKET, "p": layouts.IS_PIPE}  # by a link's start
_KQUEUE = 5
_STATES = {
    sockdiag.ESTABLISHED: layouts.ESTABLISHED,
    sockdiag.SYN_SENT: layouts.SYN_SENT,
    sockdiag.CLOSE_WAIT: layouts.CLOSE_WAIT,
    sockdiag.LISTEN: layouts.LISTEN,
}


def inspector(keeper: int, marker: str, terminal: str, ancestor: Ancestor) -> Inspector:
    return tried(keeper, marker, ImitatedCalls(), nettop)


def footprints() -> Callable[[int], int]:
    return Libproc(ImitatedCalls()).footprint


def nettop() -> str:
    """Linux counts no bytes for a UDP socket, so each is given the machine's count of datagrams."""
    rows = [",bytes_in,bytes_out,", "everything.1,0,0,"]
    diag, datagrams = sockdiag.SockDiag(), traffic.datagram_count()
    try:
        for each in (*diag.tcp_all(socket.AF_INET), *diag.tcp_all(socket.AF_INET6)):
            rows.append(f"tcp4 {each.local}<->{each.peer},{each.received},{each.sent},")
    finally:
        diag.close()
    for protocol in traffic.UDP_TABLES:
        rows += [f"udp4 {e[0]}<->*:*,0,{datagrams}," for e in traffic.udp(protocol).values()]
    return "\n".join(rows)


def _stat(pid: int) -> tuple[bytes, list[bytes]]:
    try:
        head, _, rest = read_proc(f"/proc/{pid}/stat").rpartition(b") ")
    except FileNotFoundError:
        raise ProcessLookupError(errno.ESRCH, "no such process") from None
    return head.partition(b"(")[2], rest.split()


def _tasks(pid: int) -> list[int]:
    return [int(name) for name in os.listdir(f"/proc/{pid}/task")]


def _link(pid: int, fd: int | str) -> str:
    with suppress(FileNotFoundError):
        return os.readlink(f"/proc/{pid}/fd/{fd}")
    return "?"


def _ends(local: str, peer: str) -> dict[str, int | bytes]:
    fields: dict[str, int | bytes] = {"versions": layouts.IPV6 if "[" in local else layouts.IPV4}
    for prefix, address in (("", local), ("peer_", peer)):
        host, _, port = address.rpartition(":")
        packed = socket.inet_pton(
            socket.AF_INET6 if "[" in host else socket.AF_INET, host.strip("[]")
        )
        fields |= {f"{prefix}host": packed.rjust(16, b"\0"), f"{prefix}port": int(port)}
    return fields


class ImitatedCalls:
    def __init__(self) -> None:
        self._diag = sockdiag.SockDiag()
        self._holders: dict[
            str, set[int]
        ] = {}  # of each pipe, as far as they have been asked about

    def listpids(self, kind: int, key: int, size: int) -> bytes:
        return b"".join(map(layouts.PID.pack, family.children(key)))[:size]

    def pid_rusage(self, pid: int, flavor: int) -> bytes:
        """In Apple Silicon's ticks. Unlike Linux, macOS does not add a reaped child's writes."""
        if flavor == layouts.MEMORY.flavor:
            sizes = re.findall(rb"Pss_Anon: +(\d+)", read_proc(f"/proc/{pid}/smaps_rollup"))
            return layouts.MEMORY.build(footprint=sum(map(int, sizes)) << 10)
        fields, written = _stat(pid)[1], 0
        for task in _tasks(pid):
            with suppress(FileNotFoundError, ProcessLookupError):
                written += int(read_proc(f"/proc/{pid}/task/{task}/io").split()[11])
        return layouts.USAGE.build(
            user=int(cpu_clock(pid) / ROSETTA), born=int(fields[19]), written=written,
            child_user=int((int(fields[13]) + int(fields[14])) * _TICK / ROSETTA),
        )  # fmt: skip

    def pidinfo(self, pid: int, flavor: int, argument: int, size: int) -> bytes:
        if flavor == layouts.IDENTITY.flavor:
            name, fields = _stat(pid)
            if fields[0] == b"Z":
                raise ProcessLookupError(errno.ESRCH, "a zombie")
            status = layouts.STOPPED if fields[0] in b"Tt" else layouts.RUNNABLE
            return layouts.IDENTITY.build(parent=int(fields[1]), status=status, name=name)
        if flavor == layouts.THREAD.flavor:
            return self._thread(pid, argument)
        if flavor == layouts.FOLDER.flavor:
            return layouts.FOLDER.build(path=os.readlink(b"/proc/%d/cwd" % pid))
        if flavor == layouts.LIST_THREADS:
            return b"".join(map(layouts.HANDLE.pack, _tasks(pid)))[:size]
        kinds = {
            int(n): _KINDS.get(_link(pid, n)[0], _KQUEUE) for n in os.listdir(f"/proc/{pid}/fd")
        }
        return b"".join(layouts.DESCRIPTOR.pack(*each) for each in kinds.items())[:size]

    def _thread(self, pid: int, thread: int) -> bytes:
        task = f"/proc/{pid}/task/{thread}"
        try:
            used = int(read_proc(f"{task}/schedstat").split()[0])
        except FileNotFoundError:
            raise ProcessLookupError(errno.ESRCH, "no such thread") from None
        state = layouts.RUNNING if state_of(task) == b"R" else layouts.WAITING
        return layouts.THREAD.build(user=used // 1000 * 1000, state=state)

    def pidfdinfo(self, pid: int, fd: int, flavor: int, size: int) -> bytes:
        path, link = f"/proc/{pid}/fd/{fd}", _link(pid, fd)
        if flavor == layouts.SOCKET.flavor:
            return self._socket(pid, os.stat(path).st_ino, protocol_of(path))
        info = read_proc(f"/proc/{pid}/fdinfo/{fd}").split()
        flags = (int(info[3], 8) & os.O_ACCMODE) + 1
        if flavor == layouts.FILE.flavor:
            mode, name = os.stat(path).st_mode, os.fsencode(link)
            return layouts.FILE.build(flags=flags, offset=int(info[1]), mode=mode, path=name)
        self._holders.setdefault(link, set()).add(pid)
        reading = os.stat(path).st_ino << 32  # well clear of the sockets' handles
        if flags != layouts.READS:
            return layouts.PIPE.build(flags=flags, handle=reading + 1, peer=reading)
        status = self._pipe(link)
        return layouts.PIPE.build(flags=flags, handle=reading, peer=reading + 1, status=status)

    def _pipe(self, link: str) -> int:
        """Where Yama hides which descriptor a thread waits on, it is taken for 0 or 1."""
        status = 0
        for pid in self._holders[link]:
            with suppress(OSError):
                for task in _tasks(pid):
                    if b"pipe_" in (name := threads.channel(f"/proc/{pid}/task/{task}")):
                        writes = b"writ" in name
                        if _link(pid, (arguments.read(pid, task) or (int(writes),))[0]) == link:
                            status |= layouts.WRITER_WAITS if writes else layouts.READER_WAITS
        return status

    def _socket(self, pid: int, inode: int, protocol: str) -> bytes:
        fields: dict[str, int | bytes] = {}
        if protocol.startswith("UNIX"):
            found = self._diag.unix(inode)
            peer_name = self._diag.unix(found.peer).name if found.peer else ""
            fields = {
                "kind": layouts.UNIX, "peer": found.peer, "name": found.name.encode(),
                "peer_name": peer_name.encode(),
                "to_read": int.from_bytes(found.queued[:4], "little"),
            }  # fmt: skip
        elif protocol.startswith("TCP"):
            version = socket.AF_INET6 if protocol.endswith("6") else socket.AF_INET
            for each in self._diag.tcp_all(version, {inode}):
                state = _STATES.get(each.state, layouts.FIN_WAIT_2)
                fields = {"kind": layouts.TCP, "state": state, **_ends(each.local, each.peer)}
        elif protocol in traffic.UDP_TABLES and (ends := traffic.udp(protocol).get(inode)):
            fields = {"kind": layouts.INTERNET, "type": layouts.DATAGRAMS, **_ends(*ends)}
        return layouts.SOCKET.build(handle=inode, **fields)
