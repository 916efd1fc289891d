"""Real runs, whose notifications go to loopback servers."""

import contextlib
import json
import socket
import sys
import threading

import psutil
import pytest

from harness import HANGS, WATCHRUN, WORKS, until
from watchrun.core.events import Event
from watchrun.core.messages import Notice
from watchrun.core.policy import Alerting
from watchrun.keeper.alerts import Alerts
from watchrun.notify.sender import MAX_LINGERING
from watchrun.system.platform import PLATFORM

ASKS = "printf 'Delete it? [y/N] '; read answer"


def down(_):
    return 503, "back soon"


def up(_):
    return 200, "ok"


def senders(box):
    found = []
    for process in box.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] * ("watchrun.notify.sender" in process.cmdline())
    return found


def test_a_question_arrives_with_its_machine_and_link_and_the_sender_leaves(box, serve):
    server = serve()
    flags = "--notify-url", f"json://{server.host}/t", "--public-url", "https://box.example/"
    box.detach(ASKS, *flags)
    (body,) = until(server.taken)
    assert body["title"].startswith(f"job on {socket.gethostname()[:4]}")
    assert "Delete it?" in body["message"] and body["message"].endswith("\nhttps://box.example/#1")
    until(lambda: not senders(box))
    box.tell("send", "n", "--enter")
    until(lambda: len(server.taken()) == 2)
    assert server.taken()[1]["title"].endswith("has ended")


def test_a_running_dashboard_lends_its_address(box, serve):
    server = serve()
    words = "dashboard", "--port", "0", "--no-open", "--public-url", "https://tunnel.example"
    box.terminal(WATCHRUN, *words).shows("token=")
    box.finish("true", "--webhook", f"http://{server.host}/")
    assert until(server.taken)[0]["link"] == "https://tunnel.example/#1"


def test_they_arrive_in_order_after_the_run_has_ended_and_hold_up_nobody(box, serve):
    flaky, steady = serve(down), serve()
    flags = "--webhook", f"http://{flaky.host}/", "--notify-url", f"json://{steady.host}/"
    terminal = box.start(HANGS, "--stall-after", "1s", *flags)
    assert "503 Service Unavailable: back soon" in box.until_event("alert_failed")["message"]
    box.release()
    assert terminal.finish() == 0
    until(lambda: steady.taken() and steady.taken()[-1]["title"].endswith("has ended"))
    flaky.answer = up
    until(lambda: box.processes() == [])
    kinds = [body["kind"] for body in flaky.taken() if body["kind"] != "recovered"]
    assert kinds == ["stalled", "ended"] and "alert_delivered" in box.kinds()


def test_a_prompt_that_was_answered_in_an_outage_is_never_sent(box, serve):
    server = serve(down)
    box.detach(f"{ASKS}; {WORKS}", "--webhook", f"http://{server.host}/")
    box.until_event("alert_failed")
    box.tell("send", "n", "--enter")
    box.until_event("recovered")
    until(lambda: not senders(box))
    server.answer = up
    box.tell("stop")
    until(lambda: box.processes() == [])
    assert [body["kind"] for body in server.taken()] == ["ended"]


def test_a_server_that_hangs_delays_neither_the_exit_nor_another_server(box, serve):
    gate = threading.Event()
    slow, quick = serve(lambda body: gate.wait(60) and up(body)), serve()
    result = box.finish(
        "true", "--webhook", f"http://{slow.host}/", "--notify-url", f"json://{quick.host}"
    )
    until(quick.taken)
    assert (result.returncode, slow.posts) == (0, [])
    gate.set()


def test_no_url_shows_anywhere(box, serve):
    server = serve(lambda _: (500, "cannot POST /s3cret-a or /s3cret-b as s3cret-c"))
    hook, url = (
        f"http://me:s3cret-c@{server.host}/s3cret-a/s3cret-b",
        f"json://{server.host}/s3cret-b",
    )
    box.detach(ASKS, "--webhook", hook, f"--notify-url={url}", WATCHRUN_DEBUG="1")
    box.until_event("alert_failed", 2)
    keeper = psutil.Process(box.status()["pids"]["keeper"])
    family = [keeper.parent(), keeper, *keeper.children(recursive=True)]
    assert senders(box)[0] in family
    assert "s3cret" not in str([(each.cmdline(), each.environ()) for each in family])
    assert b"s3cret" not in box.stored()
    assert "500" in box.tell("why") and "s3cret" not in box.tell("why") + box.tell("report")


