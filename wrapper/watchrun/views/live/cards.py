"""A run in the words and tones that both live views show. All its text is safe to print."""

import os
import shlex
import time
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum, auto
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.model import (
    Activity,
    Gate,
    Phase,
    Process,
    Prompt,
    State,
    Timeout,
    Transport,
)
from watchrun.core.policy import UNDECIDED
from watchrun.core.report import Check, RunReport
from watchrun.core.words.labels import span, timeout_label
from watchrun.core.words.text import excerpt, printable
from watchrun.core.words.units import format_cost, format_duration, plural
from watchrun.views.live.actions import offered
from watchrun.views.live.situation import Situation, situation_of
from watchrun.views.wording import gate_word, process_word, progress_words, state_word, task_line

MAX_COMMAND = 2000
MAX_NAMED = 10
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


class Zone(Struct, frozen=True):
    """This machine's time zone. Reports and stored messages use it, so the page does too."""

    name: str
    offset: int  # seconds east of UTC


class Meter(Struct, frozen=True):
    """The timeout that is being used up, in words. `share` is above 1 once it has passed."""

    kind: str
    used: str
    limit: str
    share: float


class Card(Struct, frozen=True):
    """Times are seconds since the epoch. `expires` is null if there is nothing left to expire.

    `word` is the state in plain words, and `label` is the most pressing thing to say. `remarks`
    are whole sentences. `progress` says how long ago the last was. `ending` says what happened at
    the time `ended`: a worker that is no longer watched may still be running. An `unseen`
    run needs a person until it is opened, and one that `awaits_decision` shows its diff.
    """

    id: int
    name: str
    command: str
    task: str
    cwd: str
    started: float
    ended: float | None
    ending: str
    zone: Zone
    generation: int
    attempt: int
    pid: int | None
    group: Group
    label: str
    tone: Tone
    state: State
    word: str
    belief: str
    reason: str
    remarks: tuple[str, ...]
    truths: tuple[Truth, ...]
    progress: str
    timeout: Meter | None
    expires: float | None
    cost: str
    gate: Check
    gate_command: str
    prompt: Prompt | None
    adopted: bool
    has_screen: bool
    takes_input: bool
    detached: bool
    actions: tuple[Verb, ...]
    situation: Situation
    unseen: bool
    awaits_decision: bool


GROUP_TITLES = {Group.ATTENTION: "needs you", Group.LIVE: "running", Group.FINISHED: "ended"}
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
_GATE: dict[str, Tone] = {
    "doubted": Tone.ASKING,
    Gate.PENDING: Tone.WAITING,
    Gate.RUNNING: Tone.WAITING,
    Gate.PASSED: Tone.GOOD,
    Gate.FAILED: Tone.BAD,
}
_ENDINGS = {
    **dict.fromkeys(("passed", "finished"), Tone.DONE),
    **dict.fromkeys(("failed", "gate failed", "rejected", "gave up", "over budget"), Tone.BAD),
    "unproven": Tone.ASKING,
    "checking": Tone.WAITING,
}


def has_screen(run: RunReport) -> bool:
    return not run.adopted.startswith("pid")


