import signal

import pytest
from msgspec.structs import replace

from lifecycle.driver import ASKING, DOUBT, STALLED, THINKING, WORKING, Driver
from watchrun.core.lifecycle.effects import Action, Forward, Press, Start
from watchrun.core.lifecycle.inputs import (
    Captured,
    Continued,
    Exited,
    Interrupted,
    Signalled,
    StdinSpent,
    Suspended,
    TreeGone,
)
from watchrun.core.model import Phase
from watchrun.core.policy import Restart

DAY = 86400.0


def eager(**guards):
    return Driver(restart=Restart.ON_STALL, **guards)


def test_backoff_doubles_up_to_its_limit():
    run, delays = eager(max_restarts=99), []
    for _ in range(7):
        run.crash()
        delays.append(run.timer())
    assert delays == [1, 2, 4, 8, 16, 30, 30]


def test_backoff_starts_over_once_an_attempt_outlives_the_window():
    run, delays = eager(), []
    for lifetime in (1, 299, 301):
        run.crash(after=lifetime)
        delays.append(run.timer())
    assert delays == [1, 2, 1]


def test_thousands_of_restarts_do_not_overflow_the_backoff():
    run = eager(restart_window=10.0)
    for _ in range(2000):
        run.crash()
        delay = run.timer()
    assert delay == 30


@pytest.mark.parametrize("lifetime", [0, 3, 40])
def test_a_crash_loop_ends_in_giving_up_with_the_workers_status(lifetime):
    run = eager()
    for _ in range(5):
        run.crash(lifetime, code=9)
        run.timer()
    run.crash(lifetime, code=9)
    assert (run.life.phase, run.status, run.life.attempt) == (Phase.ENDED, 9, 6)
    assert run.life.ending.why == "exited 9; gave up after 5 restarts in 5m"
    assert run.kinds("gave_up") == ["gave_up"]


def test_the_window_slides():
    run = eager(max_restarts=1)
    for _ in range(20):
        run.crash(after=301)
        run.timer()
    assert run.life.attempt == 21


def test_a_restart_counts_from_when_it_happened_not_from_when_it_was_due():
    run = eager(max_restarts=1)
    run.crash()
    run.life = replace(run.life, deadline=run.now + DAY)
    run.timer()
    run.crash(after=1)
    assert run.outcome == "gave_up"


def test_a_restart_that_a_person_asks_for_is_not_counted_or_delayed():
    run = eager(max_restarts=1)
    for _ in range(5):
        run.ask("restart")
        run.step(Captured(run.life.attempt))
        run.crash(code=-15)
    run.crash()
    assert (run.life.phase, run.life.attempt, run.timer()) == (Phase.BACKOFF, 6, 1)


def test_a_stall_is_captured_confirmed_terminated_killed_and_restarted():
    run = eager()
    run.stall_until_confirming()
    run.report(STALLED)
    assert run.timer() == 10
    run.crash(code=-9)
    run.timer()
    assert [each for each in run.effects if isinstance(each, Action | Start)] == [
        Start(), Action.CAPTURE, Action.TERM_TREE, Action.KILL_TREE, Start(resumes=True),
    ]  # fmt: skip


def test_giving_up_on_a_stall_ends_the_tree_and_exits_124():
    run = eager(max_restarts=0)
    run.stall_until_confirming()
    run.report(STALLED)
    run.crash(code=-15)
    assert (run.status, (run.outcome == "gave_up")) == (124, True)


@pytest.mark.parametrize(
    "assessment",
    [WORKING, ASKING, THINKING, DOUBT,
     replace(STALLED, actionable=False)],
)  # fmt: skip
def test_only_an_actionable_stall_is_acted_on_and_it_must_hold_twice(assessment):
    run = eager()
    run.report(assessment)
    assert run.life.phase is Phase.RUNNING
    run.stall_until_confirming()
    run.report(assessment)
    assert (run.life.phase, run.kinds()[-1]) == (Phase.RUNNING, "restart_cancelled")
    assert Action.TERM_TREE not in run.effects


def test_a_verdict_from_before_the_capture_confirms_nothing():
    run = eager()
    early = run.verdict(STALLED)
    run.stall_until_confirming()
    run.step(early)
    run.timer()
    assert run.life.phase is Phase.RUNNING
    assert Action.TERM_TREE not in run.effects


@pytest.mark.parametrize("policy", [Restart.NO, Restart.ON_FAILURE])
def test_a_stall_is_left_alone_unless_asked(policy):
    run = Driver(restart=policy)
    run.report(STALLED)
    assert run.life.phase is Phase.RUNNING


