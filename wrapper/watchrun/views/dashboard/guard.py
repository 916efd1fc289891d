"""Who may talk to the server: the holder of the token, at a known name, from its own page."""

import base64
import hashlib
import re
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port will do, so that an SSH tunnel works. DNS rebinding needs a foreign name.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
ASSETS = "/assets/"
_SIGN_IN = Path(__file__).with_name("sign-in.html").read_text("utf-8")


def _inline(tag: str) -> str:
    """What lets the sign-in page have this element inline, as it must without the token."""
    source = _SIGN_IN.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self' {_inline('script')};"
        f" style-src 'self' {_inline('style')}; img-src 'self';"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
        " require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """There is no cookie, since a browser would send it to every other port of 127.0.0.1.

    The page's files carry the token in their path instead, where relative imports keep it.
    `ticket` is exchanged for the token once. It is what a browser is started with, because
    other users can read a command line.
    """

    def __init__(
        self, app: ASGIApp, token: str, ticket: str | None = None, public_url: str = ""
    ) -> None:
        self._app, self._token, self._ticket = app, token, ticket
        public = urlsplit(public_url)
        self._default_port = ":443" if public.scheme == "https" else ":80"
        self._host = self._plain_host(public.netloc) if public_url else None
        self._origin = f"{public.scheme}://{self._host}" if public_url else None
        self._prefix = public.path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        # Some proxies take the public URL's path off a request, and some leave it on.
        if self._prefix and scope["path"].startswith(f"{self._prefix}/"):
            scope = {**scope, "path": scope["path"].removeprefix(self._prefix)}
        answer = self._intercept(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        await (answer or self._app)(scope, receive, send_guarded)

    def _plain_host(self, host: str) -> str:
        return host.lower().removesuffix(self._default_port)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        loopback = _LOOPBACK.fullmatch(host)
        if not loopback and self._plain_host(host) != self._host:
            advice = "This server answers only as 127.0.0.1, localhost, or its --public-url.\n"
            return PlainTextResponse(advice, 403)
        # A proxy may have rewritten the host to ours, but leaves the origin as the browser sent it.
        origin = request.headers.get("origin")
        if origin not in (None, self._origin) and not (loopback and origin == f"http://{host}"):
            advice = "Requests from other sites are refused. For a tunnel, give --public-url.\n"
            return PlainTextResponse(advice, 403)
        if path == self._prefix:  # the page's addresses are relative to its folder
            return RedirectResponse(f"{path}/?{request.url.query}", 303)
        offers = _offers(request)
        if _among(self._token, offers):
            return None
        if self._ticket and _among(self._ticket, offers):
            self._ticket = None
            return RedirectResponse(f"/?token={self._token}", 303)
        challenge = {"WWW-Authenticate": "Bearer"}
        if path == "/" and "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(_SIGN_IN, 401, challenge)
        advice = "The token is missing or wrong. Open the link that `watchrun dashboard` printed.\n"
        return PlainTextResponse(advice, 401, challenge)


def _offers(request: HTTPConnection) -> list[str]:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    path: str = request.scope["path"]
    return [
        request.query_params.get("token", ""),
        credentials.strip() if scheme.lower() == "bearer" else "",
        path.split("/")[2] if path.startswith(ASSETS) else "",
    ]


def _among(secret: str, offers: list[str]) -> bool:
    wanted = secret.encode()
    return any(secrets.compare_digest(offer.encode(errors="replace"), wanted) for offer in offers)
