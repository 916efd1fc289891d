"""Why something was not delivered, in words that are safe to store, and when to try again."""

import math
import re
from collections.abc import Iterable
from http import HTTPStatus
from urllib.parse import unquote

from watchrun.core.words.text import excerpt
from watchrun.core.words.urls import HIDDEN

ANSWER_WIDTH = 200
WORDLIKE = 6  # a shorter part of a URL is hidden only where it stands as a word
FIRST_DELAY, LONGEST_DELAY, LONGEST_ASKED_DELAY = 1.0, 60.0, 900.0
TRIES_IF_REFUSED = 3  # a proxy that is restarting can answer 404 too
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)


class Undelivered(Exception):
    """`status` is the server's, if it answered. `wait` is how long it asked to be left alone."""

    def __init__(self, why: str, status: int | None = None, wait: float = 0.0) -> None:
        super().__init__(why)
        self.status, self.wait = status, wait

    @property
    def tries_allowed(self) -> float:
        status = self.status or HTTPStatus.SERVICE_UNAVAILABLE
        if status < HTTPStatus.BAD_REQUEST:
            return 1  # some servers answer with a redirect after they have taken the message
        refused = status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _PASSING
        return TRIES_IF_REFUSED if refused else math.inf

    def delay_after(self, tries: int) -> float:
        backoff = min(FIRST_DELAY * 2.0 ** min(tries - 1, 20), LONGEST_DELAY)
        return max(backoff, min(self.wait, LONGEST_ASKED_DELAY))


class Unusable(Undelivered):
    """The URL itself is at fault, so no second try can help."""

    tries_allowed = 1


def scrubbed(answer: str, url: str, more: Iterable[str] = ()) -> str:
    """One line with no part of the URL in it. In some URLs the very host is the secret."""
    raw = re.split(r"[/:@?&=#,;\s]+", url.partition("://")[2])
    parts = {form for part in (*raw, *more) if part for form in (part, unquote(part))}
    patterns = (
        re.escape(part) if len(part) >= WORDLIKE else rf"(?<![^\W_]){re.escape(part)}(?![^\W_])"
        for part in sorted(parts, key=len, reverse=True)
    )
    hidden = re.sub("|".join(patterns), HIDDEN, answer, flags=re.IGNORECASE) if parts else answer
    return excerpt(hidden, ANSWER_WIDTH)
