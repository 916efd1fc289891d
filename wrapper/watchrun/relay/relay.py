"""The relay's main thread: it hands each message to the part whose job it is."""

import threading
from collections.abc import Callable
from typing import Any

from watchrun.core.exits import OWN_FAILURE
from watchrun.core.lifecycle.inputs import Continued
from watchrun.core.messages import (
    READY_WITHIN,
    Finished,
    Frozen,
    Health,
    Launched,
    Launching,
    Notice,
    OwnKeys,
    Ready,
    Settle,
    Steer,
    Suspend,
    ToRelay,
    Typed,
)
from watchrun.core.stored.records import Kind
from watchrun.relay import stdin
from watchrun.relay.attachment import Attachment
from watchrun.relay.heartbeat import Heartbeat
from watchrun.relay.inbox import Inbox
from watchrun.relay.job import Job
from watchrun.relay.journal import Journal
from watchrun.relay.keyboard import without_status_answer
from watchrun.relay.link import KeeperLink
from watchrun.relay.outlet import Outlet
from watchrun.relay.outputs import Outputs
from watchrun.relay.typist import Typist
from watchrun.relay.wiring import Wiring
from watchrun.runs.channel import Channel
from watchrun.runs.handover import Handover
from watchrun.system import descriptors, family, terminal, waiting
from watchrun.system.clock import now
from watchrun.system.service import Watchdog

BUSY_TICK = 0.05
THREAD_STACK = 1 << 20  # the default is `ulimit -s`, which may be more than there is room for
LAST_OUTPUT_WITHIN = 2.0


