"""`status` and `events`, for people."""

from collections import Counter
from datetime import datetime

from watchrun.core.events import ALERTS, Event
from watchrun.core.report import RunReport
from watchrun.core.words.text import printable, width
from watchrun.core.words.units import format_duration, plural
from watchrun.views.fleet import by_urgency
from watchrun.views.printed.style import BOLD, DIM, MAGENTA, Style, state_colour, wrap
from watchrun.views.wording import (
    event_word,
    gate_word,
    process_word,
    progress_words,
    state_word,
    task_line,
)

FINISHED_SHOWN = 10
ROOM_FOR_REASON, TASK_SHOWN = 45, 100
_HEADINGS = ("ID", "NAME", "STATE", "CONF", "PROCESS", "ACTIVITY", "TRANSPORT", "GATE", "PROGRESS")


def age(moment: str, now: float) -> str:
    return format_duration(now - datetime.fromisoformat(moment).timestamp())


def _cells(run: RunReport) -> tuple[str, ...]:
    return (
        str(run.id), printable(run.name), state_word(run), f"{run.verdict.confidence:.2f}",
        process_word(run), run.activity, run.transport, gate_word(run), progress_words(run) or "-",
    )  # fmt: skip


def render(runs: list[RunReport], style: Style, now: float, everything: bool) -> str:
    if not runs:
        return "No runs yet. Start one with: watchrun -- COMMAND"
    runs = sorted(runs, key=by_urgency, reverse=True)
    count = sum(run.live or bool(run.attention) for run in runs) + FINISHED_SHOWN
    shown = runs if everything else runs[:count]
    rows = [_cells(run) for run in shown]
    widths = [max(map(width, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    used = sum(widths) + 2 * len(widths)
    beside = style.columns is None or style.columns - used >= ROOM_FOR_REASON
    gap = " " if style.columns and used - 2 > style.columns else "  "
    indent = used if beside else widths[0] + len(gap)

    def line(cells: tuple[str, ...], colours: dict[int, str]) -> str:
        return gap.join(
            style.paint(cell, colours.get(n, "")) + " " * (widths[n] - width(cell))
            for n, cell in enumerate(cells)
        )

    lines = [style.paint((line(_HEADINGS, {}) + (f"{gap}REASON" * beside)).rstrip(), DIM)]
    for run, cells in zip(shown, rows, strict=True):
        ended = f" ({age(run.ended_at, now)} ago)" if run.ended_at else ""
        reason = wrap(printable(run.verdict.reason) + ended, style, indent)
        start = line(cells, {1: MAGENTA if run.attention else BOLD, 2: state_colour(run)})
        lines.append(
            start + gap + reason if beside else f"{start.rstrip()}\n{' ' * indent}{reason}"
        )
        if run.task:
            margin = widths[0] + len(gap)
            room = style.columns - margin - len("task: ") - 1 if style.columns else TASK_SHOWN
            lines.append(" " * margin + style.paint(f"task: {task_line(run, max(room, 20))}", DIM))
    if len(shown) < len(runs):
        more = plural(len(runs) - len(shown), "older run")
        lines.append(style.paint(f"and {more}; see them with --all", DIM))
    return "\n".join(lines)


def short(runs: list[RunReport], named: bool) -> str:
    """Counts only, so that no name reaches a prompt or tmux, which would expand it."""
    counted = (run for run in runs if named or run.live or run.attention)
    ordered = sorted(counted, key=by_urgency, reverse=True)
    states = (run.attention or run.verdict.state.value for run in ordered)
    if named:
        return next(states)
    return ", ".join(f"{count} {state}" for state, count in Counter(states).items())


def event_line(event: Event, style: Style) -> str:
    try:
        when = f"{datetime.fromisoformat(event.time).astimezone():%Y-%m-%d %H:%M:%S}"
    except ValueError:
        when = printable(event.time)
    painted = style.paint(f"{event_word(event):<19}", MAGENTA if event.kind in ALERTS else BOLD)
    return f"{style.paint(when, DIM)}  {painted} {printable(event.message)}"
