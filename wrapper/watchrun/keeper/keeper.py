"""The keeper's one thread: it reads an input, steps the lifecycle, and performs the effects."""

import contextlib
import os
import signal
import traceback
from typing import Any, NoReturn

import msgspec

from watchrun.core.exits import OWN_FAILURE
from watchrun.core.keys import only_moves
from watchrun.core.lifecycle import budgets, machine
from watchrun.core.lifecycle.state import (
    FINAL,
    Command,
    Context,
    Input,
    Intent,
    Interrupted,
    Note,
    Phase,
    Refuse,
    Signalled,
    Step,
    Suspended,
    Tick,
    Timer,
    Touched,
    TreeGone,
    Verb,
)
from watchrun.core.messages import (
    Deliver,
    Finished,
    Health,
    Notice,
    Pulse,
    ReadCall,
    Reply,
    RunUpdate,
    Typed,
)
from watchrun.core.model import Gate
from watchrun.keeper.clients import Client, Clients
from watchrun.keeper.effects import Effects
from watchrun.keeper.hearing import Hearing
from watchrun.keeper.signals import Signals
from watchrun.keeper.streams import Streams
from watchrun.keeper.worker import take_foreground
from watchrun.runs import sockets
from watchrun.runs.handover import Handover
from watchrun.system import clock, family
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.waiting import wait

