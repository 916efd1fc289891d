"""Telling people: the alert command, the desktop or terminal, and a webhook."""

import time
from collections.abc import Callable

import msgspec

from watchrun.core.exits import describe_exit
from watchrun.core.lifecycle.damper import Damper
from watchrun.core.lifecycle.episodes import ALERTS
from watchrun.core.messages import Notice
from watchrun.core.model import Event
from watchrun.core.policy import Alerting
from watchrun.keeper.helpers import Helpers, own_module
from watchrun.keeper.worker import SHELL
from watchrun.system.clock import now

TIME_LIMIT = 60.0
LAST_WORDS = 5.0
AT_ONCE = 16
WEBHOOK_VARIABLE = "WATCHRUN_WEBHOOK_URL"  # an argument would show in `ps`


class Alerts:
    def __init__(
        self,
        alerting: Alerting,
        helpers: Helpers,
        to_terminal: Callable[[Notice], None],
        on_failure: Callable[[str], None],
    ) -> None:
        self._alerting, self._helpers = alerting, helpers
        self._to_terminal, self._on_failure = to_terminal, on_failure
        self._damper = Damper()
        self._pids: list[int] = []

    def announce(self, event: Event, environment: dict[str, str]) -> None:
        alerting = self._alerting
        if alerting.command and event.kind in ALERTS:
            self._run("the alert command", [SHELL, "-c", alerting.command], environment, event)
        if self._damper.admits(event, now()):
            self._tell(event, environment)

    def catch_up(self, environment: Callable[[], dict[str, str]]) -> None:
        if event := self._damper.overdue(now()):
            self._tell(event, environment())

    def await_delivery(self) -> None:
        deadline = now() + LAST_WORDS
        while now() < deadline and not all(map(self._helpers.has_exited, self._pids)):
            time.sleep(0.02)

    def _tell(self, event: Event, environment: dict[str, str]) -> None:
        alerting = self._alerting
        if alerting.webhook:
            addressed = environment | {WEBHOOK_VARIABLE: alerting.webhook}
            self._run("the webhook", own_module("watchrun.keeper.webhook"), addressed, event)
        if alerting.notify and event.kind != "recovered":
            self._notify(event, environment)

    def _notify(self, event: Event, environment: dict[str, str]) -> None:
        from watchrun.system import desktop

        title = f"{event.name}: {event.kind.replace('_', ' ')}"
        notice = Notice(f"watchrun: {title}: {event.message}", notification=True)
        if desktop.has_desktop():
            argv = desktop.notification_command(title, event.message)
            self._run("the notification", argv, environment, event, notice)
        else:
            self._to_terminal(notice)

    def _run(
        self,
        what: str,
        argv: list[str],
        environment: dict[str, str],
        event: Event,
        otherwise: Notice | None = None,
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
            self._pids.append(self._helpers.spawn_fed(argv, environment, exited, line, TIME_LIMIT))
        except OSError as error:
            self._on_failure(f"{what} for {event.kind} could not start: {error.strerror}")
