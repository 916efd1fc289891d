"""Usage limits, errors and dead ends."""

import signal

import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, ASKING, MENU, STALLED, WORKING, Driver
from watchrun.core.events import ALERTS
from watchrun.core.lifecycle.effects import Action, Press
from watchrun.core.lifecycle.inputs import (
    Captured,
    Exited,
    Heard,
    Interrupted,
    Tick,
    Touched,
    TreeGone,
)
from watchrun.core.model import Cue, Origin, Phase
from watchrun.core.policy import Restart

HOUR = 3600.0


def patient(**guards):
    return Driver(**{"wait_for_limit": HOUR, "continue_keys": b"go on\r", "patience": 30} | guards)


def exit_on(run, cue, code=1, **details):
    run.step(Exited(code, said=run.said(cue, "out of quota", **details).said))
    if run.life.phase is Phase.TERMINATING:
        run.step(TreeGone())


def test_it_is_continued_once_and_only_after_its_own_chance():
    run = patient(restart=Restart.ON_STALL)
    limit = run.said(Cue.LIMIT, "out of quota", resets_in=100, base=STALLED)
    run.idle(129, limit)
    assert (run.all(Press), run.life.phase, run.kinds(*ALERTS)) == ([], Phase.RUNNING, [])
    run.idle(20, limit)
    assert (run.all(Press), run.life.phase) == ([Press(b"go on\r")], Phase.RUNNING)
    run.idle(15, limit)
    assert (len(run.all(Press)), run.life.phase) == (1, Phase.CAPTURING)


def test_one_that_goes_on_by_itself_is_left_alone():
    run = patient()
    run.idle(120, run.said(Cue.LIMIT, resets_in=100)), run.idle(60, WORKING)
    assert (run.all(Press), run.messages("limit_over")) == ([], ["went on by itself"])


@pytest.mark.parametrize("away", ["asleep", "paused"])
def test_a_reset_passes_while_it_is_away_but_its_own_chance_does_not(away):
    run = patient()
    run.report(limit := run.said(Cue.LIMIT, resets_in=1000))
    if away == "asleep":
        run.slept += 5000
    else:
        run.ask("pause"), run.idle(1100, limit), run.ask("resume")
    run.idle(29, limit)
    assert run.all(Press) == []
    run.idle(3, limit)
    assert len(run.all(Press)) == 1


def test_the_keys_wait_for_a_person_to_stop_typing():
    run = patient(patience=1)
    limit = run.said(Cue.LIMIT, resets_in=1)
    for _ in range(10):
        run.step(Touched(run.now)), run.idle(5, limit)
    assert run.all(Press) == []


@pytest.mark.parametrize(("keys", "typed"), [(b"continue\r", 0), (b"1", 1)])
def test_only_the_users_own_keys_are_typed_at_a_menu(keys, typed):
    run = patient(continue_keys=keys, described=replace(AGENT, continue_keys=b"continue\r"))
    run.idle(42, replace(run.said(Cue.LIMIT, resets_in=10), prompt=MENU))
    assert (len(run.all(Press)), len(run.kinds("needs_input"))) == (typed, 1 - typed)


def test_a_home_made_agent_with_turns_needs_no_keys_to_be_given():
    run = patient(continue_keys=b"", unattended=True)
    run.step(Heard(run.said(Cue.WORKING).said)), run.idle(42, run.said(Cue.LIMIT, resets_in=10))
    assert run.all(Press) == [Press(b"continue\r")]


def test_the_box_is_cleared_before_the_text():
    run = patient(patience=1, clear_keys=b"\x15")
    run.idle(5, run.said(Cue.LIMIT, resets_in=1))
    assert run.all(Press) == [Press(b"\x15go on\r")]


def test_a_limit_that_is_stated_twice_keeps_the_time_that_one_gave():
    run = patient()
    run.report(run.said(Cue.LIMIT, resets_in=600))
    run.idle(620, run.said(Cue.LIMIT))
    assert (run.all(Press), len(run.kinds("limit_wait"))) == ([], 1)


