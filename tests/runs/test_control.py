"""Orders to a run whose keeper is of another version."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.messages import Message
from watchrun.runs import control, sockets

PAUSE = Command(Verb.PAUSE)


class Unheard(Message, frozen=True):
    pass


def test_a_request_that_the_keeper_does_not_know_is_refused_with_its_pid(box, home):
    box.detach("read line")
    pids = box.status()["pids"]
    told = rf"\(pid {pids['keeper']}\) is of another version.*`kill {pids['relay']}`"
    with pytest.raises(control.Refused, match=told):
        control.ask(home.find("job"), Unheard())
    assert box.status()["process"] == "alive"


@pytest.mark.parametrize(
    "reply", [b"hello", b"\xff", b"[]", b'{"type": "Answer"}', b'{"ok": false}', b'{"error": 1}']
)
def test_so_is_one_whose_reply_is_not_understood(make, monkeypatch, reply):
    run = make()
    run.replace("state.json", b'{"phase": "of another kind", "pids": {"keeper": 4711}}')
    monkeypatch.chdir(run.path)  # a socket's path must be short
    monkeypatch.setattr(run, "socket", lambda name: name)
    with socket.socket(socket.AF_UNIX) as keeper, ThreadPoolExecutor(1) as pool:
        keeper.bind(sockets.CONTROL)
        keeper.listen()
        keeper.settimeout(PATIENCE)
        asked = pool.submit(control.ask, run, PAUSE)
        with keeper.accept()[0] as client:
            client.recv(999)
            client.sendall(reply + b"\n")
        with pytest.raises(control.Refused, match=r"\(pid 4711\) is of another version"):
            asked.result()


def test_so_is_one_to_a_live_run_in_a_newer_format(make):
    run = make()
    run.replace("run.json", b'{"format": 99}')
    run.replace("state.json", b'{"pids": {"keeper": 4711}}')
    with pytest.raises(control.Refused, match=r"\(pid 4711\) is of another version"):
        control.ask(run, PAUSE)
