"""A run in the words and tones that both live views show. All its text is safe to print."""

import os
import shlex
import signal
from datetime import datetime
from enum import StrEnum, auto

from msgspec import Struct
from msgspec.structs import replace

from watchrun.core.lifecycle.state import Verb
from watchrun.core.model import Activity, Gate, Process, Source, State, Timeout, Transport
from watchrun.core.report import RunReport
from watchrun.core.text import excerpt, printable
from watchrun.core.units import format_duration
from watchrun.views.actions import offered

MAX_COMMAND = 2000
MAX_KIND = 24
NEEDS_REVIEW = "needs review"


class Tone(StrEnum):
    """Each has a shape of its own as well as a colour."""

    GOOD = auto()
    WAITING = auto()
    ASKING = auto()
    BAD = auto()
    PAUSED = auto()
    DONE = auto()
    PLAIN = auto()
    UNKNOWN = auto()


class Group(StrEnum):
    """In the order shown."""

    ATTENTION = auto()
    LIVE = auto()
    FINISHED = auto()


class Truth(Struct, frozen=True):
    name: str
    value: str
    tone: Tone


class Finding(Struct, frozen=True):
    """One source's evidence. `standing` is fresh, stale or unread."""

    source: str
    standing: str
    detail: str


class Card(Struct, frozen=True):
    """Times are seconds since the epoch. `expires` is null if there is nothing left to expire."""

    id: int
    name: str
    command: str
    cwd: str
    started: float
    ended: float | None
    generation: int
    attempt: int
    pid: int | None
    group: Group
    label: str
    tone: Tone
    state: State
    confidence: float
    reason: str
    truths: tuple[Truth, ...]
    evidence: tuple[Finding, ...]
    progressed: float | None
    timeout: Timeout | None
    expires: float | None
    actions: tuple[Verb, ...]


STATE_TONES = {
    State.PROGRESSING: Tone.GOOD,
    State.IDLE: Tone.WAITING,
    State.STALLED: Tone.BAD,
    State.DEAD: Tone.PLAIN,
    State.UNKNOWN: Tone.UNKNOWN,
}
_PROCESS = {Process.ALIVE: Tone.GOOD, Process.PAUSED: Tone.PAUSED, Process.LOST: Tone.BAD}
_ACTIVITY = {
    Activity.BUSY: Tone.GOOD,
    Activity.WAITING_REMOTE: Tone.WAITING,
    Activity.WAITING_INPUT: Tone.ASKING,
    Activity.LOOPING: Tone.BAD,
    Activity.UNKNOWN: Tone.UNKNOWN,
}
_TRANSPORT = {
    Transport.HEALTHY: Tone.GOOD,
    Transport.BLOCKED: Tone.ASKING,
    Transport.DEAD: Tone.BAD,
    Transport.UNKNOWN: Tone.UNKNOWN,
}
_GATE = {
    Gate.PENDING: Tone.WAITING,
    Gate.RUNNING: Tone.WAITING,
    Gate.PASSED: Tone.GOOD,
    Gate.FAILED: Tone.BAD,
}
_SOURCES = {Source.PID: "process", Source.FILE_CHANGE: "files", Source.GIT_HEAD: "git"}
_STOPPED = {128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)}


def source_name(source: Source) -> str:
    return _SOURCES.get(source, source.value)


def card_of(run: RunReport, now: float) -> Card:
    verdict = run.verdict
    label, tone = _headline(run)
    card = Card(
        id=run.id,
        name=printable(run.name),
        command=excerpt(shlex.join(run.command), MAX_COMMAND),
        cwd=printable(_abbreviated(run.cwd)),
        started=_seconds(run.started_at),
        ended=_seconds(run.ended_at) if run.ended_at else None,
        generation=run.generation,
        attempt=run.attempt,
        pid=run.pids.worker,
        group=Group.ATTENTION if run.attention else Group.LIVE if run.live else Group.FINISHED,
        label=label,
        tone=tone,
        state=verdict.state,
        confidence=verdict.confidence,
        reason=printable(verdict.reason),
        truths=_truths(run),
        evidence=tuple(
            Finding(
                source_name(item.source),
                "unread" if item.failed else "fresh" if item.fresh else "stale",
                printable(item.detail),
            )
            for item in verdict.evidence
        ),
        progressed=None if run.progress_age is None else now - run.progress_age,
        timeout=run.timeout and replace(run.timeout, kind=excerpt(run.timeout.kind, MAX_KIND)),
        expires=_seconds(verdict.expires_at) if verdict.expires_at else None,
        actions=offered(run),
    )
    if card.expires is not None and card.expires <= now and card.state is State.UNKNOWN:
        return _expired(card, card.reason)  # the report knows how long ago
    return card


def as_of(card: Card, now: float) -> Card:
    """What may still be said of a card that was read some time ago. So does static/expiry.js."""
    if card.expires is None or now < card.expires:
        return card
    ago = format_duration(now - card.expires)
    return _expired(card, f"the last verdict expired {ago} ago, and no newer one has come")


def in_order(cards: list[Card]) -> list[Card]:
    groups = list(Group)
    return sorted(cards, key=lambda card: (groups.index(card.group), -card.id))


def _expired(card: Card, reason: str) -> Card:
    return replace(
        card,
        group=card.group if card.label == NEEDS_REVIEW else Group.LIVE,
        label=State.UNKNOWN.value,
        tone=Tone.UNKNOWN,
        state=State.UNKNOWN,
        confidence=0.0,
        reason=reason,
        truths=tuple(Truth(truth.name, "unknown", Tone.UNKNOWN) for truth in card.truths),
        evidence=(),
        progressed=None,
        timeout=None,
        expires=None,
    )


def _headline(run: RunReport) -> tuple[str, Tone]:
    state = run.verdict.state
    if run.attention:
        asking = run.attention.startswith("needs") and state is not State.STALLED
        return run.attention, Tone.ASKING if asking else Tone.BAD
    if run.process is Process.LOST:
        return "lost", Tone.UNKNOWN
    if run.live:
        paused = run.process is Process.PAUSED and state is State.IDLE
        return ("paused", Tone.PAUSED) if paused else (state.value, STATE_TONES[state])
    if run.exit_status in _STOPPED:
        return "stopped", Tone.PLAIN
    if run.exit_status or run.gate is Gate.FAILED:
        return "failed", Tone.BAD
    return "finished", Tone.DONE


def _truths(run: RunReport) -> tuple[Truth, ...]:
    """A worker that is gone has no pipe to call healthy in green."""
    gone = run.process is Process.DEAD and run.transport is Transport.HEALTHY
    truths = (
        ("process", run.process, _PROCESS.get(run.process)),
        ("activity", run.activity, _ACTIVITY.get(run.activity)),
        ("transport", run.transport, None if gone else _TRANSPORT[run.transport]),
        ("gate", run.gate, _GATE.get(run.gate)),
    )
    return tuple(
        Truth(name, value.replace("_", " "), tone or Tone.PLAIN) for name, value, tone in truths
    )


def _abbreviated(folder: str) -> str:
    home = os.path.expanduser("~")
    return "~" + folder.removeprefix(home) if f"{folder}/".startswith(f"{home}/") else folder


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
