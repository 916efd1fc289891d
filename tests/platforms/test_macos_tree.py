"""The inspector for macOS on real processes, with libproc and nettop acted from /proc."""

import errno
import os
import socket
import subprocess
import time

import psutil
import pytest

from harness import PATIENCE
from platforms.subjects import MARKER, linux
from watchrun.core.stored.samples import On, TcpState, Unread
from watchrun.system.inspection import basic
from watchrun.system.inspection.macos import imitation, layouts, nettop, trial, tried
from watchrun.system.inspection.macos.libproc import Library

pytestmark = linux
BUSY = "while time.process_time() < 0.5: pass\n"
READS = "s.recv(99); time.sleep(99)"


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(nettop, "EVERY", 0.0)


@pytest.fixture
def on_a_mac(subject):
    def start(script, calls=None, run=imitation.nettop):
        return subject(
            script, eye=tried(os.getpid(), MARKER, calls or imitation.ImitatedCalls(), run)
        )

    return start


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(PATIENCE)
        yield listening


def asks(server):
    return f"s = socket.create_connection({server.getsockname()}); s.sendall(b'ask')\n{READS}"


def waits(look):
    return {(wait.on, wait.main, wait.ran) for wait in look.tree.waits}


def test_a_thread_that_has_not_run_is_told_from_one_that_has(on_a_mac):
    worker = on_a_mac(
        "threading.Thread(target=lambda: [time.sleep(0.001) for _ in iter(int, 1)]).start()\n"
        "threading.Event().wait()"
    )
    both = {(On.UNNAMED, True, False), (On.UNNAMED, False, True)}
    look = worker.until(lambda look: waits(look) == both)
    assert look.tree.waits[0].maybe_timed and {Unread.WAITS, Unread.TIMERS} <= look.unread.keys()


@pytest.mark.parametrize(
    ("child", "on"),
    [
        ("['yes'], stdout=-1", On.FULL_PIPE),
        ("['cat'], stdin=-1", On.EMPTY_PIPE),
        ("['sleep', '99']", On.SLEEP),
        ("['sh', '-c', 'kill -STOP $$']", On.STOPPED),
    ],
)
def test_the_waits_that_macos_can_name(on_a_mac, child, on):
    worker = on_a_mac(f"subprocess.Popen({child}).wait()")
    worker.until(lambda look: [wait.on for wait in look.tree.waits] == [On.UNNAMED, on])


def test_files_and_the_cpu_of_a_reaped_child_in_apple_silicons_ticks(on_a_mac, folder):
    (folder / "input").write_bytes(bytes(100))
    worker = on_a_mac(
        f"subprocess.run([sys.executable, '-c', 'import time\\n' + {BUSY!r}])\n"
        "source, sink = open('input', 'rb', 0), open('output', 'w')\n"
        "source.read(40); time.sleep(99)"
    )
    look = worker.until(lambda look: (f"{folder}/input", 40) in look.offsets)
    assert f"{folder}/output" in look.writing and f"{folder}/input" not in look.writing
    used = sum(psutil.Process(worker.pid).cpu_times()[:4])
    assert worker.look().tree.cpu == pytest.approx(used, rel=0.15) and used >= 0.45
    assert (look.written, look.folders) == (None, {str(folder)})


def test_an_orphan_that_has_been_seen_stays_in_the_tree(on_a_mac, folder):
    worker = on_a_mac(
        "subprocess.run(['sh', '-c', 'sleep 99 & until test -e go; do :; done']); time.sleep(99)"
    )
    worker.until(lambda look: On.SLEEP in {wait.on for wait in look.tree.waits})
    (folder / "go").touch()
    worker.until(lambda look: sorted(w.on for w in look.tree.waits) == [On.SLEEP, On.UNNAMED])


def test_a_request_its_answer_and_the_hang_up(on_a_mac, server):
    worker = on_a_mac(asks(server))

    def comes_to(*expected):
        def holds(look):
            found = [(c.link, c.sent, c.received, c.sent_last) for c in look.network.connections]
            return found == [expected]

        return worker.until(holds)

    with server.accept()[0] as peer:
        assert Unread.BYTES not in comes_to(TcpState.OPEN, 3, 0, True).unread
        peer.recv(3)
        peer.sendall(b"answer")
        comes_to(TcpState.OPEN, 3, 6, False)
    comes_to(TcpState.PEER_CLOSED, 3, 6, False)


def missing():
    return nettop.run(("/no/such/nettop",))


def refused():
    raise subprocess.CalledProcessError(1, "nettop")


def swapped():
    return imitation.nettop().replace("bytes_in,bytes_out", "bytes_out,bytes_in")


