"""The process that pings a run's monitor. Its stdin is a socket to the keeper.

It has no clock of its own: each ping is the keeper's, so a keeper that dies or hangs falls silent.
One request is made at a time, so that no ping can arrive after the news of a stall or of the end.
"""

import math
import select
import signal
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from watchrun.core.events import Event, EventKind
from watchrun.core.words.units import iso
from watchrun.notify import web
from watchrun.notify.failures import Undelivered
from watchrun.notify.ping_queue import PingQueue
from watchrun.notify.protocol import Monitor, Ping
from watchrun.runs.channel import Channel
from watchrun.runs.directory import Run
from watchrun.runs.events import append_event
from watchrun.system.clock import now

WHOLE_REQUEST = 15  # seconds; a socket's timeout starts again with every byte
# Healthchecks answers 200 to a ping that it ignores.
_IGNORED = {
    "OK (not found)": ("the monitor has no such check", 404),
    "OK (rate limited)": ("the monitor ignored it, as pings come too often", 429),
}


def address(url: str, suffix: str) -> str:
    """The suffix goes before a query, such as Healthchecks' `?create=1`."""
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{suffix}").geturl() if suffix else url


def _too_slow(*_: object) -> None:
    raise Undelivered(f"no answer in {WHOLE_REQUEST}s")


class Pinger:
    def __init__(self, run: Run, keeper: Channel[Monitor | Ping]) -> None:
        self._run, self._keeper = run, keeper
        self._url, self._queue = "", PingQueue()
        self._is_failing = False

    def run(self) -> None:
        signal.signal(signal.SIGALRM, _too_slow)
        while not self._keeper.closed or self._queue.due < math.inf:
            self._listen(max(0.0, min(self._queue.due - now(), 3600.0)))
            if ping := self._queue.next(now()):
                self._try(ping)

    def _listen(self, seconds: float) -> None:
        keeper = self._keeper
        while select.select([] if keeper.closed else [keeper], (), (), seconds)[0]:
            seconds = 0
            for message in keeper.receive():
                if isinstance(message, Monitor):
                    self._url, self._is_failing = message.url, message.is_failing
                else:
                    self._queue.add(message)
            if keeper.closed:
                self._queue.close(now())

    def _try(self, ping: Ping) -> None:
        try:
            self._send(ping)
        except Undelivered as failure:
            self._queue.undelivered(failure, now())
            if not self._is_failing:
                self._log(ping, EventKind.PING_FAILED, f"the ping failed: {failure}")
            self._is_failing = True
        else:
            self._queue.delivered()
            if self._is_failing:
                self._log(ping, EventKind.PING_DELIVERED, "pings arrive again")
            self._is_failing = False

    def _send(self, ping: Ping) -> None:
        signal.alarm(WHOLE_REQUEST)
        try:
            answer = web.request(address(self._url, ping.suffix))
        finally:
            signal.alarm(0)
        if answer in _IGNORED:
            raise Undelivered(*_IGNORED[answer])

    def _log(self, ping: Ping, kind: EventKind, message: str) -> None:
        event = Event(iso(time.time()), kind, message, self._run.name, self._run.id)
        append_event(self._run, replace(event, generation=ping.generation, attempt=ping.attempt))


if __name__ == "__main__":
    Pinger(Run(Path(sys.argv[1])), Channel(socket.socket(fileno=0), Monitor | Ping)).run()
