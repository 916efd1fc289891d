import signal

import pytest

from lifecycle.driver import WORKING, Driver
from watchrun.core.events import ALERTS
from watchrun.core.lifecycle.effects import Action
from watchrun.core.lifecycle.inputs import (
    Captured,
    Command,
    Exited,
    GateFinished,
    Interrupted,
    Signalled,
    SupervisorReplaced,
    TreeGone,
    Verb,
)
from watchrun.core.model import Gate, Phase, combined_gate


def finished(**guards):
    run = Driver(**guards)
    run.step(Exited(0))
    return run


def outcome(run):
    return run.status, combined_gate(run.life.current.check, run.life.current.review)


@pytest.mark.parametrize(
    ("code", "expected"),
    [(0, (0, "passed")), (3, (3, "failed")), (127, (127, "failed")), (-9, (137, "failed"))],
)
def test_the_gates_status_is_the_runs(code, expected):
    run = finished(gate="make check")
    run.step(GateFinished(code))
    assert outcome(run) == expected


def test_a_failed_worker_is_not_gated():
    run = Driver(gate="make check")
    assert Action.RUN_GATE not in run.step(Exited(2))
    assert outcome(run) == (2, "pending")


def test_a_gate_that_overruns_is_killed_and_fails():
    run = finished(gate="make check", gate_timeout=60.0)
    run.idle(59, WORKING)
    assert Action.END_GATE not in run.effects
    run.idle(1, WORKING)
    assert outcome(run) == (124, "failed")


@pytest.mark.parametrize("guards", [{"gate": "make check"}, {"review": True}])
def test_a_run_that_is_cut_short_reports_no_success(guards):
    interrupted, stopped, told = finished(**guards), finished(**guards), Driver(**guards)
    interrupted.step(Interrupted(signal.SIGINT))
    stopped.ask("stop"), stopped.step(TreeGone())
    told.step(Signalled(signal.SIGTERM)), told.step(Exited(0))
    assert [run.status for run in (interrupted, stopped, told)] == [-2, -15, -15]


@pytest.mark.parametrize("cut", [Command(Verb.STOP), Interrupted(signal.SIGINT)])
def test_a_stop_during_the_gate_is_a_stop_whatever_the_gate_then_gives(cut):
    run = finished(obliging=False, gate="make check", review=True)
    run.step(cut), run.step(GateFinished(0)), run.step(TreeGone())
    assert (run.outcome, run.life.current.check, run.kinds(*ALERTS)) == ("stopped", "pending", [])


def test_the_run_does_not_end_while_its_gate_tidies_up():
    run = finished(obliging=False, gate="make check")
    assert Action.END_GATE in run.step(Interrupted(signal.SIGINT))
    run.idle(5, WORKING)
    assert run.outcome is None and run.ask("restart")


def test_a_stop_is_no_success_even_if_the_worker_takes_it_well():
    run = Driver()
    run.ask("stop"), run.step(Captured(1)), run.crash(code=0)
    assert (run.outcome, run.status) == ("stopped", -signal.SIGTERM)


@pytest.mark.parametrize(("code", "ended"), [(-15, "stopped"), (143, "failed"), (130, "failed")])
def test_a_status_that_only_looks_like_a_signal_is_no_stop(code, ended):
    run = Driver()
    run.step(Exited(code))
    assert run.outcome == ended


def test_a_term_that_the_worker_takes_well_exits_0_as_it_would_bare():
    run = Driver()
    run.step(Signalled(signal.SIGTERM)), run.step(Exited(0))
    assert (run.outcome, run.status) == ("finished", 0)


@pytest.mark.parametrize(("verb", "later"), [("approve", "passed"), ("reject", "rejected")])
def test_a_review_that_ctrl_c_left_open_is_decided_afterwards(verb, later):
    run = finished(review=True)
    run.step(Interrupted(signal.SIGINT))
    assert (run.outcome, run.status) == ("needs_review", -signal.SIGINT)
    assert (run.ask(verb), run.outcome) == ("", later)


def test_an_approval_does_not_outlive_its_attempt():
    run = Driver(review=True)
    run.ask("approve"), run.ask("restart"), run.step(Captured(1)), run.crash(code=-15)
    assert (run.life.attempt, run.life.current.review) == (2, Gate.PENDING)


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
    run.step(GateFinished(1))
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
