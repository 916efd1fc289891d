"""Which lines of a gate's output are shown, and whether what is left out is counted rightly."""

import re

import pytest

from watchrun.core.lifecycle.effects import Advice
from watchrun.core.words.advice import in_words
from watchrun.core.words.gate_output import count_lines, failure_in_view, first_failure
from watchrun.keeper.gate import KEPT, KeptOutput

HARMLESS = [
    "tests/test_sums.py::test_raises_ValueError PASSED      [ 50%]",
    "tests/test_sums.py::test_level[ERROR] PASSED",
    "test_raises_ValueError (tests.Sums.test_raises_ValueError) ... ok",
    "test parse::reports_error: ... ok",
    "=== RUN   TestFAILED/error:",
    "--- PASS: TestParseError (0.00s)",
    "  ✓ throws a TypeError: when it is empty",
    "ok 3 - FAIL is reported",
    "Compiling error-chain v0.12.4",
    "src/errors.py    12    0   100%",
    "12 passed, 0 failed, no errors",
    "Tests run: 3, Failures: 0, Errors: 0, Skipped: 0",
]
CAUSES = [
    "tests/test_sums.py::test_cents FAILED",
    "E   assert 'x' == ' PASSED '",
    "AssertionError: 3 != 4",
    "json.decoder.JSONDecodeError: Expecting value",
    "--- FAIL: TestSum (0.00s)",
    "sum.c:3:5: error: expected ';'",
    "src/sum.ts(3,5): error TS2322: Type 'string' is not assignable",
    "thread 'main' panicked at src/main.rs:2:5:",
    "    not ok 3 - adds",
    "sums.py:1:8: F401 `os` imported but unused",
    "check totals: failed",
    "cat: totals.csv: No such file or directory",
]


def accounted_for(shown):
    gaps = (re.fullmatch(r"… ([\d,]+) lines left out …", line) for line in shown)
    return sum(int(gap[1].replace(",", "")) if gap else 1 for gap in gaps)


def test_a_test_that_passed_is_no_failure_whatever_it_is_called():
    assert first_failure(HARMLESS) is None


@pytest.mark.parametrize("cause", CAUSES)
def test_an_early_cause_is_shown_whatever_the_end_says(cause):
    lines = [*HARMLESS[:5], cause, *HARMLESS * 50, "make: *** [Makefile:2: test] Error 1"]
    shown = failure_in_view("\n".join(lines))
    assert cause in shown and shown[-20:] == lines[-20:]
    assert accounted_for(shown) == len(lines) == 607


@pytest.mark.parametrize("cause", CAUSES)
def test_the_agent_is_handed_an_early_cause_too(cause):
    lines = [*HARMLESS[:5], cause, *HARMLESS * 50, "make: *** [Makefile:2: test] Error 1"]
    words = in_words(Advice("The check failed.", gate=True), "\n".join(lines), "gate.log")
    assert words.split("\n")[:2] == ["The check failed. Its first failure was:", f"| {cause}"]
    assert f"| {lines[-1]}\n" in words and len(words.encode()) < 3200


def test_every_line_is_shown_once_or_counted_wherever_the_failure_is():
    for place in range(60):
        lines = [f"{'FAILED' if number == place else 'case'} {number}" for number in range(59)]
        shown = failure_in_view("\n".join(lines))
        assert accounted_for(shown) == 59
        assert (f"FAILED {place}" in shown) == (place < 59)


def test_an_output_too_long_to_store_keeps_its_first_failure_and_its_count():
    lines = ["FAILED first", *(f"case {number} is fine" for number in range(90_000))]
    data, kept = "\n".join(lines).encode(), KeptOutput()
    for start in range(0, len(data), 5000):
        kept.add(data[start : start + 5000])
    assert len(bytes(kept)) < KEPT + 100
    assert count_lines(kept.text().splitlines()) == len(lines)
    shown = failure_in_view(kept.text())
    assert (shown[0], shown[-1], accounted_for(shown)) == (lines[0], lines[-1], len(lines))


def test_one_endless_line_is_cut_too():
    kept = KeptOutput()
    kept.add(b"x" * 3 * KEPT + b"y")
    assert len(bytes(kept)) < KEPT + 100 and kept.text().endswith("xy")
