"""The process that stands in for an adopted run's keeper and relay.

It has the ordinary supervisor judge the tree, records the verdicts and raises the alerts. It
carries out none of the lifecycle's actions, and can signal only its own helpers.
"""

import os
import signal
from typing import Any

from msgspec.structs import replace

from watchrun.adoption.screen import PaneScreen
from watchrun.adoption.subject import Subject
from watchrun.adoption.tmux import Pane, TmuxFailed
from watchrun.core.declared import Declared
from watchrun.core.keys import only_moves
from watchrun.core.lifecycle import keyboard, machine, verdicts
from watchrun.core.lifecycle.state import (
    Command,
    Context,
    Lifecycle,
    Note,
    Phase,
    Refuse,
    Report,
    Step,
    SupervisorReplaced,
    Touched,
    Verb,
)
from watchrun.core.messages import NO_KEEPER, RELAY_BEAT, Pulse, Reply, RunUpdate, Setup, Typed
from watchrun.core.model import Prompt
from watchrun.core.policy import Guards, Launch
from watchrun.core.records import Kind
from watchrun.core.stored import Pids
from watchrun.keeper.alerts import Alerts
from watchrun.keeper.clients import Client, Clients
from watchrun.keeper.helpers import Helpers
from watchrun.keeper.recorder import Recorder
from watchrun.keeper.supervision import Supervision
from watchrun.relay.journal import Journal
from watchrun.runs import sockets
from watchrun.runs.directory import Run
from watchrun.system import clock, waiting
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.wakeup import SignalPipe

