"""Hearing every signal that can be caught, and learning whether the whole job got it.

All signals stay blocked in the relay, and one thread waits for them. So each is heard however busy
the other threads are, and a real fault or a broken pipe of our own never passes for the worker's.
"""

import signal
import threading
import time
from collections.abc import Callable

from watchrun.relay.pending import Pending
from watchrun.system.clock import now
from watchrun.system.witness import Witness

STOPS = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
# `timeout` and systemd signal one process and then its group, which a worker takes as one signal.
SAME_SIGNAL_WITHIN, SAME_TERM_WITHIN = 0.005, 0.025
_FIRST_QUEUED = getattr(signal, "SIGRTMIN", signal.NSIG)


class SignalListener(threading.Thread):
    """`on_arrival` is called at once, and says whether the signal may be the worker's.

    `on_signal` then gets it, with whether it was sent to the job, and when it came.
    """

    def __init__(
        self,
        witness: Witness | None,
        on_arrival: Callable[[int], bool],
        on_signal: Callable[[int, bool, float], None],
    ) -> None:
        super().__init__(daemon=True, name="signals")
        self._witness, self._on_arrival, self._on_signal = witness, on_arrival, on_signal
        self._pending = Pending()

    def run(self) -> None:
        while True:
            number = self._pending.wait()
            at, is_workers = now(), self._on_arrival(number)
            to_job = number != signal.SIGCHLD and self._went_to_job(number, is_workers)
            undone = number in STOPS and signal.SIGCONT in self._pending
            if is_workers and not undone:
                self._on_signal(number, to_job, at)

    def _went_to_job(self, number: int, is_workers: bool) -> bool:
        """A repeat that came meanwhile is then taken as part of the same signal."""
        if self._witness is None:
            return False
        time.sleep(SAME_TERM_WITHIN if number == signal.SIGTERM else SAME_SIGNAL_WITHIN)
        again = is_workers and number < _FIRST_QUEUED and number in self._pending
        to_job = self._witness.also_got(number)
        if to_job and again:
            self._pending.discard(number)
        return to_job
