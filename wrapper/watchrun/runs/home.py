"""The state folder: making a run in it, and finding one."""

import contextlib
import fcntl
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.model import Phase
from watchrun.core.policy import Launch
from watchrun.core.stored import FORMAT, Meta, Pids, Snapshot, terms_of
from watchrun.core.text import printable
from watchrun.runs.directory import Run
from watchrun.system import clock, inheritance, locales, paths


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

    def _entries(self) -> list[tuple[int, str]]:
        try:
            entries = [entry.partition("-") for entry in os.listdir(self.folder)]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise self._unusable(error) from error
        return sorted((int(n), name) for n, _, name in entries if n.isdecimal() and name)

    def _run(self, number: int, name: str) -> Run:
        return Run(self.folder / f"{number}-{name}")

    def runs(self) -> list[Run]:
        """Oldest first."""
        return [self._run(*entry) for entry in self._entries()]

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for _, name in reversed(self._entries())))

    def find(self, word: str) -> Run:
        """A name means its newest run. A number that is nobody's name is an id."""
        entries, spellings = self._entries(), (word, locales.as_typed(word))
        named = [entry for entry in entries if entry[1] in spellings]
        if found := named or [entry for entry in entries if str(entry[0]) == word]:
            return self._run(*found[-1])
        hint = did_you_mean(word, {name for _, name in entries}) or "; `watchrun status` lists them"
        raise NoSuchRun(f'no run named "{word}"{hint}')

    def by_id(self, number: int) -> Run:
        for entry in self._entries():
            if entry[0] == number:
                return self._run(*entry)
        raise NoSuchRun(f"no run has the id {number}")

    @contextlib.contextmanager
    def locked(self) -> Iterator[int]:
        """Make the folder if need be, and keep other launches out. Gives the counter file."""
        inheritance.loosen_umask()
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            found = self.path.stat()
            if found.st_uid != os.geteuid():
                raise UserError(
                    f"the state folder {self.path} belongs to another user;"
                    " set WATCHRUN_HOME to a folder of your own"
                )
            if found.st_mode & 0o077 and not found.st_mode & stat.S_ISVTX:  # /tmp stays shared
                self.path.chmod(found.st_mode & 0o700)
            self.folder.mkdir(0o700, exist_ok=True)
            counter = os.open(self.folder / ".counter", os.O_RDWR | os.O_CREAT, 0o600)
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
            namesakes = (self._run(*e) for e in reversed(entries) if e[1] == launch.name)
            if launch.name_is_explicit and any(run.is_held() for run in namesakes):
                raise UserError(
                    f'a live run is already named "{launch.name}";'
                    " stop it, or choose another --name"
                )
            last = os.pread(counter, 18, 0).strip()  # so that no id is used twice after a prune
            number = max(int(last) if last.isdigit() else 0, entries[-1][0] if entries else 0) + 1
            os.pwrite(counter, b"%-18d" % number, 0)
            draft = Run(self.folder / ".new")  # readers never see a half-made run
            draft.path.mkdir(0o700, exist_ok=True)
            lock = os.open(draft.path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = tuple(map(_storable, launch.command))
            started, origin = time.time(), clock.now()
            draft.store(Meta(FORMAT, number, launch.name, command, printable(cwd), started, origin,
                             launch.policy, launch.detach, terms_of(launch)))  # fmt: skip
            draft.store(Snapshot(clock.moment(), Phase.RUNNING, 0, 1, Pids()))
            draft.reserve_room()
            run = self._run(number, launch.name)
            draft.path.rename(run.path)
            return run, lock


def _storable(argument: str) -> str:
    return os.fsencode(argument).decode("utf-8", "replace")
