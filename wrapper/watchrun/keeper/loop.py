"""The one loop that holds a run's state: it reads an input, steps, and performs the effects.

The keeper runs it for a worker of its own, and the watcher for one that was adopted.
"""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from watchrun.core.declared import Declared
from watchrun.core.events import EventKind
from watchrun.core.lifecycle import keyboard, machine
from watchrun.core.lifecycle.effects import Action, Effect, Note, Refuse
from watchrun.core.lifecycle.inputs import Command, Input, SupervisorReplaced, Touched, Verb
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.messages import Notice, Pulse, ReadCall, Reply, RunUpdate, Setup, Typed
from watchrun.core.model import Phase, Prompt
from watchrun.core.outcome import Outcome
from watchrun.core.policy import Launch
from watchrun.core.stored.files import Pids
from watchrun.core.words.keys import only_moves
from watchrun.keeper.alerts import Alerts
from watchrun.keeper.clients import Client, Clients
from watchrun.keeper.helpers import Helpers
from watchrun.keeper.recorder import Recorder
from watchrun.keeper.supervision import Supervision
from watchrun.runs import sockets
from watchrun.runs.directory import Run
from watchrun.runs.sockets import Listeners
from watchrun.system import clock
from watchrun.system.clock import now
from watchrun.system.waiting import wait

LONGEST_NAP = 2.0
OWN_PAUSE = 3.0
_UNSETTLED = (Phase.CAPTURING, Phase.TERMINATING, Phase.ENDED)


