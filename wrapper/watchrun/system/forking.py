"""Running `python -P -m NAME` in a fork, which spares it Python's start and the shared imports."""

import contextlib
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from watchrun.system.inheritance import (
    CATCHABLE,
    IGNORED_BY_PYTHON,
    open_descriptors,
    restore_signals,
)
from watchrun.system.platform import LINUX

SAFE = LINUX  # macOS's system libraries may crash in a fork that does not exec


def fork_package(name: str, arguments: Sequence[str], stdio: Sequence[int | None]) -> int:
    """For a process with one thread. `stdio` has descriptors above 2, or None for no stream.

    When it returns, the child leads a session and holds nothing else of its parent's.
    """
    parted, parting = os.pipe()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, CATCHABLE)
    with open(parted, "rb", buffering=0) as child:
        try:
            if (pid := os.fork()) == 0:
                _become(name, arguments, stdio, parting)
        finally:
            os.close(parting)
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        child.read()
    return pid


def _become(
    name: str, arguments: Sequence[str], stdio: Sequence[int | None], parting: int
) -> NoReturn:
    try:
        gc.freeze()  # a socket of the parent's, if collected, would close a number of ours
        os.setsid()
        _rename(name)
        signal.set_wakeup_fd(-1)
        restore_signals(IGNORED_BY_PYTHON, frozenset())
        null = os.open(os.devnull, os.O_RDWR)
        for fd, source in enumerate(stdio):
            os.dup2(null if source is None else source, fd)
        for fd in (*open_descriptors() - {0, 1, 2, parting}, parting):
            os.close(fd)
        if not sys.flags.safe_path:
            del sys.path[0]
        sys.argv = [name, *arguments]
        _import_with_room(f"{name}.__main__")
        os._exit(0)
    except BaseException:
        import traceback

        with contextlib.suppress(OSError):
            os.write(2, traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(1)


def _rename(name: str) -> None:
    """Or `pkill watchrun`, and `pkill -f` with the worker's words, would strike it too."""
    with contextlib.suppress(OSError):
        Path("/proc/self/comm").write_bytes(os.fsencode(os.path.basename(sys.executable)))
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
        start, end = map(int, after_name[45:47])  # arg_start and arg_end in proc_pid_stat(5)
        with open("/proc/self/mem", "r+b", buffering=0) as memory:
            memory.seek(start)
            memory.write(name.encode()[: end - start - 1].ljust(end - start, b"\0"))


def _import_with_room(name: str) -> None:
    """CPython keeps frames in chunks of 16 kB, and maps a new one at each call across an edge
    (gh-142183). On top of the parent's frames that edge falls in busy code, which then takes five
    times as long. One outsized frame opens a chunk with as much room again behind it.
    """
    code = compile("import_module(name)", __file__, "eval").replace(co_stacksize=1 << 13)
    eval(code, {"import_module": importlib.import_module, "name": name})
