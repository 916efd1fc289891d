"""A turn is over when its work is."""

import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, MENU, WORKING, Driver
from watchrun.core.lifecycle.effects import Action, Press
from watchrun.core.lifecycle.inputs import Exited, GateFinished, Heard, Job, Surveyed, Tick
from watchrun.core.model import Cue

QUIET = Job(11, "make")
BUILD, SERVER = replace(QUIET, moved=True), replace(QUIET, serves=True)


def night():
    guards = {"background": 600.0, "quiet_background": 120.0}
    return Driver(gate="check", gate_rounds=5, described=AGENT, **guards)


def held_for(run, done, jobs):
    """Seconds until the gate starts, or keys are typed. `jobs` gives those of each second."""
    for second in range(1000):
        run.now += 1
        run.step(Surveyed(tuple(jobs(second))))
        run.report(done) if done else run.step(Tick())
        if Action.RUN_GATE in run.effects or run.all(Press):
            return second


@pytest.mark.parametrize(
    ("named", "jobs", "seconds"),
    [
        (0, lambda _: [], 0),
        (0, lambda _: [QUIET], 3),
        (0, lambda _: [replace(QUIET, sleeps=True)], 15),
        (0, lambda _: [replace(QUIET, cpu=0.9)], 600),
        (0, lambda at: [BUILD if at <= 40 else QUIET], 80),
        (0, lambda at: [replace(QUIET, sleeps=True, moved=at % 10 == 0)], 600),
        (1, lambda _: [QUIET], 120),
        (1, lambda _: [], 120),
        (1, lambda _: [SERVER], 3),
        (1, lambda _: [replace(SERVER, cpu=0.1)], 3),
        (1, lambda at: [replace(SERVER, cpu=float(at <= 40))], 43),
        (1, lambda _: [replace(SERVER, moved=True)], 122),
        (2, lambda _: [SERVER, Job(12, "curl")], 120),
    ],
)
def test_how_long_the_gate_waits(named, jobs, seconds):
    run = night()
    assert held_for(run, run.said(Cue.DONE, background=named), jobs) == seconds
    assert not run.all(Press) and not run.kinds("needs_input")
    assert run.kinds("background_wait", "background_over") == (
        ["background_wait", "background_over"] if seconds > 3 else []
    )


@pytest.mark.parametrize("named", [0, 1])
def test_an_agent_that_does_not_wake_by_itself_is_told(named):
    run = night()
    done = run.said(Cue.DONE, background=named)
    assert held_for(run, done, lambda at: [BUILD] * (at < 30)) == 34
    assert "has ended" in run.all(Press)[0].advice.text and Action.RUN_GATE not in run.effects


def test_one_that_wakes_is_told_nothing():
    run = night()
    done = run.said(Cue.DONE, background=1)
    for jobs in [(BUILD,)] * 9 + [()] * 2:
        run.step(Surveyed(jobs)), run.idle(1, done)
    run.idle(30, WORKING)
    assert not run.all(Press) and run.kinds("background_over") and not run.life.current.background


def test_one_that_cannot_be_told_is_gated():
    run = night()
    done = replace(run.said(Cue.DONE, background=1), prompt=MENU)
    assert held_for(run, done, lambda at: [BUILD] * (at < 30)) == 34 and not run.all(Press)


def test_a_headless_agent_that_stays_for_its_server_is_gated_and_resumed_to_be_asked():
    headless = replace(AGENT, interactive=False)
    run = Driver(gate="check", gate_rounds=5, confirm_done=True, described=headless)
    run.step(Heard(run.said(Cue.WORKING).said, session="s"))
    done = run.said(Cue.DONE, background=1)
    assert held_for(run, done, lambda _: [SERVER]) == 3
    run.step(GateFinished(0)), run.idle(3, done)
    assert run.kinds("closing_asked") and Action.TERM_TREE in run.effects and not run.all(Press)


def test_a_headless_agent_has_time_to_wake_and_its_last_verdict_raises_no_alert():
    run = Driver(gate="check", gate_rounds=5, described=replace(AGENT, interactive=False))
    done = run.said(Cue.DONE, background=1)
    for jobs in [(BUILD,)] * 9 + [()] * 3:
        run.step(Surveyed(jobs)), run.idle(1, done)
    run.step(Heard(run.said(Cue.WORKING).said))
    run.idle(1, done)
    assert not run.kinds("gate_started", "needs_input")


def test_wake_ups_are_awaited_but_not_for_ever():
    run = night()
    for _ in range(5):
        run.idle(100, run.said(Cue.DONE, wakes=True))
        run.report(WORKING)
    assert held_for(run, run.said(Cue.DONE, wakes=True), lambda _: []) == pytest.approx(100, abs=1)


def test_what_an_agent_leaves_at_its_exit_is_awaited_too():
    run = night()
    run.step(Surveyed((BUILD,))), run.step(Exited(0))
    assert held_for(run, None, lambda at: [BUILD] * (at < 30)) == 30


def test_an_exit_before_the_work_that_it_named_has_ended_is_remarked():
    run = night()
    run.step(Heard(run.said(Cue.DONE, background=1).said))
    run.step(Exited(0)), run.step(GateFinished(0))
    assert "may have been lost" in run.life.proof.remarks[0]


def test_but_not_what_any_other_program_leaves():
    run = Driver(gate="check", gate_rounds=5)
    run.step(Surveyed((BUILD,)))
    assert Action.RUN_GATE in run.step(Exited(0))
