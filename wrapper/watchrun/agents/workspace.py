"""The private folder in which a launch keeps the files that its agent is pointed at."""

import os
import shlex
import shutil
import sys
import time
from pathlib import Path

from watchrun.core.errors import UserError
from watchrun.runs.home import Home
from watchrun.system.debug import suppress

TABLE = "hooks.json"
SLACK = 86400.0  # a folder is made a little before its run


def folder_for(home: Home, session: str) -> Path:
    return home.path / "agents" / session


def hook_command(folder: Path) -> str:
    """It exits 0 whatever happens: Python exits 2 for a missing script, which means "block"."""
    script = Path(__file__).with_name("hook.py")
    words = (sys.executable, "-I", "-S", str(script), str(folder / TABLE))
    return f"{shlex.join(words)} 2>/dev/null || true"


def write(home: Home, folder: Path, files: dict[str, str]) -> None:
    try:
        with home.locked():
            folder.parent.mkdir(0o700, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            os.utime(folder)
            _prune(home, folder.parent)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(os.fsencode(content))
    except OSError as error:
        raise UserError(f"cannot write the agent's files in {folder}: {error.strerror}") from error


def _prune(home: Home, parent: Path) -> None:
    """A folder from well before the oldest run that is kept belongs to no run."""
    with suppress(OSError, UserError):
        runs = home.runs()
        oldest = runs[0].meta().started if runs else time.time()
        for folder in parent.iterdir():
            if folder.stat().st_mtime < oldest - SLACK:
                shutil.rmtree(folder, ignore_errors=True)
