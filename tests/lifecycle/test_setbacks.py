"""Outages, full contexts, calls that never return, and headless agents that never exit."""

import re

import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, DOUBT, STALLED, WORKING, Driver
from watchrun.core.agent import CARRY_ON, MESSAGE
from watchrun.core.events import ALERTS
from watchrun.core.lifecycle.effects import Action, Look, Press, Start
from watchrun.core.lifecycle.inputs import (
    Captured,
    Exited,
    GateFinished,
    Heard,
    Looked,
    Prompted,
    StdinSpent,
    Touched,
    TreeGone,
)
from watchrun.core.model import Activity, Cue, Hitch, Origin, Phase, Statement, Timeout
from watchrun.core.outcome import Outcome
from watchrun.core.policy import Restart

OFFLINE, TOO_LONG = "API Error: connection refused", "Prompt is too long"
TALKER = replace(
    AGENT, continue_keys=b"continue\r", compact_keys=b"/compact\r", anew=("agent", f"Do{MESSAGE}")
)
HEADLESS = replace(TALKER, interactive=False)
STUCK = replace(DOUBT, hitch=Hitch.STUCK, call="Bash: npm run dev", progress_age=900.0)
RETRYING = replace(
    STALLED, actionable=False, activity=Activity.WAITING_REMOTE, hitch=Hitch.RETRIES,
    timeout=Timeout("remote", 601, 600),
)  # fmt: skip


def night(agent=TALKER, **guards):
    usual = {"unattended": True, "restart": Restart.ON_STALL, "wait_for_limit": 3600.0}
    run = Driver(**usual | {"patience": 120.0, "described": agent} | guards)
    run.step(Heard(session="chat"))
    return run


def fail(run, text, code=1):
    run.step(Exited(code, said=run.said(Cue.ERROR, text).said))
    settle(run)


def settle(run):
    if run.life.phase is Phase.CAPTURING:
        run.step(Captured(run.life.attempt))
    if run.life.phase is Phase.TERMINATING:
        run.step(Exited(-15)), run.step(TreeGone())


def until_typed(run, found):
    """Gives the seconds that it took."""
    began, typed = run.now, len(run.all(Press))
    while len(run.all(Press)) == typed and run.life.phase is Phase.RUNNING:
        run.idle(1, found)
        assert run.now < began + 3600
    return run.now - began


@pytest.mark.parametrize(
    ("cue", "resets_in", "seconds"),
    [(Cue.LIMIT, None, 60), (Cue.ERROR, None, 30), (Cue.LIMIT, 60, 180)],
)
def test_the_time_that_is_named_is_the_time(cue, resets_in, seconds):
    run = night()
    run.report(found := run.said(cue, resets_in=resets_in))
    assert until_typed(run, found) == pytest.approx(seconds, abs=1.1)
    named = re.findall(r", in (\w+)", run.messages("limit_wait")[0])[-1]
    assert named == {30: "30s", 60: "1m", 180: "3m"}[seconds]


@pytest.mark.parametrize(("fails_after", "times_told"), [(1, 2), (180, 1)])
def test_an_agent_that_is_told_to_go_on_in_vain_gets_a_new_process(fails_after, times_told):
    run = night(max_restarts=0)
    while run.life.phase is Phase.RUNNING:
        until_typed(run, run.said(Cue.ERROR, OFFLINE))
        run.now += fails_after
    settle(run)
    assert (len(run.all(Press)), run.all(Start)[-1]) == (times_told, Start(resumes=True))
    assert (run.life.attempt, run.life.planned, run.kinds(*ALERTS)) == (2, 1, [])


@pytest.mark.parametrize(
    "guards", [{"restart": Restart.NO}, {"described": replace(TALKER, resume=())}]
)
def test_no_new_process_is_tried_where_that_is_forbidden_or_loses_the_conversation(guards):
    run = night(**guards)
    for _ in range(5):
        until_typed(run, run.said(Cue.ERROR, OFFLINE))
    assert run.life.phase is Phase.RUNNING and len(run.all(Press)) == 5


def test_errors_with_a_finished_turn_between_them_are_no_series():
    run = night()
    for _ in range(4):
        assert until_typed(run, run.said(Cue.ERROR, OFFLINE)) <= 32
        run.idle(1, run.said(Cue.DONE))


