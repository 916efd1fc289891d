"""A model API on loopback that plays a script."""

import contextlib
import json
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..verdicts.mock.exchange import Exchange
from ..verdicts.mock.server import Mock
from .dialects import BY_PATH, Chat, Json, Responses
from .replies import Cause, Hang, Refuse, Reply, Reset, Run, Say


@dataclass(frozen=True)
class Request:
    """One request for the task's next move. `text` is its whole body."""

    at: float
    text: str

    @property
    def from_user(self) -> list[str]:
        """What was typed to the agent, in Anthropic's and OpenAI's formats. No tool's result."""
        body = json.loads(self.text)
        turns = body.get("messages") or body.get("input", [])
        contents = [turn["content"] for turn in turns if turn.get("role") == "user"]
        parts = (part for it in contents for part in ([{"text": it}] if type(it) is str else it))
        return [part["text"] for part in parts if "text" in part]


Script = Callable[[list[Request]], Reply]


class Model(Mock):
    """Serves within a `with` block. `script` gets the requests so far, and answers the last.

    Agents also ask for titles and summaries. Only a request that holds `mark` is for the task, and
    `aside` answers any other.
    """

    def __init__(
        self, script: Script, mark: str, aside: Callable[[str], Reply] = lambda _: Say("Billing")
    ) -> None:
        super().__init__()
        self.RequestHandlerClass = _Handler
        self.script, self.mark, self.aside = script, mark, aside
        self.requests: list[Request] = []
        self.port = self.socket.getsockname()[1]

    def answer(self, text: str) -> Reply:
        if self.mark not in text:
            return self.aside(text)
        self.requests.append(Request(time.time(), text))
        return self.script(self.requests)

    def refuse_connections(self, seconds: float) -> None:
        if self.socket.fileno() < 0:
            return  # a request on a connection that was kept alive
        self.shutdown()
        self.socket.close()
        threading.Thread(target=self._come_back, args=(seconds,), daemon=True).start()

    def _come_back(self, after: float) -> None:
        if not self.closing.wait(after):
            self.socket = socket.create_server(("127.0.0.1", self.port))
            self.serve_forever()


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
        if isinstance(reply, Run):
            reply = dialect.shell(reply, body.decode())
        if isinstance(reply, Hang):
            self.pause(None)
        elif isinstance(reply, Reset):
            if reply.refuses:
                self.server.refuse_connections(reply.refuses)
            self._reset()
        elif reply == Refuse(Cause.FULL) and isinstance(dialect, Responses):
            error = dialect.failure(Refuse(Cause.FULL))[1]  # it comes within the stream
            self._stream([("response.failed", {"response": {"status": "failed"} | error})])
        elif isinstance(reply, Refuse):
            status, error, headers = dialect.failure(reply)
            self.reply(status, json.dumps(error).encode(), "application/json", **headers)
        elif isinstance(dialect, Chat) and not json.loads(body).get("stream"):
            self.reply_json(dialect.whole(reply))
        else:
            self._stream(dialect.events(reply, json.loads(body)))

    def _stream(self, events: Iterable[tuple[str, Json]]) -> None:
        self.begin(200, "text/event-stream")
        for kind, fields in events:
            name, typed = (f"event: {kind}\n", {"type": kind}) if kind else ("", {})
            self.wfile.write(f"{name}data: {json.dumps(typed | fields)}\n\n".encode())

    def _reset(self) -> None:
        """Closing with no time to linger sends RST. The socket stays open while its file does."""
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()
        self.close_connection = True

    def log_message(self, format: str, *args: object) -> None:
        pass
