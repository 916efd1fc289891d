"""Carrying out what the lifecycle decides. Every signal of a run is sent from here."""

import functools
import os
import signal
import termios
from collections import deque
from typing import TYPE_CHECKING, assert_never

import msgspec
from msgspec.structs import replace

from watchrun.core.agent import CARRY_ON, Agent
from watchrun.core.exits import NOT_EXECUTABLE
from watchrun.core.lifecycle import keyboard, moves
from watchrun.core.lifecycle.state import (
    Action,
    Advice,
    Captured,
    Exited,
    Forward,
    GateFinished,
    Input,
    Lifecycle,
    Note,
    Press,
    Start,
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
    Settle,
    Setup,
    Suspend,
    Typed,
)
from watchrun.core.model import Prompt
from watchrun.core.policy import Guards, Meaning, Restart
from watchrun.core.stored import NamedProcess, Pids
from watchrun.keeper.alerts import Alerts
from watchrun.keeper.gate import GateRun
from watchrun.keeper.helpers import Helpers, own_module
from watchrun.keeper.recorder import Recorder
from watchrun.keeper.supervision import Supervision
from watchrun.keeper.worker import Worker
from watchrun.runs.channel import Channel
from watchrun.runs.handover import ON_PTY, Handover
from watchrun.system import clock
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.family import Family
from watchrun.system.waiting import wait

if TYPE_CHECKING:
    from watchrun.keeper.tree import ProcessTree

SAID_ALOUD = {"backoff", "needs_review", "launch_failed"}  # no worker is drawing at these times
_READ_AT_EXIT = (Meaning.FATAL, Meaning.COST)


def _guards_of(handover: Handover) -> Guards:
    """The launch's guards, with what its agent and its streams add."""
    launch = handover.launch
    guards, agent = launch.guards, launch.agent or Agent("")
    return replace(
        guards,
        continue_keys=guards.continue_keys or agent.continue_keys,
        clear_keys=guards.clear_keys or agent.clear_keys,
        takes_input=handover.streams[0] == ON_PTY,
        described=replace(agent, resume=()) if launch.restart_command else agent,
    )


