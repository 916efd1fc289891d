"""Folding output records and samples into facts: the same code live and in a replay."""

import math
from typing import TypeVar

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Obstacle, Prompt, Source
from watchrun.core.policy import Policy
from watchrun.core.stored.records import OWN_ASIDE, Kind, Record
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.facts import Cause, Doubt, Fact, Facts, Progress, Repetition, Wait
from watchrun.core.words.units import MAX_WALL_TIME
from watchrun.sensors.clock import Stopwatch
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.idleness import Idleness
from watchrun.sensors.messages import MessageSensor
from watchrun.sensors.screen.echoes import Echoes
from watchrun.sensors.screen.sensor import ScreenSensor
from watchrun.sensors.steps import StepSensor
from watchrun.sensors.tree.changes import ChangeSensor
from watchrun.sensors.tree.gpu import GpuSensor
from watchrun.sensors.tree.network import NetworkSensor
from watchrun.sensors.tree.processes import ProcessSensor
from watchrun.sensors.waits.announcements import AnnouncementSensor
from watchrun.sensors.waits.budget import Budget
from watchrun.sensors.waits.obstacles import ObstacleSensor
from watchrun.sensors.waits.prompts import PromptSensor
from watchrun.sensors.waits.statements import StatementSensor
from watchrun.sensors.watcher import WatcherSensor, transport_of
from watchrun.system.debug import suppress
from watchrun.terminal.emulator import Emulator

# Each stage may read what the readings and the earlier stages have made of a sample. The order
# within a stage changes no verdict.
STAGES: tuple[tuple[type[Sensor], ...], ...] = (
    (WatcherSensor, ProcessSensor, GpuSensor, ChangeSensor, NetworkSensor),  # what was seen
    (StepSensor,),  # whether its steps got anywhere
    (MessageSensor,),  # its phases, which progress ends
    (StatementSensor,),  # where it says that it stands
    (AnnouncementSensor, PromptSensor, ObstacleSensor, ScreenSensor),  # what it waits for
)
_SOURCES = list(Source)
Kept = TypeVar("Kept")


class Observer:
    """Turns records and samples, fed in order of time, into facts. All times are monotonic."""

    def __init__(self, policy: Policy, start: float) -> None:
        self._policy, self._clock = policy, Stopwatch(start)
        self.emulator, self._echoes = Emulator(), Echoes()
        self._begin(0.0, has_hooks=False)

    def _begin(self, at: float, has_hooks: bool) -> None:
        self.run = run = Context(self._policy, self._clock, at, self.emulator)
        run.has_hooks = has_hooks
        self._sensors = [sensor(run) for stage in STAGES for sensor in stage]
        run.echoes = self._echoes  # a resumed agent shows the earlier messages again
        self._budget, self._idleness = Budget(run), Idleness(run)
        self._woke_at: float | None = None

    def record(self, record: Record) -> None:
        if record.kind is Kind.CLOCK:
            with suppress(ValueError):  # a damaged record
                if 0 <= (wall := float(record.data)) < MAX_WALL_TIME:
                    self._clock.wall_offset = wall - record.time
            return
        if record.kind is Kind.MESSAGE:
            return self._echoes.expect(record.data.decode("utf-8", "replace"))
        at = self._clock.at(record.time)
        if record.kind is Kind.UNATTRIBUTED:
            self.run.unattributed_at = at
            return
        self.run.output.read(record, at)
        if record.kind is Kind.ATTEMPT:
            self._begin(at, self.run.has_hooks)
        elif record.kind is Kind.INPUT:
            self.run.typed_at = at
            self.run.last_key = record.time
            self.run.last_sent = self.run.last_sent if record.data == OWN_ASIDE else record.time
            self.run.person_at = self.run.person_at if record.data else at

    def sample(self, time: float, sample: Sample) -> Facts:
        run = self.run
        run.output.frames.end()
        if self._clock.advance(time, running=not sample.held) or sample.woke:
            self._woke_at = run.now
        if sample.held or self._woke_at == run.now:  # some time turned out not to count
            run.forget_after(run.now)
        run.read(sample)
        for sensor in self._sensors:
            sensor.fold(sample)
        run.output.settle(run.now)
        return self._gather([fact for sensor in self._sensors for fact in sensor.facts()])

    def _gather(self, found: list[Fact]) -> Facts:
        def only(kind: type[Kept]) -> tuple[Kept, ...]:
            return tuple(fact for fact in found if isinstance(fact, kind))

        run, woke_at = self.run, self._woke_at
        release = run.released if run.released and run.released.at > run.progress_at else None
        waits = self._budget.charge(only(Wait))
        evidence = {each.source: each for each in only(Evidence)} | {
            source: Evidence(source, False, f"could not be read: {why}", failed=True)
            for source, why in run.sample.failed.items()
        }
        grace = min(thresholds.WAKE_GRACE, run.window)
        return Facts(
            now=run.now,
            progress=max(run.latest.values(), key=lambda sign: sign.at, default=None),
            progress_age=run.age(run.progress_at),
            steady=self._is_steady(),
            release=release,
            quiet_for=run.age(release.at if release else run.progress_at),
            unexplained_for=run.age(max(run.progress_at, self._budget.waited_at)),
            idle_for=self._idleness.lasted(only(Doubt)),
            awaits_reply=run.asked_at is not None,
            held=run.sample.held,
            woke=woke_at is not None and run.within(woke_at, grace) and run.progress_at <= woke_at,
            busy=run.busy,
            waits=waits,
            repetitions=only(Repetition),
            causes=only(Cause),
            doubts=only(Doubt),
            evidence=tuple(sorted(evidence.values(), key=lambda e: _SOURCES.index(e.source))),
            transport=transport_of(run.sample),
            prompt=next(iter(only(Prompt)), None),
            said=run.said,
            cost=run.cost,
            call=next(((call.action, at) for call, at in reversed(run.calls.items())), None),
            obstacle=next(iter(only(Obstacle)), None),
        )

    def _is_steady(self) -> bool:
        """Whether progress is sure, has come several times, is not late, and is no stray line."""
        run, beats = self.run, self.run.beats
        if len(beats) < thresholds.STEADY_BEATS:
            return False
        rhythm = (beats[-1] - beats[0]) / (len(beats) - 1)
        due = max(run.window * thresholds.LATE_SHARE, rhythm * thresholds.LATE_FACTOR)
        lasted = run.progress_at - run.streak_since >= run.window * thresholds.RECOVERY_SHARE
        signs = [sign for sign in run.latest.values() if run.within(sign.at, due)]
        recovered = lasted or run.streak_since <= run.started
        return recovered and any(sign.sure and not sign.caveat for sign in signs)

    def inherit(self, progress_age: float) -> None:
        """Take over the last supervisor's age of progress.

        The stored log may start in the middle of a loop, whose first round would look new.
        """
        run = self.run
        run.output.frames.end()
        run.output.settle(math.inf)
        at = run.now - progress_age
        fresh = at <= run.started + thresholds.PROMPT_SETTLES
        run.forget_after(at)
        if not run.latest and not fresh:
            run.progress(Progress(Source.SCREEN, at, "progress under an earlier supervisor"))
        if progress_age > run.window:
            run.output.relearns_until = run.now + run.window
