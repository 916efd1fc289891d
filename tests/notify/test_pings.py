"""`--ping`: the order on a scripted clock, and real runs against a loopback monitor."""

import contextlib
import math
import sys
import threading
from types import SimpleNamespace

import psutil
import pytest

from harness import HANGS, WATCHRUN, WORKS, until
from lifecycle.driver import ASKING, DOUBT, STALLED, WORKING, Driver
from watchrun.core.model import Cue
from watchrun.core.policy import Restart
from watchrun.keeper.pinging import Pinging
from watchrun.notify.failures import Undelivered
from watchrun.notify.ping_queue import AFTER_THE_END, PingQueue
from watchrun.notify.pinger import address
from watchrun.notify.protocol import Ping

DOWN = Undelivered("down", 503)


class Pinged(Driver):
    """`pings` gives the suffixes that the keeper asks for in so many seconds."""

    def __init__(self, **guards):
        super().__init__(**guards)
        self._pinging, self._sent = Pinging("http://monitor/", 60.0, SimpleNamespace()), []
        self._pinging._send = lambda suffix, _: self._sent.append(suffix)

    def pings(self, seconds=1):
        self._sent.clear()
        for _ in range(seconds):
            self._pinging.follow(self.life, self.now)
            self.now += 1
        return self._sent


def test_a_stall_is_told_once_and_a_recovery_at_once():
    run = Pinged()
    assert run.pings(130) == ["", "", ""]
    run.report(STALLED)
    assert run.pings(200) == ["fail"]
    run.report(DOUBT, STALLED)
    run.ask("pause")
    assert run.pings(200) == []
    run.ask("resume")
    run.report(WORKING)
    assert run.pings() == [""]
    run.report(STALLED)
    assert run.pings() == ["fail"]


def test_a_restart_is_no_recovery():
    run = Pinged(restart=Restart.ON_FAILURE)
    run.report(STALLED)
    run.crash()
    run.timer()
    assert run.life.attempt == 2 and run.pings(200) == ["fail"]


@pytest.mark.parametrize(
    "wait",
    [
        lambda run: run.ask("pause"),
        lambda run: run.report(ASKING),
        lambda run: run.report(STALLED, run.said(Cue.LIMIT, resets_in=3600)),
        lambda run: (run.report(STALLED), run.crash(code=0)),
    ],
    ids=["pause", "question", "limit", "gate"],
)
def test_a_wait_is_no_stall(wait):
    run = Pinged(gate="true", wait_for_limit=7200)
    wait(run)
    assert run.pings(130) == ["", "", ""]


@pytest.mark.parametrize(("code", "suffix"), [(0, "0"), (3, "3"), (-9, "137")])
def test_the_status_is_the_shells(code, suffix):
    run = Pinged()
    run.crash(code=code)
    assert run.pings() == [suffix]


def queue_of(*suffixes):
    queue = PingQueue()
    for suffix in suffixes:
        queue.add(Ping(suffix))
    return queue


def drained(queue):
    suffixes = []
    while ping := queue.next(1e6):
        suffixes.append(ping.suffix)
        queue.delivered()
    return suffixes


def test_behind_a_slow_monitor_only_a_stall_and_the_newest_wait():
    assert drained(queue_of("", "", "fail", "", "fail", "", "1")) == ["fail", "1"]
    assert drained(queue_of("fail", "", "fail")) == ["fail"]


def test_a_stall_is_tried_until_there_is_newer_news():
    queue = queue_of("fail")
    for _ in range(100):
        queue.undelivered(DOWN, 0.0)
    assert queue.next(59.0) is None and queue.next(60.0) == Ping("fail")
    queue.add(Ping(""))
    assert drained(queue) == [""]


def test_once_the_keeper_is_gone_nothing_says_that_it_lives_and_the_status_is_given_up():
    lost, ended, now = queue_of(""), queue_of("", "0"), 0.0
    lost.close(0.0)
    ended.close(0.0)
    assert drained(lost) == []
    while ended.due < math.inf:
        ended.undelivered(DOWN, now := max(now, ended.due))
    assert AFTER_THE_END / 2 < now <= AFTER_THE_END


def test_the_suffix_goes_before_the_query():
    assert address("https://m/key/job/?create=1", "fail") == "https://m/key/job/fail?create=1"
    assert address("https://m/job/", "") == "https://m/job/"


