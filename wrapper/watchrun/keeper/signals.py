"""Signals from outside, as the keeper meets them: its own, and those that the relay reports."""

import signal

from watchrun.core.lifecycle.inputs import Input, Interrupted, Signalled
from watchrun.core.lifecycle.state import HALTED
from watchrun.core.messages import Deliver
from watchrun.core.model import Phase
from watchrun.keeper.worker import Worker
from watchrun.runs.handover import Handover
from watchrun.system.clock import now
from watchrun.system.wakeup import SignalPipe

SAME_TERM_WITHIN = 0.5  # `pkill watchrun` sends one TERM to the relay and another to the keeper
_ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}


class Signals(SignalPipe):
    """`due_at` is when `overdue` has something to give."""

    def __init__(self, handover: Handover, worker: Worker) -> None:
        self._handover, self._worker = handover, worker
        super().__init__({signal.SIGCHLD, signal.SIGTERM})  # the rest stay blocked
        self._relay_term_at = -SAME_TERM_WITHIN
        self.due_at: float | None = None
        self._kill_at: float | None = None

    def take(self) -> list[int]:
        numbers = super().take()
        is_new = now() - self._relay_term_at > SAME_TERM_WITHIN
        if signal.SIGTERM in numbers and is_new and self.due_at is None:
            self.due_at = now() + SAME_TERM_WITHIN
        return numbers

    def overdue(self) -> list[Input]:
        """A TERM that came to the keeper alone."""
        if self._kill_at is not None and now() >= self._kill_at:
            self._worker.deliver(signal.SIGKILL, False, 0.0)
        if self.due_at is None or now() < self.due_at:
            return []
        self.due_at = None
        return [Signalled(signal.SIGTERM)]

    def deliver(self, message: Deliver, phase: Phase) -> None:
        if message.number == signal.SIGTERM:
            self._relay_term_at, self.due_at = now(), None
        if message.number == signal.SIGCONT and phase in (*HALTED, Phase.HELD):
            return  # the lifecycle decides whether the worker wakes
        self._worker.deliver(message.number, message.to_job, message.at)

    def before_exit(self) -> list[Input]:
        """A signal to the job can end the worker before the relay reports it.

        Read the relay after this, and both before the exit, or it would pass for a failure.
        """
        witness, guards = self._handover.witness, self._handover.launch.guards
        matters = guards.relaunches or guards.gate or guards.review
        if witness is None or self._handover.has_terminal or not matters:
            return []
        heeded = _ENDING - self._handover.inherited.ignored_signals
        return [Interrupted(number) for number in witness.pending() or () if number in heeded]

    def relay_lost(self) -> None:
        """The relay was killed. Without the prefix that KILL would have gone to the worker.

        A worker on the PTY is hung up on first, unless the whole job was killed.
        """
        witness = self._handover.witness
        whole_job = witness is not None and witness.pending() is None
        if whole_job or not self._handover.has_terminal:
            self._worker.deliver(signal.SIGKILL, whole_job, 0.0)
        elif witness:
            self._kill_at = now() + self._handover.launch.guards.kill_after
