import contextlib
import json
import os
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import PATIENCE, until
from watchrun.core.errors import UserError
from watchrun.core.events import Event
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.runs import control, events, sockets
from watchrun.runs.events import EventReader, append_event
from watchrun.runs.home import Home
from watchrun.views.fleet import read_report

NOBODY = 65534


def test_a_name_means_its_newest_run_and_a_number_an_id(home, make):
    make("a-b"), make("a-b"), make("1")
    assert [home.find(word).id for word in ("a-b", "2", "1")] == [2, 2, 3]


def test_launches_at_once_get_ids_of_their_own_and_one_gets_the_name(box):
    with ThreadPoolExecutor(4) as pool:
        words = ("--detach", "--name", "job", "--", "cat")
        named = sorted(pool.map(lambda _: box.watchrun(*words).returncode, range(4)))
        ids = pool.map(lambda _: box.watchrun("--", "printenv", "WATCHRUN_ID").stdout, range(4))
        assert (named, sorted(map(int, ids))) == ([0, 125, 125, 125], [2, 3, 4, 5])


@pytest.mark.parametrize("damage", [b"", b"{", b"[]", b"\xff\xfe", b'{"format": "x"}'])
def test_a_damaged_run_is_listed_and_never_green(box, make, damage):
    run = make()
    for name in ("run.json", "state.json", "evidence.json", "screen.json", "events.jsonl"):
        (run.path / name).write_bytes(damage)
    assert (read_report(run).name, read_report(run).verdict.state) == ("job", "unknown")
    assert "job is unknown" in box.tell("why")


def test_a_newer_format_is_refused_by_name_and_hides_no_other_run(box, make):
    (make("future").path / "run.json").write_text('{"format": 99}')
    make()
    listed = box.watchrun("status", "--json")
    assert [run["name"] for run in json.loads(listed.stdout)] == ["job"]
    assert b"upgrade watchrun" in listed.stderr


def test_history_is_capped_and_followed_without_loss(make, monkeypatch):
    monkeypatch.setattr(events, "FILE_LIMIT", 1000)
    reader, found = EventReader(run := make()), []
    for n in range(200):
        append_event(run, Event("", "verdict", str(n)))
        found += reader.read() if n % 3 == 1 else []
    assert [int(event.message) for event in found] == list(range(200))
    assert sum(path.stat().st_size for path in run.path.glob("events*")) < 2600


def test_a_torn_line_costs_only_itself(make):
    run = make()
    (run.path / events.CURRENT).write_text('{"time": "20')
    append_event(run, Event("", "ended", ""))
    assert [event.kind for event in EventReader(run).read()] == ["ended"]


def test_a_state_folder_too_deep_for_a_socket_works_and_leaves_nothing(box):
    box.home = box.root / ("a long name " * 12).strip() / "state"
    box.env["WATCHRUN_HOME"] = str(box.home)
    terminal = box.start('echo "$WATCHRUN_SOCKET" >socket; read line')
    folder = os.path.dirname(box.until_lines("socket")[0])
    assert os.stat(folder).st_mode & 0o077 == 0
    box.tell("send", "\n")
    assert (terminal.wait(), os.path.exists(folder)) == (0, False)


@pytest.mark.parametrize(
    "nonsense",
    [b"hello\n", b'{"type": "Exited", "code": 0}\n', b"[" * 99999 + b"\n", b"x" * (3 << 20)],
    ids=["text", "not a request", "deep", "endless"],
)  # fmt: skip
def test_nonsense_and_silence_on_the_control_socket_harm_nothing(box, home, nonsense):
    box.detach("read line")
    run = home.find("job")
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as noisy:
        for each in (silent, noisy):
            each.settimeout(PATIENCE)
            each.connect(run.socket(sockets.CONTROL))
        with contextlib.suppress(ConnectionError):
            noisy.sendall(nonsense)
        assert json.loads(noisy.recv(999))["error"]
        control.ask(run, Command(Verb.PAUSE))
    assert box.status()["process"] == "paused"


def test_the_state_folder_is_private_whatever_the_umask(box):
    box.home.mkdir(0o755)
    box.run("sh", "-c", "umask 0; watchrun --gate true -- echo hello")
    assert [path for path in (box.home, *box.home.rglob("*")) if path.stat().st_mode & 0o077] == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize("depth", [1, 120])
def test_another_user_can_neither_read_nor_control_a_run(box, depth):
    with tempfile.TemporaryDirectory(dir="/tmp") as public:
        os.chmod(public, 0o755)
        box.home = Path(public, "d" * depth)
        box.env["WATCHRUN_HOME"] = str(box.home)
        box.run("sh", "-c", "umask 0; watchrun --detach --name job -- cat")
        run = Home(box.home).find("job")
        doors = [run.socket(name) for name in (sockets.CONTROL, sockets.ATTACH, sockets.NOTIFY)]
        os.seteuid(NOBODY)
        try:
            assert os.listdir(public)
            with pytest.raises(UserError, match="Permission denied"):
                Home(box.home).runs()
            with pytest.raises(PermissionError):
                (run.path / "run.json").read_bytes()
            for door in doors:
                with socket.socket(socket.AF_UNIX) as connection, pytest.raises(PermissionError):
                    connection.connect(door)
        finally:
            os.seteuid(0)
        box.tell("stop")
        until(lambda: not box.processes())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_folder_is_not_used(box):
    box.home.mkdir()
    os.chown(box.home, NOBODY, NOBODY)
    assert b"belongs to another user" in box.finish("true").stderr
