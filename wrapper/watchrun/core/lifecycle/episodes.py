"""Which verdicts deserve an event, and which an alert: one when trouble starts, one after."""

from watchrun.core.events import EventKind
from watchrun.core.lifecycle.effects import Note
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.model import Activity, Assessment, Cue, State

PROMPT_PATIENCE = 2.0  # somebody who is typing needs no alert


def follow(
    life: Lifecycle, old: Assessment | None, new: Assessment, quiet: bool, doubtful: bool
) -> list[Note]:
    """With `quiet` the keeper has the matter in hand. `doubtful` progress is no recovery."""
    (current, subject), blocked = life.episode, life.current.keyboard.blocked
    episode, reason, notes = _episode(current, new), new.reason, []
    if doubtful or (quiet and episode):
        episode = current
    is_news = episode is not current
    if blocked and new.state is not State.STALLED:
        episode, reason = EventKind.NEEDS_INPUT, f"{reason}; nothing is typed, since {blocked}"
        is_news = current is not episode or subject not in (blocked, _subject(new) or blocked)
        if not is_news and subject != blocked:  # this wait has had its alert
            notes.append(Note(EventKind.NOT_TYPED, f"held back its keys: {blocked}"))
        subject = blocked
    elif episode is EventKind.NEEDS_INPUT and (is_news or _is_another_wait(subject, new, quiet)):
        is_news, subject = True, _subject(new)
    life.episode = episode, subject
    if is_news:  # every event carries the state, so the alert says it all
        notes.append(Note(episode or EventKind.RECOVERED, reason))
    elif not old or (old.state, old.activity) != (new.state, new.activity):
        notes.append(Note(EventKind.VERDICT, reason))
    if old and old.transport is not new.transport:
        notes.append(Note(EventKind.TRANSPORT, f"transport is {new.transport}"))
    return notes


def _subject(found: Assessment) -> str:
    """What the worker waits for. It is empty if nothing is known but that it waits."""
    if found.prompt:
        return f"prompt {found.prompt.id}"
    return found.said.cue if found.said else ""


def _is_another_wait(subject: str, found: Assessment, quiet: bool) -> bool:
    """Whether the worker now waits for something else than the last alert said."""
    if _subject(found) in ("", subject):
        return False
    if found.said and found.said.cue is Cue.LIMIT:
        return True
    return not quiet and _episode(None, found) is EventKind.NEEDS_INPUT


def _episode(current: EventKind | None, found: Assessment) -> EventKind | None:
    """Doubt ends no episode, so a verdict that wavers alerts once."""
    if found.state is State.STALLED:
        return EventKind.STALLED
    if found.state is State.PROGRESSING:
        return None
    if found.is_undecided and current is not EventKind.STALLED:
        return EventKind.UNDECIDED
    if found.state is State.IDLE and found.activity is Activity.WAITING_INPUT:
        waited = found.timeout.used if found.timeout else PROMPT_PATIENCE
        return EventKind.NEEDS_INPUT if waited >= PROMPT_PATIENCE else current
    is_answered = current is EventKind.NEEDS_INPUT and found.activity is Activity.WAITING_REMOTE
    return None if is_answered else current
