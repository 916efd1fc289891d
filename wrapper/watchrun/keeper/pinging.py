"""The keeper's side of `--ping`: when to ping, and with what. The pinger makes the requests."""

from watchrun.core.events import EventKind
from watchrun.core.exits import describe_exit, shell_status
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.model import Phase
from watchrun.core.standing import is_stalled
from watchrun.keeper.helpers import Helpers
from watchrun.notify.protocol import Monitor, Ping
from watchrun.runs.channel import Channel

ALIVE, STALLED = "", "fail"


class Pinging:
    """`due_at` is the time of the next ping, and None during a stall."""

    def __init__(self, url: str, period: float, helpers: Helpers) -> None:
        self._url, self._period, self._helpers = url, period, helpers
        self._channel: Channel[None] | None = None
        self._has_failed = False
        self.due_at: float | None = 0.0
        self.pid: int | None = None

    def follow(self, life: Lifecycle, now: float) -> None:
        if life.phase is Phase.ENDED:
            if life.ending and life.ending.status is not None:  # an adopted process has none
                self._send(str(shell_status(life.ending.status)), life)
            self._hang_up()
        elif is_stalled(life):
            if self.due_at is not None:
                self._send(STALLED, life)
            self.due_at = None
        elif self.due_at is None or now >= self.due_at:
            self._send(ALIVE, life)
            self.due_at = now + self._period

    def _send(self, suffix: str, life: Lifecycle) -> None:
        try:
            channel = self._channel or self._start()
        except OSError as error:
            return self._failed(f"could not start: {error.strerror}")
        channel.send(Ping(suffix, life.generation, life.attempt))

    def _start(self) -> Channel[None]:
        self.pid, ours = self._helpers.spawn_connected("watchrun.notify.pinger", self._exited)
        self._channel = Channel(ours, None)
        self._channel.send(Monitor(self._url, self._has_failed))
        return self._channel

    def _hang_up(self) -> None:
        if self._channel:
            self._channel.socket.close()
        self._channel = None

    def _exited(self, code: int) -> None:
        """The next ping starts another."""
        self._hang_up()
        if code:
            self._failed(describe_exit(code))

    def _failed(self, how: str) -> None:
        self._has_failed = True
        self._helpers.note(EventKind.PING_FAILED, f"the pinger {how}")
