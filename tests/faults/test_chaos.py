"""The chaos run, briefly. `python -m benchmarks.chaos` is the long one."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the chaos run needs Linux")


def chaos(box, *words):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.chaos", *words],
        cwd=Path(__file__).parents[2], env=box.env, capture_output=True, text=True, timeout=900,
    )  # fmt: skip
    assert done.returncode == 0, done.stdout + done.stderr
    assert not box.processes()
    return done.stdout


def test_no_promise_is_broken_by_any_kind_of_fault(box):
    printed = chaos(box, "--quick", "--faults", "87")
    done = dict(re.findall(r"^\| ([^|]+) \|.* (\d+) \| 0 \|$", printed, re.MULTILINE))
    never = {name for name, count in done.items() if count == "0"}
    assert never == set(re.findall(r"^Skipped: (.+?) \(", printed, re.MULTILINE))
    assert int(done["**All**"]) >= 87


def test_each_check_catches_a_promise_broken_on_purpose(box):
    caught = re.findall(r"^caught: [^:]+: ([^:]+):", chaos(box, "--sabotage"), re.MULTILINE)
    assert set(caught) == {
        "worker harmed",
        "output lost or repeated",
        "false green",
        "stranger signalled",
        "left running",
    }
