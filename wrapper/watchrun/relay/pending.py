"""The signals that wait to be heard, whichever thread the kernel has left them with.

On macOS a blocked signal stays with the first thread, and `sigpending` shows a thread only its own.
`sigwait` looks at every thread there, the first one first, but it cannot be given a timeout. So the
caller sends itself another signal to wait for as well, and sees which of the two comes.
"""

import signal
import threading

from watchrun.system.inheritance import HEARD
from watchrun.system.platform import PLATFORM


class Pending:
    """For one thread, which is not the first."""

    def __init__(self) -> None:
        self._taken: list[int] = []  # from the kernel, in order to learn that they were there

    def wait(self) -> int:
        return self._taken.pop(0) if self._taken else signal.sigwait(HEARD)

    def __contains__(self, number: int) -> bool:
        if number in self._taken or number in signal.sigpending():
            return True
        if not PLATFORM.has_linux_calls and _take_if_pending(number):
            self._taken.append(number)
        return number in self._taken

    def discard(self, number: int) -> None:
        if number in self:
            self._taken.remove(number) if number in self._taken else signal.sigwait([number])


def _take_if_pending(number: int) -> bool:
    other = signal.SIGUSR1 if number == signal.SIGUSR2 else signal.SIGUSR2
    signal.pthread_kill(threading.get_ident(), other)
    if was_pending := signal.sigwait([number, other]) == number:
        signal.sigwait([other])
    return was_pending
