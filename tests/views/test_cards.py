"""The words, order and actions that both live views share."""

import time

import pytest

from watchrun.core.lifecycle import machine
from watchrun.core.lifecycle.state import Command, Lifecycle, Phase, Refuse, Verb
from watchrun.core.model import Activity, Gate, Moment, Source, State
from watchrun.core.policy import Guards
from watchrun.core.report import report
from watchrun.core.stored import FORMAT, MARK_SPAN, Mark, Meta, Pids, Snapshot
from watchrun.views.actions import offered
from watchrun.views.board import Board
from watchrun.views.cards import Group, Tone, as_of, in_order
from watchrun.views.timeline import timeline


def cards(stage):
    return in_order(list(Board(stage.home).read().cards.values()))


def test_those_that_need_a_person_come_first(stage):
    stage.add("a").judge(State.STALLED)
    stage.add("b").judge(State.IDLE, activity=Activity.WAITING_INPUT)
    stage.add("c").end(review=Gate.PENDING)
    stage.add("d").abandon()
    stage.add("e").judge(State.PROGRESSING)
    stage.add("f").end()
    stage.add("g").end(2)
    stage.add("h").end(-15)
    assert [(card.name, card.label) for card in cards(stage)] == [
        ("d", "lost"),
        ("c", "needs review"),
        ("b", "needs input"),
        ("a", "stalled"),
        ("e", "progressing"),
        ("h", "stopped"),
        ("g", "failed"),
        ("f", "finished"),
    ]


def test_an_old_gate_failure_is_not_shown_as_finished(stage):
    stage.add("job").end(ago=86400, review=Gate.FAILED)
    [card] = cards(stage)
    assert (card.group, card.label) == (Group.FINISHED, "failed")


def test_nothing_green_outlives_the_verdict(stage):
    stage.add("job").judge(State.PROGRESSING, progress_age=1.0)
    [card] = cards(stage)
    assert as_of(card, card.expires - 0.01) is card
    late = as_of(card, card.expires + 60)
    assert (late.state, late.belief, late.progressed) == (State.UNKNOWN, "", None)
    assert {late.tone, *(truth.tone for truth in late.truths)} == {Tone.UNKNOWN}
    assert "expired 1m ago" in late.reason


def test_a_verdict_that_expired_on_disk_says_how_long_ago(stage):
    stage.add("job").judge(State.PROGRESSING, lifetime=-600)
    [card] = cards(stage)
    assert "expired 10m" in as_of(card, time.time()).reason


def test_a_finished_run_does_not_expire(stage):
    stage.add("job").end()
    [card] = cards(stage)
    assert as_of(card, time.time() + 1e6) is card


@pytest.mark.parametrize("review", [Gate.NONE, Gate.PENDING, Gate.PASSED, Gate.FAILED])
def test_no_action_is_offered_that_the_lifecycle_would_refuse(review):
    now, meta = Moment(1e9, 1e3), Meta(FORMAT, 1, "job", (), "", 1e9, 0.0)
    for phase in Phase:
        snapshot = Snapshot(now, phase, 1, 1, Pids(), exit_code=0, review=review)
        verbs = offered(report(meta, snapshot, True, now))
        assert (Verb.STOP in verbs) == (phase is not Phase.ENDED)
        assert (Verb.APPROVE in verbs) == (review is Gate.PENDING)
        for verb in verbs:
            life = Lifecycle(phase, review=review, exit_code=0)
            _, effects = machine.step(life, Command(verb, 1), 0.0, now, Guards())
            assert not any(isinstance(effect, Refuse) for effect in effects), (phase, verb)


def test_the_timeline_tells_output_from_content():
    marks = [
        Mark(0, State.PROGRESSING, (Source.OUTPUT, Source.SCREEN, Source.GIT_HEAD)),
        Mark(5, State.STALLED, (Source.OUTPUT,)),
    ]
    found = timeline(marks, end=20, span=300, cells=4)
    lanes = {lane.name: lane for lane in found.lanes}
    assert found.states == (State.PROGRESSING, *[State.STALLED] * 3)
    assert (lanes["output"].cells, lanes["output"].share) == ((True,) * 4, 1)
    assert lanes["new content"].cells == lanes["git"].cells == (True, False, False, False)
    assert (lanes["new content"].share, lanes["cpu"].share) == (0.25, 0)


def test_time_that_nobody_watched_is_blank():
    found = timeline([Mark(0, State.PROGRESSING, ())], end=3 * MARK_SPAN, span=300, cells=3)
    assert found.states == (State.PROGRESSING, None, None)


def test_no_stall_is_too_short_for_the_timeline():
    states = {0: State.PROGRESSING, 5: State.STALLED, 5.1: State.PROGRESSING}
    marks = [Mark(at, state, ()) for at, state in states.items()]
    assert timeline(marks, end=10, span=300, cells=1).states == (State.STALLED,)


def test_the_timeline_keeps_to_its_span_and_survives_a_clock_step():
    marks = [Mark(at, State.IDLE, ()) for at in (0, 990, 5000, 995)]
    found = timeline(marks, end=1000, span=20, cells=2)
    assert (found.start, found.states) == (980, (None, State.IDLE))
    assert timeline([], end=1000, span=20, cells=2) is None