@pytest.mark.parametrize(
    ("cue", "minutes"),
    [(Cue.LIMIT, [1, 3, 7, 15, 30, 45, 60, 60]), (Cue.ERROR, [0.5, 1.5, 3.5, 5.5, 7.5])],
)
def test_with_no_reset_it_is_tried_less_and_less_often_and_not_for_ever(cue, minutes):
    run, times = patient(), []
    while not run.kinds("gave_up"):
        said, typed = run.said(cue), len(run.all(Press))
        while len(run.all(Press)) == typed and not run.kinds("gave_up"):
            run.idle(1, said)
        times.append(round((run.now - 1000) / 30) / 2)
    assert times[: len(minutes)] == minutes and times[-1] == 60
    assert run.life.phase is Phase.RUNNING


def test_a_limit_that_lasts_too_long_is_said_once_and_never_killed():
    run = patient(restart=Restart.ON_STALL)
    run.idle(100, run.said(Cue.LIMIT, "weekly limit", resets_in=2 * HOUR, base=STALLED))
    (why,) = run.messages("gave_up")
    assert "weekly limit" in why and "past the 1h" in why and run.life.phase is Phase.RUNNING


def test_without_the_flag_nothing_is_typed_or_waited_for():
    run = patient(wait_for_limit=0.0)
    run.idle(100, run.said(Cue.LIMIT, resets_in=1)), exit_on(run, Cue.LIMIT, resets_in=10)
    assert (run.all(Press), run.status) == ([], 1)


@pytest.mark.parametrize("code", [0, 1])
def test_an_exit_on_a_limit_waits_across_sleep_and_is_no_restart(code):
    run = patient(max_restarts=0)
    exit_on(run, Cue.LIMIT, code, resets_in=1000)
    run.slept += 900
    run.step(Tick())
    assert run.timer() == pytest.approx(100)
    assert (run.life.attempt, run.life.planned, run.life.history) == (2, 1, ())


def test_a_reset_that_keeps_proving_wrong_makes_no_busy_loop():
    run = patient()
    while run.life.phase is not Phase.ENDED:
        exit_on(run, Cue.LIMIT, resets_in=0)
        if run.life.phase is Phase.BACKOFF:
            run.timer()
    assert run.life.attempt < 20 and run.status == 1 and (run.outcome == "gave_up")


def test_an_exit_on_a_limit_that_lasts_too_long_is_not_retried():
    run = patient(restart=Restart.ON_FAILURE)
    exit_on(run, Cue.LIMIT, resets_in=2 * HOUR)
    assert (run.status, (run.outcome == "gave_up")) == (1, True)


@pytest.mark.parametrize("code", [0, 1])
def test_a_limit_that_the_worker_got_over_does_not_bring_it_back(code):
    run = patient()
    run.step(Heard(run.said(Cue.LIMIT).said)), run.idle(100, WORKING), run.step(Exited(code))
    assert run.status == code


@pytest.mark.parametrize("resets_in", [None, 60])
@pytest.mark.parametrize(
    ("how", "status"),
    [
        ({"origin": Origin.DECLARED}, None),
        ({"origin": Origin.DESCRIBED}, None),
        ({"origin": Origin.DESCRIBED, "followed": True}, 0),
        ({"origin": Origin.GUESSED}, 0),
    ],
)
def test_work_that_exits_0_is_run_again_only_if_a_sure_limit_was_its_last_word(
    how, status, resets_in
):
    run = patient(described=AGENT)
    exit_on(run, Cue.LIMIT, 0, resets_in=resets_in, **how)
    assert run.status == status


@pytest.mark.parametrize(("given", "typed"), [(b"", []), (b"go on\r", [Press(b"go on\r")])])
def test_a_guess_has_only_the_users_own_keys_typed(given, typed):
    run = patient(
        continue_keys=given, unattended=True, described=replace(AGENT, continue_keys=b"c")
    )
    run.idle(60, run.said(Cue.LIMIT, resets_in=10, origin=Origin.GUESSED))
    assert run.all(Press) == typed


