"""Which of a worker's descendants serve others too, and so are never paused or ended.

The first `tmux new` starts the server that all of the user's later sessions live in, and the first
`git commit -S` starts their GPG agent. Each is spared with everything below it.
"""

import os
import re
from collections.abc import Callable

import psutil

from watchrun.runs import sockets
from watchrun.system import family
from watchrun.system.debug import suppress

SERVERS = {"tmux", "screen", "zellij", "ssh-agent", "gpg-agent", "dirmngr", "keyboxd", "ssh"}
PANE_VARIABLES = ("TMUX", "STY", "ZELLIJ_SESSION_NAME")
_INTERPRETER = re.compile(r"(python|pypy|node|ruby|perl|bash|dash|zsh|sh)[\d.]*")


class Sparing:
    """`environment` is the worker's own. The worker itself is never spared."""

    def __init__(
        self, names: tuple[str, ...], environment: dict[str, str], worker: Callable[[], int | None]
    ) -> None:
        self._names = {os.path.basename(name).casefold() for name in names}
        self._environment, self._worker = environment, worker

    def divide(
        self, processes: list[psutil.Process]
    ) -> tuple[list[psutil.Process], list[psutil.Process]]:
        """The worker's own processes, and the topmost of those that are spared."""
        parents = {process.pid: parent_of(process) for process in processes}
        chosen = {p.pid for p in processes if self._is_spared(p, parents[p.pid] not in parents)}

        def is_below_one(pid: int) -> bool:
            for _ in parents:
                if (pid := parents.get(pid, 0)) in chosen or not pid:
                    break
            return pid in chosen

        tops = [p for p in processes if not (chosen and is_below_one(p.pid))]
        return [p for p in tops if p.pid not in chosen], [p for p in tops if p.pid in chosen]

    def _is_spared(self, process: psutil.Process, is_orphan: bool) -> bool:
        if process.pid == self._worker():
            return False
        with suppress(Exception):  # what cannot be looked at is taken for the worker's
            if self._names and not self._names.isdisjoint(_names(process)):
                return True
            left_session = os.getsid(process.pid) != os.getsid(0)
            return left_session and (
                _serves(process) or (is_orphan and self._is_from_pane(process))
            )
        return False

    def _is_from_pane(self, process: psutil.Process) -> bool:
        """An orphan of somebody's tmux pane comes to the keeper too, as the server did."""
        theirs = family.environment(process.pid)
        return any(
            theirs.get(key) not in (None, "", self._environment.get(key)) for key in PANE_VARIABLES
        )


def parent_of(process: psutil.Process) -> int:
    with suppress(Exception):
        return process.ppid()
    return 0


def _names(process: psutil.Process) -> set[str]:
    """What a person may call it: its name in `ps`, its program, or the script that it runs."""
    words = [os.path.basename(word).casefold() for word in process.cmdline() if word[:1] != "-"]
    runs_script = bool(words and _INTERPRETER.fullmatch(words[0]))
    return {process.name().casefold(), *words[: 2 if runs_script else 1]}


def _serves(process: psutil.Process) -> bool:
    """A server has a named socket. A client of the same name, or an `ssh -fN` tunnel, has none."""
    name, words = process.name().partition(":")[0].casefold(), process.cmdline()
    if words[:1] == ["SCREEN"]:  # it may serve through a FIFO
        return True
    if name in SERVERS:
        try:
            return bool(_socket_paths(process))
        except psutil.AccessDenied:  # an agent hides its descriptors even from its own user
            return True
    return os.getsid(process.pid) == process.pid and _serves_another_run(process, " ".join(words))


def _serves_another_run(process: psutil.Process, command: str) -> bool:
    """A detached run's relay, an adopted run's watcher, or a sender of notifications."""
    if command.startswith("watchrun: watcher") or " -m watchrun.notify.sender" in command:
        return True
    paths = _socket_paths(process) if "watchrun" in command else []
    return sockets.ATTACH in map(os.path.basename, paths)


def _socket_paths(process: psutil.Process) -> list[str]:
    return [str(found.laddr) for found in process.net_connections("unix") if found.laddr]
