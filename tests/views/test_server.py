"""`watchrun dashboard` over real HTTP: who gets in, the API, and starting and stopping."""

import contextlib
import json
import shutil
import signal
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from harness import until
from views import askers
from watchrun.core.errors import UserError
from watchrun.core.model import Gate, State
from watchrun.views.dashboard import server
from watchrun.views.dashboard.routes import MAX_ANSWER_BODY, MAX_BODY
from watchrun.views.dashboard.streams import MAX_STREAMS


def test_everything_needs_the_token(dashboard):
    asset = f"/assets/{dashboard.token}/main.js"
    paths = ["/", "/api/runs", "/api/stream", "/api/runs/1/stream", "/metrics", "/nothing"]
    for path in [*paths, "/assets/wrong/main.js", "/assets/", "/?token=", "/?token=%C3%A9"]:
        for offer in (None, "Bearer wrong", "Bearer ", f"Basic {dashboard.token}"):
            assert dashboard.ask(path, Authorization=offer).status == 401, (path, offer)
    assert dashboard.ask("/api/runs/1/stop", {"generation": 1}, Authorization=None).status == 401
    for path in (f"/?token={dashboard.token}", asset):
        answer = dashboard.ask(path, Authorization=None)
        assert answer.status == 200
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "Set-Cookie" not in answer.headers
    assert dashboard.ask(f"/assets/{dashboard.token}/../guard.py").status == 404


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(dashboard):
    own = f"127.0.0.1:{dashboard.port}"
    for host in ("other.test", f"other.test:{dashboard.port}", "127.0.0.1.other.test", ""):
        assert dashboard.ask("/api/runs", Host=host).status == 403, host
    for origin in ("http://other.test", "null", "http://127.0.0.1:1", f"https://{own}"):
        assert dashboard.ask("/api/runs", Origin=origin).status == 403, origin
    assert dashboard.ask("/api/runs", Origin=f"http://{own}").status == 200
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert dashboard.ask("/api/runs", **tunnelled).status == 200


def test_the_runs_are_what_status_prints(box, stage, dashboard):
    stage.add("good").end()
    stage.add("bad").end(3)
    printed = json.loads(box.watchrun("status", "--json").stdout)
    assert [run["name"] for run in printed] == ["good", "bad"]
    assert dashboard.ask("/api/runs").json() == printed
    assert dashboard.ask("/api/runs/2").json() == printed[1]


def test_bad_requests_are_refused_and_change_nothing(box, stage, dashboard):
    stage.add("job").end(review=Gate.PENDING)
    approve, good = "/api/runs/1/approve", {"generation": 1}
    for path, body, status in (
        (approve, None, 405),
        (approve, {}, 400),
        (approve, {"generation": None}, 400),
        (approve, {"generation": 2**70}, 400),
        (approve, good | {"reason": "x" * 501}, 400),
        (approve, b"\xff{", 400),
        (approve, b" " * (MAX_BODY + 1), 413),
        (approve, {"generation": 7}, 409),
        ("/api/runs/1/reload", good, 404),
        ("/api/runs/2/approve", good, 404),
        ("/api/runs/job/approve", good, 404),
        (f"/api/runs/{'9' * 5000}", None, 404),
        ("/api/runs/1/stream?span=forever", None, 400),
    ):
        answer = dashboard.ask(path, body)
        assert (answer.status, answer.json()["done"]) == (status, False), (path, body)
    with contextlib.suppress(ConnectionError):  # it may hang up while we still send
        assert dashboard.ask(approve, good, Cookie="x" * 8 * server.MAX_HEAD).status in (400, 431)
    assert box.status()["gate"] == "pending"
    assert dashboard.ask(approve, good).json()["message"] == "Approved job"
    assert box.status()["gate"] == "passed"


def _if_one_is_stalled(cards):
    """A turn in which nothing has changed sends none."""
    return cards if any(card["state"] == "stalled" for card in cards) else None


def test_the_stream_sends_everything_once_and_then_what_changes(stage, dashboard):
    old, job = stage.add("old").end(), stage.add("job").judge(State.PROGRESSING)
    with dashboard.stream("/api/stream") as updates:
        assert [card["name"] for card in next(updates)["changed"]] == ["old", "job"]
        job.judge(State.STALLED)
        changed = until(lambda: _if_one_is_stalled(next(updates)["changed"]))
        assert [card["name"] for card in changed] == ["job"]
        shutil.rmtree(old.run.path)
        assert until(lambda: next(updates)["gone"]) == [old.id]


def test_a_run_that_cannot_be_read_is_reported(stage, dashboard):
    stage.add("future").end().run.replace("run.json", b'{"format": 999}')
    with dashboard.stream("/api/stream") as updates:
        assert "upgrade watchrun" in next(updates)["problems"][0]


