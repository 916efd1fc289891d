"""One step in the making. Handlers change its copy of the state, so the step as a whole is pure."""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.lifecycle.effects import Effect, Note
from watchrun.core.lifecycle.state import Attempt, KeyHistory, Lifecycle
from watchrun.core.model import VERDICT_LIFETIME, Moment, Phase, Verdict
from watchrun.core.policy import Guards


class Draft:
    def __init__(self, life: Lifecycle, now: float, moment: Moment, guards: Guards) -> None:
        current = replace(life.current, keyboard=replace(life.current.keyboard))
        self.life = replace(life, current=current)
        self.now, self.moment, self.guards = now, moment, guards
        self.effects: list[Effect] = []

    @property
    def attempt(self) -> Attempt:
        return self.life.current

    @property
    def keyboard(self) -> KeyHistory:
        return self.life.current.keyboard

    @property
    def phase(self) -> Phase:
        return self.life.phase

    def do(self, effect: Effect) -> None:
        self.effects.append(effect)

    def note(self, kind: EventKind, message: str) -> None:
        self.effects.append(Note(kind, message))

    def enter(self, phase: Phase, within: float | None = None) -> None:
        self.life.phase = phase
        self.life.deadline = None if within is None else self.now + within

    def fence(self) -> None:
        """Shut out every verdict, timer and request that was made before now."""
        self.life.generation += 1

    def made_at(self, verdict: Verdict) -> float:
        return self.now - (VERDICT_LIFETIME - self.moment.until(verdict.expires))
