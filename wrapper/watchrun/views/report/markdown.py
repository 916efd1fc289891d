"""A run's summary as Markdown, which also reads well in a terminal. What matters most is first."""

import shlex
from collections import Counter
from collections.abc import Iterator

from watchrun.core.model import Gate
from watchrun.core.outcome import Outcome
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import format_cost, format_duration, plural
from watchrun.views.printed.explanation import listed
from watchrun.views.report import sections
from watchrun.views.report.markup import block, bullets, code, local, text
from watchrun.views.report.summary import Summary
from watchrun.views.wording import task_line

MAX_NAMED, MAX_TASK, MAX_COMMAND = 5, 600, 300
HEADLINES = {
    Outcome.PASSED: "passed its gate",
    Outcome.FINISHED: "finished, with no gate to pass",
    Outcome.UNPROVEN: "is unproven",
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
    "asleep": "with the machine asleep",
}


def render(summary: Summary, level: int = 1) -> str:
    """`level` is that of its heading."""
    headline = HEADLINES.get(summary.outcome, summary.outcome)
    is_only_approved = summary.review is Gate.PASSED and not summary.gate_rounds
    if summary.outcome is Outcome.PASSED and is_only_approved:
        headline = "was approved, with no gate to pass"
    parts = [f"{'#' * level} {text(summary.name)} {headline}", *_lead(summary)]
    for title, blocks in (
        ("Gate", sections.gate(summary)),
        ("Changes", sections.changes(summary)),
        ("Last message" if summary.last_message else "Last output", sections.last_words(summary)),
        ("What happened", sections.happenings(summary)),
        ("Next", [bullets(_next(summary))]),
    ):
        if shown := list(filter(None, blocks)):
            parts += [f"{'#' * (level + 1)} {title}", *shown]
    return "\n\n".join(parts)


def _lead(summary: Summary) -> list[str]:
    verdict, facts = [*_verdict(summary)], [*_work(summary), *_setting(summary)]
    if question := summary.question or (summary.prompt and summary.prompt.text):
        title = "Open question" if summary.question else "It waits for input at"
        asked = bullets([*verdict, f"**{title}:**"])
        return [asked, block(question.strip().splitlines()), bullets(facts)]
    return [bullets(verdict + facts)]


def _verdict(summary: Summary) -> Iterator[str]:
    reason = summary.reason
    if summary.outcome is Outcome.UNPROVEN and any(d.message in reason for d in summary.doubts):
        reason = "the gate passed, but that may prove nothing"  # the doubts follow
    status = f" (status {summary.exit_status})" if summary.exit_status else ""
    yield f"Outcome: {text(reason)}{status}"
    for doubt in summary.doubts:
        yield f"**Doubt:** {text(doubt.message)}"


def _work(summary: Summary) -> Iterator[str]:
    if summary.task:
        yield f"Task: {text(task_line(summary, MAX_TASK))}"
    yield f"Change: {sections.size_of_change(summary)}"
    if summary.dropped_commits:
        yield f"**HEAD was rewound:** {plural(len(summary.dropped_commits), 'commit')} dropped"
    if shared := summary.changes_shared:
        yield f"The author is not known: {text(shared)}"
    for remark in (*summary.remarks, *summary.changes_gaps):
        yield f"Note: {text(remark)}"
    calls = Counter(summary.denied)
    for call, count in list(calls.items())[:MAX_NAMED]:
        yield f"Denied{f' {count} times' * (count > 1)}: {text(excerpt(call, MAX_COMMAND))}"
    if len(calls) > MAX_NAMED:
        yield f"Denied: {len(calls) - MAX_NAMED} more, in `watchrun events {summary.id}`"
    if summary.survivors:
        yield f"Left running: {text(listed(summary.survivors))}"


def _setting(summary: Summary) -> Iterator[str]:
    command = code(excerpt(shlex.join(summary.command), MAX_COMMAND))
    yield f"Run {summary.id}: {command} in {code(summary.cwd or 'an unknown folder')}"
    began = f"{local(summary.started_at):%a %d %b %Y, %H:%M %Z}"
    restarts = f", with {plural(summary.restarts, 'restart')}" if summary.restarts else ""
    yield f"Time: {format_duration(summary.duration)} from {began}{restarts}{_spent(summary)}"
    if summary.cost is not None or summary.max_cost:
        cost, most = (
            format_cost(it or 0, summary.currency) for it in (summary.cost, summary.max_cost)
        )
        cost = "none was ever reported" if summary.cost is None else cost
        yield f"Cost: {cost}" + f" (limit {most})" * bool(summary.max_cost)
    if summary.tokens is not None or summary.max_tokens:
        tokens = "none were ever reported" if summary.tokens is None else f"{summary.tokens:,}"
        yield f"Tokens: {tokens}" + (
            f" (limit {summary.max_tokens:,})" if summary.max_tokens else ""
        )


def _spent(summary: Summary) -> str:
    least = max(10.0, summary.duration / 50)
    spent = ", ".join(
        f"{format_duration(seconds)} {text(STATE_LABELS.get(state, state))}"
        for state, seconds in Counter(summary.seconds).most_common()
        if seconds >= least
    )
    return spent and f" ({spent})"


def _next(summary: Summary) -> Iterator[str]:
    def command(verb: str, flags: str = "") -> str:
        return f"`watchrun {verb} {summary.id}{flags}`"

    may_have_changed = summary.files or summary.changes_unknown
    if summary.snapshots and may_have_changed:
        yield f"Read the change: {command('diff')}"
    if summary.outcome.awaits_decision:
        yield f"Decide: {command('approve')} or {command('reject')}"
    elif summary.live and summary.attention:
        yield f"See what it needs: {command('why')}"
    failed_in_rounds = len(summary.rounds) > 1 and not summary.outcome.is_success
    if summary.snapshots and not summary.live and (may_have_changed or failed_in_rounds):
        rounds = ", or `--to N` for a round" * failed_in_rounds
        yield f"Take the files back: {command('restore', ' --to start')}{rounds}"
    if summary.resume_command:
        resume = f"cd {shlex.quote(summary.cwd)} && {summary.resume_command}"
        yield f"Resume the conversation: {code(resume)}"
    if summary.can_rerun and not summary.outcome.is_success:
        yield f"Start it again: {command('rerun')}"
