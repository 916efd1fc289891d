"""Order, backoff and giving up, on a scripted clock."""

import pytest

from watchrun.core.damper import Damper
from watchrun.core.events import Event
from watchrun.notify.failures import Undelivered, Unusable
from watchrun.notify.outbox import MAX_WAITING, PATIENCE, Outbox, Waiting
from watchrun.notify.protocol import Notification, OpenQuestion

DOWN = Undelivered("down", 503)


def outbox_of(*kinds):
    log = []
    outbox = Outbox("it", lambda _, kind, words: log.append((kind, words)))
    for kind in kinds:
        outbox.add(Waiting(Notification(Event("", kind, ""), "q" * (kind == "needs_input"))), 0.0)
    return outbox, log


def drained(outbox, question="", in_doubt=False):
    kinds = []
    while waiting := outbox.next(OpenQuestion(question, in_doubt)):
        kinds.append(waiting.notification.event.kind)
        outbox.delivered()
    return kinds


def test_nothing_overtakes_and_the_delay_doubles_up_to_a_minute():
    (outbox, log), now, delays = outbox_of("stalled", "ended"), 0.0, []
    for _ in range(8):
        assert outbox.next(OpenQuestion()).notification.event.kind == "stalled"
        outbox.undelivered(DOWN, now, run_lives=False)
        delays.append(outbox.due - now)
        now = outbox.due
    assert delays == [1, 2, 4, 8, 16, 32, 60, 60]
    assert drained(outbox) == ["stalled", "ended"]
    assert log == [
        ("alert_failed", "it for stalled failed: down; next try in 1s"),
        ("alert_delivered", "it for stalled arrived at try 9"),
    ]


@pytest.mark.parametrize(("asked", "delay"), [(30, 30), (1e9, 900)])
def test_the_servers_own_delay_is_kept_within_reason(asked, delay):
    outbox, _ = outbox_of("ended")
    outbox.undelivered(Undelivered("slow down", 429, asked), 0.0, True)
    assert outbox.due == delay


@pytest.mark.parametrize(
    ("failure", "tries"),
    [(Unusable("x"), 1), (Undelivered("x", 302), 1), (Undelivered("x", 404), 3)],
)
def test_a_refusal_does_not_hold_up_the_rest(failure, tries):
    outbox, log = outbox_of("stalled", "ended")
    for _ in range(tries):
        assert len(outbox) == 2
        outbox.undelivered(failure, 0.0, True)
    assert drained(outbox) == ["ended"]
    assert log[-1] == ("alert_failed", f"it for stalled failed for good at try {tries}: x")


def test_only_a_live_runs_latest_news_outlasts_the_patience():
    outbox, _ = outbox_of("stalled", "gave_up")
    for run_lives, left in ((True, 1), (True, 1), (False, 0)):
        outbox.undelivered(DOWN, PATIENCE + 1, run_lives)
        assert len(outbox) == left


def test_an_answered_question_is_dropped_with_its_recovery():
    kinds = "needs_input", "recovered", "stalled", "recovered"
    assert drained(outbox_of(*kinds)[0], "another") == ["stalled", "recovered"]
    assert drained(outbox_of(*kinds)[0], "q") == list(kinds)


def test_a_question_in_doubt_waits_but_holds_up_nothing():
    outbox, _ = outbox_of("needs_input")
    assert (drained(outbox, "q", in_doubt=True), drained(outbox, "q")) == ([], ["needs_input"])
    assert drained(outbox_of("needs_input", "stalled")[0], "q", in_doubt=True) == ["stalled"]


def test_the_queue_is_bounded_and_keeps_the_newest():
    outbox, log = outbox_of(*["stalled"] * MAX_WAITING, "ended")
    assert (len(outbox), drained(outbox)[-1], len(log)) == (MAX_WAITING, "ended", 1)


def test_a_question_that_was_held_back_is_not_told_once_answered():
    damper, event = Damper(), Event("", "needs_input", "")
    assert (damper.admits(event, 0), damper.admits(event, 1)) == (True, False)
    assert (damper.overdue(30, answered=True), damper.overdue(30)) == (None, event)


def test_one_bad_target_does_not_keep_later_news_from_the_others():
    outbox, _ = outbox_of("stalled", "ended")
    outbox.next(OpenQuestion()).reached.add("the good one")
    for _ in range(3):
        outbox.undelivered(DOWN, 5.0, run_lives=True)
    assert (drained(outbox), outbox.due) == (["ended"], 5.0)
