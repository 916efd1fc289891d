"""UDP and Unix-socket traffic, on Linux and with what macOS has."""

import importlib
import os
import socket

import pytest

from harness import until
from platforms.subjects import linux
from watchrun.core.messages import NO_KEEPER
from watchrun.core.stored.samples import On
from watchrun.system.inspection.arguments import no_ancestor

pytestmark = linux
SENDS = """
channel = socket.socket(type=socket.SOCK_DGRAM)
channel.connect(("127.0.0.1", {port}))
while True: channel.send(bytes(100)); time.sleep(0.01)
"""
SERVES = """
peer = socket.create_server("service", family=socket.AF_UNIX).accept()[0]
while data := peer.recv(99): peer.sendall(data)
"""
CONNECTS = """
while (channel := socket.socket(socket.AF_UNIX)).connect_ex("service"): time.sleep(0.01)
"""
ASKS = CONNECTS + "while True: channel.sendall(b'ask'); channel.recv(9); time.sleep(0.01)"
SPINS = "while True: time.sleep(0.01)"


@pytest.fixture
def port():
    with socket.socket(type=socket.SOCK_DGRAM) as sink:
        sink.bind(("127.0.0.1", 0))
        yield sink.getsockname()[1]


def count(traffic):
    return traffic.count if traffic else 0


def test_datagrams_are_seen_with_their_peer(subject, eye, port):
    sender = subject(SENDS.format(port=port), eye=eye)
    traffic = sender.until(lambda look: count(look.network.datagrams) > 1).network.datagrams
    assert (traffic.pid, traffic.peer) == (sender.pid, f"127.0.0.1:{port}")


@pytest.mark.parametrize(
    "script",
    [SPINS, "unused = socket.socket(type=socket.SOCK_DGRAM)\n" + SPINS],
    ids=["no socket", "an unused socket"],
)
def test_another_programs_datagrams_are_not_the_trees(subject, eye, port, script):
    sender, bystander = subject(SENDS.format(port=port)), subject(script, eye=eye)
    sender.until(lambda look: look.network.datagrams)
    assert not any(look.network.datagrams for look in bystander.looks_while_it_runs())


def test_a_process_that_sleeps_on_a_bound_socket_has_no_datagrams(subject, port):
    sender = subject(SENDS.format(port=port))
    listener = subject(
        "s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('127.0.0.1', 0)); s.recv(1)"
    )
    before = listener.until(lambda look: not look.ran).network.datagrams
    sender.until(lambda look: count(look.network.datagrams) > 3)
    assert listener.look().network.datagrams == before


def test_talk_with_a_local_service_is_seen_though_its_queues_are_always_empty(subject):
    subject(SERVES)
    look = subject(ASKS).until(lambda look: count(look.network.local) > 3)
    assert (look.network.local.peer, look.network.services) == ("service", ("service",))


def test_talk_with_a_service_inside_the_tree_is_seen(subject, eye):
    both = subject(f"if os.fork(): exec({SERVES!r})\n{ASKS}", eye=eye)
    assert both.until(lambda look: count(look.network.local) > 3).network.services == ()


def test_an_idle_connection_to_a_local_service_is_no_traffic(subject, eye):
    server, client = subject(SERVES), subject(CONNECTS + SPINS, eye=eye)
    client.until(lambda look: look.network.services)
    server.until(lambda look: not look.ran)
    first, *_, last = client.looks_while_it_runs()
    assert first.network.local == last.network.local


def test_neither_heartbeats_nor_a_wake_up_pair_are_traffic(subject, eye, folder):
    script = """
beat, (left, right) = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), socket.socketpair()
beat.connect("notify"); beat.setblocking(False); open("begun", "w").close()
while True:
    left.send(b"x"); time.sleep(0.01)
    try: beat.send(b"WATCHDOG=1")
    except BlockingIOError: pass
"""
    keeper = subject(
        "s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); s.bind('notify')\n"
        "while True: s.recv(99)"
    )
    until((folder / "notify").exists)
    worker = subject(script, eye=eye)
    until((folder / "begun").exists)
    networks = [look.network for look in worker.looks_while_it_runs()]
    assert keeper.process.poll() is None
    assert {(each.local, each.services) for each in networks} == {(None, ())}


@pytest.mark.parametrize("system", ["procfs", "macos.imitation"])
def test_an_adopted_workers_own_input_leads_outside(subject, system):
    module = importlib.import_module(f"watchrun.system.inspection.{system}")
    eye = module.inspector(NO_KEEPER, "", os.devnull, no_ancestor)
    worker = subject("os.dup2(os.pipe()[0], 0); os.read(0, 1)", eye=eye)
    worker.until(lambda look: [wait.on for wait in look.tree.waits] == [On.OUTSIDE])