def test_a_sender_gives_up_when_its_run_is_removed(box, serve):
    server = serve(down)
    box.finish("true", "--webhook", f"http://{server.host}/")
    box.until_event("alert_failed")
    assert senders(box) and box.watchrun("prune").returncode == 0
    until(lambda: box.processes() == [])


def test_only_so_many_ended_runs_wait_to_deliver(box, serve):
    server = serve(down)
    box.home.mkdir()
    hold = (
        f"import fcntl; places = open({str(box.home / '.senders')!r}, 'w');"
        f" fcntl.lockf(places, fcntl.LOCK_EX, {MAX_LINGERING}); input('held')"
    )
    box.terminal(sys.executable, "-c", hold).shows("held")
    box.finish("true", "--webhook", f"http://{server.host}/")
    assert "already waiting" in box.until_event("alert_failed", 2)["message"]
    until(lambda: not senders(box))


def test_a_sender_that_is_killed_is_noted_and_replaced(box, serve):
    server = serve(down)
    box.detach("true", "--review", "--webhook", f"http://{server.host}/")
    box.until_event("alert_failed")
    senders(box)[0].kill()
    assert "the sender" in box.until_event("alert_failed", 2)["message"]
    server.answer = up
    box.tell("approve")
    assert until(server.taken)[0]["kind"] == "ended"


@pytest.mark.parametrize("options", ["", "&retry=1"])
def test_only_the_target_that_failed_is_tried_again(box, serve, options):
    server = serve(lambda body: down(body) if body["topic"] == "bad" else up(body))
    box.finish("true", "--notify-url", f"ntfy://{server.host}/good/bad?mode=private{options}")
    box.until_event("alert_failed")
    server.answer = up
    until(lambda: box.processes() == [])
    assert [body["topic"] for body in server.taken()] == ["good", "bad"]


def test_a_slip_in_a_url_stops_the_launch(box):
    result = box.finish("touch ran", "--notify-url", "nfty://s3cret")
    assert (result.returncode, (box.work / "ran").exists()) == (125, False)
    assert b"notify-url 1 (nfty)" in result.stderr and b"s3cret" not in result.stderr


def test_doctor_sends_a_test_to_each_url(box, serve):
    good, bad = serve(), serve(lambda _: (404, "no_service"))
    words = "--notify-url", f"json://{good.host}/", "--webhook", f"http://{bad.host}/s3cret"
    result = box.watchrun("doctor", "--json", *words)
    hook, url = json.loads(result.stdout)
    assert (result.returncode, hook["state"], url["state"]) == (1, "broken", "ok")
    assert hook["detail"] == "the server answered 404 Not Found: no_service"
    assert good.taken()[0]["title"].endswith("sends a test")


def test_doctor_can_take_the_urls_from_a_config(box, serve):
    server, config = serve(), box.root / "config/watchrun/config.toml"
    assert b"no config file" in box.watchrun("doctor", "--configured").stderr
    config.parent.mkdir(parents=True)
    config.write_text(f'notify-url = ["json://{server.host}/a", "json://{server.host}/b"]')
    assert box.watchrun("doctor", "--configured").returncode == 0
    assert [post.path for post in server.posts] == ["/a", "/b"]


class NoHelpers:
    note = staticmethod(pytest.fail)
    pids = frozenset()

    def spawn_fed(self, argv, *_):
        self.argv = argv


@pytest.mark.parametrize(("notifier", "rings"), [("osascript", True), ("notify-send", False)])
def test_the_bell_rings_too_where_the_desktop_can_fail_unseen(monkeypatch, notifier, rings):
    monkeypatch.setattr(PLATFORM, "notifier", notifier)
    monkeypatch.setattr("watchrun.system.desktop.has_desktop", lambda: True)
    helpers, notices = NoHelpers(), []
    alerts = Alerts(Alerting(notify=True), helpers, notices.append)
    alerts.announce(Event("", "stalled", "no progress", "job"), None)
    assert (helpers.argv[0], notices) == (notifier, [Notice("\a", notification=True)] * rings)


def test_the_bell_reaches_the_terminal_alone(box):
    (notifier := box.root / "osascript").write_text("#!/bin/sh\n")
    notifier.chmod(0o755)
    as_on_a_mac = (
        "from watchrun.system.platform import PLATFORM; PLATFORM.notifier = 'osascript';"
        " from watchrun.cli.main import main; main()"
    )
    argv = sys.executable, "-c", as_on_a_mac, "--notify", "--", "true"
    terminal = box.terminal(*argv, PATH=f"{box.root}:{box.env['PATH']}")
    assert (terminal.finish(), terminal.output) == (0, b"\a")
