"""What the live views show of a gate's output."""

from msgspec import Struct

from watchrun.core.report import Check, RunReport
from watchrun.core.words import gate_output
from watchrun.runs.directory import Run
from watchrun.runs.rounds import read_rounds
from watchrun.terminal.picture import Picture
from watchrun.views.excerpts import coloured_lines

ALWAYS_IN_VIEW = 8  # of the last lines, however small the window


class GateOutput(Struct, frozen=True):
    """`end` is its last lines, of `lines` in all.

    `failure` is the lines around its first failure, unless that is among the very last.
    `failure_at` is the number of that line.
    """

    end: Picture = ()
    lines: int = 0
    failure: tuple[str, ...] = ()
    failure_at: int = 0


def has_failed(stored: Run, run: RunReport) -> bool:
    """A failure that was handed back leaves the gate pending, so its last round has to tell."""
    if run.check in (Check.PENDING, Check.NO_RESULT):
        return any(each.status for each in read_rounds(stored)[-1:])
    return run.check is Check.FAILED


def gate_output_of(output: str, failed: bool) -> GateOutput:
    lines = gate_output.without_escapes(output)
    end, count = coloured_lines(output), gate_output.count_lines(lines)
    place = gate_output.first_failure(lines) if failed else None
    if place is None or place >= len(lines) - ALWAYS_IN_VIEW:
        return GateOutput(end, count)
    failure = gate_output.shortened(lines[gate_output.around(place)])
    return GateOutput(end, count, tuple(failure), gate_output.count_lines(lines[: place + 1]))
