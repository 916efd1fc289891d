"""A Linux tree's sockets, each asked about as cheaply as the kernel allows."""

import socket

from watchrun.core.samples import Connection, Network, TcpState
from watchrun.system.inspection import sockdiag
from watchrun.system.inspection.look import outward

_FAMILIES = {"TCP": socket.AF_INET, "TCPv6": socket.AF_INET6}
_LINKS = {sockdiag.SYN_SENT: TcpState.CONNECTING, sockdiag.CLOSE_WAIT: TcpState.PEER_CLOSED}
ASK_SINGLY_UP_TO = 16
# A desktop's and a system's own services, to which a program stays connected for nothing.
_AMBIENT = ("bus", "X11", "wayland", "journal", "nscd", "sss", "pulse", "pipewire", "/dev/log")


class Sockets:
    def __init__(self) -> None:
        self._diag: sockdiag.SockDiag | None = None
        self._known: dict[int, tuple[int, bytes]] = {}
        self._peers: dict[int, tuple[int, str]] = {}
        self.outside: dict[int, str] = {}  # local sockets whose other end is not in the tree

    def network(self, held: dict[int, tuple[str, int]]) -> Network:
        """`held` maps each socket's inode to its protocol and its process. May raise OSError."""
        if not held:
            self._known, self._peers, self.outside = {}, {}, {}
            return Network()
        diag = self._diag = self._diag or sockdiag.SockDiag()
        found: list[sockdiag.TcpSocket] = []
        for protocol, family in _FAMILIES.items():
            inodes = {inode for inode, (name, _) in held.items() if name == protocol}
            if inodes <= self._known.keys() and len(inodes) <= ASK_SINGLY_UP_TO:
                found += filter(None, (diag.tcp_one(self._known[inode]) for inode in inodes))
            else:
                found += diag.tcp_all(family, inodes)
        found = [each for each in found if each.inode in held]
        self._known = {each.inode: each.identity for each in found}
        self._follow_local(diag, held)
        connections = [
            Connection(each.local, each.peer, _LINKS.get(each.state, TcpState.OPEN),
                       held[each.inode][1], True, each.sent, each.received, each.segments,
                       each.sent_last)
            for each in sorted(found)
            if each.state != sockdiag.LISTEN
        ]  # fmt: skip
        listening = [each.local for each in found if each.state == sockdiag.LISTEN]
        named = {n for n in self.outside.values() if n and not any(word in n for word in _AMBIENT)}
        return outward(connections, listening, named)

    def _follow_local(self, diag: sockdiag.SockDiag, held: dict[int, tuple[str, int]]) -> None:
        peers = {}
        for inode, (protocol, _) in held.items():
            if inode in self._peers:
                peers[inode] = self._peers[inode]
            elif protocol.startswith("UNIX") and (peer := diag.unix(inode)[0]):
                peers[inode] = peer, diag.unix(peer)[1]
        self._peers = peers
        self.outside = {inode: name for inode, (peer, name) in peers.items() if peer not in held}