@pytest.mark.parametrize("code", [0, 1])
def test_exits_in_an_outage_are_no_restarts_and_end_with_the_limit(code):
    run = night(HEADLESS, max_restarts=0)
    while not run.outcome:
        run.now += 180  # of its own retries
        fail(run, OFFLINE, code)
        assert run.outcome or run.timer() <= 120
    assert (run.outcome, run.life.history) == (Outcome.GAVE_UP, ())
    assert 3600 <= run.now - 1180 <= 3900


@pytest.mark.parametrize(
    ("agent", "code", "text", "is_waited_out"),
    [
        (HEADLESS, 1, OFFLINE, True),
        (HEADLESS, 0, OFFLINE, False),
        (HEADLESS, 1, "no such tool", False),
        (replace(HEADLESS, name=""), 1, OFFLINE, False),
    ],
)
def test_an_outage_is_guessed_only_of_an_agent_that_fails(agent, code, text, is_waited_out):
    run = night(agent)
    run.step(Exited(code, error=Statement(Cue.ERROR, run.now, text, origin=Origin.GUESSED)))
    settle(run)
    assert bool(run.messages("limit_wait")) == is_waited_out


def test_an_agent_that_retries_for_ever_is_nudged_then_replaced_and_at_last_given_up_on():
    run = night()
    while not run.outcome:
        run.now += 600
        run.idle(5, RETRYING), settle(run)
    assert run.kinds("nudged", "renewing")[:4] == ["nudged", "renewing"] * 2
    assert (run.outcome, run.life.history) == (Outcome.GAVE_UP, ())
    assert 3600 <= run.now - 1000 <= 5000


def fill_up(run):
    if run.guards.converses:
        run.idle(5, run.said(Cue.ERROR, TOO_LONG)), settle(run)
    else:
        fail(run, TOO_LONG)
    if run.life.phase is Phase.BACKOFF:
        run.timer()


def test_a_full_context_is_compacted_and_the_agent_told_to_go_on():
    run = night()
    fill_up(run)
    run.idle(5, WORKING), run.idle(2, run.said(Cue.IDLE))
    compact, go_on = run.all(Press)
    assert (compact.keys, go_on.advice.text, run.life.attempt) == (b"/compact\r", CARRY_ON, 1)
    assert run.kinds("limit_wait", *ALERTS) == []


def test_an_agent_that_compacts_by_itself_is_left_to():
    run = night()
    run.idle(90, replace(run.said(Cue.ERROR, TOO_LONG), hitch=Hitch.AWAITS_REPLY))
    run.idle(5, WORKING)
    assert (run.all(Press), run.life.phase, run.kinds(*ALERTS)) == ([], Phase.RUNNING, [])


@pytest.mark.parametrize(("agent", "times"), [(TALKER, 2), (HEADLESS, 1)])
def test_then_a_fresh_conversation_follows_and_if_that_is_full_too_the_run_ends(agent, times):
    run = night(agent, max_restarts=0)
    for _ in range(times):
        fill_up(run)
    start = run.all(Start)[-1]
    assert (start.anew, start.resumes, run.life.session, run.life.planned) == (True, False, "", 1)
    fill_up(run)
    assert run.outcome is Outcome.GAVE_UP and "in a fresh conversation too" in run.life.ending.why
    assert run.kinds(*ALERTS) == ["gave_up"]


def test_a_fresh_conversation_is_told_of_the_changed_files_and_the_failed_gate():
    run = night(HEADLESS, gate="check", gate_rounds=5)
    run.step(Exited(0)), run.step(GateFinished(1)), run.step(TreeGone())
    run.obliging = False
    fail(run, TOO_LONG)
    run.step(Looked(run.all(Look)[-1].at, "tree", since_launch="tax.py"))
    assert run.timer() == 0
    advice = run.all(Start)[-1].advice
    assert advice.gate and "tax.py" in advice.text and '"check" failed' in advice.text


def test_a_fresh_conversation_that_has_worked_may_fill_up_again_but_not_for_ever():
    run = night(HEADLESS)
    while not run.outcome:
        fill_up(run), run.idle(130, WORKING)
    assert len(run.kinds("fresh_start")) == 10


