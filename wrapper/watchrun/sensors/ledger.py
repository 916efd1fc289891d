"""The record of one attempt's progress, in which the output and every sensor make entries."""

import math
from collections import deque

from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source
from watchrun.core.policy import REMOTE, Policy
from watchrun.core.stored.samples import Grade
from watchrun.core.verdict.facts import Basis, Progress
from watchrun.core.words.labels import span
from watchrun.sensors.clock import Stopwatch
from watchrun.sensors.readings.load import Load

BEATS_KEPT = 6


class Ledger:
    def __init__(self, policy: Policy, clock: Stopwatch, started: float) -> None:
        self.policy, self.window, self.clock = policy, policy.stall_after, clock
        self.started = self.progress_at = self.work_at = self.streak_since = started
        self.latest: dict[Source, Progress] = {}
        self.worked: dict[Source, float] = {}  # when each source last showed more than talk
        self.doubted: dict[Source, Progress] = {}
        self.seen: dict[Source, Progress] = {}
        self.beats: deque[float] = deque(maxlen=BEATS_KEPT)
        self.active: set[Source] = set()
        self.released: Progress | None = None
        self.typed_at: float | None = None  # by anyone
        # On the monotonic clock, which keeps the order of a key and a message across a pause.
        # `last_key` is any key. `last_sent` is a person's key, or the last of our own message.
        self.last_key = self.last_sent = -math.inf
        self.person_at: float | None = None
        self.load = Load()

    @property
    def busy(self) -> bool:
        return self.load.busy

    @property
    def now(self) -> float:
        return self.clock.now

    def age(self, at: float) -> float:
        return max(0.0, self.now - at)

    def within(self, at: float | None, seconds: float) -> bool:
        return at is not None and self.age(at) <= seconds

    def ago(self, at: float) -> str:
        return f"{span(self.age(at))} ago"

    def sighted(self, grade: Grade, sign: Progress) -> None:
        """Record what a sensor saw, and count it as progress if its grade is high enough."""
        self.seen[sign.source] = sign
        if grade is Grade.DOUBTFUL:
            self.doubted[sign.source] = sign
        elif grade is not Grade.MOTION:
            self.progress(replace(sign, sure=sign.sure and grade is Grade.CONTENT))

    def progress(self, sign: Progress) -> None:
        if not sign.talk:
            self.work(sign.source, sign.at)
        if sign.at < self.latest.get(sign.source, sign).at:
            return
        if sign.at - self.progress_at > self.window:
            self.streak_since = sign.at
        self.latest[sign.source], self.progress_at = sign, max(self.progress_at, sign.at)
        self.active.add(sign.source)
        if not self.beats or sign.at - self.beats[-1] >= thresholds.BEAT_GRAIN:
            self.beats.append(sign.at)

    def work(self, source: Source, at: float) -> None:
        if at - self.work_at > self.window:
            self.streak_since = at
        self.worked[source], self.work_at = at, max(self.work_at, at)

    def forget_after(self, at: float) -> None:
        """Move whatever progress was stamped later back to that time."""
        self.latest = {k: replace(s, at=min(s.at, at)) for k, s in self.latest.items()}
        self.worked = {source: min(then, at) for source, then in self.worked.items()}
        self.beats = deque((min(beat, at) for beat in self.beats), BEATS_KEPT)
        self.progress_at, self.work_at = min(self.progress_at, at), min(self.work_at, at)
        self.started = min(self.started, at)

    def release(self, what: str, at: float, sure: bool = True) -> None:
        """A wait has ended, so the stall clock starts anew."""
        if not self.released or (at, sure) > (self.released.at, self.released.sure):
            self.released = Progress(Source.PID, at, what, Basis.KERNEL, sure)

    def beats_after(self, at: float) -> int:
        return sum(beat > at + thresholds.AFTERMATH for beat in self.beats)

    def works_on_after(self, at: float) -> bool:
        """Whether progress has kept coming since `at`, which rules out a wait that began then."""
        later = self.beats_after(at)
        patience = self.window if later > 1 else min(self.window, thresholds.REPLY_SETTLES)
        return bool(later) and self.age(self.progress_at) <= patience

    def within_remote(self, since: float) -> bool:
        """Whether the `remote` timeout has yet to pass for a wait that began at `since`."""
        return self.age(since) <= self.policy.timeout(REMOTE)

    def evidence(self, source: Source, otherwise: str) -> Evidence:
        """The source's progress if that is fresh, or else what it saw last, or else `otherwise`."""
        sign = self.latest.get(source)
        fresh = sign is not None and self.within(sign.at, self.window)
        last = sign if fresh else self.seen.get(source, sign)
        return Evidence(source, fresh, f"{last.detail}, {self.ago(last.at)}" if last else otherwise)
