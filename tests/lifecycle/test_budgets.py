import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, STALLED, WORKING, Driver
from watchrun.core.agent import Counted, OwnCap
from watchrun.core.events import ALERTS
from watchrun.core.lifecycle.effects import Action
from watchrun.core.lifecycle.inputs import Captured, Exited, Heard, Tick, TreeGone
from watchrun.core.model import Cue, Phase, Statement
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
    assert run.messages("over_budget") == ["has cost $0.40, over its cap of $0.30"]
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


def test_tokens_add_up_across_attempts():
    run = Driver(max_tokens=2000, restart=Restart.ON_FAILURE)
    for _ in range(2):
        run.step(Heard(tokens=1000)), run.crash(), run.timer()
    run.step(Heard(tokens=1)), run.step(Tick()), wind_up(run)
    assert run.messages("over_budget") == ["has used 2,001 tokens, over its cap of 2,000"]
    assert (run.status, run.life.attempt) == (124, 3)


def test_a_cost_is_named_in_the_currency_that_it_came_in():
    run = Driver(max_cost=0.003)
    run.step(Heard(cost=0.004, currency="€")), run.step(Tick())
    assert run.messages("over_budget") == ["has cost €0.004, over its cap of €0.003"]


def test_an_idle_cap_is_no_alert_beside_one_that_works():
    alone, both = Driver(max_tokens=9), Driver(max_cost=5.0, max_tokens=9)
    both.step(Heard(tokens=1))
    alone.step(Exited(0)), both.step(Exited(0))
    assert "--max-tokens has had no effect" in alone.messages("cost_unknown")[0]
    assert not both.kinds(*ALERTS)


TURNS = OwnCap("--turns", True, 5, Counted.REQUESTS, "--turns", ("^Out of turns$",), (53,))
MONEY = OwnCap("--budget", True, 5, Counted.COST, "--budget")


def capped(cap, **guards):
    run = Driver(described=replace(AGENT, interactive=False, caps=(cap,)), **guards)
    run.step(Heard(session="s"))
    return run


@pytest.mark.parametrize(("code", "words"), [(53, ""), (1, "Out of turns")])
def test_an_agent_that_meets_its_own_cap_is_not_started_again(code, words):
    run = capped(TURNS, restart=Restart.ON_FAILURE)
    run.step(Exited(code, said=Statement(Cue.FATAL, run.now, words) if words else None))
    run.step(TreeGone())
    assert (run.status, run.messages("over_budget")) == (124, ["has used up its --turns of 5"])


def test_an_agent_that_stays_open_at_its_own_cap_is_over_its_budget():
    run = capped(TURNS)
    run.step(Heard(Statement(Cue.FATAL, run.now, "Out of turns"))), run.idle(5, WORKING)
    assert run.messages("over_budget") == ["has used up its --turns of 5"]


@pytest.mark.parametrize(
    ("cap", "usage", "attempts", "why"),
    [
        (TURNS, Heard(tokens=9, requests=2), 3, "has used up its --turns of 5"),
        (MONEY, Heard(tokens=9, cost=2.5), 2, "has used up its --budget of $5.00"),
        (MONEY, Heard(tokens=9), 1, "has not told how much of its --budget is left"),
        (OwnCap("--time", True), Heard(), 1, "has not told how much of its --time is left"),
    ],
)
def test_restarts_do_not_renew_its_own_cap(cap, usage, attempts, why):
    run = capped(cap, restart=Restart.ON_FAILURE)
    for _ in range(attempts - 1):
        run.step(usage), run.crash(), run.timer()
    run.step(usage), run.crash()
    assert (run.status, run.life.attempt) == (124, attempts)
    assert run.messages("over_budget")[0].startswith(why)


def test_an_attempt_that_got_no_answer_has_used_none_of_its_cap():
    run = capped(MONEY, restart=Restart.ON_FAILURE)
    run.crash(), run.timer()
    assert (run.life.attempt, run.life.ending) == (2, None)


def test_a_cap_that_no_flag_lowers_is_kept_for_the_agent():
    run = capped(replace(TURNS, flag=""), restart=Restart.ON_FAILURE)
    run.step(Heard(requests=4)), run.crash(), run.timer()
    run.step(Heard(requests=1)), run.step(Tick())
    assert run.life.ending is None
    run.step(Heard(requests=2)), run.step(Tick())
    assert run.life.ending.outcome == "over_budget"
