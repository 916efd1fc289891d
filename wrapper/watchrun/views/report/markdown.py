"""A run's summary as Markdown, which also reads well in a terminal. A worker's text stays text."""

import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime

from watchrun.core.outcome import Outcome
from watchrun.core.stored.history import Entry
from watchrun.core.words.text import excerpt, printable
from watchrun.core.words.units import format_duration, plural
from watchrun.views.printed.explanation import listed
from watchrun.views.report.changes import ChangedFile
from watchrun.views.report.summary import Summary

HEADLINES = {
    Outcome.PASSED: "passed its gate",
    Outcome.FINISHED: "finished, with no gate to pass",
    Outcome.GATE_FAILED: "failed its gate",
    Outcome.REJECTED: "was rejected",
    Outcome.GAVE_UP: "was given up on",
    Outcome.OVER_BUDGET: "went over its budget",
    Outcome.STOPPED: "was stopped",
    Outcome.LOST: "was lost",
    Outcome.RUNNING: "is still running",
    Outcome.NEEDS_REVIEW: "waits for your review",
    Outcome.NOT_WATCHED: "is no longer watched",
}
STATE_LABELS = {
    "gating": "in its gate",
    "reviewing": "waiting for review",
    "backoff": "between attempts",
    "ending": "being ended",
    "asleep": "machine asleep",
}
_MARKUP = re.compile(r"[\\`*~<]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|&(?=#?\w+;)|#$")


def render(summary: Summary) -> str:
    headline = HEADLINES.get(summary.outcome, summary.outcome)
    parts = [f"# {_text(summary.name)} {headline}", "\n".join(_facts(summary))]
    for title, blocks in (
        ("Last message", _block((summary.last_message or "").splitlines())),
        ("Last output", [] if summary.last_message else _block(summary.last_output)),
        ("Gate", list(_gate(summary))),
        ("Changes", list(_changes(summary))),
        ("Time", _time(summary.seconds)),
        ("What happened", list(_history(summary))),
        ("To go on", list(_going_on(summary))),
    ):
        parts += [f"## {title}", *blocks] if blocks else []
    return "\n\n".join(parts)


def _text(text: str) -> str:
    """For the middle of a line, where only inline markup counts."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _longer_than_any(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, pad = _longer_than_any(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{printable(text)}{pad}{ticks}"


def _block(lines: Sequence[str]) -> list[str]:
    text = "\n".join(printable(line.expandtabs()) for line in lines)
    fence = _longer_than_any(text, 3)
    return [f"{fence}\n{text}\n{fence}"] if text.strip() else []


def _local(time: str) -> datetime:
    return datetime.fromisoformat(time).astimezone()


def _facts(summary: Summary) -> Iterator[str]:
    status = "" if summary.exit_status is None else f" (status {summary.exit_status})"
    began, lasted = _local(summary.started_at), format_duration(summary.duration)
    restarts = f", with {plural(summary.restarts, 'restart')}" if summary.restarts else ""
    yield f"- Outcome: {_text(summary.reason)}{status}"
    yield f"- Command: {_code(excerpt(shlex.join(summary.command), 1000))}"
    yield f"- Folder: {_code(summary.cwd or 'unknown')}"
    yield f"- Run {summary.id}: from {began:%a %d %b %Y, %H:%M %Z}, for {lasted}{restarts}"
    if summary.survivors:
        yield f"- Left running: {_text(listed(summary.survivors))}"
    if summary.cost is not None or summary.max_cost:
        cost = "none was ever reported" if summary.cost is None else f"{summary.cost:.2f}"
        yield f"- Cost: {cost}" + (f" (limit {summary.max_cost:g})" if summary.max_cost else "")


def _gate(summary: Summary) -> Iterator[str]:
    if summary.gate_command or summary.gate_rounds:
        times = f"ran {plural(summary.gate_rounds, 'time')}" if summary.gate_rounds else "never ran"
        yield f"{_code(summary.gate_command) if summary.gate_command else 'It'} {times}."
    if summary.gate_results:
        yield "\n".join(
            f"- {_local(e.time):%H:%M:%S} {_text(e.message)}" for e in summary.gate_results
        )
    yield from _block(summary.gate_output)


def _changes(summary: Summary) -> Iterator[str]:
    if summary.changes_unknown:
        yield f"Not known: {_text(summary.changes_unknown)}."
        return
    commits = [f"- {_code(each.id[:10])} {_text(each.subject)}" for each in summary.commits]
    committed = [_file(each) for each in summary.files if each.committed]
    left = [_file(each) for each in summary.files if not each.committed]
    for title, lines in (
        (plural(len(commits) + summary.left_out.get("commits", 0), "commit"), commits),
        (f"{plural(len(committed), 'file')} changed in them", committed),
        (f"{plural(len(left), 'file')} changed and not committed", left),
    ):
        yield from (f"{title}:", "\n".join(lines)) if lines else ()
    if not commits and not summary.files:
        yield "No commits, and no files changed."
    for what in ("commits", "files"):
        if count := summary.left_out.get(what):
            yield f"{count} more {what} are not listed."


def _file(file: ChangedFile) -> str:
    return f"- {_code(file.path)}" + (
        "" if file.added is None else f" +{file.added} -{file.removed}"
    )


def _time(seconds: dict[str, float]) -> list[str]:
    total = sum(seconds.values())
    labelled = {STATE_LABELS.get(state, state): spent for state, spent in seconds.items()}
    rows = [
        f"| {state:<18} | {format_duration(spent):>8} | {spent / total:5.0%} |"
        for state, spent in sorted(labelled.items(), key=lambda item: -item[1])
        if spent >= 0.1
    ]
    heading = f"| {'State':<18} | {'Time':>8} | Share |\n|{'-' * 20}|{'-' * 9}:|{'-' * 6}:|"
    return ["\n".join([heading, *rows])] if rows else []


def _history(summary: Summary) -> Iterator[str]:
    days: dict[str, list[str]] = {}
    for entry in summary.history:
        days.setdefault(f"{_local(entry.event.time):%A %d %B %Y}", []).append(_entry(entry))
    for day, lines in days.items():
        yield from [f"{day}:"] * (len(days) > 1)
        yield "\n".join(lines)
    events = {kind: n for kind, n in summary.left_out.items() if kind in summary.counts}
    if events:
        counted = ", ".join(f"{n} more {_code(kind)}" for kind, n in events.items())
        yield f"Only the first and the last of each kind are listed. There were {counted}."


def _entry(entry: Entry) -> str:
    event = entry.event
    lasted = "" if entry.seconds is None else f" for {format_duration(entry.seconds)}"
    what = _text(event.kind.replace("_", " "))
    why = "" if event.message == event.kind else f": {_text(event.message)}"
    return f"- {_local(event.time):%H:%M:%S} **{what}**{lasted}{why}"


def _going_on(summary: Summary) -> Iterator[str]:
    if summary.resume_command:
        yield "Resume the conversation yourself:"
        yield from _block([f"cd {shlex.quote(summary.cwd)} && {summary.resume_command}"])
    if summary.can_rerun and summary.outcome not in ("passed", "finished"):
        yield "Start it again with the same settings:"
        yield from _block([f"watchrun rerun {summary.id}"])
