"""One TCP connection over time: where its conversation stands, and what its bytes amount to."""

from collections import deque
from enum import IntEnum, auto

from watchrun.core import thresholds
from watchrun.core.stored.samples import Connection, Grade, TcpState
from watchrun.core.words.units import format_size

PACKETS_KEPT, VARIED = 6, 3  # keep-alives come in few sizes, and tokens in more

Sighting = tuple[Grade, str]


class Stage(IntEnum):
    CONNECTING = auto()
    UNANSWERED = auto()
    KEPT_ALIVE = auto()
    PARTLY_ANSWERED = auto()  # some bytes came at once; they may have been the whole answer
    STREAM_STOPPED = auto()
    AT_REST = auto()


class Conversation:
    """The state of one connection. `answers` has the latest answers' sizes, on any connection."""

    def __init__(self, found: Connection, at: float, answers: deque[int]) -> None:
        self.last = Connection(found.local, found.peer, found.link, found.pid)
        self.stage, self.since, self._answers = Stage.AT_REST, at, answers
        self.asked = self.received = self.requests = self._bursts = self._uploads = 0
        self._packets: deque[int] = deque(maxlen=PACKETS_KEPT)

    @property
    def is_download(self) -> bool:
        """Whether the answer is a download, and not a model's stream.

        A model's answer follows a long request, or comes in many small packets.
        """
        last = self.last
        full = last.segments > 0 and last.received >= last.segments * thresholds.FULL_PACKET
        enough = thresholds.DOWNLOAD_BYTES if full else thresholds.BULK_BYTES
        return self.asked <= thresholds.DOCUMENT_BYTES and self.received >= enough

    @property
    def is_talk(self) -> bool:
        return not self.is_download and self._uploads <= 1

    def follow(self, found: Connection, at: float, elapsed: float) -> Sighting | None:
        before, self.last, sighting = self.last, found, None
        sent, received = found.sent - before.sent, found.received - before.received
        small = thresholds.KEEP_ALIVE_BYTES * elapsed
        if not found.counted:
            self.last = Connection(found.local, found.peer, found.link, found.pid, counted=False)
            return None
        if found.link is TcpState.CONNECTING:
            self.stage = Stage.CONNECTING
            return None
        # In the midst of an answer, a few bytes out are a pong or an acknowledgement.
        answering = self.stage is Stage.KEPT_ALIVE or (self._bursts > 1 and received > small)
        asks = sent > small or (sent > 0 and not answering and (found.sent_last or not self.asked))
        if asks and not (answering and received > sent * thresholds.ACKNOWLEDGED):
            sighting = self._request(sent, received, at)
        elif received:
            self._packets.append(received // max(1, found.segments - before.segments))
            sighting = self._response(received, received > small, at)
        self._uploads *= bool(sent)
        if self.stage is Stage.CONNECTING or found.link is TcpState.PEER_CLOSED:
            self.stage, self.since = Stage.AT_REST, at
        return sighting

    def _request(self, sent: int, received: int, at: float) -> Sighting | None:
        self.stage = Stage.UNANSWERED if self.last.sent_last else Stage.PARTLY_ANSWERED
        self.since, self.requests = at, self.requests + 1
        self._uploads = (
            self._uploads + 1 if not received and sent > thresholds.DOCUMENT_BYTES else 0
        )
        self.asked, self.received, self._bursts = sent, received, int(bool(received))
        if self._uploads > 1:
            return Grade.CONTENT, f"sent {format_size(sent)} to {self.last.peer}"
        return self._exchange(received) if received > thresholds.KEEP_ALIVE_BYTES else None

    def _exchange(self, received: int) -> Sighting:
        """Grade the answer to a request. A poll or a failure gets one small answer each time."""
        novel = not any(received % size == 0 or size % received == 0 for size in self._answers)
        self._answers.append(received)
        if received >= thresholds.BULK_BYTES or (novel and received >= thresholds.LARGE_ANSWER):
            return Grade.LIKELY, f"received {format_size(received)} from {self.last.peer}"
        return Grade.DOUBTFUL, f"it exchanges messages with {self.last.peer}"

    def _response(self, received: int, large: bool, at: float) -> Sighting | None:
        sizes, first, peer = self._packets, not self.received, self.last.peer
        self.received += received
        if first:
            self.stage = Stage.PARTLY_ANSWERED if self.asked else Stage.AT_REST
            self.since, self._bursts = at, 1
            return self._exchange(received) if large else None
        if large or (len(set(sizes)) > VARIED > sizes.count(sizes[-1])):
            self.stage, self.since, self._bursts = Stage.STREAM_STOPPED, at, self._bursts + 1
            grade = Grade.CONTENT if large else Grade.LIKELY
            return grade, f"received {format_size(received)} from {peer}"
        if self.asked:
            self.stage = Stage.KEPT_ALIVE  # and the wait goes on from when it began
        return Grade.MOTION, f"a keep-alive from {peer}"
