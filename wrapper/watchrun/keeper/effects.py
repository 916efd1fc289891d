"""Carrying out what the lifecycle decides. Every signal of a run is sent from here."""

import functools
import math
import os
import signal
import termios
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from watchrun.core import messages
from watchrun.core.agent import CARRY_ON
from watchrun.core.calls import Calls
from watchrun.core.declared import Declared
from watchrun.core.events import EventKind
from watchrun.core.exits import NOT_EXECUTABLE
from watchrun.core.lifecycle import budgets
from watchrun.core.lifecycle.effects import (
    Action,
    Advice,
    Effect,
    Flow,
    Forward,
    KeepRound,
    Look,
    Press,
    Start,
)
from watchrun.core.lifecycle.endings import CAPTURE_LIMIT
from watchrun.core.lifecycle.inputs import Captured, Exited, Surveyed
from watchrun.core.lifecycle.state import Purpose
from watchrun.core.model import Reader
from watchrun.core.policy import Meaning, Restart
from watchrun.keeper.gate import GateProcess
from watchrun.keeper.loop import Loop
from watchrun.keeper.worker import Worker
from watchrun.runs.channel import Channel
from watchrun.runs.handover import Handover
from watchrun.system import terminal
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.family import Family
from watchrun.system.startup import own_module
from watchrun.system.waiting import wait

if TYPE_CHECKING:
    from watchrun.keeper.checking import Checking
    from watchrun.keeper.tree import ProcessTree

LAST_WORDS_WITHIN = 6.0  # less than a command waits for the keeper's answer
_READ_AT_EXIT = (Meaning.FATAL, Meaning.COST)


