"""Typed messages, as JSON lines over a stream socket, that never block either end."""

import socket
from typing import Any, Generic, TypeVar

import msgspec

from watchrun.system.debug import swallowed

MAX_LINE = 2 << 20
MAX_BACKLOG = 8 << 20
NOT_UNDERSTOOD = "a message was not understood"  # by these words another version knows the cause
Incoming = TypeVar("Incoming")


class Channel(Generic[Incoming]):
    """`closed` turns true when the peer leaves, stops reading for long, or sends a bad message."""

    def __init__(self, connection: socket.socket, incoming: Any) -> None:
        connection.setblocking(False)
        self.socket = connection
        self._incoming = incoming
        self._received = bytearray()
        self._unsent = bytearray()
        self.closed = False
        self.complaint = ""

    def fileno(self) -> int:
        return self.socket.fileno()

    @property
    def backlog(self) -> int:
        return len(self._unsent)

    def send(self, message: msgspec.Struct) -> None:
        self._unsent += msgspec.json.encode(message) + b"\n"
        self.flush()
        self.closed |= self.backlog > MAX_BACKLOG

    def flush(self) -> None:
        try:
            while self._unsent:
                del self._unsent[: self.socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError as error:  # what the peer said before it left can still be read
            swallowed(error)
            self._unsent.clear()

    def receive(self) -> list[Incoming]:
        try:
            data = self.socket.recv(1 << 16)
        except BlockingIOError:
            return []
        except OSError as error:
            swallowed(error)
            data = b""
        self._received += data
        lines: list[bytearray] = []
        if b"\n" in data:
            *lines, self._received = self._received.split(b"\n")
        if len(self._received) > MAX_LINE:
            self.complaint = f"a message is longer than the limit of {MAX_LINE >> 20} MB"
        messages: list[Incoming] = []
        try:
            messages.extend(msgspec.json.decode(line, type=self._incoming) for line in lines)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            self.complaint = f"{NOT_UNDERSTOOD}: {str(error)[:200]}"
        self.closed |= not data or bool(self.complaint)
        return messages
