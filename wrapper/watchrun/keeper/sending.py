"""The keeper's side of the sender: a process that exists only while there is something to send."""

import functools

from watchrun.core.events import EventKind
from watchrun.core.exits import describe_exit
from watchrun.keeper.helpers import Helpers
from watchrun.notify.protocol import Addresses, Idle, Notification, OpenQuestion
from watchrun.notify.unsent import abandoned
from watchrun.runs.channel import Channel
from watchrun.system.debug import suppress


class Sending:
    def __init__(self, addresses: Addresses, helpers: Helpers) -> None:
        self._addresses, self._helpers = addresses, helpers
        self._on_failure = functools.partial(helpers.note, EventKind.ALERT_FAILED)
        self._channel: Channel[Idle] | None = None
        self._count = 0
        self._question = OpenQuestion()
        self.pid: int | None = None

    @property
    def is_busy(self) -> bool:
        return self._channel is not None

    def take_over(self) -> None:
        """A sender begins with what earlier ones have left."""
        if not self._channel and any(abandoned(self._helpers.run.path.parent.parent)):
            with suppress(OSError):
                self._start()

    def send(self, notification: Notification) -> None:
        try:
            channel = self._channel or self._start()
        except OSError as error:
            kind = notification.event.kind
            return self._on_failure(f"the sender for {kind} could not start: {error.strerror}")
        self._count += 1
        channel.send(notification)

    def tell_question(self, asked: str, in_doubt: bool) -> None:
        question = OpenQuestion(asked, in_doubt)
        if self._channel and question != self._question:
            self._channel.send(question)
        self._question = question

    def let_go_if_idle(self) -> None:
        if channel := self._channel:
            channel.flush()
            if Idle(self._count) in channel.receive() or channel.closed:
                self.hang_up()

    def hang_up(self) -> None:
        """The sender exits once it has nothing left to try."""
        if self._channel:
            self._channel.socket.close()
        self._channel, self._count = None, 0

    def _start(self) -> Channel[Idle]:
        self.pid, ours = self._helpers.spawn_connected("watchrun.notify.sender", self._exited)
        self._channel = Channel(ours, Idle)
        self._channel.send(self._addresses)
        self._channel.send(self._question)
        return self._channel

    def _exited(self, code: int) -> None:
        if code:
            self.let_go_if_idle()  # or the next notification would go to a closed socket
            self._on_failure(
                f"the sender {describe_exit(code)}; what it held waits for the next one"
            )
