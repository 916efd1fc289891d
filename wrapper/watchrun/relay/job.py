"""Standing in for the worker as the shell's job: its signals, its keyboard and its window."""

import contextlib
import os
import signal

from watchrun.core.lifecycle.state import Continued, Interrupted, Signalled
from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.relay.keyboard import Keyboard
from watchrun.relay.link import KeeperLink
from watchrun.relay.wiring import Wiring
from watchrun.system import terminal
from watchrun.system.wakeup import SignalPipe

FORWARDED = {
    signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2,
    signal.SIGALRM, signal.SIGTSTP,
}  # fmt: skip
DEFAULT_WINDOW = (30, 120)


class Job:
    def __init__(
        self,
        wiring: Wiring,
        ignored: frozenset[int],
        keeper: KeeperLink,
        inbox: Inbox,
        journal: Journal,
    ) -> None:
        self._outer, self._master = wiring.terminal, inbox.master
        self._keeper, self._inbox, self._journal = keeper, inbox, journal
        own = {signal.SIGWINCH, signal.SIGCONT, signal.SIGCHLD}
        self.signals = SignalPipe(own | FORWARDED - ignored)
        self._echoed: list[int] = []
        self.keyboard: Keyboard | None = None
        if (outer := self._outer) is None:
            return
        # In the background, the modes out there are those of the shell's line editor.
        if terminal.in_foreground(outer) and (modes := terminal.modes(outer)):
            terminal.set_modes(self._master, modes)
        self.keyboard = Keyboard(
            outer, wiring.exclusive, inbox, journal, self._signal_key, self._hangup
        )

    def start(self) -> None:
        if self.keyboard:
            self._follow_window()
            self.keyboard.reconsider()
            self.keyboard.start()
        else:
            self.set_window(terminal.pack_window(*DEFAULT_WINDOW))

    def give_back_terminal(self) -> None:
        if self.keyboard:
            self.keyboard.withhold()

    def handle_signals(self) -> None:
        for number in self.signals.take():
            if number == signal.SIGWINCH:
                self._follow_window()
            elif number == signal.SIGCONT:
                self._retake_terminal()
            elif number == signal.SIGCHLD:
                _reap()
            elif number in self._echoed:
                self._echoed.remove(number)
            else:
                self._keeper.send(Signalled(number))

    def told_to_end(self) -> bool:
        """For when there is no worker left to pass a signal to."""
        return bool(set(self.signals.take()) & {signal.SIGTERM, signal.SIGINT, signal.SIGHUP})

    def suspend(self) -> None:
        """Stop, as the worker has, until the shell says `fg` or `bg`."""
        typed = self.keyboard is not None and self.keyboard.taken
        self.give_back_terminal()
        previous = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.kill(0 if typed else os.getpid(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, previous)
        self._retake_terminal()
        self._keeper.send(Continued())

    def set_window(self, packed: bytes) -> None:
        self._journal.resize(*terminal.unpack_window(packed))
        terminal.set_window(self._master, packed)

    def _follow_window(self) -> None:
        if self._outer is not None:
            with contextlib.suppress(OSError):
                self.set_window(terminal.window(self._outer))

    def _retake_terminal(self) -> None:
        if self.keyboard:
            self.keyboard.retake()
        self._follow_window()

    def _signal_key(self, number: int) -> None:
        """Without the prefix the terminal would signal the whole job: a script, or a pipeline."""
        self._keeper.send(Interrupted(number))
        modes, outer = terminal.modes(self._master), self._outer
        with contextlib.suppress(OSError):
            in_job = outer is not None and os.tcgetpgrp(outer) == os.getpgrp()
            if in_job and number != signal.SIGTSTP and modes and terminal.sends_signals(modes):
                self._echoed.append(number)
                os.killpg(0, number)

    def _hangup(self) -> None:
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            self._keeper.send(Signalled(signal.SIGHUP))
        self._inbox.put_end()


def _reap() -> None:
    """As a container's first process, the relay inherits every orphan."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
