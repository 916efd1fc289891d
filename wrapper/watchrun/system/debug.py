"""Errors that are swallowed on purpose. With WATCHRUN_DEBUG=1 each leaves a line in debug.log."""

import contextlib
import os
import re
import sys
import time
from types import FrameType, TracebackType

from watchrun.core.words.text import excerpt
from watchrun.system import paths

ENABLED = os.environ.get("WATCHRUN_DEBUG", "").strip().lower() in ("1", "true", "yes", "on")
FOLDER_VARIABLE = "WATCHRUN_DEBUG_FOLDER"  # how a run's helpers learn where its log is
LOG, MAX_SIZE = "debug.log", 4 << 20

_folder = os.environ.get(FOLDER_VARIABLE, "")


def log_into(folder: os.PathLike[str]) -> None:
    """Name the run's folder. A process that has no run logs into the state folder."""
    global _folder
    _folder = os.fspath(folder)


def helper_environment() -> dict[str, str]:
    return {FOLDER_VARIABLE: _folder} if ENABLED else {}


class suppress(contextlib.suppress):
    """`contextlib.suppress`, with a line in the log."""

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        if error is None or not super().__exit__(kind, error, traceback):
            return False
        if ENABLED:
            _log(error, sys._getframe(1))
        return True


def swallowed(error: BaseException) -> None:
    """For an `except` block that carries on without telling anybody."""
    if ENABLED:
        _log(error, sys._getframe(1))


def _log(error: BaseException, frame: FrameType) -> None:
    """Not through `logging`: it is slow to import, and holds a descriptor across our forks."""
    number = error.__traceback__.tb_lineno if error.__traceback__ else frame.f_lineno
    where = f"{frame.f_globals['__name__']}:{number}"
    what = excerpt(f"{type(error).__name__}: {error}", 500)
    line = f"{time.strftime('%Y-%m-%dT%H:%M:%S')} {os.getpid()} {where} {what}\n"
    with contextlib.suppress(OSError):
        path = f"{_folder}/{LOG}" if _folder else _log_in_state_folder()
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as log:
            log.write(line.encode())
            full = log.tell() > MAX_SIZE
        if full:
            os.replace(path, f"{path}.1")


def _log_in_state_folder() -> str:
    """That folder may be in use for other things, and have a debug.log that is not ours."""
    folder = paths.state_folder()
    is_free = all(_is_ours(f"{folder}/{name}") for name in (LOG, f"{LOG}.1"))
    return f"{folder}/{LOG}" if is_free else f"{folder}/watchrun-{LOG}"


def _is_ours(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path):
        return not os.path.lexists(path)
    with open(path, "rb") as log:
        return bool(re.match(rb"\S+ \d+ (watchrun[\w.]*|__main__):\d+ ", log.read(200)))
