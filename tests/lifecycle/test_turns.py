"""The gate at the end of a turn, and its rounds."""

import signal

import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, MENU, PASSWORD, STALLED, WORKING, Driver
from watchrun.core.events import ALERTS
from watchrun.core.lifecycle.effects import Action, Flow, Press, Start
from watchrun.core.lifecycle.inputs import (
    Exited,
    GateFinished,
    Heard,
    Interrupted,
    Signalled,
    StdinSpent,
    Struck,
    Touched,
    TreeGone,
    Withheld,
)
from watchrun.core.model import Cue, Gate, Obstacle, Phase, Reader
from watchrun.core.policy import Restart


def gated(rounds=3, **guards):
    return Driver(gate="pytest -q", gate_rounds=rounds, **guards)


def finish_gate(run, status):
    run.step(GateFinished(status))


def turn(run, status):
    """A turn ends, its gate gives `status`, and the worker still waits."""
    run.now += 5
    done = run.said(Cue.DONE, "all done")
    run.report(done), finish_gate(run, status), run.idle(2, done)
    return done


def test_a_failure_is_typed_back_and_a_pass_ends_the_run_with_0():
    run = gated()
    turn(run, 1)
    (typed,) = run.all(Press)
    assert typed.advice.gate and "round 1 of 3" in typed.advice.text
    assert run.life.current.check is Gate.PENDING
    turn(run, 0), run.crash(code=-15)
    assert (run.status, run.life.ending.why) == (0, "finished its turn, and passed its gate")
    assert (run.kinds(*ALERTS), run.life.rounds, run.life.message) == ([], 2, "all done")


def test_the_last_failure_ends_the_run_with_the_gates_status():
    run = gated(2)
    turn(run, 7), turn(run, 7), run.crash(code=0)
    assert (run.status, run.life.current.check, len(run.all(Press))) == (7, Gate.FAILED, 1)
    assert run.messages("gate_failed") == ["the gate failed (exited 7) in the last of 2 rounds"]


def test_one_turn_is_gated_once_and_a_worker_that_ignores_it_is_reported():
    run = gated()
    run.idle(30, turn(run, 1))
    assert run.effects.count(Action.RUN_GATE) == 1
    assert run.kinds(*ALERTS) == ["needs_input"]


@pytest.mark.parametrize("cue", [Cue.ASKS, Cue.ERROR, Cue.LIMIT, Cue.WORKING])
def test_a_turn_that_ends_otherwise_is_not_finished(cue):
    run = gated()
    run.idle(5, run.said(cue))
    assert Action.RUN_GATE not in run.effects


@pytest.mark.parametrize(
    "guards", [{"rounds": 0}, {"described": replace(AGENT, interactive=False)}]
)
def test_without_rounds_or_a_conversation_the_gate_waits_for_the_exit(guards):
    run = gated(**guards)
    run.idle(5, run.said(Cue.DONE))
    assert Action.RUN_GATE not in run.effects
    assert Action.RUN_GATE in run.step(Exited(0))


OVERTAKERS = {
    "a person": lambda run: run.step(Touched(run.now)),
    "a new turn": lambda run: run.step(Heard(run.said(Cue.WORKING).said)),
    "progress": lambda run: run.report(WORKING),
    "a pause": lambda run: run.ask("pause"),
    "a stop": lambda run: run.ask("stop"),
    "an interrupt": lambda run: run.step(Interrupted(signal.SIGINT)),
    "a signal": lambda run: run.step(Signalled(signal.SIGTERM)),
}


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("overtake", OVERTAKERS.values(), ids=OVERTAKERS)
def test_a_gate_that_is_overtaken_decides_nothing(overtake, finished, status):
    run = gated()
    run.report(done := run.said(Cue.DONE))
    late = GateFinished(status)
    if finished:
        run.step(late)
    run.now += 1
    overtake(run), run.step(late), run.idle(2, done)
    assert (Action.END_GATE in run.effects) is not finished
    assert (run.life.rounds, run.all(Press), run.kinds("gate_passed")) == (0, [], [])


def test_a_verdict_from_before_the_gates_end_cannot_settle_it():
    run = gated()
    run.report(done := run.said(Cue.DONE))
    run.now += 5
    early = run.verdict(done)
    finish_gate(run, 0), run.step(early)
    assert run.life.phase is Phase.RUNNING


def test_a_hand_back_that_a_pause_holds_up_is_finished_after_it_and_counts_once():
    run = gated(obliging=False)
    done, at = turn(run, 1), run.now
    run.ask("pause"), run.idle(100, done), run.ask("resume"), run.idle(3, done)
    assert (run.all(Flow), run.kinds("gate_returned")) == ([Flow.HOLD, Flow.GO], [])
    run.step(Struck(at, read=False))
    assert (run.life.rounds, run.kinds("gate_returned")) == (0, [])
    run.step(Struck(at)), run.idle(3, done)
    assert (run.life.rounds, len(run.all(Press)), len(run.kinds("gate_returned"))) == (1, 1, 1)


def test_a_hand_back_that_the_relay_held_back_spends_no_round_and_is_tried_again():
    run = gated(obliging=False)
    done = turn(run, 1)
    run.step(Withheld(run.now, "nothing has read them")), run.idle(3, done)
    finish_gate(run, 1), run.idle(10, done)
    assert "nothing has read them" in run.messages("needs_input")[0]
    run.idle(20, done)
    assert (run.life.rounds, len(run.all(Press)), run.kinds("gate_returned")) == (0, 2, [])


