"""Linux's sock_diag, as `ss` uses it: byte counts and idle times, with no privilege needed."""

import os
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

from watchrun.system.inspection.look import endpoint

_NETLINK_SOCK_DIAG, _BY_FAMILY = 4, 20
_REQUEST, _DUMP, _ERROR, _DONE = 0x1, 0x300, 2, 3
_TCP_INFO = 2
_UNIX_NAME, _UNIX_PEER, _UNIX_QUEUES = 0, 2, 4
_SHOW_NAME, _SHOW_PEER, _SHOW_QUEUES = 0x1, 0x4, 0x10
ESTABLISHED, SYN_SENT, CLOSE_WAIT, LISTEN = 1, 2, 8, 10
_STATES = sum(1 << state for state in (ESTABLISHED, SYN_SENT, 4, 5, CLOSE_WAIT, LISTEN))
_HEADER = struct.Struct("=IHHII")


class TcpSocket(NamedTuple):
    """`identity` lets it be asked for again without listing the machine's every socket."""

    inode: int
    identity: tuple[int, bytes]
    state: int
    local: str
    peer: str
    sent: int
    received: int
    segments: int
    sent_last: bool


class UnixEntry(NamedTuple):
    peer: int  # the inode at the other end, or 0
    name: str  # of this end
    queued: bytes  # how much waits in each direction, as the kernel packs it


class SockDiag:
    def __init__(self) -> None:
        family = getattr(socket, "AF_NETLINK", -1)
        self._socket = socket.socket(family, socket.SOCK_RAW, _NETLINK_SOCK_DIAG)
        self._socket.settimeout(2)
        self._sequence = 0

    def close(self) -> None:
        self._socket.close()

    def _ask(self, request: bytes, dump: bool) -> Iterator[bytes]:
        self._sequence += 1
        flags = _REQUEST | _DUMP * dump
        size = _HEADER.size + len(request)
        self._socket.send(_HEADER.pack(size, _BY_FAMILY, flags, self._sequence, 0) + request)
        while True:
            data, place = self._socket.recv(1 << 16), 0
            while place < len(data):
                length, kind, _, sequence, _ = _HEADER.unpack_from(data, place)
                body, place = data[place + _HEADER.size : place + length], place + (length + 3 & ~3)
                if sequence != self._sequence:
                    continue
                if (
                    dump
                    and kind in (_ERROR, _DONE)
                    and (code := -struct.unpack_from("=i", body)[0])
                ):
                    raise OSError(code, os.strerror(code))
                if kind not in (_ERROR, _DONE):
                    yield body
                if kind in (_ERROR, _DONE) or not dump:
                    return

    def _tcp_request(self, family: int, identity: bytes) -> bytes:
        return (
            struct.pack("=BBBxI", family, socket.IPPROTO_TCP, 1 << _TCP_INFO - 1, _STATES)
            + identity
        )

    def tcp_all(self, family: int, inodes: set[int] | None = None) -> list[TcpSocket]:
        bodies = self._ask(self._tcp_request(family, bytes(48)), dump=True)
        return [_tcp(body) for body in bodies if inodes is None or _inode(body) in inodes]

    def tcp_one(self, identity: tuple[int, bytes]) -> TcpSocket | None:
        return next(map(_tcp, self._ask(self._tcp_request(*identity), dump=False)), None)

    def unix(self, inode: int) -> UnixEntry:
        shown = _SHOW_NAME | _SHOW_PEER | _SHOW_QUEUES
        request = struct.pack("=BxxxIIIii", socket.AF_UNIX, 0xFFFFFFFF, inode, shown, -1, -1)
        found = _attributes(next(self._ask(request, dump=False), b""), 16)
        peer = struct.unpack("=I", found.get(_UNIX_PEER, bytes(4)))[0]
        name = found.get(_UNIX_NAME, b"").strip(b"\0").decode("utf-8", "replace")
        return UnixEntry(peer, name, found.get(_UNIX_QUEUES, b""))


def _attributes(body: bytes, place: int) -> dict[int, bytes]:
    found = {}
    while place + 4 <= len(body):
        length, kind = struct.unpack_from("=HH", body, place)
        found[kind] = body[place + 4 : place + length]
        place += max(4, length + 3 & ~3)
    return found


def _inode(body: bytes) -> int:
    return int(struct.unpack_from("=I", body, 68)[0])


def _tcp(body: bytes) -> TcpSocket:
    family, state = body[0], body[1]
    width = 4 if family == socket.AF_INET else 16
    ports = struct.unpack_from("!HH", body, 4)
    local, peer = (
        endpoint(socket.inet_ntop(family, body[start : start + width]), port)
        for start, port in zip((8, 24), ports, strict=True)
    )
    info = _attributes(body, 72).get(_TCP_INFO, b"").ljust(160, b"\0")
    since_sent, _, since_received = struct.unpack_from("=III", info, 44)
    acknowledged, received = struct.unpack_from("=QQ", info, 120)
    # The kernel counts the SYN as a byte sent, and the peer's FIN as one received.
    sent, received = max(0, acknowledged - 1), max(0, received - (state == CLOSE_WAIT))
    sent += struct.unpack_from("=I", body, 60)[0] * (not sent and state == ESTABLISHED)
    return TcpSocket(
        _inode(body), (family, body[4:52]), state, local, peer, sent,
        received, struct.unpack_from("=I", info, 152)[0],
        sent > 0 and (not received or since_sent < since_received),
    )  # fmt: skip
