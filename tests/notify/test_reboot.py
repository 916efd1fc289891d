"""Queues outlast a reboot, which here is a KILL to every process that the test has started."""

import contextlib
import os
import stat
import time

import psutil
import pytest

from harness import HANGS, until
from watchrun.core.events import Event
from watchrun.core.words.units import iso
from watchrun.notify.outbox import Waiting
from watchrun.notify.protocol import Notification
from watchrun.notify.spool import Spool, remove_expired, still_news, stored_in
from watchrun.notify.unsent import FOLDER
from watchrun.runs.directory import Run


def down(_):
    return 503, "back soon"


def up(_):
    return 200, "ok"


def queues(box):
    return list(box.home.glob(f"{FOLDER}/*.*"))


def safely_stored(box):
    """A draft has its contents before it is synced and renamed, and does not outlast a reboot."""
    kept = (path for path in queues(box) if not path.name.startswith("draft."))
    return [each for path in kept for each in stored_in(path)]


def reboot(box, server):
    box.until_event("alert_failed")
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for process in box.processes():
            with contextlib.suppress(psutil.Error):
                act(process)
    until(lambda: box.processes() == [])
    server.answer = up


def settled(box, server):
    until(lambda: box.processes() == [])
    return [(body["name"], body["kind"]) for body in server.taken()]


def test_the_next_launch_with_that_url_sends_it_once(box, serve):
    server, other = serve(down), serve()
    flags = "--webhook", f"http://{server.host}/s3cret"
    box.finish("true", "--gate", "false", *flags)
    reboot(box, server)
    assert b"s3cret" not in box.stored()
    assert [stat.S_IMODE(path.stat().st_mode) for path in queues(box)] == [0o600]
    box.finish("true", "--webhook", f"http://{other.host}/s3cret", name="stranger")
    assert settled(box, other) == [("stranger", "ended")]
    box.detach(HANGS, *flags, name="next")
    until(server.taken)  # with no news of its own
    box.release()
    until(lambda: box.processes() == [])
    box.finish("true", *flags, name="last")
    assert settled(box, server) == [("job", "gate_failed"), ("next", "ended"), ("last", "ended")]
    assert queues(box) == []


def test_a_look_at_the_runs_sends_it_if_a_config_has_the_url(box, serve):
    server = serve(down)
    (box.work / "watchrun.toml").write_text(f"[profiles.night]\nwebhook = 'http://{server.host}/'")
    box.watchrun("trust")
    box.finish("true", "--profile", "night")
    reboot(box, server)
    box.bash("cd ..; watchrun status & watchrun report; wait")
    assert settled(box, server) == [("job", "ended")]


@pytest.mark.parametrize(("script", "command"), [("read -p 'Sure? ' x", "status"), (":", "prune")])
def test_a_lost_runs_question_and_a_removed_runs_news_are_dropped(box, serve, script, command):
    server = serve(down)
    box.detach(script, "--webhook", f"http://{server.host}/")
    reboot(box, server)
    box.watchrun(command)
    until(lambda: box.processes() == [])
    box.finish("true", "--webhook", f"http://{server.host}/", name="next")
    assert settled(box, server) == [("next", "ended")] and queues(box) == []


def test_a_target_that_was_reached_before_is_left_out(box, serve):
    server = serve(lambda body: down(body) if body["topic"] == "s3cret-bad" else up(body))
    flags = "--notify-url", f"ntfy://{server.host}/s3cret-good/s3cret-bad?mode=private"
    box.finish("true", *flags)
    until(lambda: any(each.reached for each in safely_stored(box)))
    reboot(box, server)
    assert b"s3cret" not in box.stored()
    box.finish("true", *flags, name="next")
    until(lambda: box.processes() == [])
    topics = [body["topic"] for body in server.taken() if body["title"].startswith("job")]
    assert topics == ["s3cret-good", "s3cret-bad"]


def waiting(run, kind, at):
    return Waiting(Notification(Event(iso(at), kind, "", id=run)))


def test_only_a_runs_last_message_outlasts_an_hour_and_none_a_day():
    wall = 1e9
    ages = [(1, "stalled", 9000), (1, "gave_up", 8000), (2, "ended", 90000), (3, "stalled", 60)]
    found = [waiting(run, kind, wall - age) for run, kind, age in (*ages, (3, "ended", 5))]
    assert still_news([*reversed(found), *found], wall) == [found[1], *found[3:]]


def test_a_queue_that_has_a_sender_or_is_damaged_gives_nothing(box):
    box.finish("true")
    run = Run(box.home / "runs/1-job")
    held = Spool(run, "http://a")
    held.store([waiting(1, "ended", time.time())])
    assert Spool(run, "http://a").take_over() == []
    (path,) = queues(box)
    held.store([])
    path.write_text("[{")
    assert Spool(run, "http://a").take_over() == [] and queues(box) == []


def test_only_our_own_files_expire(tmp_path):
    (folder := tmp_path / FOLDER).mkdir()
    for name in (f"{'a' * 32}.{'b' * 16}", "notes.txt"):
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    remove_expired(tmp_path)
    assert os.listdir(folder) == ["notes.txt"]
