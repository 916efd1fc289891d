"""Folding output records and samples into observations: the same code live and in a replay."""

from collections import deque

from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.declared import Declared
from watchrun.core.model import Source
from watchrun.core.observations import DeclaredPhase, Observations, Sign
from watchrun.core.policy import Policy, is_human
from watchrun.core.records import OUTPUT, Kind, Record
from watchrun.core.samples import Grade, On, Sample
from watchrun.core.text import quote
from watchrun.sensors.network import NetworkSensor
from watchrun.sensors.output import ScreenSensor
from watchrun.sensors.processes import ProcessSensor

BEATS = 6
BEAT_GRAIN = 0.4
_HEARS_KEYS = (On.TERMINAL, On.POLL)


class Stopwatch:
    """The run's own time. It stands still while the run is held, and over a gap in the samples."""

    def __init__(self, start: float) -> None:
        self._mark = start
        self.now = 0.0
        self.running = True

    def at(self, time: float) -> float:
        ahead = time - self._mark
        counts = ahead < 0 or (self.running and ahead <= thresholds.SLEPT_GAP)
        return self.now + ahead * counts

    def advance(self, time: float, running: bool) -> bool:
        """Whether there was a gap."""
        elapsed = max(0.0, time - self._mark)
        gap = elapsed > thresholds.SLEPT_GAP
        if running and self.running and not gap:
            self.now += elapsed
        self._mark, self.running = time, running
        return gap


