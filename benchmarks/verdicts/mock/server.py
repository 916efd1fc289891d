"""Route `/SERVICE/BEHAVIOUR/...` to the function that plays it."""

import contextlib
import socketserver
import threading
from collections.abc import Callable, Mapping

from . import files, git, model, registry, service
from .exchange import Exchange

ROUTES: dict[str, Mapping[str, Callable[[Exchange], None]]] = {
    "model": model.BEHAVIOURS,
    "files": files.BEHAVIOURS,
    "service": service.BEHAVIOURS,
    "npm": registry.BEHAVIOURS,
    "git": git.BEHAVIOURS,
}


class Mock(socketserver.ThreadingTCPServer):
    """Serves within a `with` block. `on_onset` is called as a behaviour takes hold."""

    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 64

    def __init__(
        self, port: int = 0, on_onset: Callable[[], None] = lambda: None, verbose: bool = False
    ) -> None:
        super().__init__(("127.0.0.1", port), _Router)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.on_onset = on_onset
        self.verbose = verbose
        self.closing = threading.Event()

    def __enter__(self) -> "Mock":
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Router(Exchange):
    server: Mock

    def handle(self) -> None:
        self.url = self.server.url
        self.onset = self.server.on_onset
        self.closing = self.server.closing
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        _, name, behaviour, *_ = f"{self.path}/".split("/")
        if play := ROUTES.get(name, {}).get(behaviour):
            play(self)
        else:
            self.reply(404, b"no such behaviour\n")

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        if self.server.verbose:
            super().log_message(format, *args)
