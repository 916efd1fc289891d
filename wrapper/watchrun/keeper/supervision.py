"""Keeping one supervisor alive: started late, replaced when it dies or hangs, with backoff."""

import os
import socket

from watchrun.core.events import EventKind
from watchrun.core.exits import describe_exit
from watchrun.core.lifecycle.inputs import Report
from watchrun.core.messages import RunUpdate, Setup
from watchrun.keeper.helpers import Helpers
from watchrun.runs.channel import Channel
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.platform import PLATFORM
from watchrun.system.startup import own_module

PACKAGE = "watchrun.supervisor"
FIRST_DELAY = 0.15  # a command that is over by then never pays for a supervisor
SILENCE_LIMIT = 12.0
BACKOFF, BACKOFF_MAX, STEADY_AFTER = 0.1, 10.0, 10.0


class Supervision:
    def __init__(self, helpers: Helpers) -> None:
        self._helpers, self._errors = helpers, f"{helpers.run.path}/supervisor.err"
        self.pid: int | None = None
        self.channel: Channel[Report] | None = None
        self.start_at: float | None = now() + FIRST_DELAY
        self.started = 0
        self._heard_at = self._started_at = 0.0
        self._failures = 0
        self._told: RunUpdate | None = None

    def start(self, setup: Setup) -> None:
        self.stop()
        self._heard_at = self._started_at = now()
        ours, theirs = socket.socketpair()
        errors = None
        with suppress(OSError):
            errors = os.open(self._errors, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self.channel = Channel(ours, Report)
        try:
            self.pid = self._launch((theirs.fileno(), None, errors))
            self.started += 1
            self.channel.send(setup)
        except OSError as error:
            self._failed(f"could not start: {error.strerror}")
        finally:
            theirs.close()
            if errors is not None:
                os.close(errors)

    def _launch(self, stdio: tuple[int, None, int | None]) -> int:
        """A replacement is a new interpreter: it shares no fault, and loads the code anew."""
        if PLATFORM.forks_safely and not self.started:
            return self._helpers.fork(PACKAGE, self._exited, stdio)
        argv = [*own_module(PACKAGE), str(self._helpers.run.path)]
        return self._helpers.spawn(argv, self._exited, stdio)

    def stop(self) -> None:
        self._helpers.kill_and_wait(self.pid)
        if self.channel:
            self.channel.socket.close()
        self.pid = self.channel = self.start_at = self._told = None

    def tell(self, update: RunUpdate) -> None:
        """A supervisor that has fallen behind gets only the latest update."""
        if self.channel:
            self.channel.flush()
            if update != self._told and not self.channel.backlog:
                self._told = update
                self.channel.send(update)

    def receive(self) -> list[Report]:
        reports = self.channel.receive() if self.channel else []
        if reports:
            self._heard_at = now()
        return reports

    def excuse(self) -> None:
        """The keeper itself was not running, so the silence meanwhile does not count."""
        self._heard_at = now()

    def check(self) -> None:
        if self.pid and now() - self._heard_at > SILENCE_LIMIT:
            self._failed("stopped answering")

    def _exited(self, code: int) -> None:
        last = ""
        with suppress(OSError, IndexError), open(self._errors, errors="replace") as file:
            last = ": " + file.read(1 << 16).splitlines()[-1]
        self._failed(describe_exit(code) + last)

    def _failed(self, how: str) -> None:
        self.stop()
        self._failures = self._failures + 1 if now() - self._started_at < STEADY_AFTER else 0
        self.start_at = now() + min(BACKOFF * 2 ** min(self._failures, 10), BACKOFF_MAX)
        self._helpers.note(EventKind.SUPERVISOR_FAILED, f"the supervisor {how}")
