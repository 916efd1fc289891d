"""The gate at the end of a turn, and its rounds."""

import signal

import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, ASKING, MENU, PASSWORD, STALLED, WORKING, Driver
from watchrun.core.lifecycle.episodes import ALERTS
from watchrun.core.lifecycle.state import (
    Action,
    Exited,
    GateFinished,
    Heard,
    Phase,
    Press,
    Signalled,
    Start,
    StdinSpent,
    Touched,
    TreeGone,
    Withheld,
)
from watchrun.core.model import Cue, Gate
from watchrun.core.policy import Answer, Restart


def gated(rounds=3, **guards):
    return Driver(gate="pytest -q", gate_rounds=rounds, **guards)


def finish_gate(run, status):
    run.step(GateFinished(run.life.attempt, status, run.life.gates_dropped))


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
    assert run.life.check is Gate.PENDING
    turn(run, 0), run.crash(code=-15)
    assert (run.life.status, run.life.note) == (0, "finished its turn, and passed its gate")
    assert (run.kinds(*ALERTS), run.life.rounds, run.life.message) == ([], 2, "all done")


def test_the_last_failure_ends_the_run_with_the_gates_status():
    run = gated(2)
    turn(run, 7), turn(run, 7), run.crash(code=0)
    assert (run.life.status, run.life.check, len(run.all(Press))) == (7, Gate.FAILED, 1)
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
    "a signal": lambda run: run.step(Signalled(signal.SIGTERM)),
}


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("overtake", OVERTAKERS.values(), ids=OVERTAKERS)
def test_a_gate_that_is_overtaken_decides_nothing(overtake, finished, status):
    run = gated()
    run.report(done := run.said(Cue.DONE))
    late = GateFinished(1, status)
    if finished:
        run.step(late)
    run.now += 1
    overtake(run), run.step(late), run.idle(2, done)
    assert (Action.KILL_GATE in run.effects) is not finished
    assert (run.life.rounds, run.all(Press), run.kinds("gate_passed")) == (0, [], [])


def test_a_verdict_from_before_the_gates_end_cannot_settle_it():
    run = gated()
    run.report(done := run.said(Cue.DONE))
    run.now += 5
    early = run.verdict(done)
    finish_gate(run, 0), run.step(early)
    assert run.life.phase is Phase.RUNNING


@pytest.mark.parametrize("cut", ["pause", "relay"])
def test_a_failure_that_was_not_typed_whole_is_gated_again(cut):
    run = gated()
    done = turn(run, 1)
    if cut == "pause":
        run.ask("pause"), run.ask("resume")
    else:
        run.step(Withheld("the terminal is set up for a password"))
    run.idle(3, done)
    assert run.effects.count(Action.RUN_GATE) == 2


def test_an_exit_during_the_gate_runs_it_anew_and_ignores_the_old_result():
    run = gated()
    run.report(run.said(Cue.DONE))
    run.step(Exited(0)), run.step(GateFinished(1, 0, dropped=0))
    assert (run.life.phase, run.life.check) == (Phase.GATING, Gate.RUNNING)
    finish_gate(run, 0)
    assert run.life.status == 0


@pytest.mark.parametrize("prompt", [MENU, PASSWORD])
def test_a_failure_waits_until_a_menu_or_a_password_prompt_has_gone(prompt):
    run = gated()
    done = run.said(Cue.DONE)
    run.report(done), finish_gate(run, 1), run.idle(20, replace(done, prompt=prompt))
    assert (run.all(Press), run.kinds(*ALERTS)) == ([], ["needs_input"])
    run.report(done)
    assert len(run.all(Press)) == 1


@pytest.mark.parametrize(("after", "returned"), [(ASKING, 1), (WORKING, 0)])
def test_closing_a_menu_does_not_lose_the_end_of_the_turn(after, returned):
    run = gated(answers=(Answer("default mode", b"\x1b"),))
    run.report(replace(run.said(Cue.DONE), prompt=MENU))
    finish_gate(run, 1), run.idle(10, after)
    assert len(run.kinds("gate_returned")) == returned


def test_a_gate_that_hangs_is_killed_and_handed_back():
    run = gated(gate_timeout=60.0, restart=Restart.ON_STALL)
    run.idle(62, run.said(Cue.DONE, base=STALLED))
    assert Action.KILL_GATE in run.effects[: run.effects.index(run.all(Press)[0])]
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
    assert run.life.status == 0


def test_a_stop_cannot_undo_a_pass():
    run = gated()
    turn(run, 0), run.ask("stop"), run.crash(code=-15)
    assert run.life.status == 0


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
        assert (run.life.status == 3) is ended
