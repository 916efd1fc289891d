"""The rounds of a run's gate, each with the few lines that say how it went."""

import re

from msgspec import Struct

from watchrun.core.words.gate_failure import summary
from watchrun.core.words.gate_output import failure_in_view
from watchrun.core.words.units import iso
from watchrun.runs.directory import Run
from watchrun.runs.rounds import read_rounds, round_output

MAX_ROUNDS = 200
_TIMING = re.compile(r"\d+(?:\.\d+)? ?m?s\b")


class RoundReport(Struct, frozen=True):
    """`output` shows a failure, unless it is the `same_as` an earlier round's but for timings."""

    number: int
    time: str
    passed: bool
    how: str
    summary: str | None
    output: list[str]
    same_as: int | None


def round_reports(run: Run) -> list[RoundReport]:
    reports = []
    first_with: dict[str, int] = {}
    for each in read_rounds(run)[-MAX_ROUNDS:]:
        output, passed = round_output(run, each.number) or "", each.status == 0
        first = each.number
        if output.strip() and not passed:
            first = first_with.setdefault(_TIMING.sub("", output), first)
        same_as = None if first == each.number else first
        shown = [] if passed or same_as else failure_in_view(output)
        said = summary(output, not passed) or None
        reports.append(
            RoundReport(each.number, iso(each.time), passed, each.how, said, shown, same_as)
        )
    return reports
