"""The terminal that is attached to a detached run. A newer one takes the place of an older."""

import socket
import threading

from watchrun.core.messages import Attached, FromAttached, Message, Notice, ScreenData
from watchrun.runs.channel import Channel
from watchrun.system import waiting
from watchrun.system.clock import now
from watchrun.system.debug import suppress

CANDIDATES = 8


class Attachment:
    """A connection counts once it has said something, so a stray one displaces nobody."""

    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        self._lock = threading.Lock()
        self._client: Channel[FromAttached] | None = None
        self._candidates: list[Channel[FromAttached]] = []

    @property
    def attached(self) -> bool:
        return self._client is not None

    def channels(self) -> list[Channel[FromAttached]]:
        return [*self._candidates, *([self._client] if self._client else [])]

    def accept(self) -> None:
        with suppress(OSError):
            self._candidates.append(Channel(self.listener.accept()[0], FromAttached))
        if len(self._candidates) > CANDIDATES:
            self._candidates.pop(0).socket.close()

    def is_new(self, channel: Channel[FromAttached]) -> bool:
        return channel in self._candidates

    def admit(self, channel: Channel[FromAttached]) -> None:
        """Call it while no output is on its way to the log."""
        self.tell(Notice("another terminal has attached"))
        with self._lock:
            if self._client:
                self._client.socket.close()
            self._candidates.remove(channel)
            self._client = channel
        self.tell(Attached(now()))

    def tidy(self) -> None:
        """Send what is waiting, and let go of whoever has left or fallen too far behind."""
        with self._lock:
            for channel in self.channels():
                channel.flush()
                if channel.closed:
                    channel.socket.close()
            self._candidates = [each for each in self._candidates if not each.closed]
            if self._client and self._client.closed:
                self._client = None

    def show(self, data: bytes) -> None:
        if self._client:
            self.tell(ScreenData(data))

    def tell(self, message: Message) -> None:
        with self._lock:
            if self._client and not self._client.closed:
                self._client.send(message)

    def drain(self) -> None:
        """Give the client a moment to take the last output."""
        client = self._client
        while client and client.backlog and waiting.writable(client, 1.0):
            client.flush()