class Effects:
    """What comes of an effect, and what the relay says meanwhile, waits in `inbox`."""

    def __init__(self, handover: Handover) -> None:
        self.handover, self.relay_pid = handover, os.getppid()
        self.life, self.guards = Lifecycle(), _guards_of(handover)
        self.inbox: deque[Input | FromRelay] = deque()
        self.relay: Channel[FromRelay] = Channel(handover.relay, FromRelay)
        self.recorder = Recorder(handover.run, self.guards)
        self.helpers = Helpers()
        self.worker = Worker(handover, self.helpers)
        self.family = Family(os.getpid(), self.worker.marker)
        self.gate = GateRun(self.helpers, handover.run)
        self.supervision = Supervision(
            self.helpers, handover.run, handover.inherited.environment,
            lambda why: self.note(Note("supervisor_failed", why)),
        )  # fmt: skip
        self.alerts = Alerts(
            handover.launch.alerting, self.helpers, self.relay.send,
            lambda why: self.note(Note("alert_failed", why)), handover.run,
        )  # fmt: skip
        self.capturer: int | None = None
        self._typed = self._typing = False
        self._tty = os.ttyname(0) if handover.has_terminal else ""

    def members(self) -> list[int]:
        return self.family.members(self.worker.pid, self.helpers.pids)

    @functools.cached_property
    def tree(self) -> "ProcessTree":
        from watchrun.keeper.sparing import Sparing  # psutil is slow to import, and seldom needed
        from watchrun.keeper.tree import ProcessTree

        def on_frozen(frozen: tuple[tuple[int, float], ...]) -> None:
            self.worker.on_freeze(bool(frozen))
            self.relay.send(Frozen(frozen))

        def on_spared(spared: tuple[NamedProcess, ...]) -> None:
            self.recorder.spared = spared

        names, environment = self.handover.launch.spare, self.handover.inherited.environment
        sparing = Sparing(names, environment, lambda: self.worker.pid)
        return ProcessTree(self.members, on_frozen, sparing, on_spared)

    def see_to_leftovers(self) -> None:
        """For the end of the run."""
        if not self.members():
            return
        if self.handover.launch.kill_leftovers:
            self.tree.end(self.guards.kill_after)
        self.recorder.survivors = self.tree.survivors()

    def perform(self, effect: Action | Start | Forward | Press | Note) -> None:
        match effect:
            case Note():
                self.note(effect)
            case Forward(number):
                self.worker.signal(number)
            case Start():
                self._launch(effect)
            case Press(keys, advice):
                self._typed = self._typing = True
                text = self._in_words(advice) if advice else ""
                self.relay.send(Typed(keys, by_person=False, paced=True, text=text))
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
            case Action.RUN_GATE:
                attempt, dropped = self.life.attempt, self.life.gates_dropped
                self.gate.start(
                    self.guards.gate,
                    self.worker.environment(attempt),
                    lambda code: self.inbox.append(GateFinished(attempt, code, dropped)),
                )
            case Action.KILL_GATE:
                self.gate.kill()
            case Action.SUSPEND_RELAY:
                self.relay.send(Suspend())
            case Action.REPLACE_SUPERVISOR:
                self.start_supervisor()
            case _:
                assert_never(effect)

    def stop_typing(self) -> None:
        """Call off any keys of ours that the relay has yet to type."""
        if self._typing:
            self._typing = False
            self.relay.send(Typed(b"", by_person=False, paced=True))

    def _in_words(self, advice: Advice) -> str:
        from watchrun.core.advice import in_words

        return in_words(advice, self.gate.hand_back() if advice.gate else "", self.gate.returned)

    @property
    def prompt(self) -> Prompt | None:
        return keyboard.waiting_prompt(self.life, clock.moment())

    def note(self, note: Note) -> None:
        event = self.recorder.note(self.life, note)
        self.alerts.announce(event, self.worker.environment(self.life.attempt), self.prompt)
        if note.kind in SAID_ALOUD or (note.kind == "limit_wait" and self.worker.pid is None):
            hint = f" (watchrun approve {event.id})" if note.kind == "needs_review" else ""
            self.relay.send(Notice(f"{event.name} {note.message}{hint}"))

    def await_relay(self) -> None:
        deadline = now() + READY_WITHIN
        while not self.relay.closed and (left := deadline - now()) > 0:
            wait([self.relay], [self.relay] if self.relay.backlog else (), left)
            self.relay.flush()
            messages = self.relay.receive()
            self.inbox.extend(messages)
            if Ready() in messages:
                return

    def exit_of(self, code: int) -> Exited:
        """The worker's exit, with all that the lifecycle needs to decide what follows."""
        guards, rules = self.guards, self.handover.launch.policy.rules
        restarts = code != 0 and guards.restart is not Restart.NO
        exited = Exited(code, leftovers=restarts and bool(self.tree.living()))
        wanted = guards.wait_for_limit or any(rule.meaning in _READ_AT_EXIT for rule in rules)
        if not wanted or self.life.leaving:
            return exited
        from watchrun.keeper.ending import read_ending

        self.relay.send(Settle())
        self.await_relay()
        ending = read_ending(self.helpers, self.handover)
        self.supervision.excuse()
        if ending is None:
            self.note(Note("supervisor_failed", "the worker's last output could not be read"))
            return exited
        return replace(exited, said=ending.said, cost=ending.cost)

    def _launch(self, start: Start) -> None:
        life, agent = self.life, self.guards.described
        advice = self._in_words(start.advice) if start.advice else ""
        argv = agent.resuming(life.session, advice or CARRY_ON) if start.resumes else ()
        argv = argv or (agent.afresh if life.attempt > 1 else ())
        told = {
            "WATCHRUN_GATE_OUTPUT": self.gate.returned,
            "WATCHRUN_ADVICE": advice,
            "WATCHRUN_SESSION": life.session,
        }
        variables = agent.environment | {name: value for name, value in told.items() if value}
        if self._typed:  # what the last worker never read must not reach this one
            self._typed = False
            with suppress(termios.error):
                termios.tcflush(0, termios.TCIFLUSH)
        self.gate.forget()
        self.relay.send(Launching(self.life.attempt, now()))
        self.await_relay()
        try:
            self.worker.start(life.attempt, start.resumes, argv, variables)
        except OSError as error:
            self.note(Note("launch_failed", f"could not start the worker: {error.strerror}"))
            self.inbox.append(Exited(NOT_EXECUTABLE))
        self.store()
        self.relay.send(Launched(self.worker.pid, self.worker.group, os.getpid(), self._tty))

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
                moves.CAPTURE_LIMIT,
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
