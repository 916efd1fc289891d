"""`--notify-url`: one of Apprise's services."""

import logging
import re

import apprise

from watchrun.core.events import Event
from watchrun.notify.failures import Undelivered, Unusable, scrubbed
from watchrun.notify.wording import NotificationText

TIMEOUT = 30.0
_TYPES = {
    "recovered": apprise.NotifyType.SUCCESS,
    "ended": apprise.NotifyType.INFO,
    "gate_failed": apprise.NotifyType.FAILURE,
    "gave_up": apprise.NotifyType.FAILURE,
    "over_budget": apprise.NotifyType.FAILURE,
}
# Apprise passes plain text to these as it is, and they read Markdown into it.
_READ_MARKDOWN = {"Discord", "Fluxer", "Guilded", "Mattermost", "Ryver", "Stoat", "Zulip"}
_ASSET = apprise.AppriseAsset(
    app_id="watchrun", app_desc="watchrun", image_url_mask="", image_url_logo="", app_url=""
)


class Service:
    """`number` is the URL's place among those given, by which a person can tell which is meant."""

    def __init__(self, url: str, number: int) -> None:
        self._url = url
        capture = apprise.LogCapture(level=logging.WARNING, fmt="%(message)s")  # type: ignore[no-untyped-call]
        with capture as log:
            self._plugin = apprise.Apprise.instantiate(url, asset=_ASSET)
            complaints = log.getvalue().splitlines()
        self.fault = ""
        if self._plugin is None:
            why = scrubbed(complaints[0], url) if complaints else "no reason given"
            self.fault = f"Apprise cannot use it: {why}"
        self.label = f"notify-url {number} ({url.partition(':')[0].lower()})"

    def send(self, event: Event, words: NotificationText) -> None:
        plugin, text = self._plugin, apprise.NotifyFormat.TEXT
        if plugin is None:
            raise Unusable(self.fault)
        if str(plugin.service_name) in _READ_MARKDOWN and plugin.resolve_format(text) is text:
            words = words.for_markdown()
        if words.link and hasattr(plugin, "click") and "click=" not in self._url:
            plugin.click = words.link  # ntfy opens it at a tap
        kind = _TYPES.get(event.kind, apprise.NotifyType.WARNING)
        result = apprise.Apprise(plugin, asset=_ASSET).notify(
            words.body, words.title, kind, text, timeout=TIMEOUT, log_level=logging.WARNING
        )
        if not result:
            said = " ".join(entry.message for entry in result.logs()) or "Apprise gave no reason"
            status = re.search(r"\berror=([1-5]\d\d)(\d\d)?\b", said)  # ntfy adds two digits
            raise Undelivered(scrubbed(said, self._url), int(status[1]) if status else None)
