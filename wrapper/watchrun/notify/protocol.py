"""What a keeper says to its sender and its pinger, and what the sender answers."""

from watchrun.core.events import Event
from watchrun.core.messages import Message
from watchrun.core.model import Prompt
from watchrun.core.policy import Alerting
from watchrun.core.words.text import printable


class Addresses(Message, frozen=True):
    """The first message. The URLs come this way since `ps` can show arguments and environments.

    The sender only masks the secrets of `alert_command` and `ping`, which others use.
    """

    webhook: str = ""
    urls: tuple[str, ...] = ()
    public_url: str = ""
    alert_command: str = ""
    ping: str = ""

    @classmethod
    def of(cls, alerting: Alerting) -> "Addresses":
        command = printable(alerting.command)  # JSON cannot hold what is not UTF-8
        return cls(alerting.webhook, alerting.urls, alerting.public_url, command, alerting.ping)

    def alerting(self) -> Alerting:
        return Alerting(self.alert_command, webhook=self.webhook, urls=self.urls, ping=self.ping)


class Notification(Message, frozen=True):
    """One that has a `question` is sent only while that question is open.

    A `minor` one is for the webhook alone, since it is not worth waking a phone.
    """

    event: Event
    question: str = ""
    prompt: Prompt | None = None
    minor: bool = False


class OpenQuestion(Message, frozen=True):
    """What the run now waits for a person to answer. Empty if it waits for nothing.

    It is `in_doubt` while no verdict shows its prompt, as after a key or the machine's sleep.
    """

    question: str = ""
    in_doubt: bool = False


class Idle(Message, frozen=True):
    """The sender has dealt with all the notifications that it has had, which are this many."""

    count: int


ToSender = Addresses | Notification | OpenQuestion


class Monitor(Message, frozen=True):
    """The pinger's first message."""

    url: str
    is_failing: bool = False  # as the events have it, after an earlier pinger


class Ping(Message, frozen=True):
    """`suffix` is empty while all is well, `fail` at a stall, and the exit status at the end."""

    suffix: str
    generation: int = 0
    attempt: int = 0
