"""A gate's output as plain lines, and the few of them that say why it failed."""

import re
from collections.abc import Sequence

from watchrun.core.words.text import ESCAPES, printable
from watchrun.core.words.units import plural

LAST_LINES, BEFORE_FAILURE, FROM_FAILURE, MAX_WIDTH = 20, 2, 7, 1000
# A test that passed may have any word in its name.
_PASS = re.compile(
    r"^(?!FAIL|ERROR|E  ).*?(?<!\S)(PASSED|SKIPPED|XFAIL|XPASS)(?!\S)|\.\.\. (ok|skipped|ignored)\b"
    r"|^\s*(ok\b|[✓✔√]|--- (PASS|SKIP)\b|PASS\b|=== [A-Z]+ |# Subtest)"
)
_FAILURE = re.compile(
    r"\bFAIL(ED|URE)?\b|\bERROR\b|\b(error|fatal)(\[\w+\]| [A-Z]+\d+)?:|^E  |^\s*not ok\b|[✗✕✖✘]"
    r"|\bpanic(ked at|:)|(^\s*|: |\" )(\w+\.)*[A-Za-z]*(Error|Exception)(:|$| \[)"
)
# For an output that has none of those: everyday words, and a linter's file:line:column.
_TROUBLE = re.compile(
    r"(?<!\b0 )(?<!\bno )\b(fail(s|ed|ures?)?|errors?)\b(?![:=] ?0\b|[-/]|\.\w)|^[^\s:]+:\d+:\d+: "
    r"|\b(cannot|could not|not found|no such|denied|mismatch|timed out|segmentation fault)\b",
    re.IGNORECASE,
)
_NOT_KEPT = re.compile(r"\[watchrun: (\d{1,18}) lines? of the output not kept here\]")


def without_escapes(output: str) -> list[str]:
    """A line that was rewritten in place counts as it was left."""
    text = re.sub(ESCAPES, "", output).rstrip()
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n") if text)
    return [printable(line.expandtabs()) for line in lines]


def not_kept(count: int) -> str:
    """The line that stands for the middle of an output that was too long to store."""
    return f"[watchrun: {count} line{'s' * (count != 1)} of the output not kept here]"


def count_lines(lines: Sequence[str]) -> int:
    """How many the gate printed, those that were not kept included."""
    return sum(int(gap[1]) if (gap := _NOT_KEPT.fullmatch(line)) else 1 for line in lines)


def first_failure(lines: Sequence[str]) -> int | None:
    """The place of the first line that tells of a failure."""
    for pattern in (_FAILURE, _TROUBLE):
        for place, line in enumerate(line[:MAX_WIDTH] for line in lines):
            if pattern.search(line) and not _PASS.search(line):
                return place
    return None


def around(place: int) -> slice:
    return slice(max(0, place - BEFORE_FAILURE), place + FROM_FAILURE)


def shortened(lines: Sequence[str]) -> list[str]:
    return [line[:MAX_WIDTH] + "…" * (len(line) > MAX_WIDTH) for line in lines]


def failure_in_view(output: str) -> list[str]:
    """Its first failure and its end. The end alone may only sum up, as make's last line does."""
    lines = without_escapes(output)
    end, place = max(0, len(lines) - LAST_LINES), first_failure(lines)
    if place is None or place >= end:
        return shortened([*_left_out(lines[:end]), *lines[end:]])
    start, stop = around(place).start, min(around(place).stop, end)
    failure = [*_left_out(lines[:start]), *lines[start:stop]]
    return shortened([*failure, *_left_out(lines[stop:end]), *lines[end:]])


def _left_out(lines: list[str]) -> list[str]:
    if len(lines) <= 1:
        return lines
    return [f"… {plural(count_lines(lines), 'line')} left out …"]
