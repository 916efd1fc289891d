"""What the sensors of one attempt share: the time, the latest sample and the record of progress."""

from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source, Statement
from watchrun.core.policy import REMOTE, Policy
from watchrun.core.samples import Grade, On, Sample, Wait
from watchrun.core.verdict.explain import span
from watchrun.core.verdict.facts import Basis, Fact, Progress
from watchrun.sensors.clock import Stopwatch

if TYPE_CHECKING:
    from watchrun.sensors.output import Output

BEATS_KEPT = 6
_LISTENING = frozenset({On.POLL, On.SOCKET, On.TERMINAL, On.NOTHING, On.OTHER, On.UNNAMED})


class Context:
    output: "Output"

    def __init__(self, policy: Policy, clock: Stopwatch, started: float) -> None:
        self.policy, self.window, self.clock = policy, policy.stall_after, clock
        self.started = self.progress_at = self.work_at = self.streak_since = started
        self.sample = Sample()
        self.latest: dict[Source, Progress] = {}
        self.worked: dict[Source, float] = {}  # when each last showed more than talk
        self.doubted: dict[Source, Progress] = {}
        self.seen: dict[Source, Progress] = {}
        self.beats: deque[float] = deque(maxlen=BEATS_KEPT)
        self.active: set[Source] = set()
        self.released: Progress | None = None
        self.typed_at: float | None = None  # by anyone
        self.sent_at: float | None = None  # by a person, or as the end of a message of ours
        self.person_at: float | None = None
        self.said: Statement | None = None
        self.said_at = started
        self.asks_anew = False  # it shows another prompt than when it said so
        self.cost: float | None = None
        self.busy = False  # it works a CPU hard
        self.requests = 0  # since the last progress
        self.asked_at: float | None = None  # of the request that is still unanswered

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
        """Anything from progress down to mere motion."""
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
        self.released = Progress(Source.PID, at, what, Basis.KERNEL, sure)

    def beats_after(self, at: float) -> int:
        return sum(beat > at + thresholds.AFTERMATH for beat in self.beats)

    def works_on_after(self, at: float) -> bool:
        """Whether progress has kept coming since then, so that what began then is no wait."""
        later = self.beats_after(at)
        patience = self.window if later > 1 else min(self.window, thresholds.REPLY_SETTLES)
        return bool(later) and self.age(self.progress_at) <= patience

    def within_remote(self, since: float) -> bool:
        """Whether a wait for somebody else's work could still be in order."""
        return self.age(since) <= self.policy.timeout(REMOTE)

    @property
    def threads(self) -> tuple[Wait, ...]:
        return self.sample.tree.waits if self.sample.tree else ()

    @property
    def waits_unread(self) -> bool:
        return "waits" in self.sample.all_unread()

    def blocked_on(self, *kinds: On, main: bool = False) -> Wait | None:
        return next((w for w in self.threads if w.on in kinds and (w.main or not main)), None)

    @property
    def waits_for_events(self) -> bool:
        """As a server or a file watcher does when it has nothing to do."""
        serving = self.blocked_on(On.POLL, On.ACCEPT) or self.waits_unread
        return (
            bool(serving) and not self.output.animated and not self.blocked_on(On.LOCK, main=True)
        )

    def may_listen(self, pid: int | None = None) -> bool:
        """False only when every thread is seen to be deaf: a sleeping main thread may poll."""
        waits = [wait for wait in self.threads if pid in (None, wait.pid)]
        hearing = any(w.on in _LISTENING or (w.main and w.on is On.SLEEP) for w in waits)
        return hearing or not waits or self.waits_unread

    def evidence(self, source: Source, otherwise: str) -> Evidence:
        """Its progress if that is fresh, and otherwise whatever it saw last."""
        sign = self.latest.get(source)
        fresh = sign is not None and self.within(sign.at, self.window)
        last = sign if fresh else self.seen.get(source, sign)
        return Evidence(source, fresh, f"{last.detail}, {self.ago(last.at)}" if last else otherwise)


class Sensor:
    """Each sample goes to every sensor's `fold`. Then each says what it knows, in `facts`."""

    def __init__(self, context: Context) -> None:
        self.run = context

    def fold(self, sample: Sample) -> None:
        """Report progress, and keep whatever `facts` will need."""

    def facts(self) -> Iterable[Fact]:
        return ()
