"""`report`: what came of a run, gathered from the files that no cap on its logs can touch."""

import itertools
import shlex
import time
from collections import Counter
from datetime import datetime

from msgspec.structs import asdict, replace

from watchrun.core.events import LASTS_UNTIL, Event, EventKind, Trait, having
from watchrun.core.model import Gate, State
from watchrun.core.report import RunReport
from watchrun.core.stored.files import MARK_SPAN
from watchrun.core.stored.history import ROUTINE, Entry
from watchrun.core.words.gate_output import failure_in_view
from watchrun.core.words.text import printable
from watchrun.runs.directory import Run
from watchrun.runs.events import read_history
from watchrun.terminal.emulator import Emulator
from watchrun.terminal.playback import play
from watchrun.views.fleet import read_report
from watchrun.views.report.highlights import highlights
from watchrun.views.report.rounds import RoundReport, round_reports
from watchrun.worktree.changes import changes_of
from watchrun.worktree.record import ChangedFile, Commit

LAST_LINES = 15
INTERVENTIONS, GATE_RESULTS = having(Trait.INTERVENTION), having(Trait.GATE_RESULT)


class Summary(RunReport, frozen=True, kw_only=True):
    """The JSON of `report`: the run's own, and these fields. docs/report.md describes each."""

    reason: str
    question: str | None
    remarks: tuple[str, ...]
    denied: list[str]
    duration: float
    attempts: int
    last_message: str | None
    before_closing: str | None
    last_output: list[str]
    seconds: dict[str, float]
    max_cost: float | None
    max_tokens: int | None
    rounds: list[RoundReport]
    gate_results: list[Event]
    gate_output: list[str]
    waits: list[Entry]
    interventions: list[Event]
    history: list[Entry]
    highlights: list[Entry]
    counts: dict[str, int]
    left_out: dict[str, int]
    commits: tuple[Commit, ...]
    dropped_commits: tuple[Commit, ...]
    files: tuple[ChangedFile, ...]
    changes_unknown: str | None
    changes_gaps: tuple[str, ...]
    changes_shared: str | None
    snapshots: bool
    resume_command: str | None
    can_rerun: bool


def summarise(run: Run, status: RunReport | None = None) -> Summary:
    """It may run git, so it can take a moment. `status` is the run's, if that has been read."""
    status = status or read_report(run)
    meta, stored = run.meta(), run.snapshot()
    ended = datetime.fromisoformat(status.ended_at).timestamp() if status.ended_at else time.time()
    changed, history = changes_of(run), read_history(run)
    entries = history.entries()
    events = [entry.event for entry in entries]
    left_out = Counter({kind: n for kind, n in history.counts.items() if kind not in ROUTINE})
    left_out.update(commits=changed.more_commits, files=changed.more_files)
    left_out.subtract(event.kind for event in events)
    failed = status.gate is not Gate.PASSED and stored.check is not Gate.PASSED
    gate_rounds = stored.rounds or history.counts.get(EventKind.GATE_STARTED, 0)
    return Summary(
        **asdict(replace(status, gate_rounds=gate_rounds)),
        reason=status.verdict.reason,
        question=stored.question or None,
        remarks=stored.remarks,
        denied=[event.message for event in events if event.kind is EventKind.DENIED],
        duration=round(max(0.0, ended - meta.started), 2),
        attempts=status.attempt,
        last_message=stored.message or None,
        before_closing=stored.before_closing or None,
        last_output=_last_output(run),
        seconds=dict.fromkeys(_ALWAYS, 0.0) | (stored.account.seconds or _from_timeline(run)),
        max_cost=meta.terms.max_cost or None,
        max_tokens=meta.terms.max_tokens or None,
        rounds=round_reports(run),
        gate_results=[event for event in events if event.kind in GATE_RESULTS],
        gate_output=failure_in_view(run.gate_output()) if failed else [],
        waits=[entry for entry in entries if entry.event.kind in LASTS_UNTIL],
        interventions=[event for event in events if event.kind in INTERVENTIONS],
        history=entries,
        highlights=highlights(run, entries),
        counts=history.counts,
        left_out=dict(+left_out),
        commits=changed.commits,
        dropped_commits=changed.dropped,
        files=changed.files,
        changes_unknown=changed.unknown or None,
        changes_gaps=changed.gaps,
        changes_shared=changed.shared or None,
        snapshots=meta.terms.snapshots,
        resume_command=shlex.join(stored.resume) or None,
        can_rerun=not status.live and (run.path / "launch.json").exists(),
    )


_ALWAYS = [state.value for state in State if state is not State.DEAD]


def _last_output(run: Run) -> list[str]:
    opening, reader = run.screen_source()
    with reader:
        rows = play(Emulator(), [*opening, *reader.read(1 << 18), *reader.read(1 << 18)]).display()
    return [printable(row).rstrip() for row in rows if row.strip()][-LAST_LINES:]


def _from_timeline(run: Run) -> dict[str, float]:
    """For a run that an earlier watchrun stored, with no count of its own."""
    seconds: dict[str, float] = {}
    for mark, following in itertools.pairwise(run.marks(last_bytes=1 << 24)):
        span = min(max(0.0, following.time - mark.time), MARK_SPAN)
        seconds[mark.state.value] = round(seconds.get(mark.state.value, 0.0) + span, 2)
    return seconds
