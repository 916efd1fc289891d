"""One HTTP request, and the ways to answer it."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    body: bytes
    url: str
    onset: Callable[[], None]
    closing: threading.Event

    def reply(self, status: int, body: bytes, kind: str = "text/plain", **headers: str) -> None:
        self.begin(status, kind, len(body), **headers)
        self.wfile.write(body)

    def reply_json(self, value: object, status: int = 200) -> None:
        self.reply(status, json.dumps(value).encode(), "application/json")

    def begin(self, status: int, kind: str, length: int | None = None, **headers: str) -> None:
        """Send the head. Without a length, the body ends when the connection does."""
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if length is None:
            self.send_header("Connection", "close")
        else:
            self.send_header("Content-Length", str(length))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def trickle(self, data: bytes, per_second: int) -> None:
        step = per_second // 5
        for start in range(0, len(data), step):
            self.wfile.write(data[start : start + step])
            self.pause(0.2)

    def pause(self, seconds: float | None) -> None:
        """Wait, for ever if None, but no longer than the mock lives."""
        if self.closing.wait(seconds):
            raise ConnectionAbortedError
