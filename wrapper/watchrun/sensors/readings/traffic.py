"""The tree's connections over time, and the traffic of its other sockets."""

from collections import deque

from watchrun.core import thresholds
from watchrun.core.model import Source
from watchrun.core.stored.samples import Grade, Network, TcpState
from watchrun.core.verdict.facts import Basis, Progress
from watchrun.sensors.readings.connections import Conversation, Stage

ANSWERS_KEPT = 16


class NetworkReading:
    """The tree's connections. `sightings` and `was_answered` cover only the last sample."""

    def __init__(self, now: float) -> None:
        self._talks: dict[tuple[str, str], Conversation] = {}
        self._answers: deque[int] = deque(maxlen=ANSWERS_KEPT)
        self._at = self._counted_from = now
        self.last = Network()
        self.sightings: list[tuple[Grade, Progress]] = []
        self.was_answered = False  # after a wait that was more than part of working
        self.requests = 0  # since the last progress
        self.inferred: dict[str, float] = {}  # when each kind of uncounted traffic was last seen
        self.closed_at: float | None = None  # since when every peer has hung up

    @property
    def replies(self) -> list[Conversation]:
        """The outward connections on which more may come, the likeliest first."""
        open_ = (t for t in self._talks.values() if t.stage < Stage.AT_REST and not t.last.inbound)
        return sorted(open_, key=lambda talk: (talk.stage > Stage.UNANSWERED, -talk.since))

    @property
    def asked_at(self) -> float | None:
        """When the latest request that is still unanswered was sent."""
        return max((t.since for t in self.replies if t.stage <= Stage.KEPT_ALIVE), default=None)

    def read(self, network: Network | None, now: float, progress_at: float) -> None:
        self.sightings, self.was_answered = [], False
        if network is None:
            return
        if progress_at != self._counted_from:
            self.requests, self._counted_from = 0, progress_at
        awaited = [(t, t.since) for t in self._talks.values() if t.stage <= Stage.KEPT_ALIVE]
        self._follow(network, now)
        self.was_answered = any(
            (talk.since != since or talk not in self._talks.values())
            and now - max(since, progress_at) >= thresholds.REPLY_SETTLES
            for talk, since in awaited
        )
        for kind, was, traffic in (
            ("UDP", self.last.datagrams, network.datagrams),
            ("a local socket", self.last.local, network.local),
        ):
            if traffic and traffic != was:
                self.inferred[kind], peer = now, traffic.peer and f" with {traffic.peer}"
                sign = Progress(Source.NETWORK, now, f"it exchanges data over {kind}{peer}")
                self.sightings.append((Grade.DOUBTFUL, sign))
        closed = {found.link for found in network.connections} == {TcpState.PEER_CLOSED}
        self.closed_at = (now if self.closed_at is None else self.closed_at) if closed else None
        self.last = network

    def _follow(self, network: Network, now: float) -> None:
        elapsed, self._at = max(1.0, now - self._at), now
        earlier, self._talks = self._talks, {}
        for found in network.connections:
            key = found.local, found.peer
            talk = self._talks[key] = earlier.get(key) or Conversation(found, now, self._answers)
            before = talk.requests
            seen = talk.follow(found, now, elapsed)
            self.requests += (asks := talk.requests > before)
            # The answer to the last one may have come, and its connection gone, between samples.
            if asks and not seen and self.requests > 1 and found.sent_last and not found.inbound:
                seen = Grade.DOUBTFUL, f"it keeps making requests to {found.peer}"
            if seen:
                sign = Progress(Source.NETWORK, now, seen[1], Basis.KERNEL, talk=talk.is_talk)
                self.sightings.append((seen[0], sign))
