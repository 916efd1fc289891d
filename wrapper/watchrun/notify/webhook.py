"""`--webhook`: the event as JSON, with the keys that Slack and Discord read."""

import base64
import html
import http.client
import urllib.error
import urllib.request
from http import HTTPStatus
from urllib.parse import unquote_to_bytes, urlsplit

import msgspec

from watchrun.core.events import Event
from watchrun.notify.failures import Undelivered, Unusable, scrubbed
from watchrun.notify.wording import NotificationText

TIMEOUT = 10.0
ANSWER_READ = 1 << 14
DISCORD_SUPPRESS_EMBEDS = 1 << 2


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow one with a GET that has no body, and call that a success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def body(event: Event, words: NotificationText) -> dict[str, object]:
    slack = {
        "text": html.escape(words.whole, quote=False),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }
    discord = {
        "content": words.for_markdown().whole,
        "allowed_mentions": {"parse": []},
        "flags": DISCORD_SUPPRESS_EMBEDS,
    }
    return {**msgspec.structs.asdict(event), "link": words.link or None, **slack, **discord}


class Webhook:
    label = "the webhook"

    def __init__(self, url: str) -> None:
        self._url = url
        self._login = ""

    def send(self, event: Event, words: NotificationText) -> None:
        try:
            request = self._request(msgspec.json.encode(body(event, words)))
            urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT).close()
        except urllib.error.HTTPError as error:
            with error:
                if error.code != HTTPStatus.SEE_OTHER:  # which says that the POST was taken
                    raise self._refusal(error) from None
        except (ValueError, http.client.InvalidURL):
            raise Unusable("its URL has a host or a port that cannot be read") from None
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise Undelivered(self._safe(getattr(cause, "strerror", None) or str(cause))) from None

    def _request(self, data: bytes) -> urllib.request.Request:
        """urllib would take a user and a password for part of the host's name."""
        parts = urlsplit(self._url)
        login, _, host = parts.netloc.rpartition("@")
        headers = {"Content-Type": "application/json", "User-Agent": "watchrun"}
        if login:
            pair = unquote_to_bytes(login if ":" in login else f"{login}:")
            self._login = base64.b64encode(pair).decode()
            headers["Authorization"] = f"Basic {self._login}"
        return urllib.request.Request(parts._replace(netloc=host).geturl(), data, headers)

    def _refusal(self, error: urllib.error.HTTPError) -> Undelivered:
        try:
            said = error.read(ANSWER_READ).decode("utf-8", "replace").strip()
        except (OSError, http.client.HTTPException):
            said = ""
        if error.code < HTTPStatus.BAD_REQUEST:
            said = "a redirect is not followed; give the URL that it leads to"
        answer = self._safe(f"{error.reason}: {said}" if said else error.reason)
        wait = error.headers.get("Retry-After", "").strip()
        why = f"the server answered {error.code} {answer}".strip()
        return Undelivered(why, error.code, float(wait) if wait.isdecimal() else 0.0)

    def _safe(self, text: str) -> str:
        return scrubbed(text, self._url, [self._login])