class Observer:
    """Feed it in order of time. `start` and every time given are on the monotonic clock."""

    def __init__(self, policy: Policy, start: float) -> None:
        self._policy = policy
        self._watch = Stopwatch(start)
        self.screen = ScreenSensor(policy.rules, self._sighted)
        self.active: set[Source] = set()  # what has moved; for the timeline, which clears it
        self._begin(0.0)

    @property
    def now(self) -> float:
        return self._watch.now

    def _begin(self, at: float) -> None:
        self._processes = ProcessSensor(self._policy.stall_after * thresholds.LONG_SLEEP_SHARE)
        self._network = NetworkSensor(self._sighted)
        self._sightings: list[tuple[Grade, Sign]] = []
        self._beats: deque[float] = deque(maxlen=BEATS)
        self._declared = Declared()
        self._seen = Observations(started=at)
        self._relearns_until = -1.0

    def _update(self, **changes: object) -> None:
        self._seen = replace(self._seen, **changes)

    def record(self, record: Record) -> None:
        at = self._watch.at(record.time)
        self.screen.read(record, at)
        if record.kind in OUTPUT:
            self.active.add(Source.OUTPUT)
        elif record.kind is Kind.ATTEMPT:
            self.screen.begin_attempt()
            self._begin(at)
        elif record.kind is Kind.INPUT:
            self._typed(at)

    def _typed(self, at: float) -> None:
        """Input ends a person's timeout and starts the worker's, if the worker can hear it."""
        seen, processes = self._seen, self._processes.view
        phase = seen.phase or self.screen.phase
        asked = phase is not None and is_human(phase.kind)
        raw = seen.tty is not None and not seen.tty.canonical
        hears = processes.opaque or not processes.waits or raw
        if asked or hears or any(wait.on in _HEARS_KEYS for wait in processes.waits):
            self._release("it got input", at)
        if asked:
            self.screen.phase = None
        self._update(input_at=at, phase=None if asked else seen.phase)

    def _release(self, what: str, at: float) -> None:
        self._update(released=Sign(Source.PID, at, what))

    def _sighted(self, grade: Grade, sign: Sign) -> None:
        if sign.source is Source.SCREEN and self._may_have_been_seen(sign.at):
            grade = Grade.DOUBTFUL
            sign = replace(
                sign, detail="part of its log is lost, so its output may be old", sure=False
            )
        if grade in (Grade.DOUBTFUL, Grade.MOTION):
            self._sightings = [each for each in self._sightings if each[1].source != sign.source]
            self._sightings.append((grade, sign))
        else:
            self._progress(sign)

    def _may_have_been_seen(self, at: float) -> bool:
        """To a new supervisor whose log has a hole, the same old spinner is new."""
        gap = self.screen.skipped_at
        return at < self._relearns_until and gap is not None and at - gap < self._policy.stall_after

    def _progress(self, sign: Sign) -> None:
        earlier = self._seen.signs.get(sign.source)
        if earlier and earlier.at > sign.at:
            return
        self._seen.signs[sign.source] = sign
        self.active.add(sign.source)
        if not self._beats or sign.at - self._beats[-1] >= BEAT_GRAIN:
            self._beats.append(sign.at)
        self.screen.progressed(sign.at, thresholds.AFTERMATH)
        self._network.progressed(sign.at)

    def sample(self, time: float, sample: Sample) -> Observations:
        self.screen.end_frame()
        self._hear(sample.declared)
        if self._watch.advance(time, running=not sample.held) or sample.woke:
            self._update(woke_at=self.now)
            self._rewind()
        elif sample.held:
            self._rewind()
        now = self.now
        self.screen.settle(now)
        if sample.tree and not sample.held and (ended := self._processes.read(sample.tree, now)):
            self._update(released=ended)
        if sample.tree and sample.tree.captured:
            detail = f"{sample.tree.captured} writes output that only the run itself reads"
            self._seen.doubts[Source.OUTPUT] = Sign(Source.OUTPUT, now, detail, sure=False)
        if sample.network and self._network.read(sample.network, now):
            self._release("its wait for a reply ended", now)
        for change in sample.changes:
            sure = change.grade is Grade.CONTENT
            self._sighted(change.grade, Sign(change.source, now, change.detail, sure))
        self._weigh()
        if self._processes.view.cpu >= 0.05:
            self.active.add(Source.CPU)
        self._update(
            held=sample.held, blocked=sample.blocked, closed=sample.closed,
            relay_silent=sample.relay_silent, tty=sample.tty, repository=sample.repository,
            failed=sample.failed, screen=self.screen.view(now), processes=self._processes.view,
            network=self._network.view(), beats=tuple(self._beats),
        )  # fmt: skip
        seen = self._seen
        return replace(
            seen, phase=seen.phase or self.screen.phase, signs=dict(seen.signs),
            doubts=dict(seen.doubts), motion=dict(seen.motion),
        )  # fmt: skip

    def _rewind(self) -> None:
        """What was stamped during time that turned out not to count happened just now."""
        signs = self._seen.signs
        signs.update({k: replace(s, at=self.now) for k, s in signs.items() if s.at > self.now})
        self._beats = deque((min(beat, self.now) for beat in self._beats), BEATS)

    def _weigh(self) -> None:
        """Doubtful output is progress when real effort goes with it, unless it keeps failing."""
        sightings, self._sightings = self._sightings, []
        doubted = {sign.source for grade, sign in sightings if grade is Grade.DOUBTFUL}
        effort = len(doubted) > 1 or self._processes.view.cpu >= thresholds.HEAVY_CPU
        for grade, sign in sightings:
            if grade is Grade.MOTION:
                self._seen.motion[sign.source] = sign
            elif sign.source is Source.SCREEN and effort and not self.screen.failing:
                self._progress(replace(sign, detail=f"{sign.detail}, with real work behind it"))
            else:
                self._seen.doubts[sign.source] = sign

    def _hear(self, declared: Declared) -> None:
        before, self._declared, at = self._declared, declared, self._watch.at
        if declared.heartbeat_at is not None and declared.heartbeat_at != before.heartbeat_at:
            self._update(heartbeat_at=at(declared.heartbeat_at))
            self.active.add(Source.HEARTBEAT)
        if declared.progress_at is not None and declared.progress_at != before.progress_at:
            detail = f"it reported progress: {quote(declared.progress, 60)}"
            self._progress(Sign(Source.HEARTBEAT, at(declared.progress_at), detail))
        if declared.phase_at is not None and declared.phase_at != before.phase_at:
            if self._seen.phase:
                self._release(f"its phase {self._seen.phase.kind} ended", at(declared.phase_at))
            phase = DeclaredPhase(declared.phase, at(declared.phase_at)) if declared.phase else None
            self._update(phase=phase)
        if declared.extension_at is not None and declared.extension_at != before.extension_at:
            self._update(extension=(at(declared.extension_at), declared.extension))
        self._update(status=declared.status)

    def inherit(self, progress_age: float) -> None:
        """A stored tail may start mid-loop, so the last supervisor's word on progress stands."""
        at, seen = self.now - progress_age, self._seen
        kept = {source: sign for source, sign in seen.signs.items() if sign.at <= at + 1}
        if not kept and at > seen.started + 1:
            kept = {Source.SCREEN: Sign(Source.SCREEN, at, "progress under an earlier supervisor")}
        self._beats = deque((beat for beat in self._beats if beat <= at + 1), BEATS)
        self._update(signs=kept, started=min(seen.started, at))
        if progress_age > self._policy.stall_after:
            self._relearns_until = self.now + self._policy.stall_after