WATCH_TREE_EVERY = 0.05
MEASURE_MEMORY_EVERY = 1.0
LONGEST_NAP = 2.0
OWN_PAUSE = 3.0
SUSPEND_KEY_MEMORY = 2.0
_UNSETTLED = (Phase.CAPTURING, Phase.TERMINATING, Phase.ENDED)
_JOB_CONTROL = (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


def main(handover: Handover) -> NoReturn:
    try:
        Keeper(handover).run()
    except BaseException:
        with suppress(OSError):  # stderr leads nowhere
            handover.run.replace("keeper.err", traceback.format_exc().encode())
        os._exit(OWN_FAILURE)
    os._exit(0)


class Keeper:
    def __init__(self, handover: Handover) -> None:
        self._handover = handover
        self._do = Effects(handover)
        self._guards = self._do.guards
        self._signals = Signals(handover, self._do.worker)
        self._streams = Streams(handover, self._do.members)
        family.adopt_orphans()
        self._clients = Clients(handover.listeners.control)
        self._hearing = Hearing(handover.listeners.notify, not handover.launch.detach)
        self._pulse: Pulse | None = None
        self._measure_at = now() if self._guards.max_memory else None
        self._relay_gone = self._stalled = False
        self._suspend_key_at = -SUSPEND_KEY_MEMORY

    def run(self) -> None:
        launch, at = self._handover.launch, Context(now(), clock.moment(), self._guards)
        if launch.saved:
            with suppress(OSError):
                self._handover.run.replace("launch.json", msgspec.json.encode(launch.saved))
        self._apply(machine.begin(at, launch.session, launch.resumes))
        self._drain()
        while self._do.life.phase is not Phase.ENDED:
            self._turn()
        self._finish()

    def _apply(self, step: Step) -> str:
        """Gives the refusal, if the step made one."""
        life, effects = step
        if life.attempt != self._do.life.attempt:
            self._hearing.forget()
        if life.phase is not Phase.RUNNING:
            self._do.stop_typing()
        self._do.life, refusal = life, ""
        for effect in effects:
            if isinstance(effect, Refuse):
                refusal = effect.message
            else:
                self._do.perform(effect)
        return refusal

    def _step(self, event: Input) -> str:
        return self._apply(machine.step(self._do.life, event, now(), clock.moment(), self._guards))

    def _drain(self) -> None:
        while self._do.inbox:
            item = self._do.inbox.popleft()
            if isinstance(item, Pulse):
                self._pulse = item
            elif isinstance(item, Deliver):
                self._signals.deliver(item, self._do.life.phase)
            elif isinstance(item, Input):
                if item == Interrupted(signal.SIGTSTP):
                    self._suspend_key_at = now()
                self._step(item)

    def _turn(self) -> None:
        do, clients = self._do, self._clients
        notify, supervisor = self._hearing.source, do.supervision.channel
        channels = [each for each in (do.relay, supervisor) if each and not each.closed]
        watched: list[Any] = [self._signals, clients.listener, notify, *channels, *clients.unheard]
        if do.gate.source is not None:
            watched.append(do.gate.source)
        wake_at = self._next_deadline()
        unsent = [each for each in channels if each.backlog]
        ready = wait(watched, unsent, max(0.0, wake_at - now()))[0]
        if now() - wake_at > OWN_PAUSE:
            do.supervision.excuse()

        signals = self._signals.take() if self._signals in ready else []
        if do.relay in ready or signals:  # a Ctrl-C must be known before the exit that it causes
            self._hear_relay()
        do.inbox.extend((*self._signals.overdue(), *self._streams.news()))
        if notify in ready:
            do.inbox.extend(self._hearing.listen())
        if signals:
            self._reap()
        if do.gate.source in ready:
            do.gate.read()
        if supervisor in ready:
            do.inbox.extend(do.supervision.receive())
        self._drain()
        if clients.listener in ready:
            clients.accept()
        for client in [each for each in clients.unheard if each in ready]:
            self._serve(client)
        self._keep_time()
        self._publish()

    def _next_deadline(self) -> float:
        do = self._do
        watching = now() + WATCH_TREE_EVERY if do.life.phase is Phase.TERMINATING else None
        left = self._guards.deadline - clock.moment().wall
        deadlines = (
            do.life.deadline, do.life.turn.due, do.supervision.start_at, self._hearing.due_at,
            self._signals.due_at, self._streams.due_at,
            watching, self._measure_at, now() + (left if 0 < left < LONGEST_NAP else LONGEST_NAP),
        )  # fmt: skip
        return min(at for at in deadlines if at is not None)

    def _hear_relay(self) -> None:
        do = self._do
        do.inbox.extend(do.relay.receive())
        if do.relay.closed and not self._relay_gone:
            self._relay_gone = True
            self._signals.relay_lost()
            do.note(Note("relay_lost", "the relay is gone, and the terminal with it"))
            do.inbox.extend((Pulse(now(), closed="terminal"), Signalled(signal.SIGHUP)))

    def _reap(self) -> None:
        do = self._do
        with contextlib.suppress(ChildProcessError):
            while (found := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
                pid, status = found
                if os.WIFSTOPPED(status):
                    if pid == do.worker.pid:
                        self._worker_stopped(os.WSTOPSIG(status))
                elif pid == do.worker.pid:
                    do.worker.pid = None
                    take_foreground()
                    do.inbox.extend((*self._signals.before_exit(), *self._streams.news()))
                    self._hear_relay()
                    do.inbox.extend(self._hearing.listen())  # its last words come first
                    do.inbox.append(do.exit_of(os.waitstatus_to_exitcode(status)))
                else:
                    do.helpers.reaped(pid, os.waitstatus_to_exitcode(status))

    def _worker_stopped(self, number: int) -> None:
        """Some editors answer Ctrl-Z with SIGSTOP. Any other SIGSTOP is the supervisor's to see."""
        self._drain()
        if number in _JOB_CONTROL or now() - self._suspend_key_at < SUSPEND_KEY_MEMORY:
            self._do.inbox.append(Suspended())

    def _serve(self, client: Client) -> None:
        request = self._clients.read(client)
        if isinstance(request, Typed):
            self._clients.answer(client, self._send(request))
        elif isinstance(request, ReadCall):
            from watchrun.system.inspection.arguments import for_others

            self._clients.answer(client, Reply(arguments=for_others(request.pid, request.thread)))
        elif isinstance(request, Command):
            self._obey(client, request)

    def _obey(self, client: Client, command: Command) -> None:
        do = self._do
        stale = bool(machine.staleness(do.life, command, clock.moment()))
        refusal = self._step(command)
        self._drain()
        wants_a_worker = command.verb in (Verb.RESTART, Verb.RESUME)
        takes_time = wants_a_worker or command.verb is Verb.STOP or do.life.phase is Phase.ENDED
        if takes_time and not refusal and do.life.phase in _UNSETTLED:
            self._clients.hold(client, wants_a_worker)
        else:
            self._publish()
            self._clients.answer(client, Reply(refusal, stale, do.life.generation))

    def _send(self, typed: Typed) -> Reply:
        do = self._do
        touched = Touched(now(), not only_moves(typed.keys), typed.generation, typed.prompt)
        stale = bool(machine.staleness(do.life, touched, clock.moment()))
        refusal = ("" if stale else self._why_no_keys()) or self._step(touched)
        if not refusal:
            do.relay.send(Typed(typed.keys, paced=typed.paced))
            self._publish()
        return Reply(refusal, stale, do.life.generation)

    def _why_no_keys(self) -> str:
        if not self._guards.takes_input:
            return "cannot send: the worker's stdin is not a terminal; use --pty or --detach"
        if self._do.worker.pid is None or self._relay_gone:
            return "cannot send: no worker is running"
        if self._do.relay.backlog > 1 << 20:
            return "cannot send: earlier input has not been taken yet"
        return ""

    def _keep_time(self) -> None:
        do = self._do
        awaited = do.life.phase is Phase.TERMINATING and do.worker.pid is None
        if awaited and do.tree.is_gone(do.life.intent in (Intent.STOP, *FINAL)):
            self._step(TreeGone())
        self._step(Tick(self._measure_memory()))
        do.gate.store_if_due()
        self._streams.close_unused(do.life.phase, do.worker.pid)
        if do.life.deadline is not None and now() >= do.life.deadline:
            self._step(Timer(do.life.generation))
        do.supervision.check()
        start_at = do.supervision.start_at
        if start_at is not None and now() >= start_at and do.life.phase is not Phase.ENDED:
            do.start_supervisor()
        do.helpers.kill_overdue()
        do.alerts.catch_up(lambda: do.worker.environment(do.life.attempt), do.prompt)
        self._clients.tidy()
        self._drain()

    def _measure_memory(self) -> int:
        if self._measure_at is None or now() < self._measure_at:
            return 0
        from watchrun.keeper.memory import held_by  # psutil is slow to import

        held = held_by(self._do.tree.living(), self._guards.max_memory)
        self._measure_at = now() + MEASURE_MEMORY_EVERY
        return held

    def _publish(self) -> None:
        do, life = self._do, self._do.life
        if life.phase is Phase.ENDED:
            return
        do.store()
        do.relay.flush()
        do.supervision.tell(
            RunUpdate(life.generation, life.attempt, life.phase, life.launched_at, do.worker.pid,
                  self._hearing.told(), self._pulse, tuple(do.helpers.pids))
        )  # fmt: skip
        verdict = life.verdict if life.phase is Phase.RUNNING else None
        current = verdict and clock.moment().until(verdict.expires) > 0
        stalled = bool(verdict and current and verdict.assessment.actionable)
        if stalled != self._stalled:
            self._stalled = stalled
            do.relay.send(Health(stalled))
        if life.phase not in _UNSETTLED:
            self._clients.release(Reply(generation=life.generation))

    def _finish(self) -> None:
        do, life = self._do, self._do.life
        do.supervision.stop()
        do.helpers.kill_and_wait(do.capturer)
        do.see_to_leftovers()
        do.worker.tidy_up()
        if life.spending.doubted and life.spending.total is None:
            do.relay.send(Notice(f"{self._handover.run.name} {budgets.NO_COST}"))
        if life.gave_up or life.status != life.exit_code or life.intent in (Intent.STOP, *FINAL):
            output = do.gate.tail() if life.check is Gate.FAILED else ""
            do.relay.send(Notice(f"{self._handover.run.name} {life.note}\n{output}"))
        tidy = life.exit_code == 0 and life.intent is None
        do.relay.send(Finished(life.status or 0, tidy))
        do.await_relay()
        do.store()
        sockets.remove(self._handover.run, self._handover.listeners.folder)
        os.close(self._handover.lock)
        self._clients.release(Reply(generation=life.generation), f"the run has ended: {life.note}")
        if self._handover.is_service:  # our exit ends the container, and any alert on its way
            do.alerts.await_delivery()