@pytest.mark.parametrize(("origin", "status"), [(Origin.DECLARED, 124), (Origin.GUESSED, None)])
def test_an_unattended_run_ends_at_a_limit_that_resets_too_late(origin, status):
    run = patient(unattended=True)
    run.idle(5, run.said(Cue.LIMIT, resets_in=2 * HOUR, origin=origin))
    if run.life.phase is Phase.CAPTURING:
        run.step(Captured(1)), run.crash(code=0)
    assert (run.status, run.kinds("gave_up")) == (status, ["gave_up"])


@pytest.mark.parametrize(("works", "status"), [(0, 124), (5, 0)])
def test_a_worker_that_was_given_up_on_exits_0_only_after_real_work(works, status):
    run = patient()
    run.idle(5, run.said(Cue.LIMIT, resets_in=2 * HOUR)), run.idle(works, WORKING)
    run.step(Exited(0))
    assert run.status == status


def test_a_limit_is_continued_although_output_set_it_aside_for_a_while():
    run = patient()
    limit = run.said(Cue.LIMIT, resets_in=100)
    run.idle(20, limit), run.idle(5, WORKING), run.idle(110, limit)
    assert run.all(Press) == [Press(b"go on\r")]


def test_a_reset_that_is_named_late_replaces_the_guess():
    run = patient(patience=1)
    run.report(run.said(Cue.LIMIT)), run.idle(8, run.said(Cue.LIMIT, resets_in=5))
    assert len(run.all(Press)) == 1


def test_ctrl_c_at_a_limit_ends_the_run():
    run = patient()
    run.step(Interrupted(signal.SIGINT)), exit_on(run, Cue.LIMIT, 130, resets_in=10)
    assert run.status == 130


@pytest.mark.parametrize("declared", [True, False])
def test_a_dead_end_is_not_restarted_and_is_quoted(declared):
    run = Driver(restart=Restart.ON_FAILURE)
    said = run.said(Cue.FATAL, "the login has expired").said
    if declared:
        run.step(Heard(said)), run.idle(1, WORKING)
    run.step(Exited(3, said=None if declared else said))
    assert run.status == 3 and '"the login has expired"' in run.messages("gave_up")[0]


def test_a_worker_that_lingers_at_a_dead_end_is_ended_with_its_evidence():
    run = Driver(described=AGENT)
    run.idle(4, run.said(Cue.FATAL, "no credit"))
    assert Action.CAPTURE in run.effects
    run.step(Captured(1)), run.crash(code=-15)
    assert (run.status, run.kinds(*ALERTS)) == (124, ["gave_up"])


def test_a_dead_end_that_is_declared_during_a_restart_calls_it_off():
    run = Driver(restart=Restart.ON_STALL)
    run.stall_until_confirming(), run.report(STALLED)
    run.step(Heard(run.said(Cue.FATAL).said)), run.crash(code=-15)
    assert (run.outcome, run.life.attempt) == ("gave_up", 1)


def test_a_line_that_the_worker_goes_on_from_was_no_dead_end():
    run = Driver()
    run.idle(1, run.said(Cue.FATAL)), run.idle(10, WORKING)
    assert run.life.phase is Phase.RUNNING


def test_a_person_gets_time_to_log_in_again():
    run = Driver()
    run.step(Heard(run.said(Cue.FATAL).said))
    run.now += 1
    run.step(Touched(run.now)), run.idle(120, ASKING)
    run.step(Heard(run.said(Cue.WORKING).said)), run.idle(400, WORKING)
    assert run.life.phase is Phase.RUNNING


@pytest.mark.parametrize("guards", [{}, {"review": True}, {"gate": "true"}])
def test_a_dead_end_is_no_success_whatever_the_worker_exits_with(guards):
    run = Driver(**guards)
    exit_on(run, Cue.FATAL, 0)
    assert (run.outcome, run.status) == ("gave_up", 124)


@pytest.mark.parametrize(("code", "status"), [(78, 78), (-9, -9), (1, None)])
def test_listed_statuses_are_not_restarted(code, status):
    run = Driver(restart=Restart.ON_FAILURE, no_restart_on=(78, 137))
    run.step(Exited(code))
    assert (run.status, (run.outcome == "gave_up")) == (status, status is not None)