class Loop(ABC):
    """What comes of an effect waits in `inbox`, so that each step's effects are performed whole."""

    setup: Setup  # for each supervisor

    def __init__(
        self, run: Run, listeners: Listeners, launch: Launch, environment: dict[str, str]
    ) -> None:
        self.run, self.listeners, self.guards = run, listeners, launch.guards
        self.life, self._environment = Lifecycle(), environment
        self.inbox: deque[Any] = deque()
        self.pulse: Pulse | None = None
        self.helpers = Helpers(run, self.environment, self.note)
        self.recorder, self.clients = Recorder(run, self.guards), Clients(listeners.control)
        self.supervision = Supervision(self.helpers)
        self.alerts = Alerts(launch.alerting, self.helpers, self.show)

    @abstractmethod
    def awaited(self) -> tuple[Iterable[Any], Iterable[float | None]]:
        """What else to wait on, and when else to wake. Any of them may be None."""

    @abstractmethod
    def attend(self, ready: list[Any]) -> None:
        """See to those sources, and to whatever is due."""

    @abstractmethod
    def pids(self) -> Pids: ...

    @abstractmethod
    def send(self, typed: Typed) -> Refuse | None:
        """Type a person's keys, once `admit` has let them through the fence."""

    @abstractmethod
    def show(self, notice: Notice) -> None: ...

    def environment(self) -> dict[str, str]:
        """What the worker, its gate and its alert command have in common."""
        about = {"WATCHRUN_NAME": self.run.name, "WATCHRUN_ID": str(self.run.id)}
        return self._environment | about | {"WATCHRUN_ATTEMPT": str(self.life.attempt)}

    @property
    def prompt(self) -> Prompt | None:
        return keyboard.waiting_prompt(self.life, clock.moment())

    def step(self, event: Input) -> Refuse | None:
        return self.apply(*machine.step(self.life, event, now(), clock.moment(), self.guards))

    def apply(self, life: Lifecycle, effects: list[Effect]) -> Refuse | None:
        self.life = life
        for effect in effects:
            self.perform(effect)
        return next((effect for effect in effects if isinstance(effect, Refuse)), None)

    def perform(self, effect: Effect) -> None:
        if isinstance(effect, Note):
            self.note(effect.kind, effect.message)
        elif effect is Action.REPLACE_SUPERVISOR:
            self._start_supervisor()

    def note(self, kind: EventKind, message: str) -> None:
        event, ending = self.recorder.note(self.life, kind, message), self.life.ending
        if not ending or ending.outcome is not Outcome.NOT_WATCHED:  # nothing has happened to it
            self.alerts.announce(event, self.prompt)

    def take(self, item: Any) -> None:
        self.step(item)

    def drain(self) -> None:
        while self.inbox:
            self.take(self.inbox.popleft())

    def admit(self, typed: Typed) -> Refuse | None:
        return self.step(Touched(now(), not only_moves(typed.keys), typed.generation, typed.prompt))

    def turn(self) -> None:
        clients, supervision = self.clients, self.supervision
        (sources, deadlines), channel = self.awaited(), supervision.channel
        sources = (*sources, channel, clients.listener, *clients.unheard)
        watched = [it for it in sources if it is not None and not getattr(it, "closed", False)]
        due = (*deadlines, supervision.start_at, self.alerts.due_at, now() + LONGEST_NAP)
        wake_at = min(at for at in due if at is not None)
        unsent = [each for each in watched if getattr(each, "backlog", 0)]
        ready = wait(watched, unsent, max(0.0, wake_at - now()))[0]
        if now() - wake_at > OWN_PAUSE:
            supervision.excuse()
        self.attend(ready)
        self.inbox.extend(supervision.receive() if channel in ready else ())
        self.drain()
        if clients.listener in ready:
            clients.accept()
        for client in [each for each in clients.unheard if each in ready]:
            self._serve(client)
        supervision.check()
        if self.life.phase is not Phase.ENDED and now() >= (supervision.start_at or float("inf")):
            self._start_supervisor()
        self.helpers.kill_overdue()
        self.alerts.catch_up(self.prompt)
        clients.tidy()
        self.drain()
        self.publish()

    def _serve(self, client: Client) -> None:
        request = self.clients.read(client)
        if isinstance(request, ReadCall):
            from watchrun.system.inspection.arguments import for_others

            self.clients.answer(client, Reply(arguments=for_others(request.pid, request.thread)))
        if not isinstance(request, Command | Typed):
            return
        refusal = self.send(request) if isinstance(request, Typed) else self.step(request)
        self.drain()
        verb = request.verb if isinstance(request, Command) else None
        wants_a_worker = verb in (Verb.RESTART, Verb.RESUME)
        takes_time = wants_a_worker or verb is Verb.STOP or self.life.phase is Phase.ENDED
        if takes_time and not refusal and self._is_unsettled():
            return self.clients.hold(client, wants_a_worker)
        self.publish()
        error, stale = (refusal.message, refusal.stale) if refusal else ("", False)
        self.clients.answer(client, Reply(error, stale, self.life.generation))

    def _is_unsettled(self) -> bool:
        return self.life.phase in _UNSETTLED or self.life.ending is not None

    def _start_supervisor(self) -> None:
        verdict, replacing = self.life.current.verdict, self.supervision.started > 0
        age = verdict.assessment.progress_age if verdict else None
        self.supervision.start(replace(self.setup, progress_age=age, replacing=replacing))
        if replacing:
            self.inbox.append(SupervisorReplaced())

    def judged_tree(self) -> tuple[int | None, Declared]:
        """The process whose tree the supervisor judges, and what that tree has declared."""
        return self.pids().worker, Declared()

    def store(self) -> None:
        self.recorder.store(self.life, self.pids())

    def publish(self) -> None:
        if (life := self.life).phase is Phase.ENDED:
            return
        self.alerts.follow(life)
        self.store()
        self.supervision.tell(
            RunUpdate(life.generation, life.attempt, life.phase, life.current.launched_at,
                      *self.judged_tree(), self.pulse, tuple(self.helpers.pids))
        )  # fmt: skip
        if not self._is_unsettled():
            self.clients.release(Reply(generation=life.generation))

    def close(self, lock: int) -> None:
        self.alerts.follow(self.life)
        self.store()
        sockets.remove(self.run, self.listeners.folder)
        os.close(lock)
        why = f"the run has ended: {self.life.ending.why}" if self.life.ending else ""
        self.clients.release(Reply(generation=self.life.generation), why)
