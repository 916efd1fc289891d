"""Measuring a tree's memory against its cap."""

from collections.abc import Callable, Iterable

import psutil

from watchrun.system.debug import suppress
from watchrun.system.inspection.choose import footprints


def held_by(processes: Iterable[psutil.Process], cap: int) -> int:
    """Bytes in memory. Over `cap` the figure is exact, and below it may be too high.

    Resident sizes are cheap to read, but count a shared page once for each process that has it,
    so a pool of forks would seem many times its size. macOS keeps a better account of its own.
    """
    if footprint := footprints():
        return sum(_charged(footprint, process.pid) for process in processes)
    resident = {}
    for process in processes:
        with suppress(psutil.Error):  # it has exited
            resident[process] = process.memory_info().rss
    if (total := sum(resident.values())) <= cap:
        return total
    return sum(_share(process, size) for process, size in resident.items())


def _charged(footprint: Callable[[int], int], pid: int) -> int:
    with suppress(OSError):  # it has exited, or is another user's
        return footprint(pid)
    return 0


def _share(process: psutil.Process, resident: int) -> int:
    """Its own pages, and where the system can tell (Linux), its part of those that it shares."""
    try:
        memory = process.memory_full_info()
    except psutil.AccessDenied:
        return resident
    except psutil.Error:
        return 0
    return int(getattr(memory, "pss", memory.uss))
