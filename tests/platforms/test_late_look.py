"""On a busy machine the first sample, or the worker's sleep, can come as the window runs out."""

import pytest

from scene import Scene, spinner
from watchrun.core.stored.samples import On


def first_seen_late(on, **details):
    scene = Scene(stall_after=2).blocked_on(on, **details)
    scene.time = scene.sampled = 3
    return scene


sleeps = pytest.mark.parametrize(
    ("on", "details"), [(On.SLEEP, {"timer": 5}), (On.UNNAMED, {"maybe_timed": True, "ran": False})]
)


@sleeps
def test_a_first_sleep_that_begins_late_is_no_stall(on, details):
    scene = Scene(stall_after=10).blocked_on(On.DISK).wait(9).blocked_on(on, **details)
    assert "stalled" not in scene.wait(20).states()


@sleeps
def test_a_sleep_is_no_stall_for_having_only_just_been_seen(on, details):
    scene = first_seen_late(on, **details | {"ran": True}).wait(1)  # as every new process has
    assert scene.blocked_on(on, **details).wait(20).states() == {"unknown"}


def test_a_deadlock_is_still_caught():
    assert first_seen_late(On.LOCK).wait(15).verdict.actionable


def test_a_first_request_that_is_counted_late_and_with_its_headers_is_a_wait():
    """nettop's first count of a connection holds both directions, and comes seconds after it."""
    scene = Scene(stall_after=6).blocked_on(On.UNNAMED, maybe_timed=True, ran=True)
    scene.play(spinner, 5, every=0.1).send(200).receive(120)
    assert "stalled" not in scene.play(spinner, 10, every=0.1).states()
