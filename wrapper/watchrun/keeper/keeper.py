"""The keeper: the loop, for a worker that is its own child, and with a relay to hear from."""

import contextlib
import math
import os
import signal
import traceback
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from msgspec.structs import replace

from watchrun.core.agent import Agent
from watchrun.core.declared import Declared
from watchrun.core.events import EventKind, Trait, having
from watchrun.core.exits import OWN_FAILURE
from watchrun.core.lifecycle import budgets, inputs, machine
from watchrun.core.lifecycle.effects import Effect, Refuse, Start
from watchrun.core.lifecycle.state import GateStage
from watchrun.core.messages import Deliver, Finished, Health, Notice, Pulse, Ready, Setup, Typed
from watchrun.core.model import Cue, Gate, Hitch, Phase, State
from watchrun.core.outcome import Outcome
from watchrun.core.stored.files import Pids
from watchrun.keeper.effects import Effects
from watchrun.keeper.hearing import LOOK_AFTER, Hearing
from watchrun.keeper.loop import Loop
from watchrun.keeper.signals import Signals
from watchrun.keeper.snapshots import ChangeWatch
from watchrun.keeper.streams import Streams
from watchrun.keeper.worker import take_foreground
from watchrun.runs.handover import ON_PTY, Handover
from watchrun.system import clock, family
from watchrun.system.clock import now
from watchrun.system.debug import suppress

if TYPE_CHECKING:
    from watchrun.keeper.awake import Awake

