"""The observations, with the ages and plain facts that the rules ask about."""

from watchrun.core import thresholds
from watchrun.core.observations import Loop, Observations, Sign
from watchrun.core.policy import Policy
from watchrun.core.samples import On, Wait

LISTENING = frozenset({On.POLL, On.SOCKET, On.TERMINAL, On.NOTHING, On.OTHER})


class Case:
    def __init__(self, seen: Observations, policy: Policy, now: float) -> None:
        self.seen, self.policy, self.now = seen, policy, now
        self.window = policy.stall_after
        self.progress: Sign | None = max(seen.signs.values(), key=lambda s: s.at, default=None)
        self.progress_at = self.progress.at if self.progress else seen.started
        self.progress_age = self.age(self.progress_at)
        released = seen.released
        self.released = released if released and released.at > self.progress_at else None
        self.quiet_for = self.age(self.released.at) if self.released else self.progress_age

    def age(self, at: float) -> float:
        return max(0.0, self.now - at)

    def within(self, at: float | None, seconds: float) -> bool:
        return at is not None and self.age(at) <= seconds

    def works_on_after(self, at: float) -> bool:
        """Whether progress has kept coming since then, so that what began then is no wait."""
        later = [beat for beat in self.seen.beats if beat > at + thresholds.AFTERMATH]
        patience = self.window if len(later) > 1 else min(self.window, thresholds.REPLY_SETTLES)
        return bool(later) and self.progress_age <= patience

    def waits_on(self, *kinds: On, main: bool = False) -> Wait | None:
        waits = self.seen.processes.waits
        return next((w for w in waits if w.on in kinds and (w.main or not main)), None)

    def may_listen(self, pid: int | None = None) -> bool:
        """False only when every thread is seen to be deaf: a sleeping main thread may poll."""
        waits = [w for w in self.seen.processes.waits if pid in (None, w.pid)]
        hearing = any(w.on in LISTENING or (w.main and w.on is On.SLEEP) for w in waits)
        return hearing or not waits or self.seen.processes.opaque

    @property
    def animated(self) -> bool:
        return self.within(self.seen.screen.changed_at, thresholds.STILL_AFTER)

    @property
    def shows_busy(self) -> bool:
        """A spinner, on the screen or in the title, or the program's own word."""
        screen = self.seen.screen
        in_title = self.within(screen.title_changed_at, thresholds.STILL_AFTER)
        return self.animated or in_title or screen.claims_working

    @property
    def heavy(self) -> bool:
        return self.seen.processes.cpu >= thresholds.HEAVY_CPU or self.seen.processes.runnable

    @property
    def past_loop(self) -> Loop | None:
        loop = self.seen.screen.loop
        return loop if loop and loop.count >= thresholds.LOOP_REPEATS else None

    @property
    def loop(self) -> Loop | None:
        """A loop that is still going round."""
        loop = self.past_loop
        patience = max(loop.gap * thresholds.LOOP_PATIENCE, thresholds.REPLY_SETTLES) if loop else 0
        return loop if loop and self.age(loop.at) <= patience else None

    @property
    def heartbeat_missed(self) -> bool:
        period, last = self.policy.heartbeat, self.seen.heartbeat_at
        return bool(period and self.age(self.seen.started if last is None else last) > period)
