import pytest
from msgspec.structs import replace

from lifecycle.driver import STALLED, WORKING, Driver
from watchrun.core.events import ALERTS
from watchrun.core.lifecycle.effects import Action
from watchrun.core.lifecycle.inputs import Captured, Exited, Heard, Tick, TreeGone
from watchrun.core.model import Phase
from watchrun.core.policy import Restart

ARRIVALS = {
    Phase.RUNNING: lambda run: None,
    Phase.CAPTURING: lambda run: run.report(STALLED),
    Phase.CONFIRMING: lambda run: run.stall_until_confirming(),
    Phase.TERMINATING: lambda run: run.step(Exited(1)),
    Phase.BACKOFF: lambda run: run.crash(),
    Phase.GATING: lambda run: run.step(Exited(0)),
}


def wind_up(run):
    run.step(Captured(run.life.attempt)), run.crash(code=-15)


@pytest.mark.parametrize("phase", ARRIVALS)
def test_a_deadline_that_passes_in_sleep_ends_the_run_wherever_it_is(phase):
    run = Driver(deadline=5000.0, restart=Restart.ON_STALL, gate="check")
    ARRIVALS[phase](run), run.step(Tick())
    assert run.life.phase is phase
    run.slept += 4000
    run.step(Tick()), run.step(Tick()), wind_up(run)
    assert (run.status, run.life.attempt, len(run.kinds("over_budget"))) == (124, 1, 1)
    assert (Action.END_GATE in run.effects) is (phase is Phase.GATING)


def test_a_paused_run_meets_its_deadline_when_it_is_resumed():
    run = Driver(deadline=1010.0)
    run.ask("pause"), run.idle(20, WORKING)
    assert run.life.phase is Phase.PAUSED
    run.ask("resume"), run.step(Tick())
    assert run.effects[-1] is Action.CAPTURE


def test_finished_work_may_wait_for_its_review_past_the_deadline():
    run = Driver(deadline=1010.0, review=True)
    run.step(Exited(0)), run.idle(20, WORKING), run.ask("approve")
    assert run.status == 0


REPORTS = {
    "a message": lambda run, cost: run.step(Heard(cost=cost)),
    "a verdict": lambda run, cost: run.report(replace(WORKING, cost=cost)),
    "the last output": lambda run, cost: run.step(Exited(1, cost=cost)),
}


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_cost_adds_up_across_attempts(report):
    run = Driver(max_cost=0.3, restart=Restart.ON_FAILURE)
    for _ in range(3):  # 0.1 three times is not past 0.3
        run.step(Heard(cost=0.1)), run.step(Heard(cost=0.05)), run.crash(), run.timer()
    report(run, 0.1), wind_up(run)
    assert run.messages("over_budget") == ["has cost 0.4, over its cap of 0.3"]
    assert (run.status, run.life.attempt) == (124, 4)


@pytest.mark.parametrize("ends", [True, False])
def test_a_cap_with_nothing_to_go_by_is_said_once(ends):
    run, told = Driver(max_cost=5.0), Driver(max_cost=5.0)
    told.step(Heard(cost=0.0))
    for each in run, told:
        each.step(Exited(0)) if ends else each.idle(700, WORKING)
    assert (run.kinds(*ALERTS), told.kinds(*ALERTS)) == (["cost_unknown"], [])


def test_too_much_memory_is_restarted_within_the_guards_and_then_ends_the_run():
    run = Driver(max_memory=100, restart=Restart.ON_FAILURE, max_restarts=1)
    assert run.step(Tick(memory=100)) == []
    run.step(Tick(memory=101)), wind_up(run), run.timer()
    assert (run.life.attempt, (run.outcome == "over_budget")) == (2, False)
    run.step(Tick(memory=101)), wind_up(run)
    assert (run.status, (run.outcome == "over_budget")) == (124, True)


def test_work_that_finishes_while_its_memory_is_looked_at_is_not_run_again():
    run = Driver(max_memory=100, restart=Restart.ON_FAILURE)
    run.step(Tick(memory=101)), run.step(Exited(0))
    assert (run.status, run.life.attempt) == (0, 1)


def test_a_stop_that_came_first_stands():
    run = Driver(deadline=1001.0)
    run.ask("stop"), run.idle(2, WORKING), wind_up(run), run.step(TreeGone())
    assert (run.status, run.kinds("over_budget")) == (-15, [])
