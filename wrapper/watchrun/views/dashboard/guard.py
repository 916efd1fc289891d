"""Who may talk to the server: the holder of the token, at a loopback name, from its own page."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port will do, so that an SSH tunnel works. DNS rebinding needs a foreign name.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
ASSETS = "/assets/"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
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

    def __init__(self, app: ASGIApp, token: str, ticket: str | None = None) -> None:
        self._app, self._token, self._ticket = app, token, ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._intercept(HTTPConnection(scope)) or self._app
        await answer(scope, receive, send_guarded)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("This server answers only as 127.0.0.1 or localhost.\n", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Requests from other sites are refused.\n", 403)
        offers = _offers(request)
        if _among(self._token, offers):
            return None
        if self._ticket and _among(self._ticket, offers):
            self._ticket = None
            return RedirectResponse(f"/?token={self._token}", 303)
        advice = "The token is missing or wrong. Open the link that `watchrun dashboard` printed.\n"
        return PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})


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
