"""Which verdicts deserve an event, and which an alert: one when trouble starts, one after."""

from msgspec.structs import replace

from watchrun.core.lifecycle.state import Effect, Lifecycle, Note, Step
from watchrun.core.model import Activity, Assessment, Cue, State
from watchrun.core.policy import UNDECIDED

ALERTS = frozenset(
    {"stalled", UNDECIDED, "needs_input", "needs_review", "recovered", "gate_failed", "gave_up",
     "over_budget", "cost_unknown"}
)  # fmt: skip
PROMPT_PATIENCE = 2.0  # somebody who is typing needs no alert


def follow(
    life: Lifecycle, old: Assessment | None, new: Assessment, quiet: bool, doubtful: bool
) -> Step:
    """With `quiet` the keeper has the matter in hand. `doubtful` progress is no recovery."""
    effects: list[Effect] = []
    episode = _episode(life.episode, new)
    if doubtful or (quiet and episode):
        episode = life.episode
    is_news = episode != life.episode
    if episode == "needs_input" and (is_news or _is_correction(life, new, quiet)):
        life, is_news = replace(life, subject=_subject(new)), True
    if is_news:  # every event carries the state, so the alert says it all
        effects.append(Note(episode or "recovered", new.reason))
    elif not old or (old.state, old.activity) != (new.state, new.activity):
        effects.append(Note("verdict", new.reason))
    if old and old.transport is not new.transport:
        effects.append(Note("transport", f"transport is {new.transport}"))
    return replace(life, episode=episode), effects


def _subject(found: Assessment) -> str:
    """What the worker waits for. It is empty if nothing is known but that it waits."""
    if found.prompt:
        return f"prompt {found.prompt.id}"
    said = found.said
    return said.cue if said and said.cue is not Cue.WORKING else ""


def _is_correction(life: Lifecycle, found: Assessment, quiet: bool) -> bool:
    """An alert that named one wait must not stand for another."""
    if _subject(found) in ("", life.subject):
        return False
    if found.said and found.said.cue is Cue.LIMIT:
        return True
    return not quiet and _episode("", found) == "needs_input"


def is_undecided(assessment: Assessment) -> bool:
    """Whether `unknown` has outlasted its timeout."""
    timeout = assessment.timeout
    return timeout is not None and timeout.kind == UNDECIDED and timeout.used > timeout.limit


def _episode(current: str, assessment: Assessment) -> str:
    """Doubt ends no episode, so a verdict that wavers alerts once."""
    if assessment.state is State.STALLED:
        return "stalled"
    if assessment.state is State.PROGRESSING:
        return ""
    if is_undecided(assessment) and current != "stalled":
        return UNDECIDED
    if assessment.state is State.IDLE and assessment.activity is Activity.WAITING_INPUT:
        waited = assessment.timeout.used if assessment.timeout else PROMPT_PATIENCE
        return "needs_input" if waited >= PROMPT_PATIENCE else current
    if current == "needs_input" and assessment.activity is Activity.WAITING_REMOTE:
        return ""
    return current