class Relay:
    """The worker's bytes never pass through this thread: each stream has one of its own."""

    def __init__(
        self,
        handover: Handover,
        wiring: Wiring,
        master: int,
        keeper: KeeperLink,
        watchdog: Watchdog,
        on_launched: Callable[[], None],
    ) -> None:
        self._wiring, self._keeper, self._watchdog = wiring, keeper, watchdog
        self._witness = handover.witness
        self._on_launched: Callable[[], None] | None = on_launched
        self._journal = journal = Journal(handover.run, handover.launch.log_size)
        self._inbox = inbox = Inbox(master)
        listener = handover.listeners.attach
        self._attachment = Attachment(listener) if listener else None
        self._job = Job(handover, wiring, keeper, inbox, journal)
        outlet = Outlet(wiring.screen, inbox, self._job.keyboard, self._attachment)
        self.outputs = Outputs(wiring, master, outlet, journal)
        self._typist = Typist(handover.run, keeper, inbox, journal, outlet.modes)
        self._heartbeat = Heartbeat(keeper, watchdog, journal, self.outputs)
        self._frozen = Frozen(())
        self._has_spoken = False
        self._finished: Finished | None = None

    def start(self) -> None:
        """Start every thread, or raise RuntimeError. The worker waits until `run` is called."""
        threading.stack_size(THREAD_STACK)
        try:
            self._job.start()
            self.outputs.start()
            if self._wiring.types_stdin:
                stdin.start_copying(self._keeper, self._inbox)
            elif 0 not in self._wiring.on_terminal:
                descriptors.to_null(0)  # or its writer would not learn that the worker closed it
        except RuntimeError:
            self._job.leave_terminal()
            raise

    def run(self) -> int:
        """Relay until the run is over. Gives its status, negative for a signal."""
        try:
            while not self._finished and not self._keeper.closed:
                self._turn()
            return self._finish()
        finally:
            self._job.leave_terminal()

    def _turn(self) -> None:
        attachment = self._attachment
        clients = attachment.channels() if attachment else []
        listening = [attachment.listener] if attachment else []
        channels: list[Channel[Any]] = [self._keeper, *clients]
        unsent = [each.fileno() for each in channels if each.backlog]
        if self._inbox.backlog:
            unsent.append(self._inbox.master)
        busy = self._typist.is_busy or (attachment and attachment.attached)
        if self._witness and self._witness.wake_at:
            self._witness.wake_if_due()
            busy = True
        tick = min(self._heartbeat.interval, BUSY_TICK) if busy else self._heartbeat.interval
        watched: list[Any] = [*channels, *listening]
        ready = waiting.wait(watched, unsent, tick)[0]
        if unsent:
            self._inbox.put()
            self._keeper.flush()
        if self._keeper in ready:
            for message in self._keeper.receive():
                self._on_message(message)
        if attachment:
            self._serve(attachment, ready)
        self._typist.go_on()
        self._journal.flush()
        self._heartbeat.beat()
        self.outputs.try_to_notify()

    def _on_message(self, message: ToRelay) -> None:
        match message:
            case Launching(attempt, at, told):
                if attempt > 1 and now() - at < READY_WITHIN / 2:
                    self.outputs.clean_up()
                self._journal.note(Kind.ATTEMPT, b"%d" % attempt)
                if told:
                    self._journal.note(Kind.MESSAGE, told.encode())
                self._keeper.send(Ready())
            case Launched():
                self._job.launched(message)
                self._typist.device = message.terminal
                self.outputs.launched(message)
                if self._on_launched:
                    self._watchdog.say(b"READY=1")
                    self._on_launched()
                    self._on_launched = None
            case Settle():
                self._typist.settle()
                self.outputs.settle(0.5)
                self._journal.flush()
                self._keeper.send(Ready())
            case Typed():
                self._typist.type(message)
            case OwnKeys():
                self._typist.type_own(message)
            case Steer(flow):
                self._typist.steer(flow)
            case Suspend() if self._attachment:  # a detached run has no shell to return to
                self._keeper.send(Continued())
            case Suspend():
                self.outputs.terminal.settle(0.5)
                self._job.suspend()
            case Notice(text, notification=True):
                self.outputs.notification = text
            case Notice(text):
                self._has_spoken = True
                self.outputs.notices.append(text)
                self.outputs.clean_up()
            case Health(stalled):
                self._heartbeat.stalled = stalled
            case Frozen():
                self._frozen = message
            case Finished():
                self._finished = message

    def _serve(self, attachment: Attachment, ready: list[object]) -> None:
        if attachment.listener in ready:
            attachment.accept()
        for client in attachment.channels():
            messages = client.receive() if client in ready else []
            for message in messages:
                if isinstance(message, Typed):
                    self._typist.type(Typed(without_status_answer(message.keys)))
                elif 0 < message.rows < 10_000 and 0 < message.columns < 10_000:
                    self._job.set_window(terminal.pack_window(message.rows, message.columns))
            if messages and attachment.is_new(client):
                with self.outputs.terminal.lock:
                    self._journal.flush()
                    attachment.admit(client)
                break
        attachment.tidy()

    def _gives_up(self, draining_since: float, status: int) -> bool:
        """A signal ends the wait for a reader. It would have ended a worker that was waiting."""
        told_at = self._job.told_to_end_at
        overdue = status < 0 and now() - draining_since > LAST_OUTPUT_WITHIN
        return told_at is not None and (told_at > draining_since or overdue)

    def _finish(self) -> int:
        outputs, finished = self.outputs, self._finished or Finished(OWN_FAILURE, tidy=False)
        if not self._finished:
            family.wake(reversed(self._frozen.processes))  # nobody is left to resume them
            outputs.notices.append("the keeper died, so the worker's exit status is not known")
        began, ended_by_itself = now(), not outputs.notices and not self._has_spoken
        outputs.drain(lambda: self._gives_up(began, finished.status))
        self._journal.flush()
        if not finished.tidy:
            outputs.outlet.restore()
        outputs.try_to_notify()
        self._job.leave_terminal()
        if self._job.keyboard and ended_by_itself:  # keys for a hung worker must not reach a shell
            self._job.keyboard.return_unread()
        outputs.notices += (failures := outputs.failures())
        outputs.say_notices()
        if self._attachment:
            self._attachment.tell(finished)
            self._attachment.drain()
        self._keeper.send(Ready())
        while not self._keeper.closed and waiting.readable(self._keeper, READY_WITHIN):
            self._keeper.receive()  # it hangs up once the exit is on record
        return finished.status or (OWN_FAILURE if failures else 0)