def test_streams_are_limited_and_give_back_what_they_held(stage, dashboard):
    stage.spinner()
    process = psutil.Process(dashboard.process.pid)
    with contextlib.ExitStack() as streams:
        for _ in range(MAX_STREAMS):
            detail = next(streams.enter_context(dashboard.stream("/api/runs/1/stream")))
            assert [row[0]["text"] for row in detail["screen"]] == ["compiling", "| Thinking"]
        assert dashboard.ask("/api/stream").status == 503
    until(lambda: not [file for file in process.open_files() if file.path.endswith(".log")])
    with dashboard.stream("/api/stream") as updates:
        assert next(updates)["changed"]


def test_it_listens_on_loopback_only_and_ctrl_c_ends_it_with_a_page_open(dashboard):
    [listener] = psutil.Process(dashboard.process.pid).net_connections()
    assert tuple(listener.laddr) == ("127.0.0.1", dashboard.port)
    with dashboard.stream("/api/stream") as updates:
        next(updates)
        dashboard.process.send_signal(signal.SIGINT)
        assert dashboard.process.wait(30) == 0


def test_a_busy_port_is_an_error_only_when_it_was_asked_for(box, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = box.watchrun("dashboard", "--no-open", "--port", str(port))
        assert result.returncode != 0
        assert b"choose another --port" in result.stderr
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with server._listen(None) as listener:
            assert listener.getsockname()[1] != port


@pytest.mark.parametrize("token", ["short", "long enough but has spaces"])
def test_a_weak_token_is_refused(stage, monkeypatch, token):
    monkeypatch.setenv(server.TOKEN_VARIABLE, token)
    with pytest.raises(UserError, match="16 to 256"):
        server.main(stage.home, 0, False)


def test_the_browser_gets_a_link_that_works_once_and_never_the_token(box, serve):
    browser = box.work / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{box.work}/opened"\n')
    browser.chmod(0o700)
    token = "a-token-of-my-own-choosing"
    dashboard = serve("--port", "0", BROWSER=str(browser), WATCHRUN_DASHBOARD_TOKEN=token)
    assert dashboard.url == f"http://127.0.0.1:{dashboard.port}/?token={token}"
    [link] = until(lambda: box.lines("opened"))
    assert token not in link
    first, second = (dashboard.ask(f"/?{urlsplit(link).query}", Authorization=None) for _ in "12")
    assert (first.status, first.headers["Location"]) == (303, f"/?token={token}")
    assert second.status == 401


def test_an_answer_is_typed_once_and_a_bad_one_never(box, dashboard):
    box.detach(askers.ASKS)
    run = box.until(lambda run: run["prompt"])
    asked = {"generation": run["generation"], "prompt": run["prompt"]["id"]}
    good = asked | {"text": "never", "enter": True}
    for body, status in (
        ({"text": "y"}, 400),
        (asked, 400),
        (good | {"prompt": ""}, 400),
        (good | {"choice": "Yes"}, 400),
        (good | {"text": "y" * MAX_ANSWER_BODY}, 413),
        (asked | {"choice": "Perhaps"}, 409),
        (good | {"generation": 99}, 409),
        (good | {"prompt": "another"}, 409),
        (good, 200),
        (good, 409),
    ):
        assert dashboard.ask("/api/runs/1/send", body).status == status, str(body)[:99]
    assert box.until_lines("heard") == ["never"]


def test_a_socket_needs_the_token_and_the_page_s_origin(dashboard):
    upgrade = {
        "Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "c2l4dGVlbiBvZiB0aGVtIQ==",
    }  # fmt: skip
    for path, headers, status in (
        ("/api/stream", {}, 101),
        ("/api/stream", {"Authorization": None}, 403),
        ("/api/stream", {"Origin": "http://other.test"}, 403),
        ("/api/runs/7/stream", {}, 403),
    ):
        with dashboard.open(path, **upgrade, **headers) as response:
            assert response.status == status


def test_the_public_url_is_one_more_host_and_is_known_to_notifications_while_it_serves(box, serve):
    dashboard = serve("--no-open", "--port", "0", "--public-url", "https://Laptop.test:443/")
    own, public = f"127.0.0.1:{dashboard.port}", "https://laptop.test"
    for host, origin, status in (
        ("laptop.test", public, 200),
        (own, public, 200),
        ("laptop.test", "http://laptop.test", 403),
        ("laptop.test:8443", None, 403),
        ("other.test", public, 403),
    ):
        assert dashboard.ask("/api/runs", Host=host, Origin=origin).status == status, (host, origin)
    assert dashboard.ask("/api/runs", Host="laptop.test", Authorization=None).status == 401
    assert (box.home / server.DASHBOARD_ADDRESS).read_text() == "https://Laptop.test:443\n"
    dashboard.process.terminate()
    dashboard.process.wait()
    assert not (box.home / server.DASHBOARD_ADDRESS).exists()


def test_the_public_url_may_come_from_the_user_s_own_config(box, serve):
    config = box.root / "config" / "watchrun" / "config.toml"
    config.parent.mkdir(parents=True)
    config.write_text('public-url = "https://laptop.test"')
    assert serve().ask("/api/runs", Host="laptop.test").status == 200