def test_a_pause_does_not_bring_the_full_conversation_back():
    run = night(HEADLESS)
    fail(run, TOO_LONG)
    run.ask("pause"), run.ask("resume"), run.step(TreeGone())
    assert run.all(Start)[-1].anew


def test_a_conversation_is_not_left_on_one_guess():
    run = night(HEADLESS)
    for _ in range(2):
        run.step(Exited(1, error=Statement(Cue.ERROR, run.now, TOO_LONG, origin=Origin.GUESSED)))
        settle(run), run.timer()
    assert [(it.resumes, it.anew) for it in run.all(Start)[1:]] == [(True, False), (False, True)]


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_task_that_was_typed_is_typed_again_if_it_is_known_in_full(is_cut):
    run = night(replace(TALKER, anew=("agent",), compact_keys=b""))
    run.step(Touched(run.now)), run.step(Prompted())
    is_cut or run.step(Prompted("Split the module"))
    run.now += 20
    fill_up(run)
    if is_cut:
        assert run.outcome is Outcome.GAVE_UP and "not known" in run.life.ending.why
    else:
        run.idle(2, run.said(Cue.IDLE))
        assert run.all(Press)[-1].advice.prompts == ("Split the module",)


def test_a_task_that_was_piped_is_given_to_the_fresh_conversation():
    run = night(HEADLESS, takes_input=False)
    run.step(Prompted()), run.step(Prompted("Split the module")), run.step(StdinSpent())
    fill_up(run)
    assert run.all(Start)[-1].advice.prompts == ("Split the module",)


def test_a_stuck_call_is_interrupted_and_named_and_if_that_fails_the_agent_is_resumed():
    run = night()
    run.idle(115, STUCK)
    (press,) = run.all(Press)
    assert press.keys == b"\x1b" and '"Bash: npm run dev"' in press.advice.text
    assert run.life.phase is Phase.RUNNING
    run.idle(10, replace(STUCK, call=""))
    assert run.life.phase is Phase.CAPTURING


@pytest.mark.parametrize(
    "found",
    [replace(STUCK, hitch=None), replace(RETRYING, hitch=None, call="Bash: make")],
    ids=["undecided", "suspected"],
)
def test_a_call_that_has_shown_work_is_left_alone(found):
    run = night()
    run.idle(300, found)
    assert (run.all(Press), run.life.phase) == ([], Phase.RUNNING)


@pytest.mark.parametrize(
    ("agent", "found", "is_resumed"),
    [
        (HEADLESS, STUCK, True),
        (HEADLESS, replace(STUCK, call=""), False),
        (replace(HEADLESS, resume=()), STUCK, False),
    ],
)
def test_a_headless_agent_is_interrupted_only_by_resuming_it(agent, found, is_resumed):
    run = night(agent)
    run.idle(1, found), run.step(Captured(1)), run.idle(1, found), settle(run)
    assert (run.life.phase is Phase.BACKOFF) == is_resumed
    assert not is_resumed or "npm run dev" in run.life.advice.text


@pytest.mark.parametrize(("hitch", "seconds"), [(None, 120), (Hitch.AWAITS_REPLY, 720)])
def test_a_headless_agent_that_has_finished_and_stays_is_gated(hitch, seconds):
    run = night(HEADLESS, gate="check", gate_rounds=5)
    done = replace(run.said(Cue.DONE), hitch=hitch)
    run.idle(seconds - 1, done)
    assert Action.RUN_GATE not in run.effects
    run.idle(3, done), run.step(GateFinished(0)), run.idle(3, done), settle(run)
    assert (run.outcome, run.kinds(*ALERTS)) == (Outcome.PASSED, [])


@pytest.mark.parametrize(("is_fed", "rounds"), [(False, 0), (True, 5)])
def test_with_no_gate_or_with_more_to_come_on_its_stdin_it_only_alerts(is_fed, rounds):
    run = night(replace(HEADLESS, is_fed=is_fed), gate="check" * bool(rounds), gate_rounds=rounds)
    run.idle(200, run.said(Cue.DONE))
    assert (run.life.phase, run.kinds("gate_started", *ALERTS)) == (Phase.RUNNING, ["needs_input"])


