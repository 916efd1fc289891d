"""The sections of a report, each as blocks of Markdown. A cut list says where the rest is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from watchrun.core.events import EventKind
from watchrun.core.stored.history import Entry
from watchrun.core.words.gate_output import first_failure
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import format_duration, plural
from watchrun.views.report.markup import block, bullets, code, local, text
from watchrun.views.report.rounds import RoundReport
from watchrun.views.report.summary import LAST_LINES, Summary
from watchrun.worktree.record import ChangedFile, Commit, FileStatus

MAX_ROUNDS, MAX_COMMITS, MAX_FILES, MAX_EVENTS = 12, 15, 25, 20
EARLIER_LINES, MAX_LINE = 4, 300


def gate(summary: Summary) -> Iterator[str]:
    if summary.gate_command or summary.gate_rounds:
        times = f"ran {_times(summary.gate_rounds)}" if summary.gate_rounds else "never ran"
        command = code(excerpt(summary.gate_command, MAX_LINE)) if summary.gate_command else "It"
        asked = summary.counts.get(EventKind.CLOSING_ASKED)
        closing = f" The closing question was asked {_times(asked)}." if asked else ""
        yield f"{command} {times}.{closing}"
    if summary.rounds:
        yield from _rounds(summary)
    else:  # formats 1 and 2 keep none
        results = summary.gate_results[-MAX_ROUNDS:]
        yield bullets(f"{local(each.time):%H:%M} {text(each.message)}" for each in results)
        yield block(summary.gate_output)
        yield f"Its whole output: `watchrun logs {summary.id} --gate`" * bool(summary.gate_output)


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _rounds(summary: Summary) -> Iterator[str]:
    """The failure that ended the run is shown in full, and earlier ones in a few lines."""
    shown, last = summary.rounds[-MAX_ROUNDS:], summary.rounds[-1]
    lines: list[str] = []
    for each in shown:
        lines.append(_round(each))
        output = each.output
        if each is last and not output and (each.same_as or 0) < shown[0].number:
            output = summary.gate_output
        news = [line for line in output if _adds_to(each.summary or "", line)]
        if news:
            yield bullets(lines)
            is_final = each.number in (last.number, last.same_as)
            yield block(output if is_final else _in_brief(news))
            lines = []
    yield bullets(lines)
    if len(summary.rounds) > len(shown) or not all(each.passed for each in shown):
        yield f"A round's whole output: `watchrun logs {summary.id} --round N`"


def _in_brief(lines: list[str]) -> list[str]:
    last, place = lines[-EARLIER_LINES:], first_failure(lines)
    if place is None or place >= len(lines) - len(last):
        return last
    return [lines[place], "…", *last[1:]]


def _adds_to(said: str, line: str) -> bool:
    return any(map(str.isalnum, line)) and line.strip("= ") not in said


def _round(each: RoundReport) -> str:
    same = f", with the output of round {each.same_as}" if each.same_as else ""
    said = f": {text(excerpt(each.summary, MAX_LINE))}" if each.summary else ""
    return f"Round {each.number} at {local(each.time):%H:%M} {text(each.how)}{same}{said}"


def size_of_change(summary: Summary) -> str:
    if summary.changes_unknown:
        return f"not known, since {text(summary.changes_unknown)}"
    files = len(summary.files) + summary.left_out.get("files", 0)
    commits = len(summary.commits) + summary.left_out.get("commits", 0)
    if not files and not commits:
        is_sure = not (summary.changes_gaps or summary.dropped_commits)
        return "no commits, and no files changed" if is_sure else "nothing new was found"
    parts = [plural(files, "file")] if files else []
    counted = [each for each in summary.files if each.added is not None]
    if counted:
        added, removed = sum(f.added or 0 for f in counted), sum(f.removed or 0 for f in counted)
        parts[0] += f" ({'at least ' * (len(counted) < files)}+{added:,} -{removed:,})"
    if deleted := sum(each.status is FileStatus.DELETED for each in summary.files):
        parts.append(f"{deleted:,} deleted")
    is_pulled = all(each.committed for each in summary.files)
    without = "in commits that were made elsewhere" if is_pulled else "not committed"
    return ", ".join([*parts, plural(commits, "commit") if commits else without])


def changes(summary: Summary) -> Iterator[str]:
    # What is gone comes first, so that no cut can hide it.
    files = sorted(summary.files, key=lambda each: each.status is not FileStatus.DELETED)
    dropped = [f"**Dropped:** {_commit(each)}" for each in summary.dropped_commits]
    commits = [f"Commit {_commit(each)}" for each in summary.commits]
    changed = [_file(each, bool(commits)) for each in files]
    more, whole = summary.left_out.get, f"`watchrun report {summary.id} --json`"
    yield bullets(
        [
            *_first(dropped, MAX_COMMITS, 0, "dropped commits", whole),
            *_first(commits, MAX_COMMITS, more("commits", 0), "commits", whole),
            *_first(changed, MAX_FILES, more("files", 0), "files", whole),
        ]
    )


def _first(lines: list[str], most: int, unlisted: int, what: str, whole: str) -> list[str]:
    more = len(lines[most:]) + unlisted
    return lines[:most] + [f"{more:,} more {what}; see {whole}"] * (more > 0)


def _commit(commit: Commit) -> str:
    return f"{code(commit.id[:10])} {text(excerpt(commit.subject, MAX_LINE))}"


def _file(file: ChangedFile, among_commits: bool) -> str:
    fate = {
        FileStatus.ADDED: "new",
        FileStatus.DELETED: "**deleted**",
        FileStatus.RENAMED: f"renamed from {code(file.renamed_from or '?')}",
    }
    facts = (
        fate.get(file.status),
        (file.added or file.removed) and f"+{file.added} -{file.removed}",
        among_commits and not file.committed and "not committed",
    )
    return f"{code(file.path)} {', '.join(str(fact) for fact in facts if fact)}".rstrip()


def last_words(summary: Summary) -> Iterator[str]:
    if not summary.last_message:
        yield "" if summary.question else block(summary.last_output)
        if summary.attempts > 1 and not summary.last_output:
            yield f"The last attempt left none. `watchrun logs {summary.id}` has every attempt's."
        return
    told = {(summary.question or "").strip(), ""}
    earlier, last = (summary.before_closing or "").strip(), summary.last_message.strip()
    if earlier not in told:
        yield block(_ends(earlier.splitlines(), LAST_LINES, "lines"))
    if last not in told | {earlier}:
        yield "Asked whether it had finished, it said:" * bool(earlier)
        yield block(_ends(last.splitlines(), LAST_LINES, "lines"))


def happenings(summary: Summary) -> Iterator[str]:
    """A series of events that read alike is told once."""
    series = groupby(summary.highlights, lambda entry: (entry.event.kind, entry.event.message))
    lines = [_series(list(entries), summary) for _, entries in series]
    yield bullets(_ends(lines, MAX_EVENTS, f"in `watchrun events {summary.id}`"))
    kinds = Counter(entry.event.kind for entry in summary.highlights)
    if more := [f"{n} more {code(kind)}" for kind, n in summary.left_out.items() if kind in kinds]:
        yield f"There were also {', '.join(more)}."


def _series(entries: list[Entry], summary: Summary) -> str:
    event, at = entries[0].event, local(entries[0].event.time)
    day = f"{at:%a %d} " * (at.date() != local(summary.started_at).date())
    times = f" {len(entries)} times" * (len(entries) > 1)
    seconds = sum(entry.seconds or 0 for entry in entries)
    lasted = f" for {format_duration(seconds)}" if seconds else ""
    why = "" if event.message == event.kind else f": {text(excerpt(event.message, MAX_LINE))}"
    return f"{day}{at:%H:%M} **{text(event.kind.replace('_', ' '))}**{times}{lasted}{why}"


def _ends(lines: Sequence[str], most: int, what: str) -> list[str]:
    if len(lines) <= most + 1:
        return list(lines)
    head = most // 3
    return [*lines[:head], f"… {len(lines) - most} more {what} …", *lines[head - most :]]