def test_a_message_on_which_no_turn_has_started_goes_to_the_next_attempt():
    for starts in (True, False):
        run = gated(restart=Restart.ON_FAILURE)
        turn(run, 1)
        if starts:
            run.step(Heard(run.said(Cue.WORKING).said))
        run.crash(), run.timer()
        assert (run.all(Start)[-1].advice is None) is starts


@pytest.mark.parametrize(
    ("reader", "obstacle", "why"),
    [
        (Reader(shell="sh"), None, "sh has the keyboard"),
        (Reader(frozenset({(7, "/bin/agent"), (9, "/bin/ftp")})), None, "another program"),
        (Reader(frozenset({(7, "/bin/ftp")})), None, "another program"),
        (Reader(only_scripts=True), None, "another program"),
        (None, Obstacle.QUESTION, "asked something else"),
    ],
)
def test_a_failure_goes_only_to_the_reader_and_the_prompt_of_its_turn(reader, obstacle, why):
    run = gated()
    run.report(done := run.said(Cue.DONE)), finish_gate(run, 1)
    own, run.reader = run.reader, reader or run.reader
    run.idle(100, replace(done, obstacle=obstacle))
    (alert,) = run.messages("needs_input")
    assert why in "".join([alert, *run.messages("not_typed")]) and run.all(Press) == []
    run.reader = own
    run.report(done)
    assert len(run.all(Press)) == 1


def test_a_worker_that_never_reads_hears_of_the_gate_in_its_next_attempt():
    run = gated(patience=30.0)
    run.report(done := run.said(Cue.DONE)), finish_gate(run, 1)
    run.idle(31, replace(done, obstacle=Obstacle.DEAF)), run.crash(code=-15)
    assert run.all(Start)[-1].advice.gate and run.all(Press) == []


def test_an_exit_during_the_gate_runs_it_anew_once_the_old_one_is_gone():
    run = gated(obliging=False)
    run.report(run.said(Cue.DONE)), run.step(Exited(0))
    assert run.effects.count(Action.RUN_GATE) == 1
    assert Action.RUN_GATE in run.step(GateFinished(0)) and run.outcome is None
    finish_gate(run, 0)
    assert run.status == 0


@pytest.mark.parametrize("prompt", [MENU, PASSWORD])
def test_a_failure_waits_until_a_menu_or_a_password_prompt_has_gone(prompt):
    run = gated()
    done = run.said(Cue.DONE)
    run.report(done), finish_gate(run, 1), run.idle(20, replace(done, prompt=prompt))
    assert (run.all(Press), run.kinds(*ALERTS)) == ([], ["needs_input"])
    run.report(done)
    assert len(run.all(Press)) == 1


def test_a_gate_that_hangs_is_killed_and_handed_back():
    run = gated(gate_timeout=60.0, restart=Restart.ON_STALL)
    run.idle(62, run.said(Cue.DONE, base=STALLED))
    assert Action.END_GATE in run.effects[: run.effects.index(run.all(Press)[0])]
    assert "timed out after 1m" in run.all(Press)[0].advice.text


def test_a_worker_gets_a_moment_to_exit_by_itself():
    run = gated()
    run.report(done := run.said(Cue.DONE)), finish_gate(run, 0), run.idle(1, done)
    assert Action.TERM_TREE not in run.effects


def test_a_pass_still_needs_its_review():
    run = gated(review=True)
    turn(run, 0), run.crash(code=-15)
    assert run.life.phase is Phase.REVIEWING
    run.ask("approve")
    assert run.status == 0


@pytest.mark.parametrize("in_gate", [True, False])
def test_an_agent_that_takes_ctrl_c_with_an_exit_0_was_stopped(in_gate):
    run = gated()
    run.idle(1, run.said(Cue.DONE) if in_gate else WORKING)
    run.now += 1
    run.step(Interrupted(signal.SIGINT)), run.step(Exited(0))
    assert (run.outcome, run.status) == ("stopped", -signal.SIGINT)


def test_a_stop_cannot_undo_a_pass():
    run = gated()
    turn(run, 0), run.ask("stop"), run.crash(code=-15)
    assert run.status == 0


@pytest.mark.parametrize("exits", [True, False])
def test_a_worker_that_cannot_be_told_gets_a_new_attempt_that_is_no_restart(exits):
    run = gated(takes_input=False, max_restarts=0)
    if exits:
        run.step(Exited(0)), finish_gate(run, 1), run.step(TreeGone())
    else:
        turn(run, 1), run.crash(code=-15)
    assert run.all(Start)[-1].advice.gate and run.all(Press) == []
    assert (run.life.attempt, run.life.planned, run.life.history) == (2, 1, ())


def test_spent_input_allows_no_second_round_unless_the_conversation_resumes():
    for agent, ended in ((replace(AGENT, resume=()), True), (AGENT, False)):
        run = gated(described=agent)
        run.step(StdinSpent()), run.step(Heard(session="s1"))
        run.step(Exited(0)), finish_gate(run, 3)
        assert (run.status == 3) is ended
