"""Carrying out what the lifecycle decides. Every signal of a run is sent from here."""

import functools
import os
import select
import signal
from collections import deque
from typing import TYPE_CHECKING, assert_never

import msgspec

from watchrun.core.exits import NOT_EXECUTABLE
from watchrun.core.lifecycle import machine
from watchrun.core.lifecycle.state import (
    Action,
    Captured,
    Exited,
    Forward,
    GateFinished,
    Input,
    Lifecycle,
    Note,
    SupervisorReplaced,
)
from watchrun.core.messages import (
    READY_WITHIN,
    CaptureRequest,
    FromRelay,
    Frozen,
    Launched,
    Launching,
    Notice,
    Ready,
    Setup,
    Suspend,
    Typed,
)
from watchrun.core.stored import Pids
from watchrun.keeper.alerts import Alerts
from watchrun.keeper.gate import GateRun
from watchrun.keeper.helpers import Helpers, own_module
from watchrun.keeper.recorder import Recorder
from watchrun.keeper.supervision import Supervision
from watchrun.keeper.worker import Worker
from watchrun.runs.channel import Channel
from watchrun.runs.handover import Handover
from watchrun.system.clock import now
from watchrun.system.family import Family

if TYPE_CHECKING:
    from watchrun.keeper.tree import ProcessTree

SAID_ALOUD = {"backoff", "needs_review"}  # no worker is drawing on the terminal at these times


class Effects:
    """What comes of an effect, and what the relay says meanwhile, waits in `inbox`."""

    def __init__(self, handover: Handover) -> None:
        self.handover, self.relay_pid = handover, os.getppid()
        self.life = Lifecycle()
        self.inbox: deque[Input | FromRelay] = deque()
        self.relay: Channel[FromRelay] = Channel(handover.relay, FromRelay)
        self.recorder = Recorder(handover.run)
        self.helpers = Helpers()
        self.worker = Worker(handover)
        self.family = Family(os.getpid(), self.worker.marker)
        self.gate = GateRun(self.helpers, handover.run)
        self.supervision = Supervision(
            self.helpers, handover.run, handover.inherited.environment,
            lambda why: self.note(Note("supervisor_failed", why)),
        )  # fmt: skip
        self.alerts = Alerts(
            handover.launch.alerting, self.helpers, self.relay.send,
            lambda why: self.note(Note("alert_failed", why)),
        )  # fmt: skip
        self.capturer: int | None = None
        self._tty = os.ttyname(0) if handover.has_terminal else ""

    def members(self) -> list[int]:
        return self.family.members(self.worker.pid, self.helpers.pids)

    @functools.cached_property
    def tree(self) -> "ProcessTree":
        from watchrun.keeper.tree import ProcessTree  # psutil is slow to import, and seldom needed

        return ProcessTree(self.members, lambda frozen: self.relay.send(Frozen(frozen)))

    def perform(self, effect: Action | Forward | Note) -> None:
        guards, attempt = self.handover.launch.guards, self.life.attempt
        match effect:
            case Note():
                self.note(effect)
            case Forward(number):
                self.worker.signal(number)
            case Action.LAUNCH:
                self._launch()
            case Action.FREEZE:
                self.tree.freeze()
            case Action.THAW:
                if self.worker.pid not in self.tree.thaw():  # job control had stopped it first
                    self.worker.signal(signal.SIGCONT)
            case Action.CAPTURE:
                self._capture()
            case Action.TERM_TREE:
                self.helpers.kill_and_wait(self.capturer)
                self.tree.terminate()
            case Action.KILL_TREE:
                self.tree.kill()
            case Action.NUDGE:
                self.relay.send(Typed(guards.nudge, by_person=False, paced=True))
            case Action.RUN_GATE:
                self.gate.start(
                    guards.gate,
                    self.worker.environment(attempt),
                    lambda code: self.inbox.append(GateFinished(attempt, code)),
                )
            case Action.KILL_GATE:
                self.gate.kill()
            case Action.SUSPEND_RELAY:
                self.relay.send(Suspend())
            case Action.REPLACE_SUPERVISOR:
                self.start_supervisor()
            case _:
                assert_never(effect)

    def note(self, note: Note) -> None:
        event = self.recorder.note(self.life, note)
        self.alerts.announce(event, self.worker.environment(self.life.attempt))
        if note.kind in SAID_ALOUD:
            hint = f" (watchrun approve {event.id})" if note.kind == "needs_review" else ""
            self.relay.send(Notice(f"{event.name} {note.message}{hint}"))

    def await_relay(self) -> None:
        deadline = now() + READY_WITHIN
        while not self.relay.closed and (left := deadline - now()) > 0:
            select.select([self.relay], [self.relay] if self.relay.backlog else (), (), left)
            self.relay.flush()
            messages = self.relay.receive()
            self.inbox.extend(messages)
            if Ready() in messages:
                return

    def _launch(self) -> None:
        self.gate.forget()
        self.relay.send(Launching(self.life.attempt, now()))
        self.await_relay()
        try:
            self.worker.start(self.life.attempt)
        except OSError as error:
            self.note(Note("launch_failed", f"could not start the worker: {error.strerror}"))
            self.inbox.append(Exited(NOT_EXECUTABLE))
        self.store()
        self.relay.send(Launched())

    def store(self) -> None:
        pids = Pids(self.worker.pid, self.relay_pid, os.getpid(), self.supervision.pid)
        self.recorder.store(self.life, pids)

    def _capture(self) -> None:
        life, handover = self.life, self.handover
        self.helpers.kill_and_wait(self.capturer)
        pids = tuple(process.pid for process in self.tree.living()[:200])
        request = CaptureRequest(life.attempt, str(life.intent), pids, life.verdict)
        done = Captured(life.attempt)
        try:
            self.capturer = self.helpers.spawn_fed(
                [*own_module("watchrun.supervisor.capture"), str(handover.run.path)],
                handover.inherited.environment,
                lambda _: self.inbox.append(done),
                msgspec.json.encode(request),
                machine.CAPTURE_LIMIT,
            )
        except OSError:
            self.inbox.append(done)

    def start_supervisor(self) -> None:
        handover, verdict = self.handover, self.life.verdict
        replacing = self.supervision.started > 0
        self.supervision.start(
            Setup(
                policy=handover.launch.policy,
                log_size=handover.launch.log_size,
                terminal=self._tty,
                relay=self.relay_pid,
                keeper=os.getpid(),
                marker=self.worker.marker,
                progress_age=verdict.assessment.progress_age if verdict else None,
                replacing=replacing,
            ),
        )
        if replacing:
            self.inbox.append(SupervisorReplaced())
