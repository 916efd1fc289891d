"""A scripted run on an injected clock, seen through the real sensors and the real assessment."""

import random

import msgspec

from watchrun.core.declared import Declared, hear
from watchrun.core.policy import DEFAULT_TIMEOUTS, Policy
from watchrun.core.stored.records import OWN_MESSAGE, Kind, Record, pack_size
from watchrun.core.stored.samples import (
    Connection,
    Network,
    On,
    Sample,
    TcpState,
    ThreadWait,
    TreeSample,
    Tty,
)
from watchrun.core.verdict.assess import assess
from watchrun.sensors.observer import Observer

NOON = 1_780_315_200  # 2026-06-01 12:00 UTC, when every scene begins
COOKED, RAW, SECRET = Tty(True, True), Tty(False, False), Tty(True, False)
PEER = "192.0.2.7:443"


class Scene:
    """Set what the machine looks like, write output, and let time pass. A sample is taken, and a
    verdict added to `verdicts`, at each whole second."""

    def __init__(self, stall_after=10, timeouts=None, **policy):
        self.policy = Policy(stall_after, DEFAULT_TIMEOUTS | (timeouts or {}), **policy)
        self.observer = Observer(self.policy, 0.0)
        self.observer.record(Record(Kind.CLOCK, 0.0, b"%d" % NOON))
        self.observer.record(Record(Kind.RESIZE, 0.0, pack_size(24, 100)))
        self.time, self.sampled, self.used, self.count = 0.0, 0, 0.0, 1
        self.cpu, self.tty, self.opaque, self.watches_files = 0.0, COOKED, False, False
        self.connection, self.listening, self.changes = None, (), []
        self.declared, self.sample, self.verdicts = Declared(), {}, []
        self.network, self.movers = Network(), ()
        self.tools_cpu = self.tools_used = 0.0  # the part of `cpu` that is not the worker's own
        self.blocked_on(On.LOCK)

    def blocked_on(self, on, **details):
        self.waits = (ThreadWait(7, "worker", on, **details),)
        return self

    def write(self, text):
        data = text.replace("\n", "\r\n").encode()
        self.observer.record(Record(Kind.TERMINAL, self.time, data))
        return self

    def key(self):
        self.observer.record(Record(Kind.INPUT, self.time))
        return self

    def tell(self, message):
        """watchrun types a message of its own."""
        self.observer.record(Record(Kind.MESSAGE, self.time, message.encode()))
        self.observer.record(Record(Kind.INPUT, self.time, OWN_MESSAGE))
        return self

    def say(self, message):
        self.declared = hear(self.declared, message.encode(), self.time)
        return self

    def send(self, count, port=50000):
        if self.connection is None or self.connection.local != f"here:{port}":
            self.connection = Connection(f"here:{port}", PEER, TcpState.OPEN, 7)
        return self.link(sent=self.connection.sent + count, sent_last=True)

    def receive(self, count, packets=1):
        now = self.connection
        return self.link(
            received=now.received + count, segments=now.segments + packets, sent_last=False
        )

    def link(self, **changes):
        self.connection = msgspec.structs.replace(self.connection, **changes)
        return self

    def wait(self, seconds):
        self.time = round(self.time + seconds, 6)
        while self.sampled + 1 <= self.time:
            self.sampled += 1
            self._take_sample()
        return self

    def sleep_the_machine(self, seconds):
        self.time += seconds
        self.sampled = int(self.time)
        return self

    def play(self, frame, seconds, every=0.5):
        """Write `frame(n)` for n = 1, 2, …; a frame that is no text only changes the scene."""
        for n in range(1, round(seconds / every) + 1):
            if isinstance(text := frame(n), str):
                self.write(text)
            self.wait(every)
        return self

    def _take_sample(self):
        self.used += self.cpu
        self.tools_used += self.tools_cpu
        tree = TreeSample(
            self.count, self.used, self.waits, self.opaque, self.watches_files,
            movers=self.movers, tools_cpu=self.tools_used,
        )  # fmt: skip
        connections = (self.connection,) if self.connection else ()
        network = msgspec.structs.replace(
            self.network, connections=connections, listening=self.listening
        )
        changes, self.changes = tuple(self.changes), []
        sample = Sample(tree, self.tty, network, changes, declared=self.declared, **self.sample)
        seen = self.observer.sample(float(self.sampled), sample)
        self.verdicts.append(assess(seen, self.policy))

    @property
    def verdict(self):
        return self.verdicts[-1]

    def kills(self, since=0):
        return any(verdict.actionable for verdict in self.verdicts[since:])

    def states(self, since=0):
        return {str(verdict.state) for verdict in self.verdicts[since:]}


def spinner(n):
    return f"\r\x1b[K{'⠋⠙⠹⠸⠼⠴'[n % 6]} Working"


def word(n, letters="abcdefghijklmnopqrstuvwxyz"):
    return "".join(random.Random(n).choices(letters, k=7))