class Effects:
    def __init__(self, loop: Loop, handover: Handover) -> None:
        self._loop, self._handover, self._helpers = loop, handover, loop.helpers
        self.relay: Channel[messages.FromRelay] = Channel(handover.relay, messages.FromRelay)
        self.worker = Worker(handover, loop.helpers)
        self._family = Family(os.getpid(), self.worker.marker)
        self.gate: GateProcess = GateProcess(
            loop.helpers, loop.guards.kill_after, self._tree_of,
            lambda code: loop.inbox.append(self.gate.result(loop.guards.gate, code)),
        )  # fmt: skip
        self.device = os.ttyname(0) if handover.has_terminal else ""
        self._capturer: int | None = None
        self._has_typed = False

    def members(self) -> list[int]:
        return self._family.members(self.worker.pid, self._helpers.pids)

    def _tree_of(
        self, members: Callable[[], list[int]], root: Callable[[], int | None]
    ) -> "ProcessTree":
        from watchrun.keeper.sparing import Sparing  # psutil is slow to import, and seldom needed
        from watchrun.keeper.tree import ProcessTree

        launch, environment = self._handover.launch, self._handover.inherited.environment
        return ProcessTree(members, Sparing(launch.spare, environment, root))

    @functools.cached_property
    def tree(self) -> "ProcessTree":
        def on_frozen(frozen: tuple[tuple[int, float], ...]) -> None:
            self.worker.on_freeze(bool(frozen))
            self.relay.send(messages.Frozen(frozen))

        tree = self._tree_of(self.members, lambda: self.worker.pid)
        tree.on_frozen = on_frozen
        tree.on_spared = functools.partial(setattr, self._loop.recorder, "spared")
        return tree

    @functools.cached_property
    def checking(self) -> "Checking":
        from watchrun.keeper.checking import Checking

        return Checking(self._helpers, self._loop.guards.gate, self._loop.inbox.append)

    def survey(self) -> Surveyed:
        return self.checking.survey(self.tree, self.worker.pid, self.reader())

    def perform(self, effect: Effect) -> None:
        loop = self._loop
        match effect:
            case Forward(number):
                self.worker.signal(number)
            case Start():
                self._launch(effect)
            case Press():
                self._press(effect)
            case Look():
                self.checking.look(effect)
            case KeepRound():
                self.gate.keep(effect)
            case Flow():
                self.relay.send(messages.Steer(effect))
            case Action.FREEZE:
                self.tree.freeze()
            case Action.THAW:
                if self.worker.pid not in self.tree.thaw():  # job control had stopped it first
                    self.worker.signal(signal.SIGCONT)
            case Action.CAPTURE:
                self._capture()
            case Action.TERM_TREE:
                self._helpers.kill_and_wait(self._capturer)
                self.tree.terminate()
                self.gate.end()
            case Action.KILL_TREE:
                self.tree.kill()
            case Action.RUN_GATE:
                self.gate.start(loop.guards.gate)
            case Action.END_GATE:
                self.gate.end()
            case Action.SUSPEND_RELAY:
                self.relay.send(messages.Suspend())

    def is_gone(self) -> bool:
        if self.worker.pid is not None or self.gate.is_ending:
            return False
        return self.tree.is_gone(spare_unreachable=self._loop.life.ending is not None)

    def see_to_leftovers(self) -> None:
        """For the end of the run."""
        self._helpers.kill_and_wait(self._capturer)
        if self._loop.guards.compares_files:
            self.checking.stop_looking()
        trees = [self.tree] if self.members() else []
        for tree in trees + ([self.gate.tree] if self.gate.has_run else []):
            if self._handover.launch.kill_leftovers:
                tree.end(self._loop.guards.kill_after)
            found = (*self._loop.recorder.survivors, *tree.survivors())
            self._loop.recorder.survivors = tuple(dict.fromkeys(found))

    def reader(self, said_at: float = math.inf) -> Reader | None:
        """Who has the keyboard, if this run may type."""
        guards = self._loop.guards
        if not guards.takes_input or not (guards.relaunches or guards.nudge or guards.unattended):
            return None
        from watchrun.system.readers import reader_of

        return reader_of(self.device, terminal.foreground(0), said_at)

    def _press(self, press: Press) -> None:
        typing, self._has_typed = self._loop.life.current.keyboard.typing, True
        assert typing
        text, is_answer = self._in_words(press.advice), typing.purpose is Purpose.ANSWER
        is_users = is_answer or (typing.purpose is Purpose.NUDGE and bool(self._loop.guards.nudge))
        self.relay.send(
            messages.OwnKeys(typing.at, press.keys, text, is_answer, spares_shell=not is_users)
        )

    def _in_words(self, advice: Advice | None) -> str:
        if advice is None:
            return ""
        from watchrun.core.words.advice import in_words

        return in_words(advice, self.gate.hand_back() if advice.gate else "", self.gate.returned)

    def await_relay(self) -> None:
        deadline = now() + messages.READY_WITHIN
        while not self.relay.closed and (left := deadline - now()) > 0:
            wait([self.relay], [self.relay] if self.relay.backlog else (), left)
            self.relay.flush()
            self._loop.inbox.extend(heard := self.relay.receive())
            if messages.Ready() in heard:
                return

    def exit_of(self, code: int, declared: Declared) -> tuple[Exited, list[bytes]]:
        """The worker's exit, with its last words, which may have come too late for any verdict.

        With it come the messages from those of an agent's JSON lines that were still unread.
        """
        loop, rules = self._loop, self._handover.launch.policy.rules
        leftovers = code != 0 and loop.guards.restart is not Restart.NO and bool(self.tree.living())
        exited, lines = Exited(code, leftovers, declared.said), loop.guards.described.lines
        wanted = loop.guards.wait_for_limit or any(rule.meaning in _READ_AT_EXIT for rule in rules)
        if wanted or lines or self._has_typed:
            self.relay.send(messages.Settle())
            self.await_relay()
        wanted = wanted and not loop.life.current.leaving
        if not wanted and not lines:
            return exited, []
        about = str(loop.run.path), repr(loop.life.current.launched_at), lines, str(code)
        argv = [*own_module("watchrun.supervisor.ending"), *about]
        asked = msgspec.json.encode(replace(declared, steps=(), calls=Calls()))  # to fit in a pipe
        answer = self._helpers.ask(argv, asked, LAST_WORDS_WITHIN)
        loop.supervision.excuse()
        with suppress(msgspec.DecodeError):
            last, unread = msgspec.json.decode(answer, type=tuple[Exited, list[bytes]])
            return replace(last, code=code, leftovers=leftovers) if wanted else exited, unread
        loop.note(EventKind.SUPERVISOR_FAILED, "the worker's last output could not be read")
        return exited, []

    def _launch(self, start: Start) -> None:
        loop, life, agent = self._loop, self._loop.life, self._loop.guards.described
        advice = self._in_words(start.advice)
        resumed = agent.resuming(life.session, advice or CARRY_ON) if start.resumes else ()
        argv = resumed or (agent.beginning_again() if life.attempt > 1 else ())
        argv = agent.beginning_anew(life.session, advice) if start.anew else argv
        argv = agent.within_caps(argv, budgets.used(life))
        told = {
            "WATCHRUN_GATE_OUTPUT": self.gate.returned,
            "WATCHRUN_ADVICE": advice,
            "WATCHRUN_SESSION": life.session,
        }
        variables = agent.environment | {name: value for name, value in told.items() if value}
        if self._has_typed:  # what the last worker never read must not reach this one
            self._has_typed = False
            with suppress(termios.error):
                termios.tcflush(0, termios.TCIFLUSH)
        self.gate.forget()
        self.relay.send(messages.Launching(life.attempt, now(), advice or CARRY_ON * start.resumes))
        self.await_relay()
        variables = loop.environment() | variables
        try:
            self.worker.start(life.attempt, start, argv, variables, bool(resumed))
        except OSError as error:
            loop.note(EventKind.LAUNCH_FAILED, f"could not start the worker: {error.strerror}")
            loop.inbox.append(Exited(NOT_EXECUTABLE))
        loop.store()
        self.relay.send(
            messages.Launched(self.worker.pid, self.worker.group, os.getpid(), self.device)
        )

    def _capture(self) -> None:
        loop, life = self._loop, self._loop.life
        self._helpers.kill_and_wait(self._capturer)
        pids = tuple(process.pid for process in self.tree.living()[:200])
        cause = str(life.ending.outcome if life.ending else life.intent)
        request = messages.CaptureRequest(life.attempt, cause, pids, life.current.verdict)
        argv = [*own_module("watchrun.supervisor.capture"), str(loop.run.path)]
        done, data = Captured(life.attempt), msgspec.json.encode(request)
        try:
            self._capturer = self._helpers.spawn_fed(
                argv, lambda _: loop.inbox.append(done), data, CAPTURE_LIMIT
            )
        except OSError:
            loop.inbox.append(done)
