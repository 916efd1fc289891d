"""Ubuntu's Yama denies /proc/PID/syscall to the supervisor, which is the worker's sibling."""

import json
import os

import pytest

from harness import until
from platforms.subjects import linux, under_yama
from watchrun.core.stored.samples import On, Unread
from watchrun.system.inspection import arguments, procfs

pytestmark = linux
TIMED = {
    "event": "import threading; threading.Event().wait(600)",
    "select": "import select; select.select([], [], [], 600)",
    "loop": "import asyncio; asyncio.run(asyncio.sleep(600))",
}
HUNG = "import threading; threading.Event().wait()"
FLAGS = ("--stall-after", "2s", "--restart", "on-stall")


def outlasts_its_window(box, name):
    run = box.until(lambda run: run["restarts"] or (run["progress_age"] or 0) > 6, name)
    assert (run["restarts"], run["verdict"]["state"]) == (0, "unknown")
    assert "stalled" not in box.kinds(name)


@pytest.mark.parametrize(("scope", "hang_is_proved"), [(1, True), (2, False)])
def test_a_timed_wait_is_never_killed_and_a_hang_is_if_the_keeper_may_read(
    box, scope, hang_is_proved
):
    for name, script in (TIMED | {"hung": HUNG}).items():
        box.detach(script, *FLAGS, name=name, python=True, **under_yama(scope))
    for name in TIMED:
        outlasts_its_window(box, name)
    if hang_is_proved:
        box.until(lambda run: run["restarts"], "hung")
    else:
        outlasts_its_window(box, "hung")


@pytest.mark.parametrize(("scope", "state"), [(1, "ok"), (2, "limited")])
def test_doctor_reports_what_the_supervisor_can_learn(box, scope, state):
    found = json.loads(box.watchrun("doctor", "--json", **under_yama(scope)).stdout)
    states = {each["name"]: each["state"] for each in found}
    assert (states["timers"], states["waits"]) == (state, "ok")


def test_the_ancestor_is_asked_once_for_a_wait_that_lasts(subject, monkeypatch):
    monkeypatch.setattr(arguments, "read", lambda pid, thread: None)
    asked = []
    eye = procfs.inspector(os.getpid(), "", os.devnull, lambda *who: asked.append(who))
    hung = subject(HUNG, eye=eye)
    hung.until(lambda look: Unread.TIMERS in look.unread and look.tree.waits[0].on is On.LOCK)
    asked_so_far = list(asked)
    (wait,) = [hung.look() for _ in range(5)][-1].tree.waits
    assert (wait.maybe_timed, wait.ran, wait.timer) == (True, False, None)
    assert asked == asked_so_far and asked[-1] == (hung.pid, hung.pid)


def test_the_keeper_passes_on_no_address(subject):
    pid = subject(TIMED["event"]).pid
    until(lambda: procfs.threads.kind_of(procfs.threads.channel(f"/proc/{pid}")) is On.LOCK)
    whole, told = arguments.read(pid, pid), arguments.for_others(pid, pid)
    assert whole[0] > 1 << 20 and whole[0] not in told and whole[3] not in told
    assert [bool(each) for each in told] == [bool(each) for each in whole]