@pytest.mark.parametrize("run", [missing, refused, swapped, str, lambda: "usage: nettop"])
def test_a_nettop_that_fails_or_miscounts_leaves_bytes_unread(on_a_mac, server, run):
    worker = on_a_mac(asks(server), run=run)
    look = worker.until(lambda look: "gives no byte counts" in look.unread.get(Unread.BYTES, ""))
    assert [each.counted for each in look.network.connections] == [False]


def test_nettop_is_not_run_for_a_tree_with_no_connection(on_a_mac):
    runs = []
    on_a_mac("while True: time.sleep(0.01)", run=lambda: runs.append(1)).looks_while_it_runs()
    assert not runs


class Shifted(imitation.ImitatedCalls):
    """A kernel in which one structure has grown by eight bytes at its start."""

    def __init__(self, layout):
        super().__init__()
        self._size = layout.size

    def _shift(self, data):
        return bytes(8) + data[:-8] if len(data) == self._size else data

    def pidinfo(self, pid, flavor, argument, size):
        data = super().pidinfo(pid, flavor, argument, size)
        return self._shift(data) if size == self._size else data

    def pidfdinfo(self, *arguments):
        return self._shift(super().pidfdinfo(*arguments))

    def pid_rusage(self, *arguments):
        return self._shift(self._shift(super().pid_rusage(*arguments)))


@pytest.mark.parametrize(
    ("calls", "what"),
    [
        (lambda: Library("/no/such/libproc"), "no account of processes"),
        (lambda: Shifted(layouts.IDENTITY), "processes"),
        (lambda: Shifted(layouts.USAGE), "cpu time"),
        (lambda: Shifted(layouts.FILE), "files"),
        (lambda: Shifted(layouts.SOCKET), "sockets"),
    ],
)
def test_a_wrong_layout_falls_back_to_psutil_and_says_why(on_a_mac, calls, what):
    look = on_a_mac(BUSY + "time.sleep(99)", calls()).until(lambda look: look.tree.cpu)
    assert what in look.unread[Unread.TIMERS] and (look.tree.count, look.tree.waits) == (1, ())


@pytest.mark.parametrize(("layout", "what"), [(layouts.THREAD, "threads"), (layouts.PIPE, "pipes")])
def test_a_lesser_call_that_is_wrong_is_left_out_alone(on_a_mac, server, monkeypatch, layout, what):
    monkeypatch.setattr(trial, "PATIENCE", 0.5)
    worker = on_a_mac(f"y = subprocess.Popen(['yes'], stdout=-1); {asks(server)}", Shifted(layout))
    look = worker.until(lambda look: not look.ran and any(c.sent for c in look.network.connections))
    assert what in look.unread[Unread.WAITS]
    assert On.FULL_PIPE not in {wait.on for wait in look.tree.waits}


@pytest.mark.parametrize("call", ["pid_rusage", "pidinfo"])
def test_a_process_that_may_not_be_read_is_counted_and_is_a_doubt(on_a_mac, call):
    calls = imitation.ImitatedCalls()
    allowed = getattr(calls, call)

    def guarded(pid, flavor, *rest):
        if pid != os.getpid() and flavor != layouts.IDENTITY.flavor:
            raise PermissionError(errno.EPERM, "not permitted")
        return allowed(pid, flavor, *rest)

    setattr(calls, call, guarded)
    worker = on_a_mac("time.sleep(99)", calls)
    for look in (worker.look(), worker.look()):
        assert look.tree.count == 1 and "cannot be inspected" in look.network_error


def test_psutils_cpu_time_is_corrected_under_rosetta(subject, monkeypatch):
    native = type(psutil.Process()._proc)
    true = native.cpu_times
    while time.process_time() < 0.2:
        pass
    monkeypatch.setattr(native, "cpu_times", lambda self: [each / 41.67 for each in true(self)])
    worker = subject(BUSY + "time.sleep(99)", eye=basic.BasicInspector(os.getpid(), MARKER, ""))
    assert worker.until(lambda look: look.tree.cpu > 0.4).tree.cpu < 1


@pytest.mark.parametrize("error", [SystemError, RuntimeError, OSError])
def test_an_odd_error_from_psutil_is_a_doubt(subject, monkeypatch, error):
    def fails(self):
        raise error("proc_pidinfo failed")

    monkeypatch.setattr(psutil.Process, "open_files", fails)
    look = subject("time.sleep(99)", eye=basic.BasicInspector(os.getpid(), MARKER, "")).look()
    assert look.tree.count == 1 and "cannot be inspected" in look.network_error
