"""Telling people: the alert command, the desktop or terminal, the URLs, and the monitor."""

import functools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from watchrun.core.damper import Damper
from watchrun.core.events import ALERTS, Event, EventKind, Trait, having
from watchrun.core.exits import describe_exit
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.messages import Notice
from watchrun.core.model import Prompt
from watchrun.core.policy import Alerting
from watchrun.keeper.helpers import Helpers
from watchrun.keeper.worker import SHELL
from watchrun.system.clock import now

if TYPE_CHECKING:
    from watchrun.keeper.pinging import Pinging
    from watchrun.keeper.sending import Sending

TIME_LIMIT = 60.0
LAST_WORDS = 5.0
AT_ONCE = 16
BELL = "\a"
_QUESTIONS, _END_A_QUESTION = having(Trait.QUESTION), having(Trait.ANSWER)


class Alerts:
    """`prompt` is always the one that waits now, by the latest verdict."""

    def __init__(self, alerting: Alerting, helpers: Helpers, show: Callable[[Notice], None]):
        self._alerting, self._helpers, self._to_terminal = alerting, helpers, show
        self._on_failure = functools.partial(helpers.note, EventKind.ALERT_FAILED)
        self._damper = Damper()
        self._pids: list[int] = []
        self._sending: Sending | None = None
        self._prompt: Prompt | None = None
        self._asked = ""  # the event that raised the last question, until another settles it
        self._asked_in = ""  # the id of that question's prompt, if it has one
        self._told: EventKind | None = None
        self._pinging: Pinging | None = None
        if alerting.ping:
            from watchrun.keeper import pinging

            self._pinging = pinging.Pinging(alerting.ping, alerting.ping_every, helpers)

    @property
    def due_at(self) -> float | None:
        return self._pinging.due_at if self._pinging else None

    @property
    def is_sending(self) -> bool:
        return bool(self._sending and self._sending.is_busy)

    def follow(self, life: Lifecycle) -> None:
        """Call it at each turn, and at the end."""
        if self._sending is None and (self._alerting.webhook or self._alerting.urls):
            self._sender().take_over()
        if self._pinging:
            self._pinging.follow(life, now())

    def announce(self, event: Event, prompt: Prompt | None) -> None:
        self._prompt = prompt
        if event.kind in _QUESTIONS:
            self._asked = f"{event.kind} at {event.time}"
            self._asked_in = prompt.id if prompt and event.kind is EventKind.NEEDS_INPUT else ""
        elif event.kind in _END_A_QUESTION:
            self._asked = ""
        if self._alerting.command and event.kind in ALERTS:
            self._run_command(event)
        if self._damper.admits(event, now()):
            self._tell(event)

    def catch_up(self, prompt: Prompt | None) -> None:
        """Call it at each turn."""
        self._prompt = prompt
        question, in_doubt = self._open_question()
        if self._sending:
            self._sending.let_go_if_idle()
            self._sending.tell_question(question, in_doubt)
        if event := self._damper.overdue(now(), answered=in_doubt or not question):
            self._tell(event)

    def await_delivery(self) -> None:
        deadline, pids = now() + LAST_WORDS, self._pids
        if self._sending and self._sending.pid:
            self._sending.hang_up()
            pids = [*pids, self._sending.pid]
        if self._pinging and self._pinging.pid:
            pids = [*pids, self._pinging.pid]
        while now() < deadline and not all(map(self._helpers.has_exited, pids)):
            time.sleep(0.02)

    def _open_question(self) -> tuple[str, bool]:
        """The one that was last raised, unless it is settled, and whether that is in doubt."""
        if not self._asked or (self._prompt and self._asked_in not in ("", self._prompt.id)):
            return "", False
        return self._asked, bool(self._asked_in) and self._prompt is None

    def _run_command(self, event: Event) -> None:
        """It is most often a curl with a token, and any user can read a shell's arguments."""
        from watchrun.notify.masking import Masker

        helpers, command = self._helpers, self._alerting.command
        event = Masker.for_run(helpers.run, self._alerting, helpers.environment()).event(event)
        argv = [SHELL, "-c", 'eval "unset WATCHRUN_ON_ALERT; $WATCHRUN_ON_ALERT"']
        self._start("the alert command", argv, event, None, WATCHRUN_ON_ALERT=command)

    def _tell(self, event: Event) -> None:
        alerting = self._alerting
        if alerting.webhook or alerting.urls:
            self._send(event)
        if alerting.notify and event.kind is not EventKind.RECOVERED:
            self._notify(event)
        self._told = event.kind

    def _sender(self) -> "Sending":
        from watchrun.keeper.sending import Sending
        from watchrun.notify.protocol import Addresses

        if self._sending is None:
            self._sending = Sending(Addresses.of(self._alerting), self._helpers)
        return self._sending

    def _send(self, event: Event) -> None:
        from watchrun.notify.protocol import Notification

        notification = Notification(
            event,
            question=self._asked if event.kind in _QUESTIONS else "",
            prompt=self._prompt if event.kind is EventKind.NEEDS_INPUT else None,
            minor=event.kind is EventKind.RECOVERED and self._told is EventKind.NEEDS_INPUT,
        )
        self._sender().tell_question(*self._open_question())
        self._sender().send(notification)

    def _notify(self, event: Event) -> None:
        from watchrun.system import desktop

        title = f"{event.name}: {event.kind.replace('_', ' ')}"
        notice = Notice(f"watchrun: {title}: {event.message}", notification=True)
        if not desktop.has_desktop():
            return self._to_terminal(notice)
        argv = desktop.notification_command(title, event.message)
        self._start("the notification", argv, event, notice)
        if desktop.may_fail_unseen():
            self._to_terminal(Notice(BELL, notification=True))

    def _start(
        self, what: str, argv: list[str], event: Event, otherwise: Notice | None, **variables: str
    ) -> None:
        def exited(code: int) -> None:
            if code:
                self._on_failure(f"{what} for {event.kind} {describe_exit(code)}")
            if code and otherwise:
                self._to_terminal(otherwise)

        self._pids = [pid for pid in self._pids if pid in self._helpers.pids]
        if len(self._pids) >= AT_ONCE:
            self._helpers.kill(self._pids[0])
        try:
            line = msgspec.json.encode(event) + b"\n"
            self._pids.append(self._helpers.spawn_fed(argv, exited, line, TIME_LIMIT, **variables))
        except OSError as error:
            self._on_failure(f"{what} for {event.kind} could not start: {error.strerror}")
