"""The loop for an adopted run, which has no relay and no worker of its own.

It carries out none of the lifecycle's actions on a worker, and can signal only its own helpers.
"""

import os
import signal
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from watchrun.adoption.screen import PaneScreen
from watchrun.adoption.subject import Subject
from watchrun.adoption.tmux import Pane, TmuxFailed
from watchrun.core.declared import Declared
from watchrun.core.events import EventKind
from watchrun.core.lifecycle.effects import Refuse
from watchrun.core.lifecycle.inputs import Signalled, Touched, Vanished
from watchrun.core.messages import NO_KEEPER, RELAY_BEAT, Notice, Pulse, Setup, Typed
from watchrun.core.outcome import Outcome
from watchrun.core.policy import Guards, Launch
from watchrun.core.stored.files import Pids
from watchrun.core.stored.records import Kind
from watchrun.keeper.loop import Loop
from watchrun.relay.journal import Journal
from watchrun.runs import sockets
from watchrun.runs.directory import Run
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.wakeup import SignalPipe

TICK = 0.5
FIRST_VERDICT_WITHIN = 20.0
UNSEEN = "watchrun cannot see it, as it did not start the process"
_ENDING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Watcher(Loop):
    """Make it in the subject's folder."""

    def __init__(self, run: Run, launch: Launch, subject: Subject, pane: Pane | None) -> None:
        launch = replace(launch, guards=Guards(takes_input=pane is not None, adopted=True))
        super().__init__(run, sockets.listen(run, attachable=False), launch, dict(os.environ))
        marker = f"{self.listeners.folder}/{sockets.NOTIFY}"
        where, unseen = (subject.terminal, os.getpid(), NO_KEEPER, marker), "" if pane else UNSEEN
        self.setup = Setup(launch.policy, launch.log_size, *where, unseen=unseen)
        self._subject = subject
        self._signals = SignalPipe((signal.SIGCHLD, *_ENDING))
        self._journal = Journal(run, launch.log_size)
        self._screen = PaneScreen(pane, self._journal, self._moved_on) if pane else None
        self.life.current.launched_at, self.pulse = now(), Pulse(now())
        self._journal.note(Kind.ATTEMPT, b"1")
        self.note(EventKind.STARTED, f"adopted {run.meta().adopted}")
        self.publish()

    def watch(self, lock: int) -> None:
        """Until the subject exits, or the watching is stopped."""
        while not self.life.ending:
            self.turn()
        self.close(lock)

    def look_for(self, seconds: float) -> None:
        """So long past the first verdict, since on a busy machine that may be slow to come."""
        deadline = now() + FIRST_VERDICT_WITHIN
        while not self.life.ending and now() < deadline and not self.life.current.verdict:
            self.turn()
        deadline = now() + seconds
        while not self.life.ending and now() < deadline:
            self.turn()
        if self.life.ending and self.life.ending.outcome is Outcome.NOT_WATCHED:
            raise KeyboardInterrupt  # the watcher has caught the signal

    def close(self, lock: int) -> None:
        self.supervision.stop()
        super().close(lock)

    def pids(self) -> Pids:
        return Pids(self._subject.job[0].pid, None, os.getpid(), self.supervision.pid)

    def judged_tree(self) -> tuple[int | None, Declared]:
        return self._subject.root.pid, Declared()

    def show(self, notice: Notice) -> None:
        """The subject's terminal is not ours to write to."""

    def awaited(self) -> tuple[Iterable[Any], Iterable[float | None]]:
        return [self._signals], (self._screen.due if self._screen else None, now() + TICK)

    def attend(self, ready: list[Any]) -> None:
        if self._screen:
            self._screen.keep_up()
        if ending := self._subject.ending():  # before a verdict, which could be of a stranger
            self.step(Vanished(ending))
        if self._signals in ready and set(self._signals.take()) & set(_ENDING):
            self.step(Signalled(signal.SIGTERM))
        for pid in self.helpers.pids:
            with suppress(ChildProcessError):
                self.helpers.has_exited(pid)
        fault = (self._screen and self._screen.fault) or self._journal.writer.error
        if self.pulse and (fault != self.pulse.log_error or now() - self.pulse.at > RELAY_BEAT):
            self.pulse = Pulse(now(), self._journal.output_at, log_error=fault)

    def _moved_on(self) -> None:
        """Keys typed in the pane itself cannot be seen, so what they do to a prompt stands in."""
        if self.prompt:
            self._journal.note(Kind.INPUT)
            self.step(Touched(now(), True))

    def send(self, typed: Typed) -> Refuse | None:
        if self._screen is None or self.life.ending:
            why = "it was adopted by its pid; `adopt --tmux` can type"
            return Refuse(f"cannot send: {self.life.ending.why if self.life.ending else why}")
        try:
            self._screen.look()
            if not (refusal := self.admit(typed)):
                self._screen.type(typed)
        except TmuxFailed as error:
            return Refuse(f"cannot send: {error}")
        return refusal
