"""Taking the secrets out of what leaves the machine."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from msgspec.structs import replace

from watchrun.core.events import Event
from watchrun.core.policy import Alerting
from watchrun.core.words.urls import HIDDEN
from watchrun.notify.given import secret_urls, secret_values
from watchrun.notify.labels import Span
from watchrun.notify.protocol import Notification
from watchrun.notify.spotting import CUT, secrets_in
from watchrun.runs.directory import Run

SHORTEST = 4  # a shorter value is more often something else
STRETCH = 12  # so much of a known secret is masked wherever it stands, as after a line has wrapped


class Masker:
    """Masks what looks like a secret, and the `known` ones whatever they look like.

    One of the `urls` is masked only where it is quoted, as others may share a stretch of it.
    """

    def __init__(self, known: Iterable[str] = (), urls: Iterable[str] = ()) -> None:
        self._urls = {url.split("://", 1)[-1].rstrip("/") for url in urls}
        forms = {form for each in known if len(each) >= SHORTEST for form in _forms(each)}
        self._short = {form for form in forms if len(form) < STRETCH}
        self._stretches = {
            form[at : at + STRETCH] for form in forms for at in range(len(form) - STRETCH + 1)
        }
        self._starts = {form[:length] for form in forms for length in range(SHORTEST, STRETCH)}

    @classmethod
    def for_run(cls, run: Run, alerting: Alerting, environment: Mapping[str, str]) -> "Masker":
        return cls(secret_values(run, alerting, environment), secret_urls(run, alerting))

    def text(self, text: str) -> str:
        parts: list[str] = []
        shown_from = 0
        for start, end in sorted((*secrets_in(text), *self._known_in(text), *self._urls_in(text))):
            if start > shown_from or not parts:
                parts += [text[shown_from:start], HIDDEN]
            shown_from = max(shown_from, end)
        return "".join(parts) + text[shown_from:]

    def event(self, event: Event) -> Event:
        return replace(event, message=self.text(event.message), name=self.text(event.name))

    def notification(self, notification: Notification) -> Notification:
        if prompt := notification.prompt:
            choices = tuple(map(self.text, prompt.choices))
            prompt = replace(prompt, text=self.text(prompt.text), choices=choices)
        return replace(notification, event=self.event(notification.event), prompt=prompt)

    def _known_in(self, text: str) -> Iterator[Span]:
        for at in range(len(text)):
            if text[at : at + STRETCH] in self._stretches:
                yield at, at + STRETCH
            for end in range(at + SHORTEST, min(at + STRETCH, len(text) + 1)):
                piece = text[at:end]
                is_cut = piece in self._starts and text.startswith(CUT, end)
                if is_cut or (piece in self._short and not _is_within_a_word(text, at, end)):
                    yield at, end

    def _urls_in(self, text: str) -> Iterator[Span]:
        """Each starts a word, and runs to its own end or to a cut."""
        for url in (url for url in self._urls if len(url) >= SHORTEST):
            # One word, as in ntfy://alerts, is a URL only after a scheme.
            before = "(?<=://)" if url.isalpha() else r"(?<![\w.-])"
            for found in re.finditer(before + re.escape(url[:SHORTEST]), text):
                at, end = found.span()
                while end - at < len(url) and text.startswith(url[end - at], end):
                    end += 1
                is_whole = end == at + len(url) and not re.match(r"[/:]?\w", text[end : end + 2])
                if is_whole or text.startswith(CUT, end):
                    yield at, end


def _forms(secret: str) -> set[str]:
    """As an excerpt, JSON and a URL would show it."""
    spaced = " ".join(secret.split())
    return {spaced, json.dumps(secret)[1:-1], quote(secret, safe="", errors="replace")}


def _is_within_a_word(text: str, start: int, end: int) -> bool:
    """Only letters make a word, so `hunter2` is masked in `-phunter2`."""
    neighbours = text[start - 1 : start] + text[end : end + 1]
    return text[start:end].isalpha() and any(map(str.isalpha, neighbours))