TICK = 0.5
OWN_PAUSE = 3.0
FIRST_VERDICT_WITHIN = 20.0
UNSEEN = "watchrun cannot see it, as it did not start the process"
_ENDING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Watcher:
    """Make it in the subject's folder."""

    def __init__(self, run: Run, launch: Launch, subject: Subject, pane: Pane | None) -> None:
        self._run, self._launch, self._subject = run, launch, subject
        self._listeners = sockets.listen(run, attachable=False)
        self._clients = Clients(self._listeners.control)
        self._signals = SignalPipe((signal.SIGCHLD, *_ENDING))
        self._guards = Guards(takes_input=pane is not None)
        self._helpers, self._recorder = Helpers(), Recorder(run, self._guards)
        self._journal = Journal(run, launch.log_size)
        self._screen = PaneScreen(pane, self._journal, self._moved_on) if pane else None
        about = {"WATCHRUN_NAME": run.name, "WATCHRUN_ID": str(run.id), "WATCHRUN_ATTEMPT": "1"}
        self._environment = dict(os.environ) | about
        self._supervision = Supervision(
            self._helpers, run, self._environment,
            lambda why: self._note(Note("supervisor_failed", why)),
        )  # fmt: skip
        self._alerts = Alerts(
            launch.alerting, self._helpers, lambda _: None,
            lambda why: self._note(Note("alert_failed", why)), run,
        )  # fmt: skip
        self._life = Lifecycle(launched_at=now())
        self._pulse = Pulse(now())
        self._released = False
        self._journal.note(Kind.ATTEMPT, b"1")
        self._note(Note("started", f"adopted {run.meta().adopted}"))
        self._publish()

    def watch(self, lock: int) -> None:
        """Until the subject exits, or the watching is stopped."""
        while self._watching:
            self._turn()
        self.close(lock)

    def look_for(self, seconds: float) -> None:
        """So long past the first verdict, since on a busy machine that may be slow to come."""
        deadline = now() + FIRST_VERDICT_WITHIN
        while self._watching and now() < deadline and not self._life.verdict:
            self._turn()
        deadline = now() + seconds
        while self._watching and now() < deadline:
            self._turn()
        if self._released:  # by a signal, which the watcher catches
            raise KeyboardInterrupt

    def close(self, lock: int) -> None:
        self._supervision.stop()
        self._store()
        sockets.remove(self._run, self._listeners.folder)
        os.close(lock)
        self._clients.release(Reply(generation=self._life.generation))

    @property
    def _watching(self) -> bool:
        return self._life.phase is not Phase.ENDED

    def _turn(self) -> None:
        clients, supervisor = self._clients, self._supervision.channel
        watched: list[Any] = [self._signals, clients.listener, *clients.unheard]
        watched += [supervisor] if supervisor and not supervisor.closed else []
        due = (self._screen.due if self._screen else None, self._supervision.start_at, now() + TICK)
        wake_at = min(at for at in due if at is not None)
        ready = waiting.wait(watched, (), max(0.0, wake_at - now()))[0]
        if now() - wake_at > OWN_PAUSE:
            self._supervision.excuse()
        if self._screen:
            self._screen.keep_up()
        if ending := self._subject.ending():  # before a verdict, which could be of a stranger
            return self._end(ending)
        if self._signals in ready and set(self._signals.take()) & set(_ENDING):
            return self._release("its watcher was told to end")
        for report in self._supervision.receive():
            self._accept(report)
        if clients.listener in ready:
            clients.accept()
        for client in [each for each in clients.unheard if each in ready]:
            if self._watching:
                self._serve(client)
        if self._watching:
            self._keep_time()
            self._publish()

    def _release(self, why: str) -> None:
        self._released = True
        self._end(f"no longer watched, and left running: {why}")

    def _end(self, why: str) -> None:
        self._life = replace(self._life, phase=Phase.ENDED, note=why)
        if self._released:  # nothing has happened to the process, so nobody is notified
            self._recorder.note(self._life, Note("ended", why))
        else:
            self._note(Note("ended", why))

    def _note(self, note: Note) -> None:
        event = self._recorder.note(self._life, note)
        self._alerts.announce(event, self._environment, self._prompt())

    def _prompt(self) -> Prompt | None:
        return keyboard.waiting_prompt(self._life, clock.moment())

    def _apply(self, step: Step) -> str:
        """Of a step's effects, only notes are carried out. Gives the refusal, if it made one."""
        self._life, effects = step
        for effect in effects:
            if isinstance(effect, Note):
                self._note(effect)
        return next((effect.message for effect in effects if isinstance(effect, Refuse)), "")

    def _step(self, event: Touched | SupervisorReplaced) -> str:
        return self._apply(machine.step(self._life, event, now(), clock.moment(), self._guards))

    def _accept(self, report: Report) -> None:
        if stale := machine.staleness(self._life, report, clock.moment()):
            return self._note(Note("stale_dropped", stale))
        at = Context(now(), clock.moment(), self._guards)
        self._apply(verdicts.record(self._life, report, at))

    def _moved_on(self) -> None:
        """Keys typed in the pane itself cannot be seen, so what they do to a prompt stands in."""
        if self._prompt():
            self._journal.note(Kind.INPUT)
            self._step(Touched(now(), True))

    def _serve(self, client: Client) -> None:
        match request := self._clients.read(client):
            case None:
                return
            case Command() if stale := machine.staleness(self._life, request, clock.moment()):
                reply = Reply(stale, stale=True)
            case Command(Verb.STOP, _, reason):
                self._note(Note("stop_requested", reason or "stop was asked for"))
                self._release("stop was asked for")
                return self._clients.hold(client)
            case Command(Verb.RELOAD):
                self._start_supervisor()
                reply = Reply()
            case Command(verb):
                why = "was adopted, and is never signalled; `stop` ends only the watching"
                reply = Reply(f'cannot {verb}: "{self._run.name}" {why}')
            case Typed():
                reply = self._send(request)
            case _:
                reply = Reply("an adopted process is no descendant of its watcher")
        self._clients.answer(client, replace(reply, generation=self._life.generation))

    def _send(self, typed: Typed) -> Reply:
        if self._screen is None:
            return Reply("cannot send: it was adopted by its pid; `adopt --tmux` can type")
        try:
            self._screen.look()
            touched = Touched(now(), not only_moves(typed.keys), typed.generation, typed.prompt)
            if refusal := self._step(touched):
                return Reply(refusal, stale=True)
            self._screen.type(typed)
        except TmuxFailed as error:
            return Reply(f"cannot send: {error}")
        self._store()
        return Reply()

    def _keep_time(self) -> None:
        for pid in self._helpers.pids:
            with suppress(ChildProcessError):
                self._helpers.has_exited(pid)
        self._supervision.check()
        if (start_at := self._supervision.start_at) is not None and now() >= start_at:
            self._start_supervisor()
        self._helpers.kill_overdue()
        self._alerts.catch_up(lambda: self._environment, self._prompt())
        self._clients.tidy()

    def _start_supervisor(self) -> None:
        launch, verdict, replacing = self._launch, self._life.verdict, self._supervision.started > 0
        self._supervision.start(
            Setup(
                policy=launch.policy,
                log_size=launch.log_size,
                terminal=self._subject.terminal,
                relay=os.getpid(),
                keeper=NO_KEEPER,
                marker=f"{self._listeners.folder}/{sockets.NOTIFY}",
                progress_age=verdict.assessment.progress_age if verdict else None,
                replacing=replacing,
                unseen="" if self._screen else UNSEEN,
            )
        )
        if replacing:
            self._step(SupervisorReplaced())

    def _publish(self) -> None:
        life, journal = self._life, self._journal
        fault = (self._screen and self._screen.fault) or journal.writer.error
        if fault != self._pulse.log_error or now() - self._pulse.at > RELAY_BEAT:
            self._pulse = Pulse(now(), journal.output_at, log_error=fault)
        self._supervision.tell(
            RunUpdate(life.generation, life.attempt, life.phase, life.launched_at,
                      self._subject.root.pid, Declared(), self._pulse, ())
        )  # fmt: skip
        self._store()

    def _store(self) -> None:
        pids = Pids(self._subject.job[0].pid, None, os.getpid(), self._supervision.pid)
        self._recorder.store(self._life, pids, self._released)
