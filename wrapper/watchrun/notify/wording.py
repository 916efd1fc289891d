"""The words of a notification, in which a worker's text can mention nobody and format nothing."""

import re
from datetime import datetime
from typing import NamedTuple

from watchrun.core.words.text import excerpt
from watchrun.notify.protocol import Notification

LATE = 60.0  # a notification that is sent this long after its event says when that was
MAX_LEAD, MAX_DETAIL, MAX_CHOICES = 60, 400, 200  # under Discord's 2,000 when all escaped
_HAPPENED = {
    "stalled": "has stalled",
    "undecided": "may be stuck",
    "needs_input": "needs input",
    "needs_review": "needs review",
    "recovered": "is going again",
    "gate_failed": "failed its gate",
    "unproven": "is unproven",
    "over_budget": "is over its budget",
    "cost_unknown": "reports nothing for its cap",
    "ended": "has ended",
    "test": "sends a test",
}
# @name is a mention nearly everywhere, <!here> and <users/all> are Slack's and Google Chat's, and
# [label](url) and <url|label> are links that hide where they lead.
_ACTIVE = re.compile(r"@(?=\S)|<(?=[!#]|users/|\w+:)|\](?=\()")
_MARKDOWN = re.compile(r"[\\*_~`|<]|^[#>+-]", re.MULTILINE)
_ZERO_WIDTH_SPACE = "\u200b"


class NotificationText(NamedTuple):
    """`link` is watchrun's own, and is never escaped."""

    title: str
    detail: str
    link: str = ""

    @property
    def body(self) -> str:
        return f"{self.detail}\n{self.link}".strip()

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.body}"

    def for_markdown(self) -> "NotificationText":
        """For a service that reads Markdown into whatever it is sent."""
        title, detail = (_MARKDOWN.sub(r"\\\g<0>", text) for text in (self.title, self.detail))
        return NotificationText(title, detail, self.link)


def compose(
    notification: Notification, machine: str, public_url: str, now: float
) -> NotificationText:
    event, prompt = notification.event, notification.prompt
    happened = _HAPPENED.get(event.kind, event.kind.replace("_", " "))
    lines = [excerpt(event.message, MAX_DETAIL)]
    if prompt and (question := excerpt(prompt.text, MAX_DETAIL)) not in lines[0]:
        lines = [lines[0].partition(': "')[0][:MAX_LEAD] + ":", question]  # it quoted only a part
    if prompt and prompt.choices:
        lines.append(f"Choices: {excerpt(' / '.join(prompt.choices), MAX_CHOICES)}")
    at = datetime.fromisoformat(event.time)
    if now - at.timestamp() > LATE:
        lines.append(f"This was at {at.astimezone():%H:%M %Z on %d %b}.")
    title = f"{event.name} on {excerpt(machine, 64)} {happened}"
    link = public_url and (f"{public_url}/#{event.id}" if event.id else f"{public_url}/")
    return NotificationText(_defused(title), _defused("\n".join(lines)), link)


def _defused(text: str) -> str:
    """It looks the same, and no service acts on it."""
    return _ACTIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)