def card_of(run: RunReport, now: float) -> Card:
    verdict, word = run.verdict, state_word(run)
    label, tone = _headline(run, word)
    typeable = run.takes_input and run.phase is Phase.RUNNING and run.live
    card = Card(
        id=run.id,
        name=printable(run.name),
        command=_command(run.command),
        task=task_line(run),
        cwd=_folder(run.cwd),
        started=_seconds(run.started_at),
        ended=_seconds(run.ended_at) if run.ended_at else None,
        ending="last seen" if run.process is Process.LOST else "ended",
        zone=_zone(_seconds(run.ended_at) if run.ended_at else now),
        generation=run.generation,
        attempt=run.attempt,
        pid=run.pids.worker,
        group=Group.ATTENTION if run.attention else Group.LIVE if run.live else Group.FINISHED,
        label=label,
        tone=tone,
        state=verdict.state,
        word=word,
        belief=_belief(run, label),
        reason=printable(verdict.reason),
        remarks=tuple(_remarks(run)),
        truths=_truths(process_word(run), run.process, run.activity, run.transport, gate_word(run)),
        progress=progress_words(run),
        timeout=_meter(run.timeout) if run.timeout else None,
        expires=_seconds(verdict.expires_at) if verdict.expires_at else None,
        cost="" if run.cost is None else f"cost {format_cost(run.cost, run.currency)}",
        gate=run.check,
        gate_command=excerpt(run.gate_command or "", MAX_COMMAND),
        prompt=run.prompt and replace(run.prompt, text=printable(run.prompt.text), keys=()),
        adopted=bool(run.adopted),
        has_screen=has_screen(run),
        takes_input=typeable,
        detached=run.detached,
        actions=offered(run),
        situation=situation_of(run),
        unseen=run.is_unseen,
        awaits_decision=run.outcome.awaits_decision,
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
    """By group, and in each the newest first: of finished runs, the latest to end."""
    places = {group: place for place, group in enumerate(Group)}

    def key(card: Card) -> tuple[int, float, int]:
        ended = card.ended if card.group is Group.FINISHED else None
        return places[card.group], -(ended or 0), -card.id

    return sorted(cards, key=key)


def _expired(card: Card, reason: str) -> Card:
    return replace(
        card,
        group=card.group if card.label == NEEDS_REVIEW else Group.LIVE,
        label=State.UNKNOWN.value,
        tone=Tone.UNKNOWN,
        state=State.UNKNOWN,
        word=State.UNKNOWN.value,
        belief="",
        reason=reason,
        remarks=(),
        truths=tuple(Truth(truth.name, "unknown", Tone.UNKNOWN) for truth in card.truths),
        progress="",
        timeout=None,
        expires=None,
        prompt=None,
    )


def _headline(run: RunReport, word: str) -> tuple[str, Tone]:
    state = run.verdict.state
    if run.is_unseen and word in _ENDINGS:
        return word, _ENDINGS[word]
    if run.attention:
        asking = run.attention.startswith("needs") and state is not State.STALLED
        unsure = Tone.UNKNOWN if run.attention == UNDECIDED else Tone.BAD
        return run.attention, Tone.ASKING if asking else unsure
    if run.process is Process.LOST and not run.adopted:
        return "lost", Tone.UNKNOWN
    if run.process is Process.PAUSED and state is State.IDLE:
        return "paused", Tone.PAUSED
    if run.live and run.limit_until:
        return "usage limit", Tone.WAITING
    return word, STATE_TONES[state] if word == state else _ENDINGS.get(word, Tone.PLAIN)


def _meter(timeout: Timeout) -> Meter:
    share = timeout.used / timeout.limit if timeout.limit else 1.0
    limit = format_duration(timeout.limit)
    return Meter(timeout_label(timeout.kind), span(timeout.used), limit, share)


def _belief(run: RunReport, label: str) -> str:
    verdict = run.verdict
    if verdict.state in (State.DEAD, State.UNKNOWN):
        return ""
    sure = f"{verdict.confidence:.0%}"
    if verdict.state is State.STALLED:
        return f"{'proven' if verdict.actionable else 'suspected'} {sure}"
    return f"{sure} sure" if label == verdict.state else f"{verdict.state} {sure}"


def _remarks(run: RunReport) -> Iterator[str]:
    for doubt in run.doubts:
        if doubt.message not in run.verdict.reason:
            yield f"Doubt: {printable(doubt.message)}."
    if run.verdict.state is State.STALLED and not run.verdict.actionable:
        yield "This stall is suspected, not proven, so watchrun alerts and ends nothing."
    if run.attention == UNDECIDED:
        yield "For a long time watchrun could not tell whether this makes progress. Have a look."
    if run.live and run.limit_until:
        resets = datetime.fromisoformat(run.limit_until).astimezone()
        yield f"It is waiting out a usage limit, which resets at {resets:%H:%M %Z on %d %b}."
    if run.adopted:
        signals = "It is never signalled, so it cannot be paused or restarted."
        yield f"Adopted from {printable(run.adopted)}. {signals}"
    if run.prompt and not run.takes_input:
        yield "Its input is not a terminal of watchrun's, so it cannot be answered from here."
    if run.survivors:
        named = ", ".join(f"{each.name} (pid {each.pid})" for each in run.survivors[:MAX_NAMED])
        count = plural(len(run.survivors), "process", "processes")
        yield printable(f"It left {count} running when it ended: {named}.")


@lru_cache(maxsize=256)
def _truths(
    word: str, process: Process, activity: Activity, transport: Transport, gate: str
) -> tuple[Truth, ...]:
    """A worker that is gone has no pipe to call healthy in green."""
    gone = process is Process.DEAD and transport is Transport.HEALTHY
    truths = (
        ("process", word, _PROCESS.get(process) if word == process else None),
        ("activity", activity, _ACTIVITY.get(activity)),
        ("transport", transport, None if gone else _TRANSPORT[transport]),
        ("gate", gate, _GATE.get(gate)),
    )
    return tuple(
        Truth(name, value.replace("_", " "), tone or Tone.PLAIN) for name, value, tone in truths
    )


@lru_cache(maxsize=256)
def _command(words: tuple[str, ...]) -> str:
    return excerpt(shlex.join(words), MAX_COMMAND)


@lru_cache(maxsize=256)
def _folder(path: str) -> str:
    home = os.path.expanduser("~")
    return printable("~" + path.removeprefix(home) if f"{path}/".startswith(f"{home}/") else path)


def _zone(at: float) -> Zone:
    local = time.localtime(at)
    return Zone(local.tm_zone, local.tm_gmtoff)


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
