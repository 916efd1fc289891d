"""Queued notifications on disk, so that they outlast their sender, as at a reboot.

No URL is stored. A file has the fingerprint of its URL in its name, so only a sender that has been
given that very URL takes it over. The sender that answers for a file keeps it locked.
"""

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from watchrun.core.errors import UserError
from watchrun.notify.outbox import PATIENCE, Waiting
from watchrun.notify.unsent import FOLDER, abandoned
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system.debug import suppress

LAST_NEWS_KEEPS = 86400.0
HASH_ROUNDS = 20_000  # a URL may be short enough to guess


def fingerprint(secret: str) -> str:
    text, salt = secret.encode(errors="replace"), b"watchrun %d" % os.getuid()
    return hashlib.pbkdf2_hmac("sha256", text, salt, HASH_ROUNDS, 16).hex()


def still_news(found: Iterable[Waiting], wall: float) -> list[Waiting]:
    """Oldest first, and each once. Only a run's last notification outlasts the usual patience."""
    once = {each.notification.event: each for each in found}
    dated = sorted(once, key=lambda event: event.time)
    last = {event.id: event for event in dated}
    return [
        once[event]
        for event in dated
        if wall - datetime.fromisoformat(event.time).timestamp()
        <= (LAST_NEWS_KEEPS if event is last[event.id] else PATIENCE)
    ]


def stored_in(path: Path) -> list[Waiting]:
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode(path.read_bytes(), type=list[Waiting])
    return []


def remove_expired(home: Path) -> None:
    for path, lock in abandoned(home):
        with suppress(OSError):
            if time.time() - os.fstat(lock).st_mtime > LAST_NEWS_KEEPS:
                path.unlink()


class Spool:
    """One sender's file for one URL. A disk that fails costs only the survival."""

    def __init__(self, run: Run, url: str) -> None:
        self._run, self._home = run, Home(run.path.parent.parent)
        self._prefix = fingerprint(url)
        self._path = self._home.path / FOLDER / f"{self._prefix}.{os.urandom(8).hex()}"
        self._lock: int | None = None
        self._stored = b"[]"

    def take_over(self) -> list[Waiting]:
        """What earlier senders left for this URL. Another live run's is left to its own keeper."""
        taken: list[Waiting] = []
        for path, _ in abandoned(self._home.path, self._prefix):
            found = [*self._with_runs(stored_in(path))]
            if not any(run.path != self._run.path and run.is_held() for _, run in found):
                with suppress(OSError, ValueError):
                    taken = still_news([*taken, *(each for each, _ in found)], time.time())
                    self.store(taken)
                    path.unlink()
        return taken

    def _with_runs(self, found: list[Waiting]) -> Iterator[tuple[Waiting, Run]]:
        for each in found:
            with suppress(UserError):  # it has been removed
                yield each, self._home.by_id(each.notification.event.id)

    def store(self, waiting: Iterable[Waiting]) -> None:
        if (data := msgspec.json.encode(list(waiting))) == self._stored:
            return
        self._stored, before, self._lock = data, self._lock, None
        with suppress(OSError):
            if data != b"[]":
                self._lock = self._write(data)
        with suppress(OSError):
            if self._lock is None:  # an outdated file would have something sent twice
                self._path.unlink(missing_ok=True)
            _sync(self._path.parent)
        if before is not None:
            os.close(before)

    def _write(self, data: bytes) -> int:
        self._path.parent.mkdir(0o700, exist_ok=True)
        draft = self._path.with_name(f"draft.{os.urandom(8).hex()}")
        with contextlib.ExitStack() as undo:
            fd = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            undo.callback(os.close, fd)
            undo.callback(draft.unlink)
            fcntl.flock(fd, fcntl.LOCK_EX)
            with open(fd, "wb", closefd=False) as file:
                file.write(data)
            os.fsync(fd)
            draft.replace(self._path)
            undo.pop_all()
        return fd


def _sync(folder: Path) -> None:
    fd = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)
