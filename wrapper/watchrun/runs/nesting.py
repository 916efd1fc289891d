"""A run inside a run. The outer one must judge the inner one's worker, and not its watchrun.

The inner run leaves a link to its directory beside the outer run's sockets, named for each of its
own processes, and passes on what its worker says.
"""

import os
import socket
from pathlib import Path
from typing import NamedTuple

from watchrun.core.model import Phase
from watchrun.core.words.text import excerpt
from watchrun.runs.directory import Run
from watchrun.runs.sockets import ATTACH, INNER, NOTIFY
from watchrun.system.debug import suppress
from watchrun.system.family import MARKER_VARIABLE

_AT_WORK = (Phase.RUNNING, Phase.CAPTURING, Phase.CONFIRMING, Phase.ENDED)


class Inner(NamedTuple):
    """`held` says why no progress can be expected, such as a pause of an inner run."""

    machinery: frozenset[int] = frozenset()
    held: str = ""


def announce(run: Run, *pids: int | None) -> None:
    """Tell the outer run, if there is one, that these processes are ours."""
    outer = os.environ.get(MARKER_VARIABLE, "")
    if os.path.basename(outer) == NOTIFY and os.path.exists(outer):
        for pid in filter(None, pids):
            with suppress(OSError):
                os.symlink(run.path, f"{os.path.dirname(outer)}/{INNER}{pid}")


def pass_up(datagram: bytes) -> None:
    """Without the inner prefix, the outer run would have heard this itself."""
    if outer := os.environ.get(MARKER_VARIABLE):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.setblocking(False)
            out.sendto(datagram, outer)


def inner_runs(run: Run) -> Inner:
    """The live runs inside this one, at any depth. The links of those that ended are removed."""
    machinery: set[int] = set()
    held, runs, seen = "", [(run, True)], {run.path}
    for outer, awaited in runs:
        for pid, inner in _links(outer):
            machinery.add(pid)
            if inner.path in seen:
                continue
            seen.add(inner.path)
            state = inner.snapshot()
            machinery.update(filter(None, [state.pids.supervisor]))
            matters = awaited and not os.path.exists(inner.socket(ATTACH))  # not if it is detached
            runs.append((inner, matters))
            if matters and state.phase not in _AT_WORK:
                held = f'its inner run "{excerpt(inner.name)}" is {_in_words(state.phase)}'
    return Inner(frozenset(machinery), held)


def _in_words(phase: Phase) -> str:
    halted = phase in (Phase.PAUSED, Phase.SUSPENDED, Phase.HELD)
    return "paused" if halted else f"in the phase {phase}"


def _links(run: Run) -> list[tuple[int, Run]]:
    found = []
    with suppress(OSError), os.scandir(os.path.dirname(run.socket(NOTIFY))) as entries:
        for entry in entries:
            if entry.name.startswith(INNER) and (pid := entry.name[len(INNER) :]).isdecimal():
                with suppress(OSError):
                    if (inner := Run(Path(os.readlink(entry)))).is_held():
                        found.append((int(pid), inner))
                    else:
                        os.unlink(entry)
    return found
