"""What the sensors of one attempt share: the record of progress, the output and the readings."""

from collections.abc import Iterable

from watchrun.core.calls import Call
from watchrun.core.model import Statement
from watchrun.core.policy import Policy
from watchrun.core.stored.samples import On, Sample, ThreadWait
from watchrun.core.verdict.facts import Fact
from watchrun.sensors.clock import Stopwatch
from watchrun.sensors.ledger import Ledger
from watchrun.sensors.readings.stillness import Stillness
from watchrun.sensors.readings.traffic import NetworkReading
from watchrun.sensors.screen.echoes import Echoes
from watchrun.sensors.screen.output import Output
from watchrun.terminal.emulator import Emulator

_LISTENING = frozenset(
    {On.POLL, On.SOCKET, On.ACCEPT, On.TERMINAL, On.NOTHING, On.OTHER, On.UNNAMED}
)
# Waits that explain a stall, best first.
CAUSES = On.STOPPED, On.FILE_LOCK, On.FULL_PIPE, On.DISK, On.LOCK


class Context(Ledger):
    def __init__(self, policy: Policy, clock: Stopwatch, started: float, screen: Emulator) -> None:
        super().__init__(policy, clock, started)
        self.sample = Sample()
        self.output = Output(self, screen)
        self.network, self.stillness = NetworkReading(started), Stillness(self, self.output)
        self.first_seen: dict[int, float] = {}  # each process whose wait is in the sample
        self.echoes = Echoes()
        self.has_hooks = False  # this attempt or an earlier one has reported the start of a turn
        self.has_failed = False  # it has exited with a failure, and these are its last words
        self.unattributed_at: float | None = None  # the last output that may be another job's
        self.said: Statement | None = None
        self.said_at = started
        self.asks_anew = False  # the prompt has changed since `said`
        self.cost: float | None = None
        self.calls: dict[Call, float] = {}  # each running tool call, and when it began

    def read(self, sample: Sample) -> None:
        self.sample, running = sample, sample.declared.calls.running
        self.calls = {call: self.calls.get(call, self.clock.at(call.at)) for call in running}
        self.network.read(sample.network, self.now, self.progress_at)
        if sample.tree and not sample.held:
            self.load.read(sample.tree, self.now)
            self.stillness.read(sample)
            self.first_seen = {w.pid: self.first_seen.get(w.pid, self.now) for w in self.threads}

    @property
    def requests(self) -> int:
        return self.network.requests

    @property
    def asked_at(self) -> float | None:
        return self.network.asked_at

    @property
    def screen(self) -> list[str]:
        """The rows in which the worker may ask something: all but the echo of our own messages."""
        return self.echoes.blanked(self.output.emulator.display())

    def is_echo(self, line: str) -> bool:
        return self.echoes.has_line(self.output.emulator.display(), line)

    @property
    def threads(self) -> tuple[ThreadWait, ...]:
        return self.sample.tree.waits if self.sample.tree else ()

    @property
    def waits_unread(self) -> bool:
        return "waits" in self.sample.all_unread()

    def blocked_on(self, *kinds: On, main: bool = False) -> ThreadWait | None:
        return next((w for w in self.threads if w.on in kinds and (w.main or not main)), None)

    @property
    def is_between_waits(self) -> bool:
        """Whether this sample caught a thread briefly awake, and so missed its usual wait."""
        return bool(self.blocked_on(On.NOTHING)) and not self.busy

    @property
    def cause(self) -> ThreadWait | None:
        """The wait that best explains a stall, if any.

        A lock counts only in a main thread whose process has no thread that listens, since pool
        threads wait on locks all day, and so does a main thread beside its event loop.
        """
        causes = [
            each
            for each in reversed(self.threads)
            if each.on in CAUSES
            and (each.on is not On.LOCK or (each.main and not self.may_listen(each.pid)))
        ]
        return min(causes, key=lambda each: CAUSES.index(each.on), default=None)

    @property
    def waits_for_events(self) -> bool:
        """Whether a thread waits as an idle server or file watcher does, and nothing hangs."""
        serving = self.blocked_on(On.POLL, On.ACCEPT, On.SOCKET) or self.waits_unread
        return bool(serving) and not self.output.animated and not self.cause

    def may_listen(self, pid: int | None = None) -> bool:
        """Whether the process, or any in the tree, might notice input.

        This is false only when every thread is seen in some other wait. A sleeping main thread
        counts as listening, since it may poll between its sleeps.
        """
        waits = [wait for wait in self.threads if pid in (None, wait.pid)]
        hearing = any(w.on in _LISTENING or (w.main and w.on is On.SLEEP) for w in waits)
        return hearing or not waits or self.waits_unread


class Sensor:
    """Each sample goes to every sensor's `fold`. Then each says what it knows, in `facts`."""

    def __init__(self, context: Context) -> None:
        self.run = context

    def fold(self, sample: Sample) -> None:
        """Report progress, and keep whatever `facts` will need."""

    def facts(self) -> Iterable[Fact]:
        return ()
