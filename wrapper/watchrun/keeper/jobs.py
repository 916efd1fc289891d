"""Surveying what a worker has going on in the background, once its turn has ended."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

import psutil

from watchrun.core.lifecycle.inputs import Job, Surveyed
from watchrun.core.stored.samples import On
from watchrun.core.words.text import excerpt
from watchrun.keeper.sparing import parent_of
from watchrun.system import readers
from watchrun.system.clock import now
from watchrun.system.descriptors import links_of
from watchrun.system.inspection import arguments, threads

EVENT_SIZE = 8  # an event loop wakes itself with writes of so many bytes
STALE_AFTER = 5.0


class _Reading(NamedTuple):
    """`written` changes with any write but an event loop's own."""

    parent: int
    name: str
    cpu: float
    written: int
    serves: bool
    sleeps: bool


class Surveyor:
    """A job is a process that is not the agent's own, with all that is below it."""

    def __init__(self) -> None:
        self._last: dict[int, _Reading] = {}
        self._at = -STALE_AFTER

    def survey(self, processes: Iterable[psutil.Process], takers: Iterable[int]) -> Surveyed:
        """`takers` wait for keys, so they and those above them are the agent itself."""
        found = {each.pid: reading for each in processes if (reading := _read(each))}
        span, stirred = now() - self._at, _written(found) != _written(self._last)
        last = self._last if span < STALE_AFTER else {}
        self._last, self._at = found, now()
        own = {above for pid in takers for above in _lineage(pid, found)}
        members: dict[int, list[int]] = {}
        for pid in found.keys() - own:
            top = [above for above in _lineage(pid, found) if above not in own][-1]
            members.setdefault(top, []).append(pid)

        def has_moved(pid: int) -> bool:
            return found[pid].written != last[pid].written if pid in last else not found[pid].sleeps

        jobs = []
        for top, pids in sorted(members.items()):
            spent = {pid: found[pid].cpu - last.get(pid, found[pid]).cpu for pid in pids}
            busiest = max(pids, key=lambda pid: (spent[pid], pid == top))
            writes = top in last and any(map(has_moved, pids))
            jobs.append(
                Job(
                    top, found[busiest].name, sum(spent.values()) / max(span, 1.0),
                    moved=writes and not _awaits_requests(top, pids), lasts=top in last,
                    serves=any(found[pid].serves for pid in pids),
                    sleeps=any(found[pid].sleeps for pid in pids),
                )
            )  # fmt: skip
        return Surveyed(tuple(jobs), stirred)


def _awaits_requests(top: int, members: list[int]) -> bool:
    """As an MCP server does, on a line from the agent. What it writes meanwhile is only its log."""
    line = links_of(top).get("0", "")
    if not line.startswith(("pipe:", "socket:")):
        return False
    return any(_reads_stdin(pid) for pid in members if links_of(pid).get("0") == line)


def _reads_stdin(pid: int) -> bool:
    waits = readers.waits_of(pid)
    reads = (task for task, wait in waits.items() if threads.kind_of(wait) is On.EMPTY_PIPE)
    is_blocked = any((arguments.read(pid, task) or ())[:1] == (0,) for task in reads)
    return is_blocked or readers.epoll_watches(pid, {"0"})


def _written(found: dict[int, _Reading]) -> dict[int, int]:
    return {pid: reading.written for pid, reading in found.items()}


def _lineage(pid: int, found: dict[int, _Reading]) -> list[int]:
    line: list[int] = []
    while pid in found and pid not in line:
        line.append(pid)
        pid = found[pid].parent
    return line


def _read(process: psutil.Process) -> _Reading | None:
    """What is hidden, as by a set-uid program or by macOS, counts as nothing."""
    name, cpu, written, listens = "", 0.0, 0, False
    with contextlib.suppress(psutil.Error, AttributeError), process.oneshot():
        name, cpu = excerpt(process.name(), 24), sum(process.cpu_times()[:4])
        listens = any(each.status == psutil.CONN_LISTEN for each in process.net_connections("tcp"))
        counters = getattr(process, "io_counters")()  # noqa: B009 (macOS has none)
        written = counters.write_chars - EVENT_SIZE * counters.write_count
    watches = "anon_inode:inotify" in links_of(process.pid).values()
    sleeps = name == "sleep" or threads.kind_of(threads.channel(f"/proc/{process.pid}")) is On.SLEEP
    return (
        _Reading(parent_of(process), name, cpu, written, listens or watches, sleeps)
        if name
        else None
    )
