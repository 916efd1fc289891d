"""A model API on loopback that plays a script."""

import contextlib
import json
import socketserver
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..verdicts.mock.exchange import Exchange
from .dialects import BY_PATH, Chat
from .replies import Hang, Refuse, Reply, Say


@dataclass(frozen=True)
class Request:
    """One request for the task's next move. `text` is its whole body."""

    at: float
    text: str


Script = Callable[[list[Request]], Reply]


class Model(socketserver.ThreadingTCPServer):
    """Serves within a `with` block. `script` gets the requests so far, and answers the last.

    Agents also ask for titles and summaries. Only a request that holds `mark` is for the task.
    """

    daemon_threads = True

    def __init__(self, script: Script, mark: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.script, self.mark = script, mark
        self.requests: list[Request] = []
        self.closing = threading.Event()

    def __enter__(self) -> "Model":
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, text: str) -> Reply:
        if self.mark not in text:
            return Say("Billing")
        self.requests.append(Request(time.time(), text))
        return self.script(self.requests)


class _Handler(Exchange):
    server: Model

    def handle(self) -> None:
        self.closing = self.server.closing
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self.reply(404, b"")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        dialect = next((each for end, each in BY_PATH.items() if path.endswith(end)), None)
        if dialect is None:
            self.reply(404, b"")
            return
        reply = self.server.answer(body.decode())
        if isinstance(reply, Hang):
            self.pause(None)
        elif isinstance(reply, Refuse):
            status, error, headers = dialect.failure(reply)
            self.reply(status, json.dumps(error).encode(), "application/json", **headers)
        elif isinstance(dialect, Chat) and not json.loads(body).get("stream"):
            self.reply_json(dialect.whole(reply))
        else:
            self.begin(200, "text/event-stream")
            for kind, fields in dialect.events(reply, json.loads(body)):
                name, typed = (f"event: {kind}\n", {"type": kind}) if kind else ("", {})
                self.wfile.write(f"{name}data: {json.dumps(typed | fields)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
