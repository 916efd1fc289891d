"""libproc's and nettop's answers, from bytes and text that were built without `layouts`.

Each structure is packed member by member, in the order of xnu's header and with C's alignment.
"""

import ctypes
import errno
import socket
import stat
import struct
import sys

import pytest

from watchrun.system.inspection.macos import libproc, nettop
from watchrun.system.inspection.macos.libproc import Libproc, Library


def pack(*members):
    """A member is a format and its values. The structure is padded to eight bytes."""
    values = [value for _, *given in members for value in given]
    return struct.pack("@" + "".join(form for form, *_ in members) + "0Q", *values)


def nested(data):
    return f"0Q{len(data)}s", data


def fileinfo(flags, offset=0):
    return nested(pack(("II", flags, 0), ("q", offset), ("iI", 1, 0)))


def vinfo_stat(mode=0):
    times, rest = ("8q", *[7] * 8), ("qqiIII2q", *[7] * 8)
    return nested(pack(("IHH", 7, mode, 1), ("QII", 7, 501, 20), times, rest))


def vnode_info_path(mode, path):
    return nested(pack(vinfo_stat(mode), ("ii", 1, 0), ("2i", 7, 7), ("1024s", path)))


def in_sockinfo(versions, local, peer):
    ports = ("ii", socket.htons(peer[1]), socket.htons(local[1]))
    hosts = [
        socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host).rjust(16, b"\0")
        for host, _ in (peer, local)
    ]
    ip = ("QII", 7, 7, 7), ("BBI", versions, 64, 0), ("16s16s", *hosts)
    return pack(ports, *ip, ("B0i", 0), ("BiHh", 0, 0, 0, 0))


def socket_fdinfo(kind, kind_of_socket, union, queued=(0, 0)):
    buffers = [("5Ihh", count, 7, 7, 7, 7, 7, 7) for count in queued]
    common = ("QQ", 0xABC, 7), ("iii", kind_of_socket, 0, 2), ("7hHI", *[7] * 9)
    info = pack(vinfo_stat(), *common, *buffers, ("iI", kind, 0), nested(union.ljust(528, b"\0")))
    return pack(fileinfo(3), nested(info))


def tcp(state, *ends):
    return socket_fdinfo(2, 1, pack(nested(in_sockinfo(*ends)), ("i4i", state, 7, 7, 7, 7)))


class Canned:
    """Answers by flavor, and only to a buffer of the answer's size or more, as the kernel does."""

    def __init__(self, **answers):
        self._answers = {int(flavor[1:]): data for flavor, data in answers.items()}

    def _answer(self, flavor, size):
        assert size >= len(self._answers[flavor])
        return self._answers[flavor]

    def listpids(self, kind, key, size):
        return self._answer(kind, size)

    def pidinfo(self, pid, flavor, argument, size):
        return self._answer(flavor, size)

    def pidfdinfo(self, pid, fd, flavor, size):
        return self._answer(flavor, size)

    def pid_rusage(self, pid, flavor):
        return self._answers[flavor]


def given(**answers):
    return Libproc(Canned(**answers))


def test_a_process():
    short = pack(("4I", 90, 80, 90, 4), ("16s", b"less\0junk"), ("8I", *[7] * 8))
    assert given(f13=short).identity(90) == (80, "less", True)
    assert given(f6=pack(("4i", 91, 0, 92, 0))).children(90) == [91, 92]
    assert given(f1=pack(("iIiI", 0, 1, 5, 2))).descriptors(90) == {0: 1, 5: 2}
    folders = pack(vnode_info_path(stat.S_IFDIR, b"/Users/a"), vnode_info_path(0, b"/"))
    assert given(f9=folders).folder(90) == "/Users/a"


def test_the_footprint():
    times_and_wakeups, pageins_wired_resident = ("4Q", *[7] * 4), ("3Q", 7, 7, 7)
    v0 = pack(("16s", b""), times_and_wakeups, pageins_wired_resident, ("Q2Q", 1 << 33, 7, 7))
    assert given(f0=v0).footprint(90) == 1 << 33


def test_usage():
    own, start, children = ("2Q6Q", 100, 20, *[7] * 6), ("2Q", 555, 0), ("2Q4Q", 30, 4, *[7] * 4)
    disk_qos_billing = ("2Q7Q2Q", *[7] * 11)
    v4 = pack(("16s", b""), own, start, children, disk_qos_billing, ("Q7Q", 8192, *[7] * 7))
    assert given(f4=v4).usage(90) == (555, 120, 34, 8192)


