"""The network sensor: a flow of bytes is progress, and an unanswered request an explanation."""

from collections import deque
from collections.abc import Callable

from watchrun.core import thresholds
from watchrun.core.model import Source
from watchrun.core.observations import NetworkView, Reply, Sign, Stage
from watchrun.core.samples import Connection, Grade, Network, TcpState
from watchrun.core.units import format_size

DOCUMENT_BYTES = 2048
LARGE_ANSWER = 4096
_SURE_FIRST = list(Stage)


class _Conversation:
    __slots__ = ("asked", "bursts", "last", "received", "since", "sizes", "stage", "uploads")

    def __init__(self, found: Connection, at: float) -> None:
        self.last = Connection(found.local, found.peer, found.link, found.pid)
        self.stage: Stage | None = None
        self.since = at
        self.asked = self.received = self.bursts = self.uploads = 0
        self.sizes: deque[int] = deque(maxlen=6)

    def is_download(self) -> bool:
        """A long answer to a long request is a model's, and so is one in many small packets."""
        last = self.last
        full = last.segments > 0 and last.received >= last.segments * thresholds.FULL_PACKET
        enough = thresholds.DOWNLOAD_BYTES if full else thresholds.BULK_BYTES
        return self.asked <= DOCUMENT_BYTES and self.received >= enough


class NetworkSensor:
    def __init__(self, sighted: Callable[[Grade, Sign], None]) -> None:
        self._sighted = sighted
        self._talks: dict[tuple[str, str], _Conversation] = {}
        self._exchanges: deque[int] = deque(maxlen=16)
        self._network = Network()
        self._at: float | None = None
        self._progress_at = self._waited = 0.0
        self._closed_at: float | None = None
        self._requests = 0
        self._released = False

    def progressed(self, at: float) -> None:
        self._progress_at, self._waited, self._requests = at, 0.0, 0

    def read(self, network: Network, at: float) -> bool:
        """Whether a wait of some length has just ended."""
        elapsed = max(1.0, at - self._at) if self._at is not None else 1.0
        self._network, self._at, self._released = network, at, False
        earlier, self._talks = self._talks, {}
        for found in network.connections:
            key = found.local, found.peer
            talk = self._talks[key] = (
                earlier.pop(key) if key in earlier else _Conversation(found, at)
            )
            if found.counted:
                self._follow(talk, found, at, elapsed)
            talk.last = found
        for talk in earlier.values():
            self._enter(talk, None, at)
        links = {found.link for found in network.connections}
        closed = links == {TcpState.PEER_CLOSED}
        self._closed_at = (at if self._closed_at is None else self._closed_at) if closed else None
        return self._released

    def _enter(self, talk: _Conversation, stage: Stage | None, at: float) -> None:
        lasted = at - max(talk.since, self._progress_at)
        if talk.stage in _SURE_FIRST[:3] and lasted >= thresholds.REPLY_SETTLES:
            self._waited += lasted / max(1, len(self._talks))
            self._released = True
        talk.stage, talk.since = stage, at

    def _follow(self, talk: _Conversation, found: Connection, at: float, elapsed: float) -> None:
        sent, received = found.sent - talk.last.sent, found.received - talk.last.received
        small = thresholds.KEEP_ALIVE_BYTES * elapsed
        if found.link is TcpState.CONNECTING:
            talk.stage = Stage.CONNECTING
            return
        # In the midst of an answer, a few bytes out are a pong or an acknowledgement.
        answering = talk.stage is Stage.KEPT_ALIVE or (talk.bursts > 1 and received > small)
        asks = sent > small or (sent > 0 and not answering and (found.sent_last or not talk.asked))
        if asks and not (answering and received > sent * 20):
            self._request(talk, found, sent, received, at)
        elif received:
            self._response(talk, found, received, received > small, at)
        elif talk.stage is Stage.CONNECTING:
            self._enter(talk, None, at)
        if not sent:
            talk.uploads = 0
        if found.link is TcpState.PEER_CLOSED and talk.stage:
            self._enter(talk, None, at)

    def _request(
        self, talk: _Conversation, found: Connection, sent: int, received: int, at: float
    ) -> None:
        self._requests += 1
        stage = Stage.UNANSWERED if found.sent_last else Stage.PARTLY_ANSWERED
        talk.uploads = talk.uploads + 1 if not received and sent > DOCUMENT_BYTES else 0
        self._enter(talk, stage, at)
        talk.asked, talk.received, talk.bursts = sent, received, int(bool(received))
        if talk.uploads > 1:
            self._tell(Grade.CONTENT, at, f"sent {format_size(sent)} to {found.peer}")
        elif received > thresholds.KEEP_ALIVE_BYTES:
            self._exchange(found, received, at)
        elif self._requests > 1 and found.sent_last and not found.inbound:
            # The answer to the last one may have come, and its connection gone, between samples.
            self._tell(Grade.DOUBTFUL, at, f"it keeps making requests to {found.peer}")

    def _exchange(self, found: Connection, received: int, at: float) -> None:
        """A request and its answer. A poll or a failure gets the same small answer each time."""
        novel = not any(received % size == 0 or size % received == 0 for size in self._exchanges)
        self._exchanges.append(received)
        if received >= thresholds.BULK_BYTES or (novel and received >= LARGE_ANSWER):
            self._tell(Grade.LIKELY, at, f"received {format_size(received)} from {found.peer}")
        else:
            self._tell(Grade.DOUBTFUL, at, f"it exchanges messages with {found.peer}")

    def _response(
        self, talk: _Conversation, found: Connection, received: int, large: bool, at: float
    ) -> None:
        talk.sizes.append(received // max(1, found.segments - talk.last.segments))
        varied = len(set(talk.sizes)) > 3 and list(talk.sizes).count(talk.sizes[-1]) < 3
        first = not talk.received
        talk.received += received
        if first:
            self._enter(talk, Stage.PARTLY_ANSWERED if talk.asked else None, at)
            talk.bursts = 1
            if large:
                self._exchange(found, received, at)
        elif large or varied:
            talk.bursts += 1
            self._enter(talk, Stage.STREAM_STOPPED, at)
            grade = Grade.CONTENT if large else Grade.LIKELY
            self._tell(grade, at, f"received {format_size(received)} from {found.peer}")
        elif talk.asked:
            talk.stage = Stage.KEPT_ALIVE  # and the wait goes on from when it began
            self._sighted(Grade.MOTION, Sign(Source.NETWORK, at, f"a keep-alive from {found.peer}"))

    def _tell(self, grade: Grade, at: float, detail: str) -> None:
        self._sighted(grade, Sign(Source.NETWORK, at, detail, grade is Grade.CONTENT))

    def view(self) -> NetworkView:
        network = self._network
        replies = [
            Reply(talk.last.peer, talk.last.pid, talk.stage, talk.since, talk.received,
                  talk.is_download())
            for talk in self._talks.values()
            if talk.stage and not talk.last.inbound
        ]  # fmt: skip
        replies.sort(key=lambda reply: (_SURE_FIRST.index(reply.stage) > 1, -reply.since))
        live = [found for found in network.connections if found.link is not TcpState.PEER_CLOSED]
        return NetworkView(
            len(live),
            tuple(replies[:8]),
            self._requests,
            self._waited,
            tuple(found.peer for found in live if not found.counted and not found.inbound),
            "" if self._closed_at is None else network.connections[0].peer,
            self._closed_at or 0.0,
            network.listening,
            network.services,
        )
