"""One HTTP request to a URL that is a secret."""

import base64
import http.client
import urllib.error
import urllib.request
from http import HTTPStatus
from urllib.parse import unquote_to_bytes, urlsplit

from watchrun.notify.failures import Undelivered, Unusable, scrubbed

TIMEOUT = 10.0
ANSWER_READ = 1 << 14


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow one with a GET that has no body, and call a login page a success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def request(url: str, json: bytes | None = None) -> str:
    """POST the `json`, or GET and give the start of the answer. Or raise `Undelivered`."""
    headers = {"User-Agent": "watchrun"} | ({"Content-Type": "application/json"} if json else {})
    login = ""
    try:
        parts = urlsplit(url)
        user, _, host = parts.netloc.rpartition("@")  # urllib would take it for part of the host
        if user:
            login = base64.b64encode(unquote_to_bytes(user if ":" in user else f"{user}:")).decode()
            headers["Authorization"] = f"Basic {login}"
        asked = urllib.request.Request(parts._replace(netloc=host).geturl(), json, headers)
        with urllib.request.build_opener(_NoRedirects).open(asked, timeout=TIMEOUT) as answer:
            return "" if json else _start_of(answer)
    except urllib.error.HTTPError as error:
        with error:
            if json and error.code == HTTPStatus.SEE_OTHER:  # which says that the POST was taken
                return ""
            raise _refusal(error, url, login) from None
    except (ValueError, http.client.InvalidURL):
        raise Unusable("its URL has a host or a port that cannot be read") from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        why = getattr(cause, "strerror", None) or str(cause)
        raise Undelivered(scrubbed(why, url, [login])) from None


def _start_of(answer: http.client.HTTPResponse | urllib.error.HTTPError) -> str:
    try:
        return answer.read(ANSWER_READ).decode("utf-8", "replace").strip()
    except (OSError, http.client.HTTPException):
        return ""


def _refusal(error: urllib.error.HTTPError, url: str, login: str) -> Undelivered:
    said = _start_of(error)
    if error.code < HTTPStatus.BAD_REQUEST:
        said = "a redirect is not followed; give the URL that it leads to"
    answer = scrubbed(f"{error.reason}: {said}" if said else error.reason, url, [login])
    wait = error.headers.get("Retry-After", "").strip()
    why = f"the server answered {error.code} {answer}".strip()
    return Undelivered(why, error.code, float(wait) if wait.isdecimal() else 0.0)