def paths(server):
    return [post.path for post in server.posts]


def pinger(box):
    for process in box.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            if "watchrun.notify.pinger" in process.cmdline():
                return process


def test_a_night_as_the_monitor_sees_it(box, serve):
    server = serve()
    flags = "--ping", f"http://{server.host}/job", "--stall-after", "1s"
    box.detach(f"{HANGS}; until test -e enough; do date +%N; sleep 0.1; done; exit 3", *flags)
    until(lambda: "/job/fail" in paths(server))
    box.release()
    until(lambda: len(server.posts) == 3)
    (box.work / "enough").touch()
    until(lambda: box.processes() == [])
    assert paths(server) == ["/job", "/job/fail", "/job", "/job/3"]


def test_a_monitor_that_hangs_does_not_delay_the_exit(box, serve):
    gate = threading.Event()
    server = serve(lambda _: gate.wait(60) and (200, "OK"))
    assert box.finish("exit 4", "--ping", f"http://{server.host}/job").returncode == 4
    assert server.posts == []
    gate.set()
    until(lambda: box.processes() == [])
    assert paths(server)[-1] == "/job/4"


def test_a_killed_pinger_is_replaced_and_a_killed_keeper_falls_silent(box, serve):
    server = serve()
    box.detach(WORKS, "--ping", f"http://{server.host}/job", "--ping-every", "1s")
    until(lambda: server.posts)
    pinger(box).kill()
    assert "the pinger was killed" in box.until_event("ping_failed")["message"]
    box.until_event("ping_delivered")
    psutil.Process(box.status()["pids"]["keeper"]).kill()
    until(lambda: not pinger(box))
    assert set(paths(server)) == {"/job"}


def test_the_url_shows_nowhere_and_why_tells_of_a_failure(box, serve):
    monitor, hook = serve(lambda _: (500, "cannot GET /s3cret-a as s3cret-b")), serve()
    url = f"http://me:s3cret-b@{monitor.host}/s3cret-a"
    flags = f"--ping={url}", "--ping-every", "1s", "--webhook", f"http://{hook.host}/"
    box.detach("true", "--review", *flags, WATCHRUN_DEBUG="1")
    box.until_event("ping_failed")
    keeper = psutil.Process(box.status()["pids"]["keeper"])
    assert "s3cret" not in str([(p.cmdline(), p.environ()) for p in (keeper, pinger(box))])
    assert "the ping failed: the server answered 500" in box.tell("why")
    assert b"s3cret" not in box.stored()
    monitor.answer = lambda _: (200, "OK")
    box.until_event("ping_delivered")
    assert "the ping failed" not in box.tell("why")
    assert monitor.posts[0].headers["Authorization"].startswith("Basic ")


def test_a_worker_that_prints_the_url_does_not_send_it_on(box, serve):
    server = serve()
    (box.work / "question").write_text("Call 0a1b-2c3d-4e5f? [y/N] ")
    flags = "--ping", f"http://{serve().host}/0a1b-2c3d-4e5f", "--webhook", f"http://{server.host}/"
    box.detach("cat question; read answer", *flags)
    assert "Call ***?" in until(server.taken)[0]["message"]


def test_a_ping_that_healthchecks_ignores_is_a_failure(box, serve):
    box.finish("true", "--ping", f"http://{serve(lambda _: (200, 'OK (not found)')).host}/x")
    assert "no such check" in box.until_event("ping_failed")["message"]


def test_an_adopted_process_is_pinged_and_given_no_status(box, serve):
    server, subject = serve(), box.terminal(sys.executable, "-c", "input()")
    box.run(WATCHRUN, "adopt", str(subject.pid), "--ping", f"http://{server.host}/job")
    until(lambda: server.posts)
    subject.type("\n")
    until(lambda: box.processes() == [])
    assert paths(server) == ["/job"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--ping", "hc-ping.com/s3cret"], "starts with http://"),
        (["--ping-every", "5m"], "does nothing without --ping URL"),
        (["--ping-every", "0.1s"], "limit of 1s"),
    ],
)
def test_mistakes(box, flags, words):
    said = box.finish("true", *flags).stderr.decode()
    assert words in said and "s3cret" not in said
