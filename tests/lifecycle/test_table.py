import signal
from copy import deepcopy

import pytest
from msgspec.structs import replace

from lifecycle.driver import STALLED, Driver
from watchrun.core.lifecycle import inputs, machine
from watchrun.core.lifecycle.effects import Action, Press, Start
from watchrun.core.lifecycle.inputs import Command, Input, Verb
from watchrun.core.model import Cue, Phase
from watchrun.core.policy import Restart


def every_input(run):
    return [
        *(Command(verb) for verb in Verb),
        run.verdict(STALLED),
        inputs.Timer(run.life.generation),
        inputs.Captured(1),
        inputs.Exited(0),
        inputs.Exited(1),
        inputs.TreeGone(),
        inputs.GateFinished(0),
        inputs.Looked(run.now),
        inputs.Surveyed(),
        inputs.Suspended(),
        inputs.Continued(),
        inputs.Interrupted(signal.SIGINT),
        inputs.Signalled(signal.SIGTERM),
        inputs.StdinSpent(),
        inputs.Heard(cost=1.0),
        inputs.Prompted("go on"),
        inputs.Tick(),
        inputs.Touched(run.now),
        inputs.Struck(run.now),
        inputs.Withheld(run.now, "a person is typing"),
        inputs.Vanished("it exited"),
        inputs.SupervisorReplaced(),
    ]


def test_every_input_has_an_answer_in_every_phase():
    assert set(machine.TABLE) == {*Verb, *Input.__subclasses__()} - {Command}
    assert [key for key, row in machine.TABLE.items() if set(row) != set(Phase)] == []


def test_a_row_cannot_answer_for_a_phase_twice():
    with pytest.raises(ValueError, match="paused"):
        machine._row(print, running_paused=print, paused_held=print)


def paused_between_attempts(run):
    run.crash(), run.ask("pause")


# How each phase is reached, and every phase that a single input leads to from there.
WAYS = {
    "running": (lambda run: None, "paused suspended capturing terminating gating ended"),
    "paused": (lambda run: run.ask("pause"), "running capturing held gating ended"),
    "suspended": (
        lambda run: run.step(inputs.Suspended()),
        "running paused capturing terminating gating ended",
    ),
    "capturing": (
        lambda run: run.report(STALLED),
        "paused suspended confirming terminating gating ended",
    ),
    "confirming": (
        Driver.stall_until_confirming,
        "running paused suspended capturing terminating gating ended",
    ),
    "terminating": (lambda run: run.step(inputs.Exited(1)), "backoff ended"),
    "backoff": (Driver.crash, "running held terminating ended"),
    "held": (paused_between_attempts, "terminating ended"),
    "gating": (lambda run: run.step(inputs.Exited(0)), "terminating reviewing ended"),
    "reviewing": (
        lambda run: (run.step(inputs.Exited(0)), run.step(inputs.GateFinished(0))),
        "terminating ended",
    ),
    "ended": (lambda run: run.step(inputs.Exited(-2)), ""),
}


@pytest.mark.parametrize("phase", Phase)
def test_each_phase_leads_to_these_and_no_step_changes_the_state_that_it_was_given(phase):
    run, (reach, following), found = (
        Driver(restart=Restart.ON_STALL, gate="check", review=True),
        WAYS[phase],
        set(),
    )
    reach(run)
    start, copy = run.life, deepcopy(run.life)
    assert start.phase is phase
    assert {type(event) for event in every_input(run)} == set(Input.__subclasses__())
    for event in every_input(run):
        run.life = start
        run.step(event)
        assert start == copy and run.life.generation >= start.generation
        found.add(run.life.phase)
        run.life = start
    assert found - {phase} == set(following.split())


def test_nothing_brings_an_ended_run_back():
    run = Driver()
    run.step(inputs.Exited(3))
    ended = run.life
    for event in every_input(run):
        assert not any(isinstance(effect, Action | Start | Press) for effect in run.step(event))
        assert run.life == ended


@pytest.mark.parametrize("verb", ["pause", "stop", "restart"])
def test_a_command_raises_the_generation(verb):
    run = Driver()
    assert run.ask(verb, generation=1) == ""
    assert run.life.generation == 2


def test_a_stale_command_is_refused_explained_and_logged():
    run = Driver()
    run.ask("pause"), run.ask("resume")
    before = run.life
    assert run.ask("stop", generation=1) == (
        "stop was meant for generation 1, but the run has moved on to generation 3"
    )
    assert (run.life, run.kinds()[-1]) == (before, "stale_dropped")


def test_a_generation_that_has_not_come_is_not_called_past():
    assert Driver().ask("stop", generation=7) == (
        "stop was meant for generation 7, but the run is in generation 1"
    )


@pytest.mark.parametrize("clock", ["wall", "boot"])
def test_a_verdict_that_expired_on_either_clock_is_dropped(clock):
    run = Driver()
    verdict = run.verdict(STALLED).verdict
    run.step(inputs.Report(replace(verdict, expires=replace(verdict.expires, **{clock: run.now}))))
    assert (run.life.current.verdict, run.kinds()[-1]) == (None, "stale_dropped")


def test_a_new_supervisor_shuts_out_the_verdicts_of_the_old():
    run = Driver()
    old = run.verdict(STALLED)
    run.step(inputs.SupervisorReplaced())
    run.step(old)
    assert run.life.current.verdict is None


def test_an_adopted_process_is_only_watched():
    run = Driver(adopted=True)
    run.idle(10, run.said(Cue.FATAL, base=STALLED))
    assert all("never signalled" in run.ask(verb) for verb in ("pause", "restart", "approve"))
    assert (run.ask("stop"), run.outcome, run.status) == ("", "not_watched", None)
    assert run.all(Action) == []
