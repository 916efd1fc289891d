"""The relay's line to the keeper, which any of its threads may speak on."""

import socket
import threading

from msgspec import Struct

from watchrun.core.messages import ToRelay
from watchrun.runs.channel import Channel


class KeeperLink(Channel[ToRelay]):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection, ToRelay)
        self._lock = threading.RLock()

    def send(self, message: Struct) -> None:
        with self._lock:
            super().send(message)

    def flush(self) -> None:
        with self._lock:
            super().flush()
