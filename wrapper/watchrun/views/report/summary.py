"""`report`: what came of a run, gathered from the files that no cap on its logs can touch."""

import itertools
import shlex
import time
from collections import Counter
from datetime import datetime

from msgspec import Struct

from watchrun.core.events import LASTS_UNTIL, Event, EventKind, Trait, having
from watchrun.core.model import Gate, Phase, State
from watchrun.core.outcome import Outcome
from watchrun.core.report import report
from watchrun.core.stored.files import MARK_SPAN, NamedProcess
from watchrun.core.stored.history import ROUTINE, Entry
from watchrun.core.words.gate_output import failure_in_view
from watchrun.core.words.text import printable
from watchrun.runs.directory import Run
from watchrun.runs.events import read_history
from watchrun.system import clock
from watchrun.terminal.emulator import Emulator
from watchrun.terminal.playback import play
from watchrun.views.report.changes import ChangedFile, Commit, changes

MAX_COMMITS, MAX_FILES, LAST_LINES = 500, 1000, 15
LOST_WITHIN = 10.0  # a lost run may have worked this long after its state was last written
INTERVENTIONS, GATE_RESULTS = having(Trait.INTERVENTION), having(Trait.GATE_RESULT)


class Summary(Struct, frozen=True, kw_only=True):
    """The JSON of `report`. docs/report.md describes each field."""

    outcome: Outcome
    reason: str
    id: int
    name: str
    command: tuple[str, ...]
    cwd: str
    agent: str | None
    started_at: str
    ended_at: str | None
    duration: float
    exit_status: int | None
    attempts: int
    restarts: int
    last_message: str | None
    last_output: list[str]
    seconds: dict[str, float]
    cost: float | None
    max_cost: float | None
    gate_command: str | None
    gate_rounds: int
    gate_results: list[Event]
    gate_output: list[str]
    waits: list[Entry]
    interventions: list[Event]
    history: list[Entry]
    counts: dict[str, int]
    left_out: dict[str, int]
    commits: list[Commit]
    files: list[ChangedFile]
    changes_unknown: str | None
    survivors: tuple[NamedProcess, ...]
    resume_command: str | None
    can_rerun: bool


def summarise(run: Run) -> Summary:
    """It runs git, so it can take a moment."""
    held = run.is_held()
    meta, stored = run.meta(), run.snapshot()
    status = report(meta, stored, held, clock.moment())
    ended = datetime.fromisoformat(status.ended_at).timestamp() if status.ended_at else time.time()
    slack = 0.001 if stored.phase is Phase.ENDED else LOST_WITHIN
    changed = changes(meta.cwd, stored.account, meta.started, ended + slack)
    history = read_history(run)
    entries = history.entries()
    left_out = Counter({kind: n for kind, n in history.counts.items() if kind not in ROUTINE})
    left_out.update(
        commits=len(changed.commits) - MAX_COMMITS, files=len(changed.files) - MAX_FILES
    )
    left_out.subtract(entry.event.kind for entry in entries)
    failed = status.gate is not Gate.PASSED and stored.check is not Gate.PASSED
    return Summary(
        outcome=status.outcome,
        reason=status.verdict.reason,
        id=status.id,
        name=status.name,
        command=status.command,
        cwd=status.cwd,
        agent=meta.terms.agent or None,
        started_at=status.started_at,
        ended_at=status.ended_at,
        duration=round(max(0.0, ended - meta.started), 2),
        exit_status=status.exit_status,
        attempts=status.attempt,
        restarts=status.restarts,
        last_message=stored.message or None,
        last_output=_last_output(run),
        seconds=dict.fromkeys(_ALWAYS, 0.0) | (stored.account.seconds or _from_timeline(run)),
        cost=stored.cost,
        max_cost=meta.terms.max_cost or None,
        gate_command=status.gate_command,
        gate_rounds=stored.rounds or history.counts.get(EventKind.GATE_STARTED, 0),
        gate_results=[entry.event for entry in entries if entry.event.kind in GATE_RESULTS],
        gate_output=failure_in_view(run.gate_output()) if failed else [],
        waits=[entry for entry in entries if entry.event.kind in LASTS_UNTIL],
        interventions=[entry.event for entry in entries if entry.event.kind in INTERVENTIONS],
        history=entries,
        counts=history.counts,
        left_out=dict(+left_out),
        commits=changed.commits[-MAX_COMMITS:],
        files=changed.files[:MAX_FILES],
        changes_unknown=changed.unknown or None,
        survivors=status.survivors,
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