@pytest.mark.parametrize(("state", "running"), [(1, True), (3, False), (4, False)])
def test_a_thread(state, running):
    info = pack(("QQ", 5000, 1000), ("ii", 7, 7), ("i5i", state, *[7] * 5), ("64s", b"main"))
    assert given(f6=pack(("Q", 0x1F0)), f5=info).threads(90) == {0x1F0: (running, 6000)}


def test_a_file():
    info = pack(fileinfo(0x2, 1 << 33), vnode_info_path(stat.S_IFREG | 0o644, "/é".encode()))
    assert given(f2=info).file(90, 3) == ("/é", True, True, False, 1 << 33)
    info = pack(fileinfo(0x8001), vnode_info_path(stat.S_IFDIR, b"/src"))
    assert given(f2=info).file(90, 3) == ("/src", False, False, True, 0)


@pytest.mark.parametrize(("status", "waiting"), [(0x4008, (True, False)), (0x10, (False, True))])
def test_a_pipe(status, waiting):
    info = pack(fileinfo(1), vinfo_stat(), ("QQ", 11, 22), ("ii", status, 0))
    assert given(f6=info).pipe(90, 0) == (11, 22, *waiting)


@pytest.mark.parametrize(
    ("versions", "local", "peer", "shown"),
    [
        (1, "10.0.0.2", "192.0.2.1", ("10.0.0.2:50147", "192.0.2.1:443")),
        (2, "2001:db8::2", "2001:db8::1", ("[2001:db8::2]:50147", "[2001:db8::1]:443")),
    ],
)
def test_a_connection(versions, local, peer, shown):
    info = tcp(5, versions, (local, 50147), (peer, 443))
    assert given(f3=info).socket(90, 3) == (0xABC, 5, *shown, (50147, 443))


def test_other_sockets():
    ends = in_sockinfo(1, ("0.0.0.0", 5353), ("0.0.0.0", 0))
    found = given(f3=socket_fdinfo(1, 2, ends)).socket(90, 3)
    assert (found.state, found.ports) == (None, (5353, 0))
    unix = pack(("QQ", 0xDEF, 7), ("255s", b""), ("BB253s", 106, 1, b"/tmp/db.sock"))
    assert given(f3=socket_fdinfo(3, 1, unix, (5, 9))).socket(90, 3) == (
        0xABC, 0xDEF, "/tmp/db.sock", (5, 9),
    )  # fmt: skip
    assert given(f3=socket_fdinfo(6, 2, b"")).socket(90, 3) is None  # a kernel control socket


def test_a_short_answer_is_an_error():
    with pytest.raises(OSError, match="gave 8 bytes"):
        given(f13=bytes(8)).identity(90)


def test_an_empty_list_is_told_from_a_failure_by_errno():
    def listpids(kind, key, buffer, size):
        ctypes.set_errno(errno.EPERM if key == 1 else 0)
        buffer[:4] = struct.pack("i", 91)
        return 4 if key == 90 else 0

    library = Library()
    library._library = type("Dylib", (), {"proc_listpids": listpids})
    assert (Libproc(library).children(90), Libproc(library).children(91)) == ([91], [])
    with pytest.raises(PermissionError):
        Libproc(library).children(1)


@pytest.mark.skipif(sys.platform != "darwin", reason="it needs a Mac")
def test_this_macs_libproc_passes_its_trial():
    from watchrun.system.inspection.macos.trial import try_libproc

    assert try_libproc(Libproc(Library(libproc.PATH)))[1:] == ("", "", "")


ROWS = [
    "launchd.1,0,0,",
    "tcp4 *:22<->*:*,,,",
    "a, name.with.dots.731,9,9,",
    "tcp4 10.0.0.2:50147<->192.0.2.1:443,134190,646135,",
    "tcp6 2001:db8::2.59069<->2001:db8::1.443,1000,200,",
    "udp6 fe80::1%utun4.1027<->*.*,10,20,",
    "quic4 10.0.0.2:64429<->192.0.2.1:443,9399,1200,",
]


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_nettops_rows(timed, end):
    lines = ["time," * timed + ",bytes_in,bytes_out,", *("09:41:00.5," * timed + r for r in ROWS)]
    assert nettop.parse(end.join(lines) + end) == (
        {(22, 0): (0, 0), (50147, 443): (646135, 134190), (59069, 443): (200, 1000)},
        {1027: 30, 64429: 10599},
    )


def test_nettop_is_given_an_input_that_does_not_end():
    script = "import select; print(select.select([0], [], [], 0)[0])"
    assert nettop.run((sys.executable, "-c", script)) == "[]\n"
