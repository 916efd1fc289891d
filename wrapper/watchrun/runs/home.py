"""The state folder: making a run in it, and finding one.

It may hold the user's own things too, so whatever is overwritten here has `watchrun` in its name.
"""

import contextlib
import fcntl
import os
import stat
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.model import Phase
from watchrun.core.policy import Launch
from watchrun.core.stored.files import FORMAT, Meta, Pids, Snapshot, terms_of
from watchrun.core.words.text import printable
from watchrun.runs import ownership
from watchrun.runs.directory import Run
from watchrun.system import clock, inheritance, locales, paths

COUNTER, DRAFT = ".watchrun-counter", ".watchrun-new"
COUNTER_WIDTH = 18
_Entry = tuple[int, str]  # the id and the name in a folder's name


class NoSuchRun(UserError):
    pass


class Home:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or paths.state_folder()
        self.folder = self.path / "runs"

    def _unusable(self, error: OSError) -> UserError:
        return UserError(
            f"cannot use the state folder {self.path}: {error.strerror};"
            " set WATCHRUN_HOME to a folder that you can write to"
        )

    def _entries(self) -> list[_Entry]:
        """Whatever is named like a run, highest id first."""
        try:
            names = os.listdir(self.folder)
        except FileNotFoundError:
            return []
        except OSError as error:
            raise self._unusable(error) from error
        split = (name.partition("-") for name in names)
        found = ((int(n), name) for n, _, name in split if name and _is_id(n))
        return sorted(found, reverse=True)

    def _run(self, number: int, name: str) -> Run:
        return Run(self.folder / f"{number}-{name}")

    def _runs_among(self, entries: Iterable[_Entry]) -> Iterator[Run]:
        """Lazy, since telling a run from a stranger's folder takes a read."""
        for number, name in entries:
            if ownership.is_run(f"{self.folder}/{number}-{name}"):
                yield self._run(number, name)

    def runs(self) -> list[Run]:
        """Oldest first."""
        return list(self._runs_among(reversed(self._entries())))

    def names(self) -> list[str]:
        return list(dict.fromkeys(run.name for run in reversed(self.runs())))

    def find(self, word: str) -> Run:
        """A name means its newest run. A number that is nobody's name is an id."""
        entries, spellings = self._entries(), (word, locales.as_typed(word))
        named = [entry for entry in entries if entry[1] in spellings]
        numbered = [entry for entry in entries if str(entry[0]) == word]
        if found := next(self._runs_among(named + numbered), None):
            return found
        hint = did_you_mean(word, set(self.names())) or "; `watchrun status` lists them"
        raise NoSuchRun(f'no run named "{word}"{hint}')

    def by_id(self, number: int) -> Run:
        if found := next(self._runs_among(e for e in self._entries() if e[0] == number), None):
            return found
        raise NoSuchRun(f"no run has the id {number}")

    @contextlib.contextmanager
    def locked(self) -> Iterator[int]:
        """Make the folder if need be, and keep other launches out. Gives the counter file."""
        inheritance.loosen_umask()
        try:
            mode = _own_folder(self.path).st_mode
            # A folder that is in use keeps the mode that its owner chose, and /tmp stays shared.
            if mode & 0o077 and not mode & stat.S_ISVTX and not os.listdir(self.path):
                self.path.chmod(mode & 0o700)
            _own_folder(self.folder)
            counter = os.open(self.folder / COUNTER, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(counter, fcntl.LOCK_EX)
                yield counter
            finally:
                os.close(counter)
        except OSError as error:
            raise self._unusable(error) from error

    def create(self, launch: Launch, cwd: str) -> tuple[Run, int]:
        """A new run, and the descriptor whose lock says that it lives."""
        with self.locked() as counter:
            entries = self._entries()
            number = self._last_id(counter, entries) + 1
            while (number, launch.name) in entries:  # a stranger's folder
                number += 1
            meta = Meta(
                FORMAT, number, launch.name, tuple(map(_storable, launch.command)), printable(cwd),
                time.time(), clock.now(), launch.policy, launch.detach, terms_of(launch),
                rerun_of=launch.rerun_of,
            )  # fmt: skip
            if launch.rerun_of:
                from watchrun.runs import copies  # psutil is slow to load

                copies.refuse_beside_a_copy(meta, self._runs_among(entries))
            namesakes = self._runs_among(entry for entry in entries if entry[1] == launch.name)
            if launch.name_is_explicit and any(run.is_held() for run in namesakes):
                raise UserError(
                    f'a live run is already named "{launch.name}";'
                    " stop it, or choose another --name"
                )
            os.pwrite(counter, b"%-*d" % (COUNTER_WIDTH, number), 0)
            return self._make(meta)

    def _last_id(self, counter: int, entries: list[_Entry]) -> int:
        """The counter keeps an id from being used twice after a prune."""
        stored = os.pread(counter, COUNTER_WIDTH, 0) or self._format_2_counter()
        last = int(stored) if stored.strip().isdigit() else 0
        later = self._runs_among(entry for entry in entries if entry[0] > last)
        return next((run.id for run in later), last)

    def _format_2_counter(self) -> bytes:
        """Its padding tells it from a stranger's file of that name."""
        path = self.folder / ".counter"
        with contextlib.suppress(OSError):
            if path.stat().st_size == COUNTER_WIDTH and (data := path.read_bytes())[-1:] == b" ":
                return data
        return b""

    def _make(self, meta: Meta) -> tuple[Run, int]:
        run = self._run(meta.id, meta.name)
        draft = Run(self.folder / DRAFT)  # readers never see a half-made run
        draft.path.mkdir(0o700, exist_ok=True)
        lock = os.open(draft.path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(lock, fcntl.LOCK_EX)
        draft.replace(ownership.MARK, os.fsencode(run.path.name))
        draft.store(meta)
        draft.store(Snapshot(clock.moment(), Phase.RUNNING, 0, 1, Pids()))
        draft.reserve_room()
        draft.path.rename(run.path)
        return run, lock


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdecimal() and not text.startswith("0")


def _own_folder(folder: Path) -> os.stat_result:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    found = folder.stat()
    if found.st_uid != os.geteuid():
        raise UserError(
            f"the state folder {folder} belongs to another user;"
            " set WATCHRUN_HOME to a folder of your own"
        )
    return found


def _storable(argument: str) -> str:
    return os.fsencode(argument).decode("utf-8", "replace")
