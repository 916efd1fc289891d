"""Which verdicts deserve an event, and which an alert: one when trouble starts, one after."""

from msgspec.structs import replace

from watchrun.core.lifecycle.state import Effect, Lifecycle, Note, Step
from watchrun.core.model import Activity, Assessment, State, Verdict
from watchrun.core.policy import UNDECIDED

ALERTS = frozenset(
    {"stalled", UNDECIDED, "needs_input", "needs_review", "recovered", "gate_failed", "gave_up"}
)
PROMPT_PATIENCE = 2.0  # somebody who is typing needs no alert


def accept(life: Lifecycle, verdict: Verdict) -> Step:
    new, old = verdict.assessment, life.verdict and life.verdict.assessment
    effects: list[Effect] = []
    episode = _episode(life.episode, new)
    if episode != life.episode:  # every event carries the state, so the alert says it all
        effects.append(Note(episode or "recovered", new.reason))
    elif not old or (old.state, old.activity) != (new.state, new.activity):
        effects.append(Note("verdict", new.reason))
    if old and old.transport is not new.transport:
        effects.append(Note("transport", f"transport is {new.transport}"))
    if new.state is State.PROGRESSING:
        life = replace(life, nudged_at=None, gave_up=False)
    return replace(life, verdict=verdict, episode=episode), effects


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
