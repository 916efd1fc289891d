"""`why`: a verdict with all that it rests on."""

import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime

from watchrun.core.events import EventKind
from watchrun.core.model import Evidence, Gate, State
from watchrun.core.outcome import Outcome
from watchrun.core.report import RunReport
from watchrun.core.stored.files import KeptEvidence, NamedProcess, Snapshot, Terms
from watchrun.core.words.gate_output import failure_in_view
from watchrun.core.words.labels import span, timeout_label
from watchrun.core.words.text import excerpt, printable
from watchrun.core.words.units import format_cost, format_duration, format_size, format_time, plural
from watchrun.runs.directory import Run
from watchrun.runs.events import EventReader
from watchrun.views.printed.style import BOLD, DIM, GREEN, YELLOW, Style, state_colour, wrap
from watchrun.views.printed.table import age
from watchrun.views.wording import gate_word, process_word, progress_words, state_word, task_line

Facts = Iterator[tuple[str, str]]
_CAUSES = {
    "stall": "it stalled",
    "failure": "it failed and left processes behind",
    "restart": "a restart was asked for",
    **dict.fromkeys(("stopped", "stop"), "a stop was asked for"),
    **dict.fromkeys(("over_budget", "budget"), "it went over its budget"),
    "memory": "it held too much memory",
    "limit": "it hit a usage limit",
    "gate": "its gate failed, and the next attempt was to hear of it",
    "finish": "its gate had settled the run",
    **dict.fromkeys(("gave_up", "give_up"), "watchrun gave up"),
}
_PARTICIPLES = (Outcome.PASSED, Outcome.FINISHED, Outcome.FAILED, Outcome.STOPPED, Outcome.ENDED)


def render(stored: Run, run: RunReport, style: Style, now: float, is_kept: bool = True) -> str:
    """A run that is not kept was made for this one answer, so its history says nothing."""
    verdict, terms, kept = run.verdict, stored.meta().terms, stored.load(KeptEvidence)
    state = stored.snapshot()
    facts = [*_work(run, state), *_truths(run), *_prompt(run)]
    facts += [*_terms(run, terms, state, now), *_others(run)]
    facts += [*_undelivered(stored), *_about(run, now)] if is_kept else []
    facts.append(("command", excerpt(shlex.join(run.command), 300)))
    lines = [
        _headline(run, style),
        "  " + wrap(printable(verdict.reason), style, 2),
        "",
        *(f"  {label:<10} {wrap(printable(value), style, 13)}" for label, value in facts),
    ]
    if verdict.evidence:
        lines += ["", style.paint("Evidence", BOLD), *_evidence(verdict.evidence, style)]
    if gate_output := failure_in_view(stored.gate_output()):
        lines += ["", style.paint("Gate output", BOLD), *_quoted(gate_output)]
        lines.append(style.paint(f"  All of it: watchrun logs {run.id} --gate", DIM))
    if kept:
        lines += kept_lines(kept, style, now)
    return "\n".join(lines)


def _headline(run: RunReport, style: Style) -> str:
    verdict, word = run.verdict, state_word(run)
    name, state = (
        style.paint(printable(run.name), BOLD),
        style.paint(word, state_colour(run)),
    )
    if verdict.state is not State.DEAD:
        return f"{name} is {state} (confidence {verdict.confidence:.2f})"
    if run.outcome is Outcome.NEEDS_REVIEW:
        return f"{name} {state}"
    link = "is" if run.live else "has" if run.outcome in _PARTICIPLES else "has ended:"
    return f"{name} {link} {state}"


def _work(run: RunReport, state: Snapshot) -> Facts:
    for doubt in run.doubts:
        yield "doubt", doubt.message
    if state.question:
        yield "question", " ".join(state.question.split())
    if run.task:
        yield "task", task_line(run)


