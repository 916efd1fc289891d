"""Why a notification was not delivered, in words that are safe to store."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from watchrun.core.words.text import excerpt
from watchrun.core.words.urls import HIDDEN

ANSWER_WIDTH = 200
WORDLIKE = 6  # a shorter part of a URL is hidden only where it stands as a word


class Undelivered(Exception):
    """`status` is the server's, if it answered. `wait` is how long it asked to be left alone."""

    def __init__(self, why: str, status: int | None = None, wait: float = 0.0) -> None:
        super().__init__(why)
        self.status, self.wait = status, wait


class Unusable(Undelivered):
    """The URL itself is at fault, so no second try can help."""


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
