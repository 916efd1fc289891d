"""Signals as something to `select` on."""

import os
import signal
from collections.abc import Iterable


class SignalPipe:
    def __init__(self, numbers: Iterable[int]) -> None:
        self._read, self._write = os.pipe()
        for fd in (self._read, self._write):
            os.set_blocking(fd, False)
        signal.set_wakeup_fd(self._write, warn_on_full_buffer=False)
        self._numbers = set(numbers)
        for number in self._numbers:
            self.catch(number)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, self._numbers)

    @staticmethod
    def catch(number: int) -> None:
        signal.signal(number, lambda *_: None)

    def fileno(self) -> int:
        return self._read

    def take(self) -> list[int]:
        try:
            return list(os.read(self._read, 4096))
        except BlockingIOError:
            return []
