import signal

import pytest
from msgspec.structs import replace

from lifecycle.driver import STALLED, Driver
from watchrun.core.lifecycle import machine, state
from watchrun.core.lifecycle.state import Action, Command, Input, Intent, Lifecycle, Phase, Verb
from watchrun.core.model import Gate


def inputs(run):
    return [
        *(Command(verb) for verb in Verb),
        run.verdict(STALLED),
        state.Timer(1),
        state.Captured(1),
        state.Exited(0),
        state.Exited(1),
        state.TreeGone(),
        state.GateFinished(1, 0),
        state.Suspended(),
        state.Continued(),
        state.Interrupted(signal.SIGINT),
        state.Signalled(signal.SIGTERM),
        state.StdinSpent(),
        state.Heard(cost=1.0),
        state.Tick(),
        state.Touched(run.now),
        state.Withheld("a person is typing"),
        state.SupervisorReplaced(),
    ]


def test_every_input_has_an_answer_in_every_phase():
    assert set(machine.TABLE) == {*Verb, *Input.__subclasses__()} - {Command}
    assert [key for key, row in machine.TABLE.items() if set(row) != set(Phase)] == []


def test_a_row_cannot_answer_for_a_phase_twice():
    with pytest.raises(ValueError, match="paused"):
        machine._row(running_paused=print, paused_held=print)


@pytest.mark.parametrize("phase", Phase)
def test_every_answer_can_be_given_and_never_turns_the_generation_back(phase):
    run = Driver()
    assert {type(event) for event in inputs(run)} == set(Input.__subclasses__())
    for intent in (None, *Intent):
        for event in inputs(run):
            run.life = Lifecycle(phase, intent=intent, review=Gate.PENDING)
            run.step(event)
            assert run.life.generation >= 1


def test_nothing_brings_an_ended_run_back():
    run = Driver()
    run.step(state.Exited(3))
    ended = run.life
    for event in inputs(run):
        assert not any(
            isinstance(effect, Action | state.Start | state.Press) for effect in run.step(event)
        )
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
    run.step(state.Report(replace(verdict, expires=replace(verdict.expires, **{clock: run.now}))))
    assert (run.life.verdict, run.kinds()[-1]) == (None, "stale_dropped")


def test_a_new_supervisor_shuts_out_the_verdicts_of_the_old():
    run = Driver()
    old = run.verdict(STALLED)
    run.step(state.SupervisorReplaced())
    run.step(old)
    assert run.life.verdict is None
