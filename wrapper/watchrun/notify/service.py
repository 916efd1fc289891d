"""`--notify-url`: one of Apprise's services."""

import logging
import re
from contextvars import ContextVar

import apprise
from apprise.plugins import base

from watchrun.core.events import Event
from watchrun.notify.failures import Undelivered, Unusable, scrubbed
from watchrun.notify.spool import fingerprint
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
# Apprise gives one result for all of a URL's targets. Between retries of its own, it keeps those
# that it has reached in this variable. The name is private, so we must work without it too.
_TRACKER: ContextVar[object] = getattr(base, "_delivery_tracker", ContextVar("unused"))


class _Reached:
    """What Apprise takes for a set of targets. A target may be a secret, so none is kept."""

    def __init__(self, fingerprints: set[str]) -> None:
        self._fingerprints = fingerprints

    def __contains__(self, target: object) -> bool:
        return bool(self._fingerprints) and fingerprint(repr(target)) in self._fingerprints

    def add(self, target: object) -> None:
        self._fingerprints.add(fingerprint(repr(target)))


class Service:
    """`number` is the URL's place among those given, by which a person can tell which is meant."""

    def __init__(self, url: str, number: int) -> None:
        self.url = url
        capture = apprise.LogCapture(level=logging.WARNING, fmt="%(message)s")  # type: ignore[no-untyped-call]
        with capture as log:
            self._plugin = apprise.Apprise.instantiate(url, asset=_ASSET)
            complaints = log.getvalue().splitlines()
        self.fault = ""
        if self._plugin is None:
            why = scrubbed(complaints[0], url) if complaints else "no reason given"
            self.fault = f"Apprise cannot use it: {why}"
        self.label = f"notify-url {number} ({url.partition(':')[0].lower()})"

    def send(self, event: Event, words: NotificationText, reached: set[str]) -> None:
        plugin, text = self._plugin, apprise.NotifyFormat.TEXT
        if plugin is None:
            raise Unusable(self.fault)
        if str(plugin.service_name) in _READ_MARKDOWN and plugin.resolve_format(text) is text:
            words = words.for_markdown()
        if words.link and hasattr(plugin, "click") and "click=" not in self.url:
            plugin.click = words.link  # ntfy opens it at a tap
        kind = _TYPES.get(event.kind, apprise.NotifyType.WARNING)
        plugin.retry = 0  # the outbox does that, and Apprise would replace the tracker
        _TRACKER.set(_Reached(reached))
        result = apprise.Apprise(plugin, asset=_ASSET).notify(
            words.body, words.title, kind, text, timeout=TIMEOUT, log_level=logging.WARNING
        )
        if not result:
            said = " ".join(entry.message for entry in result.logs()) or "Apprise gave no reason"
            status = re.search(r"\berror=([1-5]\d\d)(\d\d)?\b", said)  # ntfy adds two digits
            raise Undelivered(scrubbed(said, self.url), int(status[1]) if status else None)
