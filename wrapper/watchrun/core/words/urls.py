"""The URLs of notifications. Most are secrets, so no message here repeats one."""

import re

from watchrun.core.errors import UserError

HIDDEN = "***"
MAX_URL = 4096
MAX_PUBLIC_URL = 300


def _single(url: str) -> str:
    """A list would be taken for one URL with an odd path. A query may hold other URLs."""
    if re.search(r"(?i)[,;\s][a-z][a-z0-9]*://", url.partition("?")[0]):
        raise UserError(
            "it takes one URL; to notify several, repeat --notify-url or give it a list"
        )
    return url


def parse_webhook(text: str) -> str:
    if not re.fullmatch(r"(?i)https?://[!-.0-~][!-~]*", url := text.strip()):
        raise UserError("it needs a URL that starts with http:// or https://")
    return _single(url)


def parse_notify_url(text: str) -> str:
    """Only the shape is checked here. Apprise, which knows each service, is slow to load."""
    if not re.fullmatch(r"(?i)[a-z][a-z0-9]*://.*", url := text.strip()) or not url.isprintable():
        raise UserError("it needs a URL in Apprise's syntax, such as ntfys://ntfy.sh/TOPIC")
    if len(url) > MAX_URL:
        raise UserError(f"a URL may have at most {MAX_URL} characters")
    return _single(url)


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
