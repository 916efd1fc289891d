import signal

import pytest

from lifecycle.driver import Driver
from watchrun.core.lifecycle.state import (
    Action,
    Captured,
    Exited,
    GateFinished,
    Interrupted,
    Phase,
    Signalled,
    SupervisorReplaced,
    TreeGone,
    combined_gate,
)
from watchrun.core.model import Gate


def finished(**guards):
    run = Driver(**guards)
    run.step(Exited(0))
    return run


def outcome(run):
    return run.life.status, combined_gate(run.life.check, run.life.review)


@pytest.mark.parametrize(
    ("code", "expected"),
    [(0, (0, "passed")), (3, (3, "failed")), (127, (127, "failed")), (-9, (137, "failed"))],
)
def test_the_gates_status_is_the_runs(code, expected):
    run = finished(gate="make check")
    run.step(GateFinished(1, code))
    assert outcome(run) == expected


def test_a_failed_worker_is_not_gated():
    run = Driver(gate="make check")
    assert Action.RUN_GATE not in run.step(Exited(2))
    assert outcome(run) == (2, "pending")


def test_a_gate_that_overruns_is_killed_and_fails():
    run = finished(gate="make check", gate_timeout=60.0)
    assert run.timer() == 60
    assert Action.KILL_GATE in run.effects
    assert outcome(run) == (124, "failed")


@pytest.mark.parametrize("guards", [{"gate": "make check"}, {"review": True}])
def test_a_run_that_is_cut_short_reports_no_success(guards):
    interrupted, stopped, told = finished(**guards), finished(**guards), Driver(**guards)
    interrupted.step(Interrupted(signal.SIGINT))
    stopped.ask("stop"), stopped.step(TreeGone())
    told.step(Signalled(signal.SIGTERM)), told.step(Exited(0))
    assert [run.life.status for run in (interrupted, stopped, told)] == [-2, -15, -15]


def test_an_earlier_attempts_result_counts_for_nothing():
    run = finished(gate="make check")
    run.ask("restart"), run.step(TreeGone()), run.step(Exited(0))
    run.step(GateFinished(1, 0))
    assert (run.life.check, run.kinds()[-1]) == (Gate.RUNNING, "stale_dropped")


def test_an_approval_does_not_outlive_its_attempt():
    run = Driver(review=True)
    run.ask("approve"), run.ask("restart"), run.step(Captured(1)), run.crash(code=-15)
    assert (run.life.attempt, run.life.review) == (2, Gate.PENDING)


@pytest.mark.parametrize(
    ("verb", "expected"), [("approve", (0, "passed")), ("reject", (1, "failed"))]
)
def test_a_review_is_decided_before_the_exit_or_after(verb, expected):
    early, late = Driver(review=True), finished(review=True)
    assert late.life.phase is Phase.REVIEWING
    early.ask(verb), early.step(Exited(0))
    late.ask(verb)
    assert outcome(early) == outcome(late) == expected


def test_an_approval_cannot_stand_in_for_the_gate_command():
    run = finished(gate="make check", review=True)
    run.ask("approve")
    run.step(GateFinished(1, 1))
    assert outcome(run) == (1, "failed")


def test_there_is_no_review_unless_one_was_asked_for():
    assert "--review" in Driver().ask("approve")


@pytest.mark.parametrize("guards", [{"review": True}, {"review": True, "gate": "make check"}])
def test_a_crashing_supervisor_does_not_make_a_decision_stale(guards):
    run = finished(**guards)
    shown = run.life.generation
    run.step(SupervisorReplaced())
    assert run.ask("approve", shown) == ""


def test_ctrl_z_gives_the_shell_back_while_a_review_waits():
    run = finished(review=True)
    assert run.step(Interrupted(signal.SIGTSTP)) == [Action.SUSPEND_RELAY]
    assert run.life.phase is Phase.REVIEWING
