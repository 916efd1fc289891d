"""Starting the server: its port, its token, and the browser."""

import contextlib
import os
import re
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator

import uvicorn

from watchrun.core.errors import UserError
from watchrun.notify.destinations import DASHBOARD_ADDRESS
from watchrun.runs.home import Home
from watchrun.system.debug import suppress
from watchrun.views.dashboard.guard import Guard
from watchrun.views.dashboard.routes import application
from watchrun.views.dashboard.streams import Feeds
from watchrun.views.live.board import Board

HOST = "127.0.0.1"
DEFAULT_PORT = 7878
TOKEN_VARIABLE = "WATCHRUN_DASHBOARD_TOKEN"
MAX_HEAD = 64 << 10  # other programs on 127.0.0.1 leave cookies, which the browser sends us too
MAX_CONNECTIONS = 256
_TEXT_BROWSERS = {"www-browser", "links", "elinks", "lynx", "w3m"}


class _Server(uvicorn.Server):
    """uvicorn waits for open responses before it exits, and a stream never ends by itself."""

    def __init__(self, config: uvicorn.Config, streams: Feeds) -> None:
        super().__init__(config)
        self._streams = streams

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._streams.close()
        await super().shutdown(sockets)


def main(home: Home, port: int | None, open_browser: bool, public_url: str = "") -> int:
    token = _token()
    ticket = secrets.token_urlsafe(24) if open_browser else None
    board = Board(home)
    streams = Feeds(board)
    config = uvicorn.Config(
        Guard(application(board, streams, token), token, ticket, public_url),
        http="h11",
        ws="wsproto",
        ws_max_size=1024,  # the page only listens
        lifespan="off",
        log_level="error",
        access_log=False,  # it would hold the token
        proxy_headers=False,
        server_header=False,
        h11_max_incomplete_event_size=MAX_HEAD,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    with (
        _listen(port) as listener,
        _announced(home, public_url),
        contextlib.suppress(KeyboardInterrupt),
    ):
        address = f"http://{HOST}:{listener.getsockname()[1]}/?token="
        print(address + token, flush=True)
        if public_url:
            print(f"{public_url}/?token={token}", flush=True)
        if ticket:
            threading.Thread(target=_open, args=(address + ticket,), daemon=True).start()
        # uvicorn raises the signal again once it has shut down. TERM would skip the clean-up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
        _Server(config, streams).run([listener])
    return 0


@contextlib.contextmanager
def _announced(home: Home, public_url: str) -> Iterator[None]:
    """Notifications link to this address for as long as the file that names it is there."""
    path = home.path / DASHBOARD_ADDRESS
    if public_url:
        with home.locked():
            path.write_text(f"{public_url}\n", "utf-8")
    try:
        yield
    finally:
        with suppress(OSError):
            if public_url and path.read_text("utf-8").strip() == public_url:
                path.unlink()


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,256}", token):
        raise UserError(
            f"{TOKEN_VARIABLE} must be 16 to 256 letters, digits, - or _;"
            " `openssl rand -hex 24` makes one"
        )
    return token


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with contextlib.suppress(UserError):
            return _listen(DEFAULT_PORT)
        return _listen(0)
    if not 0 <= port <= 65535:
        raise UserError(f"{port} is not a port; give one from 0 to 65535")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = os.strerror(error.errno or 0).lower()
        raise UserError(
            f"cannot listen on {HOST}:{port}: {why}; choose another --port, or 0 for any"
        ) from error


def _open(address: str) -> None:
    """A text browser would take over the terminal, and could not run the page."""
    with suppress(webbrowser.Error, OSError):
        if getattr(webbrowser.get(), "name", "") not in _TEXT_BROWSERS:
            webbrowser.open(address)