WATCH_TREE_EVERY = 0.05
MEASURE_MEMORY_EVERY = 1.0
SUSPEND_KEY_MEMORY = 2.0
_JOB_CONTROL = (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_ALOUD = having(Trait.ALOUD)


def main(handover: Handover) -> NoReturn:
    try:
        Keeper(handover).keep()
    except BaseException:
        with suppress(OSError):  # stderr leads nowhere
            handover.run.replace("keeper.err", traceback.format_exc().encode())
        os._exit(OWN_FAILURE)
    os._exit(0)


class Keeper(Loop):
    def __init__(self, handover: Handover) -> None:
        launch, self._handover, self._relay_pid = handover.launch, handover, os.getppid()
        agent = launch.agent or Agent("")
        guards = replace(
            launch.guards,
            clear_keys=launch.guards.clear_keys or agent.clear_keys,
            takes_input=handover.streams[0] == ON_PTY,
            described=replace(agent, resume=()) if launch.restart_command else agent,
        )
        launch, environment = replace(launch, guards=guards), handover.inherited.environment
        super().__init__(handover.run, handover.listeners, launch, environment)
        self._do = Effects(self, handover)
        self._relay, self._worker = self._do.relay, self._do.worker
        where = self._do.device, self._relay_pid, os.getpid(), self._worker.marker
        patterns = tuple(known.pattern for known in guards.answers)
        self.setup = Setup(
            launch.policy, launch.log_size, *where, answers=patterns, lines=guards.described.lines
        )
        self._signals = Signals(handover, self._worker)
        self._changes = ChangeWatch(self.helpers, guards)
        self._streams = Streams(handover, self._do.members)
        family.adopt_orphans()
        self._hearing = Hearing(handover.listeners.notify, not launch.detach)
        self._measure_at = now() if guards.max_memory else None
        self._relay_gone = self._stalled = False
        self._suspend_key_at = -SUSPEND_KEY_MEMORY
        self._awake: Awake | None = None
        if launch.keep_awake:
            from watchrun.keeper import awake

            self._awake = awake.Awake(self.helpers)

    def keep(self) -> None:
        launch = self._handover.launch
        if launch.saved:
            with suppress(OSError):
                self.run.store(launch.saved)
        at = now(), clock.moment()
        self.apply(*machine.begin(*at, self.guards, launch.session, launch.resumes))
        self.drain()
        while self.life.phase is not Phase.ENDED:
            self._changes.attend()
            self.turn()
        self._finish()

    def pids(self) -> Pids:
        return Pids(self._worker.pid, self._relay_pid, os.getpid(), self.supervision.pid)

    def judged_tree(self) -> tuple[int | None, Declared]:
        return self._worker.pid, self._hearing.told()

    def show(self, notice: Notice) -> None:
        self._relay.send(notice)

    def note(self, kind: EventKind, message: str) -> None:
        super().note(kind, message)
        if kind in _ALOUD or (kind is EventKind.LIMIT_WAIT and self._worker.pid is None):
            hint = f" (watchrun approve {self.run.id})" * (kind is EventKind.NEEDS_REVIEW)
            self.show(Notice(f"{self.run.name} {message}{hint}"))

    def perform(self, effect: Effect) -> None:
        if isinstance(effect, Start):
            self._hearing.forget()
        super().perform(effect)
        self._do.perform(effect)

    def take(self, item: Any) -> None:
        if self.guards.gate_rounds and self._may_be_gated(item):
            self.step(self._do.survey())
        if isinstance(item, Pulse):
            self.pulse = item
        elif isinstance(item, Deliver):
            self._signals.deliver(item, self.life.phase)
        elif isinstance(item, inputs.Report):
            found = item.verdict.assessment
            may_type = found.said or found.prompt or found.state is State.STALLED
            may_type = may_type or found.hitch is Hitch.STUCK
            self.step(replace(item, reader=self._do.reader()) if may_type else item)
        elif not isinstance(item, Ready):
            if item == inputs.Interrupted(signal.SIGTSTP):
                self._suspend_key_at = now()
            self.step(item)

    def _may_be_gated(self, item: Any) -> bool:
        """Whether a decision on the gate may follow, for which the tree must be known first."""
        if isinstance(item, inputs.Report):
            said, is_idle = item.verdict.assessment.said, self.life.gate.stage is GateStage.IDLE
            return bool(said and said.cue is Cue.DONE and is_idle and not self._survey_at())
        return isinstance(item, inputs.Looked | inputs.Exited)

    def _survey_at(self) -> float | None:
        wait = self.life.current.background
        return self._do.checking.survey_at if wait and not wait.is_over else None

    def awaited(self) -> tuple[Iterable[Any], Iterable[float | None]]:
        life, left = self.life, self.guards.deadline - clock.moment().wall
        is_ending = life.phase is Phase.TERMINATING or self._do.gate.is_ending
        is_gating = life.gate.stage is GateStage.RUNNING
        return (self._signals, self._hearing.source, self._relay, self._do.gate.source), (
            life.deadline, self._hearing.due_at, self._signals.due_at, self._streams.due_at,
            self._measure_at, now() + WATCH_TREE_EVERY if is_ending else None,
            life.gate.since + self.guards.gate_timeout if is_gating else None,
            now() + left if left > 0 else None, self._hearing.look_at, self._survey_at(),
        )  # fmt: skip

    def attend(self, ready: list[Any]) -> None:
        signals = self._signals.take() if self._signals in ready else []
        if self._relay in ready or signals:  # a Ctrl-C must be known before the exit that it causes
            self._hear_relay()
        self.inbox.extend((*self._signals.overdue(), *self._streams.news()))
        if self._hearing.source in ready:
            self.inbox.extend(self._hearing.listen())
        if signals:
            self._reap()
        if self._hearing.look_at and now() >= self._hearing.look_at:
            said_at, self._hearing.look_at = self._hearing.look_at - LOOK_AFTER, None
            self.inbox.append(inputs.Heard(reader=self._do.reader(said_at)))
        if now() >= (self._survey_at() or math.inf):
            self.inbox.append(self._do.survey())
        self._do.gate.attend()
        self.drain()
        if self.life.phase is Phase.TERMINATING and self._do.is_gone():
            self.step(inputs.TreeGone())
        self.step(inputs.Tick(self._measure_memory()))
        self._streams.close_unused(self.life.phase, self._worker.pid)
        if self.life.deadline is not None and now() >= self.life.deadline:
            self.step(inputs.Timer(self.life.generation))

    def _hear_relay(self) -> None:
        self.inbox.extend(self._relay.receive())
        if self._relay.closed and not self._relay_gone:
            self._relay_gone = True
            self._signals.relay_lost()
            self.note(EventKind.RELAY_LOST, "the relay is gone, and the terminal with it")
            self.inbox.extend((Pulse(now(), closed="terminal"), inputs.Signalled(signal.SIGHUP)))

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (found := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
                pid, status = found
                if os.WIFSTOPPED(status):
                    if pid == self._worker.pid:
                        self._worker_stopped(os.WSTOPSIG(status))
                elif pid == self._worker.pid:
                    self._worker_exited(os.waitstatus_to_exitcode(status))
                else:
                    self.helpers.reaped(pid, os.waitstatus_to_exitcode(status))

    def _worker_exited(self, code: int) -> None:
        self._worker.pid = None
        take_foreground()
        self.inbox.extend((*self._signals.before_exit(), *self._streams.news()))
        self._hear_relay()
        self.inbox.extend(self._hearing.listen())  # its last words come first
        exited, unread = self._do.exit_of(code, self._hearing.declared)
        self.inbox.extend((*self._hearing.listen(), *self._hearing.take(unread), exited))

    def _worker_stopped(self, number: int) -> None:
        """Some editors answer Ctrl-Z with SIGSTOP. Any other SIGSTOP is the supervisor's to see."""
        self.drain()
        if number in _JOB_CONTROL or now() - self._suspend_key_at < SUSPEND_KEY_MEMORY:
            self.inbox.append(inputs.Suspended())

    def send(self, typed: Typed) -> Refuse | None:
        why = ""
        if not self.guards.takes_input:
            why = "the worker's stdin is not a terminal; use --pty or --detach"
        elif self._worker.pid is None or self._relay_gone:
            why = "no worker is running"
        elif self._relay.backlog > 1 << 20:
            why = "earlier input has not been taken yet"
        fenced = inputs.Touched(now(), True, typed.generation, typed.prompt)
        if why and not machine.staleness(self.life, fenced, clock.moment()):
            return Refuse(f"cannot send: {why}")
        if not (refusal := self.admit(typed)):
            self._relay.send(Typed(typed.keys, typed.paced))
        return refusal

    def _measure_memory(self) -> int:
        if self._measure_at is None or now() < self._measure_at:
            return 0
        from watchrun.keeper.memory import held_by  # psutil is slow to import

        held = held_by(self._do.tree.living(), self.guards.max_memory)
        self._measure_at = now() + MEASURE_MEMORY_EVERY
        return held

    def publish(self) -> None:
        if self._awake:
            self._awake.follow(self.life, now(), clock.moment().wall, self.alerts.is_sending)
            self.recorder.not_kept_awake = self._awake.fault
        super().publish()
        self._relay.flush()
        verdict = self.life.current.verdict if self.life.phase is Phase.RUNNING else None
        current = verdict and clock.moment().until(verdict.expires) > 0
        stalled = bool(verdict and current and verdict.assessment.actionable)
        if stalled != self._stalled:
            self._stalled = stalled
            self._relay.send(Health(stalled))

    def _finish(self) -> None:
        life, attempt, ending = self.life, self.life.current, self.life.ending
        assert ending
        self.supervision.stop()
        self._do.see_to_leftovers()
        self._changes.at_end()
        self._worker.tidy_up()
        if life.cost_doubted and (why := budgets.idle_caps(life, self.guards)):
            self.show(Notice(f"{self.run.name} {why}"))
        is_as_bare = ending.status == attempt.exit_code and not attempt.was_ended
        if not is_as_bare or ending.outcome is Outcome.GAVE_UP:
            output = self._do.gate.tail() if attempt.check is Gate.FAILED else ""
            self.show(Notice(f"{self.run.name} {ending.why}\n{output}"))
        tidy = attempt.exit_code == 0 and not attempt.was_ended
        self._relay.send(Finished(ending.status or 0, tidy))
        self._do.await_relay()
        self.close(self._handover.lock)
        if self._handover.is_service:  # our exit ends the container, and any alert on its way
            self.alerts.await_delivery()
