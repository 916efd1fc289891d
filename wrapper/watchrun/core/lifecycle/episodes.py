"""Which verdicts deserve an event, and which an alert: one when trouble starts, one after."""

from typing import ClassVar

from msgspec.structs import replace

from watchrun.core.lifecycle.state import Effect, Life, Note, Step
from watchrun.core.model import Activity, Assessment, State, Verdict

ALERTS = frozenset(
    {"stalled", "needs_input", "needs_review", "recovered", "gate_failed", "gave_up"}
)
PROMPT_PATIENCE = 2.0  # somebody who is typing needs no alert


def accept(life: Life, verdict: Verdict) -> Step:
    new, old = verdict.assessment, life.verdict and life.verdict.assessment
    effects: list[Effect] = []
    if not old or (old.state, old.activity) != (new.state, new.activity):
        effects.append(Note("verdict", new.reason))
    if old and old.transport is not new.transport:
        effects.append(Note("transport", f"transport is {new.transport}"))
    episode = _episode(life.episode, new)
    if episode != life.episode:
        effects.append(Note(episode or "recovered", new.reason))
    nudged_at = None if new.state is State.PROGRESSING else life.nudged_at
    return replace(life, verdict=verdict, episode=episode, nudged_at=nudged_at), effects


def _episode(current: str, assessment: Assessment) -> str:
    """Doubt ends no episode, so a verdict that wavers alerts once."""
    if assessment.state is State.STALLED:
        return "stalled"
    if assessment.state is State.PROGRESSING:
        return ""
    if assessment.state is State.IDLE and assessment.activity is Activity.WAITING_INPUT:
        waited = assessment.timeout.used if assessment.timeout else PROMPT_PATIENCE
        return "needs_input" if waited >= PROMPT_PATIENCE else current
    if current == "needs_input" and assessment.activity is Activity.WAITING_REMOTE:
        return ""
    return current


class Damper:
    """Keeps notifications from flapping, however often a run falls into trouble and out."""

    QUIET_FOR: ClassVar = {"stalled": 300.0, "needs_input": 20.0}

    def __init__(self) -> None:
        self._told: dict[str, float] = {}
        self._last = ""

    def admits(self, kind: str, now: float) -> bool:
        if kind == "recovered":
            admitted = self._last in self.QUIET_FOR  # only of trouble that was told
        elif kind == "ended":
            admitted = self._last not in ("gate_failed", "gave_up")  # those said it already
        else:
            quiet = self.QUIET_FOR.get(kind, 0.0)
            admitted = kind in ALERTS and now - self._told.get(kind, -quiet) >= quiet
        if admitted:
            self._told[kind], self._last = now, kind
        return admitted
