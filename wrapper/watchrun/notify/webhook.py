"""`--webhook`: the event as JSON, with the keys that Slack and Discord read."""

import html

import msgspec

from watchrun.core.events import Event
from watchrun.notify import web
from watchrun.notify.wording import NotificationText

DISCORD_SUPPRESS_EMBEDS = 1 << 2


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
        self.url = url

    def send(self, event: Event, words: NotificationText, reached: set[str]) -> None:
        web.request(self.url, msgspec.json.encode(body(event, words)))