def _truths(run: RunReport) -> Facts:
    yield "process", process_word(run) + (f" (pid {run.pids.worker})" if run.pids.worker else "")
    yield "activity", run.activity
    yield "transport", run.transport
    command = f": {excerpt(run.gate_command, 300)}" if run.gate_command else ""
    yield "gate", gate_word(run) + command
    if run.verdict.state is State.STALLED:
        proved = "actionable: it is proved, so it may lead to a restart"
        suspected = "not actionable: it is only suspected, so it alerts and kills nothing"
        yield "stall", proved if run.verdict.actionable else suspected
    if run.progress_age is not None:
        yield "progress", progress_words(run)
    if run.timeout:
        used, limit = span(run.timeout.used), format_duration(run.timeout.limit)
        yield "timeout", f"{timeout_label(run.timeout.kind)}: {used} of {limit}"


def _prompt(run: RunReport) -> Facts:
    if prompt := run.prompt:
        yield "prompt", excerpt(prompt.text, 500) + " (the answer is secret)" * prompt.secret
        for choice in prompt.choices:
            yield "", f"- {excerpt(choice, 200)}"
        if run.takes_input:
            text = "-" if prompt.secret else "TEXT"
            how = "--choice LABEL" if prompt.choices else f"{text} --enter"
            yield "answer", f"watchrun send {run.id} {how} --if-prompt {shlex.quote(prompt.id)}"


def _terms(run: RunReport, terms: Terms, state: Snapshot, now: float) -> Facts:
    """What the launch asked for, and how much of it has been used."""
    if terms.agent or terms.agent_note:
        yield "agent", ": ".join(filter(None, (terms.agent, terms.agent_note)))
    if terms.implied:
        yield "unattended", f"set {', '.join(terms.implied)}"
    if state.not_kept_awake:
        yield "awake", f"sleep could not be held off: {state.not_kept_awake}"
    if terms.gate_rounds:
        is_last_a_pass = state.free_rounds > 0 and state.check is Gate.PASSED
        used = run.gate_rounds - state.free_rounds + is_last_a_pass  # earlier passes cost no round
        yield "rounds", f"{min(used, terms.gate_rounds)} of {terms.gate_rounds} used"
    if run.cost is not None or terms.max_cost:
        spent, most = (format_cost(it or 0, run.currency) for it in (run.cost, terms.max_cost))
        spent = "no cost has been reported" if run.cost is None else spent
        yield "cost", spent + f"; the limit is {most}" * bool(terms.max_cost)
    if run.tokens is not None or terms.max_tokens:
        spent = "no tokens have been reported" if run.tokens is None else f"{run.tokens:,}"
        yield "tokens", spent + f"; the limit is {terms.max_tokens:,}" * bool(terms.max_tokens)
    if terms.max_memory:
        yield "memory", f"the limit is {format_size(terms.max_memory)}"
    if terms.deadline and run.live:
        left = format_duration(terms.deadline - now)
        yield "deadline", f"{format_time(terms.deadline, now)}, in {left}"
    if run.limit_until:
        resets = datetime.fromisoformat(run.limit_until).timestamp()
        yield "limit", f"a usage limit is being sat out until {format_time(resets, now)}"


def _others(run: RunReport) -> Facts:
    if run.spared:
        yield "spared", f"{listed(run.spared)}: never signalled, as such processes serve others"
    if run.survivors:
        yield "survivors", f"{listed(run.survivors)}: left running; --kill-leftovers ends such"


def listed(processes: Iterable[NamedProcess]) -> str:
    return ", ".join(f"{each.name} (pid {each.pid})" for each in processes)


def _undelivered(run: Run) -> Facts:
    events = EventReader(run).read()
    for label, failed, delivered in (
        ("alerts", EventKind.ALERT_FAILED, EventKind.ALERT_DELIVERED),
        ("ping", EventKind.PING_FAILED, EventKind.PING_DELIVERED),
    ):
        told = [event for event in events if event.kind in (failed, delivered)]
        if told and told[-1].kind == failed:
            yield label, told[-1].message


def _about(run: RunReport, now: float) -> Facts:
    if run.adopted:
        yield "adopted", f"{run.adopted}; it is never signalled"
    if run.verdict.expires_at:
        left = datetime.fromisoformat(run.verdict.expires_at).timestamp() - now
        yield "expires", f"in {format_duration(left)}" if left > 0 else "expired"
    history = f"started {age(run.started_at, now)} ago, {plural(run.restarts, 'restart')}"
    yield "run", f"id {run.id}, generation {run.generation}, {history}"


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
