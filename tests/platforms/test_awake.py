"""`--keep-awake`, against stand-ins that take their arguments and hold as the real programs do."""

import fcntl
import os
import signal
import sys
from types import SimpleNamespace

import pytest

from harness import HANGS, stopped, until
from lifecycle.driver import ASKING, STALLED, WORKING, Driver
from watchrun.core.model import Cue
from watchrun.keeper import awake
from watchrun.keeper.awake import LINGER, LINGER_WHILE_SENDING, TRY_AGAIN_AFTER, Awake

# The hold is a lock on a file. As the real ones do, it goes with the process that has taken it.
STAND_IN = """
import argparse, fcntl, os, subprocess, sys, time
name, parser = os.path.basename(sys.argv[0]), argparse.ArgumentParser(allow_abbrev=False)
if name == "caffeinate":
    parser.add_argument("-i", dest="what", action="store_const", const="idle", required=True)
elif name == "gnome-session-inhibit":
    assert not any("=" in word for word in sys.argv)  # it would run such a word
    parser.add_argument("--inhibit", dest="what", choices=["suspend", "idle"])
    parser.add_argument("--app-id"), parser.add_argument("--reason")
else:
    parser.add_argument("--what", choices=["sleep", "idle"])
    parser.add_argument("--mode", choices=["block", "delay"])
    parser.add_argument("--who"), parser.add_argument("--why")
parser.add_argument("command", nargs=argparse.REMAINDER)
given = parser.parse_args()
if given.what in os.environ.get("REFUSED", "").split():
    sys.exit("Failed to inhibit: Access denied")
if name == "caffeinate":  # it becomes the command, and a child of that holds until it exits
    command = os.getpid()
    if os.fork():
        os.execvp(given.command[0], given.command)
hold = open(os.environ["HOLD"], "w")
print(name, given.what, os.getpid(), file=hold, flush=True)
fcntl.flock(hold, fcntl.LOCK_EX)
if name != "caffeinate":
    sys.exit(subprocess.call(given.command))
while os.getppid() == command:
    time.sleep(0.05)
"""


@pytest.fixture
def held(box):
    """Gives the program that holds off sleep now, what it holds, and its pid."""
    (folder := box.root / "bin").mkdir()
    for name in ("caffeinate", "gnome-session-inhibit", "systemd-inhibit"):
        (folder / name).write_text(f"#!{sys.executable}{STAND_IN}")
        (folder / name).chmod(0o755)
    (hold := box.root / "hold").touch()
    box.env |= {"PATH": f"{folder}:{box.env['PATH']}", "HOLD": str(hold)}

    def look():
        with hold.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read().split()

    return look


linux = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's programs")


@pytest.mark.parametrize(
    ("variables", "holder"),
    [
        ({"WATCHRUN_PORTABLE": "1"}, ["caffeinate", "idle"]),
        pytest.param({}, ["gnome-session-inhibit", "suspend"], marks=linux),
        pytest.param({"REFUSED": "suspend"}, ["systemd-inhibit", "sleep"], marks=linux),
        pytest.param({"REFUSED": "suspend sleep"}, ["systemd-inhibit", "idle"], marks=linux),
    ],
)
def test_the_first_that_works_holds_and_no_kill_leaves_it_behind(box, held, variables, holder):
    box.detach(HANGS, "--keep-awake", **variables)
    assert until(held)[:2] == holder
    os.kill(box.status()["pids"]["keeper"], signal.SIGKILL)
    until(lambda: not held())


def test_it_is_not_the_workers_and_follows_a_pause_and_the_end(box, held):
    box.detach(HANGS, "--unattended", "--no-notify", "--no-snapshots")
    holder = int(until(held)[2])
    box.tell("restart")
    assert int(held()[2]) == holder and not stopped(holder)
    box.tell("pause")
    until(lambda: not held())
    box.tell("resume")
    until(held)
    box.release()
    assert box.until(lambda run: run["ended_at"])["survivors"] == []
    until(lambda: box.processes() == [])
    assert "held off" not in box.tell("why")


def test_why_says_if_it_could_not(box, held):
    box.detach(HANGS, "--keep-awake", REFUSED="suspend sleep idle")
    until(lambda: "sleep could not be held off" in box.tell("why"))
    assert "exited 1: Failed to inhibit: Access denied" in " ".join(box.tell("why").split())


@pytest.mark.parametrize("flags", [(), ("--unattended", "--no-keep-awake")])
def test_it_is_off_unless_asked_for(box, held, flags):
    box.finish("true", *flags)
    until(lambda: box.processes() == [])
    assert (box.root / "hold").read_text() == ""


class Kept(Driver):
    def __init__(self, **guards):
        super().__init__(**guards)
        self.awake = Awake(SimpleNamespace(run=SimpleNamespace(name="job"), spawn=self._spawn))
        self._source = None

    def _spawn(self, argv, on_exit, stdio):
        self._source = open(os.dup(stdio[0]), "rb", buffering=0)  # noqa: SIM115
        os.set_blocking(self._source.fileno(), False)
        return 7

    def holds_after(self, seconds, is_sending=False):
        for step in (0, seconds):
            self.now += step
            self.awake.follow(self.life, self.now, self.moment.wall, is_sending)
        return self._source is not None and self._source.read() is None


@pytest.fixture
def installed(monkeypatch):
    programs = [["inhibitor"]]
    monkeypatch.setattr(awake, "inhibitors", lambda _: list(programs))
    return programs


@pytest.mark.parametrize(
    ("happens", "holds"),
    [
        (lambda run: run.report(STALLED), True),
        (lambda run: run.report(run.said(Cue.LIMIT, resets_in=3600)), True),
        (lambda run: run.report(ASKING, run.said(Cue.LIMIT, resets_in=3600)), True),
        (lambda run: run.report(ASKING), False),
        (lambda run: run.report(ASKING, WORKING), True),
        (lambda run: run.crash(code=0), False),
    ],
    ids=["stall", "limit", "question, then limit", "question", "answered", "review"],
)
def test_it_holds_unless_a_person_is_awaited(installed, happens, holds):
    run = Kept(review=True, wait_for_limit=7200)
    assert run.holds_after(0)
    happens(run)
    assert run.holds_after(LINGER - 1)
    assert run.holds_after(1) == holds


def test_a_question_gets_out_before_the_machine_sleeps(installed):
    run = Kept()
    run.holds_after(0)
    run.report(ASKING)
    assert run.holds_after(LINGER_WHILE_SENDING - 1, is_sending=True)
    assert not run.holds_after(1, is_sending=True)
    run.report(WORKING)
    assert run.holds_after(0)


def test_a_failure_is_tried_again(installed):
    run, program = Kept(), installed.pop()
    assert not run.holds_after(0) and "is not installed" in run.awake.fault
    installed.append(program)
    assert not run.holds_after(TRY_AGAIN_AFTER - 1)
    assert run.holds_after(1) and not run.awake.fault
