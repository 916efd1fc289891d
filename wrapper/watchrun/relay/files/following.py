"""Looking at the output files often enough, and at a bounded cost.

They are polled. That is the same on every platform and file system, and takes no inotify watch.
"""

import contextlib
import threading
import time
from collections.abc import Iterator

from watchrun.core.messages import Launched
from watchrun.relay.files.tail import Tail
from watchrun.relay.journal import Journal
from watchrun.relay.wiring import OutputFile
from watchrun.system.clock import now
from watchrun.system.debug import suppress

SOONEST, AT_REST, LATEST = 0.02, 0.1, 1.0
RESTS_AFTER = 1.0
BYTES_A_SECOND = 16 << 20
CPU_SHARE = 0.03  # counting a large tree's writes is dear


class Following(threading.Thread):
    """Set `launched` at each attempt. `unseen` says why a file cannot be followed."""

    def __init__(self, files: tuple[OutputFile, ...], journal: Journal) -> None:
        super().__init__(daemon=True, name="files")
        self._journal, self._lock = journal, threading.RLock()
        self._tails: list[Tail] = []
        self._due_at = self._changed_at = now()
        self.launched: Launched | None = None
        self.unseen = ""
        for file in files:
            try:
                self._tails.append(Tail(file, journal))
            except OSError as error:
                self.unseen = _unreadable(file.kind.name, error)
        self.inodes = tuple(tail.inode for tail in self._tails)

    def run(self) -> None:
        while self._tails:
            rests = now() - self._changed_at > RESTS_AFTER
            time.sleep(max(AT_REST if rests else SOONEST, self._due_at - now()))
            self.catch_up_if_due()

    def catch_up_if_due(self) -> None:
        if now() >= self._due_at and self._lock.acquire(blocking=False):
            try:
                self.catch_up()
            finally:
                self._lock.release()

    def catch_up(self) -> None:
        """Log all that has been written so far."""
        with self._lock:
            spent = time.thread_time()
            sizes = [size for tail in self._tails if (size := self._read(tail)) is not None]
            if sizes:
                self._journal.flush()
                pause = max(sum(sizes) / BYTES_A_SECOND, (time.thread_time() - spent) / CPU_SHARE)
                self._changed_at, self._due_at = now(), now() + min(pause, LATEST)

    def _read(self, tail: Tail) -> int | None:
        try:
            return tail.catch_up(self.launched) if self.launched else None
        except OSError as error:
            self.unseen = _unreadable(tail.kind.name, error)
            return None

    @contextlib.contextmanager
    def looking_away(self) -> Iterator[None]:
        """For watchrun's own words on a stderr that is one of the files."""
        with self._lock:
            self.catch_up()
            yield
            for tail in self._tails:
                with suppress(OSError):
                    tail.pass_over()

    def finish(self) -> None:
        """Log the last output, and nothing after it."""
        with self._lock:
            self.catch_up()
            for tail in self._tails:
                tail.backlog.log()
            self._journal.flush()
            self._tails = []


def _unreadable(stream: str, error: OSError) -> str:
    return f"its {stream.lower()} is a file that watchrun cannot read ({error.strerror})"
