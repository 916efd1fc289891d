"""The URLs of notifications. Most are secrets, so no message here repeats one."""

import re
from collections.abc import Sequence

from watchrun.core.errors import UserError

SECRET_FLAGS = ("--webhook", "--notify-url")
HIDDEN = "***"
MAX_URL = 4096
MAX_PUBLIC_URL = 300


def parse_notify_url(text: str) -> str:
    """Only the shape is checked here. Apprise, which knows each service, is slow to load."""
    if not re.fullmatch(r"(?i)[a-z][a-z0-9]*://.*", url := text.strip()) or not url.isprintable():
        raise UserError("it needs a URL in Apprise's syntax, such as ntfys://ntfy.sh/TOPIC")
    if len(url) > MAX_URL:
        raise UserError(f"a URL may have at most {MAX_URL} characters")
    return url


def parse_public_url(text: str) -> str:
    """Where a person reaches the dashboard. The result has no closing slash."""
    shape = r"(?i)https?://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[a-z0-9_.~%/-]*)?"
    if not re.fullmatch(shape, url := text.strip()):
        raise UserError(
            "it needs an address such as https://laptop.example.net, with no user, token, ? or #"
        )
    if len(url) > MAX_PUBLIC_URL:
        raise UserError(f"the address may have at most {MAX_PUBLIC_URL} characters")
    return url.rstrip("/")


def without_secrets(words: Sequence[str]) -> list[str]:
    """watchrun's own command line, as `ps` may show it. What follows `--` is left alone."""
    shown = list(words)
    for place, word in enumerate(words):
        flag, equals, _ = word.partition("=")
        if word == "--":
            break
        if flag in SECRET_FLAGS and equals:
            shown[place] = f"{flag}={HIDDEN}"
        elif place and words[place - 1] in SECRET_FLAGS:
            shown[place] = HIDDEN
    return shown