@pytest.mark.parametrize("code", [0, -signal.SIGINT, 130, -signal.SIGQUIT, -signal.SIGPIPE, 141])
def test_an_end_that_somebody_wished_is_final(code):
    run = eager()
    run.crash(code=code)
    assert (run.life.phase, run.status) == (Phase.ENDED, code)


@pytest.mark.parametrize(
    "event", [Interrupted(signal.SIGINT), Signalled(signal.SIGTERM), Signalled(signal.SIGHUP)]
)
def test_a_failure_after_a_signal_to_end_is_final(event):
    run = eager()
    run.step(event)
    run.report(STALLED)
    run.crash(after=5, code=1)
    assert (run.life.phase, run.status) == (Phase.ENDED, 1)


def test_ctrl_c_long_ago_excuses_no_failure():
    run = eager()
    run.step(Interrupted(signal.SIGINT))
    run.crash(after=3600)
    assert run.life.phase is Phase.BACKOFF


def test_ctrl_c_during_the_backoff_ends_the_run():
    run = eager()
    run.crash(code=4)
    run.step(Interrupted(signal.SIGINT))
    assert (run.life.phase, run.status) == (Phase.ENDED, 4)


def test_a_pause_drops_a_restart_that_was_under_way():
    run = eager()
    run.stall_until_confirming()
    pending = run.verdict(STALLED)
    run.ask("pause"), run.ask("resume")
    run.step(pending)
    assert (run.life.phase, run.life.deadline) == (Phase.RUNNING, None)
    assert Action.TERM_TREE not in run.effects


@pytest.mark.parametrize("order", [("crash", "pause"), ("pause", "crash")])
def test_a_paused_run_gets_its_next_attempt_only_when_resumed(order):
    run = eager()
    for what in order:
        run.crash() if what == "crash" else run.ask("pause")
    assert (run.life.phase, run.life.deadline) == (Phase.HELD, None)
    run.ask("resume")
    run.step(TreeGone())
    assert (run.life.phase, run.life.attempt) == (Phase.RUNNING, 2)


def test_a_signal_to_end_wakes_a_paused_run_and_another_does_not():
    run = eager()
    run.ask("pause")
    assert run.step(Signalled(signal.SIGUSR1)) == [Forward(signal.SIGUSR1)]
    assert run.step(Signalled(signal.SIGTERM))[:2] == [Forward(signal.SIGTERM), Action.THAW]


def test_fg_does_not_end_a_pause():
    run = eager()
    run.step(Suspended())
    run.ask("pause")
    run.step(Continued())
    assert run.life.phase is Phase.PAUSED


def test_a_stop_overtakes_a_restart_but_not_the_other_way_round():
    run = eager()
    run.ask("restart")
    assert run.ask("stop") == ""
    assert "already being stopped" in run.ask("restart")
    run.step(Captured(1))
    run.crash(code=-15)
    assert (run.life.phase, run.life.attempt) == (Phase.ENDED, 1)


def test_what_a_failed_worker_left_is_captured_and_ended_before_the_next():
    run = eager()
    assert Action.CAPTURE in run.step(Exited(1, leftovers=True))
    assert run.step(Captured(1)) == [Action.TERM_TREE]


def test_spent_input_means_no_restart_after_a_failure():
    run = eager()
    run.step(StdinSpent())
    run.crash()
    assert run.life.phase is Phase.ENDED
    assert "piped input" in run.life.ending.why


def test_spent_input_leaves_a_stall_running_and_recovery_takes_back_the_giving_up():
    run = eager()
    run.step(StdinSpent())
    run.report(STALLED, STALLED)
    assert (run.life.phase, run.kinds("gave_up")) == (Phase.RUNNING, ["gave_up"])
    run.report(WORKING)
    run.step(Exited(0))
    assert (run.status, (run.outcome == "gave_up")) == (0, False)


def test_a_nudge_comes_first_and_gets_one_window():
    run = eager(nudge=b"\x1b", patience=30.0)
    assert Press(b"\x1b") in run.report(STALLED)
    run.now += 29
    assert run.report(STALLED) == []
    run.now += 1
    assert run.report(STALLED) == [Action.CAPTURE]


def test_a_nudge_that_helped_is_tried_again_at_the_next_stall():
    run = Driver(nudge=b"\x1b")
    run.report(STALLED, DOUBT, STALLED)
    run.idle(5, WORKING), run.report(STALLED)
    assert len(run.all(Press)) == 2
