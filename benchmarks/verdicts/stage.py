"""What the harness gives to one worker."""

import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn


@dataclass(frozen=True)
class Stage:
    root: Path
    url: str  # of a mock that serves this worker alone, from outside its process tree

    @property
    def folder(self) -> Path:
        """The worker's current folder."""
        return self.root / "project"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def onset_file(self) -> Path:
        """A program that cannot call `onset` creates this."""
        return self.root / "onset"

    def onset(self) -> None:
        """Mark that the truth holds from now on. Only the first mark counts."""
        with contextlib.suppress(FileExistsError):
            self.onset_file.touch(exist_ok=False)

    def onset_time(self) -> float | None:
        try:
            return self.onset_file.stat().st_mtime
        except FileNotFoundError:
            return None

    def become(self, *command: str, **variables: str) -> NoReturn:
        """Replace this process with a real tool, so that no Python stays in the tree."""
        # Python ignores SIGPIPE, and exec would hand that on.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvpe(command[0], command, os.environ | variables)
