"""A run inside a run is judged as its worker would be alone."""

import shlex
import sys

import pytest

from harness import EAGER, HANGS, WORKS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux proves these hangs")
INNER = "watchrun --name inner --"
inner_or_not = pytest.mark.parametrize("inner", ["", INNER], ids=["bare", "wrapped"])


@inner_or_not
@pytest.mark.parametrize("streams", ["", "</dev/null 2>&1 | cat"], ids=["terminal", "pipes"])
def test_a_hang_is_restarted(box, inner, streams):
    script = f"test $WATCHRUN_ATTEMPT = 2 || {inner} sh -c {shlex.quote(HANGS)} {streams}"
    assert box.start(script, *EAGER).wait() == 0
    assert box.status()["restarts"] == 1


@inner_or_not
def test_a_prompt_is_seen(box, inner):
    box.start(f"{inner} sh -c 'printf \"Go on? \"; read answer'", *EAGER)
    assert box.until(lambda run: run["activity"] == "waiting_input")["restarts"] == 0


@inner_or_not
def test_progress_that_is_only_declared_counts(box, inner):
    source = "import time, watchrun\nwhile True: watchrun.progress(); time.sleep(0.2)"
    box.start(f"{inner} {box.script('quiet.py', source)}", *EAGER)
    fresh = lambda run: {each["source"] for each in run["verdict"]["evidence"] if each["fresh"]}  # noqa: E731
    box.until(lambda run: run["verdict"]["state"] == "progressing" and fresh(run))
    box.outlast_a_stall()
    assert (box.status()["verdict"]["state"], box.status()["restarts"]) == ("progressing", 0)


@pytest.mark.parametrize("between", ["", "watchrun --"], ids=["two", "three"])
def test_pausing_the_inner_run_restarts_nothing(box, between):
    box.start(f"{between} {INNER} sh -c {shlex.quote(WORKS)}", *EAGER, "--stall-after", "4s")
    box.until_lines("count", 3)
    box.tell("pause", name="inner")
    run = box.until(lambda run: '"inner" is paused' in run["verdict"]["reason"])
    box.outlast_a_stall()
    assert (run["verdict"]["state"], box.status()["restarts"]) == ("idle", 0)
    box.tell("resume", name="inner")
    box.until_state("progressing")


def test_an_inner_run_leaves_nothing_in_the_outer_ones_folder(box):
    assert box.finish(f"{INNER} true").returncode == 0
    assert list(box.home.glob("runs/*/inner.*")) == []
