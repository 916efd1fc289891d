"""Writing a run's state and history. A disk that fails costs these, and nothing else."""

import time

from msgspec.structs import replace

from watchrun.core.lifecycle.state import Intent, Lifecycle, Note, Phase
from watchrun.core.model import Event, Moment
from watchrun.core.policy import Guards
from watchrun.core.report import iso
from watchrun.core.stored import NamedProcess, Pids, Snapshot
from watchrun.core.text import excerpt
from watchrun.keeper.accountant import Accountant
from watchrun.runs.directory import Run
from watchrun.runs.events import append_event
from watchrun.system import clock
from watchrun.system.debug import suppress

REWRITE_EVERY = 5.0
_NEVER = Moment(0.0, 0.0)


def _sits_out_a_limit(life: Lifecycle) -> bool:
    waits = life.phase is Phase.RUNNING or life.intent is Intent.LIMIT
    return life.outage.said is not None and waits and life.phase is not Phase.ENDED


class Recorder:
    def __init__(self, run: Run, guards: Guards | None = None) -> None:
        self._run, self._guards = run, guards or Guards()
        self._stored: Snapshot | None = None
        self._accountant = Accountant()
        self.due_at = 0.0
        self.survivors: tuple[NamedProcess, ...] = ()
        self.spared: tuple[NamedProcess, ...] = ()

    def note(self, life: Lifecycle, note: Note) -> Event:
        verdict = life.verdict
        found = verdict.assessment if verdict and verdict.generation == life.generation else None
        event = Event(
            iso(time.time()), note.kind, excerpt(note.message, 1000), self._run.name, self._run.id,
            life.generation, life.attempt, found.state if found else None,
            found.confidence if found else None,
        )  # fmt: skip
        append_event(self._run, event)
        return event

    def _is_news(self, snapshot: Snapshot) -> bool:
        """A worker may report its cost with every token, so that alone waits for the next write."""
        stored = self._stored
        if stored is None or clock.now() >= self.due_at:
            return True
        return replace(snapshot, cost=stored.cost) != stored

    def store(self, life: Lifecycle, pids: Pids, released: bool = False) -> None:
        self._accountant.count(life)
        snapshot = Snapshot(
            _NEVER, life.phase, life.generation, life.attempt, pids, life.exit_code, life.status,
            life.check, life.review, life.note, life.gave_up, life.verdict,
            stopped=life.intent is Intent.STOP,
            over_budget=life.over_budget,
            takes_input=self._guards.takes_input,
            released=released,
            survivors=self.survivors,
            spared=self.spared,
            rounds=life.rounds,
            planned=life.planned,
            limit_until=life.outage.until if _sits_out_a_limit(life) else None,
            cost=life.spending.total,
            message=life.message,
            session=life.session or self._guards.described.session,
            resume=self._guards.described.resuming_by_hand(life.session),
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
