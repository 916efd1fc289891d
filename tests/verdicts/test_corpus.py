"""The benchmark's workers, as they were recorded, and the confidence that they measure."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from watchrun.core.thresholds import CONFIDENT
from watchrun.core.verdict.confidence import counted, estimate
from watchrun.core.verdict.measured import MEASURED

TOP = Path(__file__).parents[2]
PROOFS = [
    "silence: structure",
    "silence: two bases",
    "silence: declared",
    "loop: two bases",
    "loop: declared",
    "overdue: declared",
    "overdue: kernel",
]


@pytest.fixture(scope="module")
def printed():
    command = [sys.executable, "-m", "benchmarks.verdicts.replayed"]
    return subprocess.run(command, cwd=TOP, capture_output=True, text=True).stdout


def test_every_recorded_worker_gets_its_true_verdict(printed):
    total = len(list(TOP.glob("benchmarks/verdicts/recorded/*.xz")))
    assert total > 100 and printed.endswith(f"\n{total}/{total} exact\n"), printed


def test_the_confidence_in_use_and_in_the_manual_is_what_the_recordings_measure(printed):
    rows = re.findall(r"^\| `(.+)` \| (\d+) \| (\d+)% \|", printed, re.MULTILINE)
    assert {row: int(runs) for row, runs, _ in rows} == {k: n for k, (_, n) in MEASURED.items()}
    assert all(f"{MEASURED[row][0] / int(runs):.0%}" == f"{share}%" for row, runs, share in rows)
    assert printed.partition("\n\n")[0] in (TOP / "docs/figures.md").read_text("utf-8")


@pytest.mark.parametrize("row", PROOFS)
def test_every_kind_of_proof_has_been_right_often_enough_to_be_confident(row):
    assert estimate(*counted(row), firm=True) >= CONFIDENT


def test_few_cases_give_little_confidence_and_a_suspicion_never_much():
    assert estimate(2, 2, firm=True) < CONFIDENT > estimate(500, 500, firm=False)
