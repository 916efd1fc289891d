"""The process that delivers a run's notifications. Its stdin is a socket to the keeper.

The keeper starts it when there is something to send, and hangs up once it reports that it is idle.
If the run ends first, it goes on trying by itself. It first takes over what an earlier sender left
for the same URLs. Each try has a thread of its own, so that a server that hangs holds up no other;
everything else happens in the main thread.
"""

import fcntl
import os
import select
import socket
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from watchrun.core.errors import UserError
from watchrun.core.events import Event
from watchrun.core.words.units import iso
from watchrun.notify.destinations import Destination, destinations, words_for
from watchrun.notify.failures import TRIES_IF_REFUSED, Undelivered
from watchrun.notify.masking import Masker
from watchrun.notify.outbox import Outbox, Waiting
from watchrun.notify.protocol import Addresses, Idle, Notification, OpenQuestion, ToSender
from watchrun.notify.spool import Spool, remove_expired
from watchrun.notify.webhook import Webhook
from watchrun.runs.channel import Channel
from watchrun.runs.directory import Run
from watchrun.runs.events import append_event
from watchrun.runs.home import Home
from watchrun.system.clock import now
from watchrun.system.debug import suppress

TICK_WHILE_SENDING, TICK = 0.05, 0.5
MAX_LINGERING = 16  # or a loop of short runs, while a server is down, would fill the memory


class Sender:
    def __init__(self, run: Run, keeper: Channel[ToSender]) -> None:
        self._run, self._keeper, self._home = run, keeper, run.path.parent.parent
        self._addresses = Addresses()
        self._masker = Masker()
        self._outboxes: dict[Destination, Outbox] = {}
        self._spools: dict[Destination, Spool] = {}
        self._tries: dict[Destination, Future[None]] = {}
        self._question = OpenQuestion()
        self._count, self._reported = 0, -1
        self._has_place = False

    def run(self) -> None:
        with ThreadPoolExecutor(32) as pool:
            while not self._keeper.closed or any(self._outboxes.values()):
                self._listen(TICK_WHILE_SENDING if self._tries else TICK)
                for destination, outbox in self._outboxes.items():
                    self._advance(destination, outbox, pool)
                    self._spools[destination].store(outbox)
                if self._count > self._reported and not any(self._outboxes.values()):
                    self._reported = self._count
                    self._keeper.send(Idle(self._count))

    def _listen(self, seconds: float) -> None:
        """Hears all that has been said, so that no answered question is taken for an open one."""
        keeper = self._keeper
        while select.select([] if keeper.closed else [keeper], (), (), seconds)[0]:
            seconds = 0
            for message in keeper.receive():
                self._hear(message)
        if keeper.closed:
            self._question = OpenQuestion()

    def _hear(self, message: ToSender) -> None:
        match message:
            case Addresses():
                self._addresses = message
                self._masker = Masker.for_run(self._run, message.alerting(), os.environ)
                remove_expired(self._home)
                for destination in destinations(message):
                    self._open(destination)
            case OpenQuestion():
                self._question = message
            case Notification():
                self._count += 1
                message = self._masker.notification(message)
                for destination, outbox in self._outboxes.items():
                    if isinstance(destination, Webhook) or not message.minor:
                        outbox.add(Waiting(message), now())

    def _open(self, destination: Destination) -> None:
        outbox = self._outboxes[destination] = Outbox(destination.label, self._log)
        spool = self._spools[destination] = Spool(self._run, destination.url)
        for waiting in spool.take_over():
            outbox.add(waiting, now())

    def _advance(self, destination: Destination, outbox: Outbox, pool: ThreadPoolExecutor) -> None:
        if attempt := self._tries.get(destination):
            if not attempt.done():
                return
            if error := self._tries.pop(destination).exception():
                # Any other error's words could quote the URL.
                known = (
                    error if isinstance(error, Undelivered) else Undelivered(type(error).__name__)
                )
                outbox.undelivered(known, now(), run_lives=not self._keeper.closed)
            else:
                outbox.delivered()
        if self._keeper.closed and outbox.tries:
            if not self._run.path.exists():
                outbox.abandon("the run has been removed")
            elif outbox.tries >= TRIES_IF_REFUSED and not self._may_linger():
                outbox.abandon(f"{MAX_LINGERING} ended runs are already waiting to deliver")
        if now() >= outbox.due and (waiting := outbox.next(self._question)):
            event = waiting.notification.event
            words = words_for(waiting.notification, self._addresses, self._home)
            self._tries[destination] = pool.submit(destination.send, event, words, waiting.reached)

    def _may_linger(self) -> bool:
        """A place is a locked byte of one file, which the kernel frees when this process exits."""
        if not self._has_place:
            with suppress(OSError):
                places = os.open(self._home / ".senders", os.O_RDWR | os.O_CREAT, 0o600)
                self._has_place = any(_locks(places, place) for place in range(MAX_LINGERING))
        return self._has_place

    def _log(self, about: Event, kind: str, message: str) -> None:
        with suppress(UserError):  # its run has been removed
            run = self._run if about.id == self._run.id else Home(self._home).by_id(about.id)
            append_event(run, replace(about, time=iso(time.time()), kind=kind, message=message))


def _locks(fd: int, byte: int) -> bool:
    try:
        fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    Sender(Run(Path(sys.argv[1])), Channel(socket.socket(fileno=0), ToSender)).run()
