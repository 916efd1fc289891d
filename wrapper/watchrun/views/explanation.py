"""`why`: a verdict with all that it rests on."""

import shlex
from datetime import datetime

from watchrun.core.model import Evidence, Gate
from watchrun.core.report import RunReport
from watchrun.core.stored import KeptEvidence
from watchrun.core.text import excerpt, printable
from watchrun.core.units import format_duration, plural
from watchrun.views.style import BOLD, DIM, GREEN, STATE_COLOURS, YELLOW, Style, wrap
from watchrun.views.table import age

GATE_LINES = 20
_CAUSES = {
    "stall": "it stalled",
    "failure": "it failed and left processes behind",
    "restart": "a restart was asked for",
    "stop": "a stop was asked for",
}


def render(
    run: RunReport, kept: KeptEvidence | None, gate_output: str, style: Style, now: float
) -> str:
    verdict = run.verdict
    state = style.paint(verdict.state, STATE_COLOURS[verdict.state])
    name = style.paint(printable(run.name), BOLD)
    lines = [
        f"{name} is {state} (confidence {verdict.confidence:.2f})",
        "  " + wrap(printable(verdict.reason), style, 2),
        "",
        *(f"  {label:<10} {wrap(value, style, 13)}" for label, value in _facts(run, now)),
    ]
    if verdict.evidence:
        lines += ["", style.paint("Evidence", BOLD), *_evidence(verdict.evidence, style)]
    if gate_output and run.gate is not Gate.PENDING:
        lines += ["", style.paint("Gate output", BOLD)]
        lines += _quoted(gate_output.splitlines()[-GATE_LINES:])
    if kept:
        lines += kept_lines(kept, style, now)
    return "\n".join(lines)


def _facts(run: RunReport, now: float) -> list[tuple[str, str]]:
    worker = f" (pid {run.pids.worker})" if run.pids.worker else ""
    facts = [
        ("process", run.process + worker),
        ("activity", run.activity),
        ("transport", run.transport),
        ("gate", run.gate),
    ]
    if run.progress_age is not None:
        facts.append(("progress", f"{format_duration(int(run.progress_age))} ago"))
    if run.timeout:
        used, limit = format_duration(int(run.timeout.used)), format_duration(run.timeout.limit)
        facts.append(("timeout", f"{printable(run.timeout.kind)}: {used} of {limit}"))
    if run.verdict.expires_at:
        left = datetime.fromisoformat(run.verdict.expires_at).timestamp() - now
        facts.append(("expires", f"in {format_duration(left)}" if left > 0 else "expired"))
    history = f"started {age(run.started_at, now)} ago, {plural(run.restarts, 'restart')}"
    facts.append(("run", f"id {run.id}, generation {run.generation}, {history}"))
    facts.append(("command", excerpt(shlex.join(run.command), 300)))
    return facts


def _evidence(evidence: tuple[Evidence, ...], style: Style) -> list[str]:
    lines = []
    for item in evidence:
        mark, colour = (
            ("unread", YELLOW)
            if item.failed
            else ("fresh", GREEN)
            if item.fresh
            else ("stale", DIM)
        )
        detail = wrap(printable(item.detail), style, 22)
        lines.append(f"  {item.source:<12} {style.paint(f'{mark:<6}', colour)} {detail}")
    return lines


def _quoted(lines: list[str] | tuple[str, ...]) -> list[str]:
    return [f"  | {printable(line)}".rstrip() for line in lines]


def kept_lines(kept: KeptEvidence, style: Style, now: float) -> list[str]:
    cause = _CAUSES.get(kept.cause, printable(kept.cause))
    when = format_duration(now - kept.time)
    lines = ["", style.paint(f"Kept from attempt {kept.attempt}, {when} ago: {cause}", BOLD)]
    if kept.verdict:
        found = kept.verdict.assessment
        lines.append("  " + wrap(f"{found.state}: {printable(found.reason)}", style, 2))
        lines += _evidence(found.evidence, style)
    lines += ["", "  Processes", *(f"    {printable(line)}" for line in kept.processes)]
    if kept.screen:
        lines += ["", "  Screen", *_quoted(kept.screen)]
    for pid, stack in kept.stacks.items():
        lines += ["", f"  Python stacks of {pid}", *_quoted(stack.splitlines())]
    return lines
