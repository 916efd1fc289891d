"""Writing a run's state and history. A disk that fails costs these, and nothing else."""

import time

from msgspec.structs import replace

from watchrun.core.events import Event, EventKind, Trait, having
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.lifecycle.verdicts import is_in_hand
from watchrun.core.model import Moment, Phase
from watchrun.core.policy import Guards
from watchrun.core.stored.files import NamedProcess, Pids, Snapshot
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import iso
from watchrun.keeper.accountant import Accountant
from watchrun.runs.directory import Run
from watchrun.runs.events import append_event
from watchrun.system import clock
from watchrun.system.debug import suppress

REWRITE_EVERY = 5.0
_LAST_WORDS = {*having(Trait.FINAL), *having(Trait.QUESTION), EventKind.ENDED}
_NEVER = Moment(0.0, 0.0)


class Recorder:
    def __init__(self, run: Run, guards: Guards) -> None:
        self._run, self._guards = run, guards
        self._stored: Snapshot | None = None
        self._accountant = Accountant()
        self.due_at = 0.0
        self.not_kept_awake = ""
        self.survivors: tuple[NamedProcess, ...] = ()
        self.spared: tuple[NamedProcess, ...] = ()

    def note(self, life: Lifecycle, kind: EventKind, message: str) -> Event:
        verdict = life.current.verdict
        found = verdict.assessment if verdict and verdict.generation == life.generation else None
        asks = f'; it asks: "{life.question}"' * (bool(life.question) and kind in _LAST_WORDS)
        event = Event(
            iso(time.time()), kind, excerpt(message, 1000) + asks, self._run.name, self._run.id,
            life.generation, life.attempt, found.state if found else None,
            found.confidence if found else None,
        )  # fmt: skip
        append_event(self._run, event)
        return event

    def _is_news(self, snapshot: Snapshot) -> bool:
        """A worker may report its cost with every token, so those two wait for the next write."""
        stored = self._stored
        if stored is None or clock.now() >= self.due_at:
            return True
        return replace(snapshot, cost=stored.cost, tokens=stored.tokens) != stored

    def store(self, life: Lifecycle, pids: Pids) -> None:
        self._accountant.count(life)
        attempt, ending = life.current, life.ending if life.phase is Phase.ENDED else None
        snapshot = Snapshot(
            _NEVER, life.phase, life.generation, life.attempt, pids, attempt.exit_code,
            ending.status if ending else None, attempt.check, attempt.review,
            ending.why if ending else "", ending.outcome if ending else None, attempt.verdict,
            in_hand=is_in_hand(life, time.time()),
            takes_input=self._guards.takes_input,
            survivors=self.survivors,
            spared=self.spared,
            not_kept_awake=self.not_kept_awake,
            rounds=life.rounds,
            planned=life.planned,
            limit_until=life.outage.until if life.outage.is_sat_out and not life.ending else None,
            cost=life.cost,
            currency=life.currency,
            tokens=life.tokens,
            message=life.message,
            session=life.session or self._guards.described.session,
            resume=self._guards.described.resuming_by_hand(life.session),
            task=life.task,
            question=life.question,
            before_closing=life.before_closing,
            free_rounds=life.proof.free,
            doubts=life.proof.doubts,
            remarks=(*life.proof.findings, *life.proof.remarks),
        )  # fmt: skip
        if not self._is_news(snapshot):
            return
        self._stored, self.due_at = snapshot, clock.now() + REWRITE_EVERY
        try:
            account = self._accountant.account()
            self._run.store(replace(snapshot, written=clock.moment(), account=account))
        except OSError:
            # No state reads as unknown; an old one could mislead.
            with suppress(OSError):
                (self._run.path / "state.json").unlink()
