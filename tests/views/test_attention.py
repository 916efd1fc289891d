"""How long a run that ended badly needs a person, and how its row reads."""

import time

import pytest
from msgspec.structs import replace

from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.model import Gate, State
from watchrun.core.outcome import Outcome
from watchrun.core.report import DAY
from watchrun.system import clock
from watchrun.views.fleet import PASSES_PER_ROUND, Fleet, read_report
from watchrun.views.live.actions import perform, see
from watchrun.views.live.board import Board
from watchrun.views.live.cards import Tone, card_of
from watchrun.views.live.search import matches


def attention(staged):
    return read_report(staged.run).attention


def card(staged):
    return card_of(read_report(staged.run), time.time())


def test_it_lasts_the_night_and_no_more_than_a_day(stage, monkeypatch):
    night = stage.add("job").end(1, ago=7 * 3600, check=Gate.FAILED)
    fleet = Fleet(stage.home)
    assert fleet.reports(quick=True)[0].attention == "gate failed"
    tomorrow = clock.moment().after(DAY)
    monkeypatch.setattr(clock, "moment", lambda: tomorrow)
    passes = [fleet.reports(quick=True) for _ in range(PASSES_PER_ROUND)]
    assert passes[-1][0].attention is attention(night) is None


def test_a_plain_failure_needs_a_person_only_if_nobody_was_there(stage):
    assert attention(stage.add("a").end(2)) is None
    assert attention(stage.add("b").terms(implied=("--keep-awake",)).end(2)) == "failed"
    assert attention(stage.add("c").terms(implied=("--keep-awake",)).end(-15)) is None


@pytest.mark.parametrize("words", [("report", "job"), ("why", "job"), ("report",)])
def test_a_person_sees_it_and_a_program_does_not(box, stage, words):
    job, board = stage.add("job").unproven(), Board(stage.home)
    assert box.watchrun(*words, "--json").returncode == 0
    assert board.read().cards[job.id].unseen and attention(job) == "unproven"
    assert box.watchrun(*words).returncode == 0
    assert not board.read().cards[job.id].unseen and attention(job) is None


def test_reading_a_live_run_does_not_see_its_end_nor_decide_a_review(box, stage):
    job = stage.add("job").judge(State.STALLED)
    review = stage.add("review").end(review=Gate.PENDING, ago=3 * DAY)
    box.tell("why"), see(stage.home, job.id), see(stage.home, review.id)
    assert attention(job.end(1, check=Gate.FAILED)) == "gate failed"
    assert attention(review) == "needs review"


def test_a_folder_that_cannot_be_written_is_still_read(box, stage):
    job = stage.add("job").unproven()
    (job.run.path / "seen").symlink_to("nowhere/seen")  # root can write to any folder
    assert "job is unproven" in box.tell("report") and attention(job) == "unproven"


def test_only_a_success_at_the_same_task_mends_it(stage):
    failed = stage.add("claude").end(1, check=Gate.FAILED, task="Mend the totals")
    stage.add("claude").end(check=Gate.PASSED, task="Write the docs")
    again = stage.add("claude").unproven(task="Mend the totals")
    assert attention(failed) == "gate failed"
    assert perform(stage.home, again.id, Verb.APPROVE, 1).done
    assert [run.attention for run in Fleet(stage.home).reports()] == [None] * 3


def test_so_does_its_rerun_which_is_only_told_to_carry_on(stage):
    failed = stage.add("claude").end(1, check=Gate.FAILED, task="Mend the totals")
    rerun = stage.add("claude").end(check=Gate.PASSED, task="Carry on")
    rerun.run.store(replace(rerun.run.meta(), rerun_of=failed.id))
    assert attention(failed) is None


def test_an_unproven_run_is_never_green_and_can_be_decided_once_seen(stage):
    job = stage.add("job").unproven()
    before = card(job)
    see(stage.home, job.id)
    for each in (before, card(job)):
        assert (each.label, each.tone) == ("unproven", Tone.ASKING)
        assert Tone.GOOD not in {truth.tone for truth in each.truths}
        assert each.actions == (Verb.APPROVE, Verb.REJECT)
        assert not any(matches(each, word) for word in ("finished", "failed", "passed"))
    assert perform(stage.home, job.id, Verb.REJECT, 1, seen=before.situation).done
    assert (card(job).label, card(job).actions) == ("rejected", ())


@pytest.mark.parametrize("word", ["gave up", "gate failed", "passed", "over budget", "unproven"])
def test_an_ended_run_reads_as_its_outcome_with_its_task(box, stage, word):
    outcome = Outcome(word.replace(" ", "_"))
    job = stage.add("job").terms(task="Mend the\ntotals").end(outcome=outcome, ago=2 * DAY)
    assert card(job).label == word and matches(card(job), f"{word} totals")
    assert f" {word}  " in (status := box.tell("status")) and "task: Mend the totals" in status
    assert box.tell("why").splitlines()[0].endswith(word)
