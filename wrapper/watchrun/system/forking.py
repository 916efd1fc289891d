"""Running `python -m NAME` in a fork, which spares it Python's start and the shared imports."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from watchrun.system.debug import suppress
from watchrun.system.inheritance import (
    CATCHABLE,
    IGNORED_BY_PYTHON,
    open_descriptors,
    restore_signals,
)
from watchrun.system.title import set_title


def fork_package(name: str, arguments: Sequence[str], stdio: Sequence[int | None]) -> int:
    """For a process with one thread. `stdio` has descriptors above 2, or None for no stream.

    When it returns, the child leads a session and holds nothing else of its parent's.
    """
    child_is_ready, ready = os.pipe()  # the child closes it once it holds nothing of ours
    before = signal.pthread_sigmask(signal.SIG_BLOCK, CATCHABLE)
    with open(child_is_ready, "rb", buffering=0) as child:
        try:
            if (pid := os.fork()) == 0:
                _become(name, arguments, stdio, ready)
        finally:
            os.close(ready)
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        child.read()
    return pid


def _become(
    name: str, arguments: Sequence[str], stdio: Sequence[int | None], ready: int
) -> NoReturn:
    try:
        gc.freeze()  # a socket of the parent's, if collected, would close a number of ours
        os.setsid()
        # Or `pkill watchrun`, and `pkill -f` with the worker's words, would end it too.
        set_title(name, os.path.basename(sys.executable))
        signal.set_wakeup_fd(-1)
        restore_signals(IGNORED_BY_PYTHON, frozenset())
        null = os.open(os.devnull, os.O_RDWR)
        for fd, source in enumerate(stdio):
            os.dup2(null if source is None else source, fd)
        for fd in (*open_descriptors() - {0, 1, 2, ready}, ready):
            os.close(fd)
        sys.argv = [name, *arguments]
        importlib.import_module(f"{name}.__main__")
        os._exit(0)
    except BaseException:
        import traceback

        with suppress(OSError):
            os.write(2, traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(1)