def test_a_headless_agent_that_is_stuck_outside_any_call_is_resumed_as_in_an_outage():
    run = night(replace(HEADLESS, hooked=True), max_restarts=0)
    while not run.outcome:
        run.now += 900
        run.idle(1, replace(STUCK, call="")), settle(run)
    assert (run.outcome, len(run.kinds("renewing"))) == (Outcome.GAVE_UP, 3)


def test_a_piped_task_whose_conversation_is_lost_is_not_started_without_it():
    run = night(replace(HEADLESS, lost_statuses=(42,)))
    run.step(StdinSpent()), run.crash(code=42)
    assert run.outcome is Outcome.GAVE_UP and "piped input" in run.life.ending.why


def test_a_headless_agents_error_needs_no_person_while_it_may_be_retrying():
    run = night(HEADLESS)
    run.idle(100, error := run.said(Cue.ERROR, OFFLINE))
    assert run.kinds(*ALERTS) == []
    run.idle(30, error)
    assert run.kinds(*ALERTS) == ["needs_input"]


@pytest.mark.parametrize(("hitch", "phase"), [(Hitch.AWAITS_REPLY, "backoff"), (None, "running")])
def test_with_no_gate_a_request_that_hangs_after_its_turn_is_still_a_hang(hitch, phase):
    run = night(HEADLESS)
    run.idle(715, done := replace(run.said(Cue.DONE), hitch=hitch))
    assert run.life.phase is Phase.RUNNING
    run.idle(6, done), run.step(Captured(1)), run.idle(1, done), settle(run)
    assert run.life.phase == phase


def test_a_reset_that_had_passed_when_it_was_named_is_not_tried_at_once():
    run = night(HEADLESS)
    run.step(Exited(1, said=run.said(Cue.LIMIT, resets_in=-20).said)), settle(run)
    assert run.timer() == 60


def test_an_exit_0_after_any_other_error_is_no_finished_turn():
    run = night(HEADLESS, gate="check", gate_rounds=5, max_restarts=2)
    while not run.outcome:
        fail(run, "the model made a malformed call", code=0)
        run.outcome or run.timer()
    assert (run.outcome, run.life.attempt) == (Outcome.GAVE_UP, 3)
    assert Action.RUN_GATE not in run.effects and "malformed" in run.life.ending.why


@pytest.mark.parametrize(
    ("is_answered", "found", "is_gated"),
    [
        (True, replace(STUCK, call=""), True),
        (False, replace(STUCK, call=""), False),
        (True, replace(STUCK, call="", activity=Activity.WAITING_REMOTE), False),
        (True, STUCK, False),
    ],
    ids=["finished", "no answer", "a request", "a call"],
)
def test_a_headless_agent_without_hooks_is_gated_once_it_is_idle(is_answered, found, is_gated):
    run = night(HEADLESS, gate="check", gate_rounds=5)
    run.step(Heard(is_answered=is_answered)), run.idle(125, found)
    assert (Action.RUN_GATE in run.effects) == is_gated


@pytest.mark.parametrize(("goes_on", "phase"), [(False, "backoff"), (True, "running")])
def test_a_full_context_that_a_hook_tells_of_stands_whatever_is_printed(goes_on, phase):
    run = night(replace(HEADLESS, hooked=True))
    run.step(Heard(Statement(Cue.ERROR, run.now, TOO_LONG))), run.idle(1, WORKING)
    if goes_on:
        run.step(Heard(Statement(Cue.WORKING, run.now)))
    run.idle(5, WORKING), settle(run)
    assert run.life.phase == phase


@pytest.mark.parametrize(
    ("tokens", "error", "is_waited_out"),
    [
        (9, "Das Modell ruht", True),
        (None, "Das Modell ruht", False),
        (9, "400 no such tool", False),
    ],
)
def test_a_model_that_has_stopped_answering_is_waited_for(tokens, error, is_waited_out):
    run = night(HEADLESS, max_restarts=2)
    run.step(Heard(tokens=tokens))
    while not run.outcome and run.life.attempt < 6:
        fail(run, error, code=1)
        run.outcome or run.timer()
    assert (not run.outcome) == is_waited_out
