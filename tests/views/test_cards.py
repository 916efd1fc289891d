"""The words, order and actions that both live views share."""

import contextlib
import time

import pytest
from msgspec.structs import replace

from watchrun.core.lifecycle import machine
from watchrun.core.lifecycle.effects import Refuse
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.lifecycle.state import Attempt, Lifecycle
from watchrun.core.model import Activity, Gate, Moment, Phase, Source, State, Timeout
from watchrun.core.outcome import Outcome
from watchrun.core.policy import Guards
from watchrun.core.report import report
from watchrun.core.stored.files import FORMAT, MARK_SPAN, Mark, Meta, Pids, Snapshot
from watchrun.views.fleet import read_report
from watchrun.views.live.actions import offered
from watchrun.views.live.board import Board
from watchrun.views.live.cards import Group, Tone, as_of, in_order
from watchrun.views.live.detail import DetailReader
from watchrun.views.live.search import matches
from watchrun.views.live.situation import what_changed
from watchrun.views.live.timeline import timeline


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
    assert (card.group, card.label) == (Group.FINISHED, "rejected")


def test_nothing_green_outlives_the_verdict(stage):
    stage.add("job").judge(State.PROGRESSING, progress_age=1.0)
    [card] = cards(stage)
    assert as_of(card, card.expires - 0.01) is card
    late = as_of(card, card.expires + 60)
    assert (late.state, late.belief, late.progress) == (State.UNKNOWN, "", "")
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
        is_open = phase is Phase.ENDED and review is Gate.PENDING
        snapshot = replace(snapshot, outcome=Outcome.NEEDS_REVIEW if is_open else None)
        verbs = offered(report(meta, snapshot, True, now))
        assert (Verb.STOP in verbs) == (phase is not Phase.ENDED)
        assert (Verb.APPROVE in verbs) == (review is Gate.PENDING)
        for verb in verbs:
            life = Lifecycle(phase, current=Attempt(review=review, exit_code=0))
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


def test_a_failure_needs_nobody_once_a_later_run_of_its_name_has_passed(stage):
    failed = stage.add("tests").end(1, check=Gate.FAILED)
    board = Board(stage.home)
    stage.add("other").end(check=Gate.PASSED)
    stage.add("tests", cwd="/another/project").end(check=Gate.PASSED)
    again = stage.add("tests").judge(State.PROGRESSING)
    assert board.read().cards[failed.id].group is Group.ATTENTION
    again.end(check=Gate.PASSED)
    card = board.read().cards[failed.id]
    assert (card.group, card.label) == (Group.FINISHED, "gate failed")
    assert read_report(failed.run).attention is None


def test_finished_runs_are_in_the_order_of_their_ends(stage):
    long = stage.add("long")
    stage.add("short").end(ago=5)
    long.end(139)
    assert [card.name for card in cards(stage)] == ["long", "short"]


@pytest.mark.parametrize(
    ("found", "stored", "label", "belief", "remark"),
    [
        ({"state": State.STALLED, "actionable": True}, {}, "stalled", "proven 93%", ""),
        ({"state": State.STALLED}, {}, "stalled", "suspected 93%", "ends nothing"),
        (
            {"state": State.UNKNOWN, "timeout": Timeout("undecided", 901, 900)},
            {}, "undecided", "", "could not tell",
        ),
        ({"state": State.IDLE}, {"limit_until": 2e9}, "usage limit", "idle 93%", "May"),
    ],
)  # fmt: skip
def test_doubt_proof_and_a_limit_are_told_apart(stage, found, stored, label, belief, remark):
    stage.add("job").judge(**found).amend(cost=1234.5, **stored)
    [card] = cards(stage)
    assert (card.label, card.belief, card.cost) == (label, belief, "cost $1,234.50")
    assert [remark in each for each in card.remarks] == [True] * bool(remark)


def test_an_adopted_process_can_only_be_let_go_and_has_no_screen(stage):
    staged = stage.add("job").judge(State.PROGRESSING).mark(Mark(time.time() - 5, State.IDLE, ()))
    staged.run.store(replace(staged.run.meta(), adopted="pid 123"))
    [card] = cards(stage)
    assert (card.actions, card.has_screen) == ((Verb.STOP,), False)
    assert "Adopted from pid 123" in card.remarks[0]
    with contextlib.closing(DetailReader(staged.run)) as inspector:
        detail = inspector.read(300, 10)
    assert detail.screen == ()
    assert [lane.name for lane in detail.timeline.lanes] == ["files", "cpu", "network"]
    staged.end(None, outcome=Outcome.NOT_WATCHED)
    [card] = cards(stage)
    assert (card.label, card.ending) == ("not watched", "last seen")


def test_the_filter_tells_a_state_from_a_word_that_holds_it(stage):
    stage.add("a").judge(State.STALLED)
    stage.add("b", ["pip", "list", "--installed"]).judge(State.PROGRESSING)
    stage.add("c", ["pytest", "running.py"]).end()
    for query, names in {"Running": "b", "needs you": "a", "stalled": "a", "test": "c"}.items():
        assert [card.name for card in cards(stage) if matches(card, query)] == list(names)


def test_a_recovery_takes_away_the_grounds_for_an_action_and_new_trouble_does_not(stage):
    job = stage.add("job").judge(State.STALLED)
    [stalled] = cards(stage)
    job.judge(State.PROGRESSING)
    [working] = cards(stage)
    assert "from stalled to progressing" in what_changed(stalled.situation, read_report(job.run))
    assert what_changed(working.situation, read_report(job.judge(State.STALLED).run)) == ""
    assert "ended" in what_changed(working.situation, read_report(job.end().run))


def test_what_a_run_left_running_is_named(box, stage):
    box.finish("sleep 300 >log 2>&1 & echo $! >pid")
    [card] = cards(stage)
    assert card.remarks == (
        f"It left 1 process running when it ended: sleep (pid {box.lines('pid')[0]}).",
    )
