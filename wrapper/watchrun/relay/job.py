"""Standing in for the worker as the shell's job: its signals, its keyboard and its window."""

import contextlib
import os
import signal
import time

from watchrun.core.lifecycle.inputs import Continued, Interrupted
from watchrun.core.messages import Deliver, Launched
from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.relay.keyboard import Keyboard
from watchrun.relay.link import KeeperLink
from watchrun.relay.signals import STOPS, SignalListener
from watchrun.relay.wiring import Wiring
from watchrun.runs.handover import Handover
from watchrun.system import family, terminal
from watchrun.system.clock import now
from watchrun.system.debug import suppress

DEFAULT_WINDOW = (30, 120)
SAME_EVENT_WITHIN = 0.3  # a hangup, or an `fg`, is learned of in two ways
STOP_MEMORY = 2.0
_ENDING = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
_OF_THE_LIFECYCLE = {*_ENDING, signal.SIGQUIT, signal.SIGTSTP}


class Job:
    """`told_to_end_at` is when the last TERM, INT or HUP came."""

    def __init__(
        self, handover: Handover, wiring: Wiring, keeper: KeeperLink, inbox: Inbox, journal: Journal
    ) -> None:
        self._outer, self._master = wiring.terminal, inbox.master
        self._keeper, self._inbox, self._journal = keeper, inbox, journal
        self._has_pty = handover.has_terminal
        self._ignored = handover.inherited.ignored_signals
        self._signals = SignalListener(handover.witness, self._on_arrival, self._on_signal)
        self._witness, self._stop_is_undone = handover.witness, False
        self._sent_by_us: set[int] = set()
        self._worker: int | None = None
        self._job_was_stopped, self._stop_heard_at = False, -STOP_MEMORY
        self._woken_at = self._hung_up_at = -SAME_EVENT_WITHIN
        self.told_to_end_at: float | None = None
        self.keyboard: Keyboard | None = None
        if self._outer is not None:
            self.keyboard = Keyboard(wiring, self._outer, inbox, journal, self._key, self._hangup)

    def start(self) -> None:
        if self.keyboard:
            self._follow_window()
            self.keyboard.reconsider()
            self.keyboard.start()
        else:
            self.set_window(terminal.pack_window(*DEFAULT_WINDOW))
        self._signals.start()

    def launched(self, launched: Launched) -> None:
        self._worker = launched.worker
        if self.keyboard:
            self.keyboard.launched = launched

    def leave_terminal(self) -> None:
        if self.keyboard:
            self.keyboard.leave()

    def _on_arrival(self, number: int) -> bool:
        if number == signal.SIGCHLD:
            _reap()
            return False
        if number in self._sent_by_us:
            self._sent_by_us.discard(number)
            return False
        if number == signal.SIGWINCH:
            return not self._follow_window()  # a new size makes the PTY send its own
        if number == signal.SIGCONT:
            self._sent_by_us -= STOPS  # the kernel has dropped any that were pending
            self._stop_is_undone = True
            self._retake_terminal()
            return now() - self._woken_at > SAME_EVENT_WITHIN
        if number == signal.SIGHUP and self._has_hung_up() and not self._is_first_hangup():
            return False
        self._announce(number)
        return True

    def _announce(self, number: int) -> None:
        """A signal that was ignored, as under nohup, is passed on but does not affect the run."""
        if number in _OF_THE_LIFECYCLE and number not in self._ignored:
            self._keeper.send(Interrupted(number))
            if number in _ENDING:
                self.told_to_end_at = now()

    def _on_signal(self, number: int, to_job: bool, at: float) -> None:
        to_job = to_job or (number == signal.SIGHUP and self._has_hung_up())
        if number in STOPS:
            self._stop_heard_at, self._job_was_stopped = at, to_job
            self._stop_is_undone = False
        self._keeper.send(Deliver(number, to_job, at))
        if number == signal.SIGCONT:
            self._keeper.send(Continued())

    def suspend(self) -> None:
        """Stop, as the worker has, until the shell says `fg` or `bg`.

        A stop that began on the PTY, by its Ctrl-Z or by an editor's own signal, was meant for the
        whole job. A script around us would otherwise wait for good, with no shell to return to.
        """
        from_outside = now() - self._stop_heard_at < STOP_MEMORY
        if self.keyboard:
            self.keyboard.withhold()
        if os.getpgrp() != os.getsid(0):
            self._stop(from_outside)
        elif self._job_was_stopped and not self._has_pty:
            # There is no job control, so only our keeper's presence let the signal stop anyone.
            os.kill(0, signal.SIGCONT)
        self._job_was_stopped, self._stop_heard_at = False, -STOP_MEMORY
        self._woken_at = now()
        self._retake_terminal()
        self._keeper.send(Continued())

    def _stop(self, from_outside: bool) -> None:
        """The stop is made pending first, so that a CONT at any moment after that cancels it."""
        previous = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        if self._has_pty and not from_outside:
            self._sent_by_us.add(signal.SIGTSTP)
            os.kill(0, signal.SIGTSTP)
        if (from_outside and self._job_was_continued()) or self._worker_was_continued():
            signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTSTP])
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
        signal.signal(signal.SIGTSTP, previous)

    def _job_was_continued(self) -> bool:
        """A script around us stops at once, so the shell may take `fg` before we have stopped.

        Our own stop has wiped out a CONT that we had not heard yet. The witness keeps its copy
        until we have, so it is asked first.
        """
        witness = self._witness if self._job_was_stopped else None
        return bool(witness and witness.has(signal.SIGCONT)) or self._stop_is_undone

    def _worker_was_continued(self) -> bool:
        """A worker in the job's group stops before we do, and `fg` can come in between."""
        worker = self._worker
        return not self._has_pty and bool(worker and family.is_running(worker))

    def set_window(self, packed: bytes) -> None:
        self._journal.resize(*terminal.unpack_window(packed))
        if self._has_pty:
            terminal.set_window(self._master, packed)

    def _follow_window(self) -> bool:
        """Says whether the size has changed."""
        if self._outer is not None:
            with suppress(OSError):
                before, packed = terminal.window(self._master), terminal.window(self._outer)
                self.set_window(packed)
                return packed != before
        return False

    def _retake_terminal(self) -> None:
        if self.keyboard:
            self.keyboard.retake()
        self._follow_window()

    def _key(self, number: int) -> None:
        """Without the prefix the terminal would signal the whole job: a script, or a pipeline.

        It would not if the worker is a shell that has put a job of its own in the foreground.
        """
        self._keeper.send(Interrupted(number))
        modes = terminal.modes(self._master)
        if number == signal.SIGTSTP or not modes or not terminal.sends_signals(modes):
            return
        in_job = self._outer is not None and terminal.foreground(self._outer) == os.getpgrp()
        if in_job and self.keyboard and not self.keyboard.has_jobs():
            self._sent_by_us.add(number)
            os.killpg(0, number)

    def _has_hung_up(self) -> bool:
        return self._outer is not None and terminal.modes(self._outer) is None

    def _is_first_hangup(self) -> bool:
        before, self._hung_up_at = self._hung_up_at, now()
        return now() - before > 2 * SAME_EVENT_WITHIN

    def _hangup(self) -> None:
        """The terminal has closed. A shell passes on its HUP, but there may be no shell."""
        time.sleep(SAME_EVENT_WITHIN)
        if self._is_first_hangup():
            self._announce(signal.SIGHUP)
            self._on_signal(signal.SIGHUP, True, now())
        self._inbox.put_end()


def _reap() -> None:
    """As a container's first process, the relay inherits every orphan."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
