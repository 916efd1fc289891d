"""Forking the keeper: onto a new PTY, or beside the relay when the worker gets no terminal."""

import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from watchrun.core.exits import OWN_FAILURE
from watchrun.runs.handover import Handover
from watchrun.system import descriptors
from watchrun.system.inheritance import open_descriptors
from watchrun.system.startup import quick_imports

KeeperMain = Callable[[Handover], NoReturn]


class Spawned(NamedTuple):
    """With no PTY, `master` is /dev/null: it has no output, and takes any keys."""

    keeper: int
    master: int
    holder: object = None  # pexpect hangs up on its child when this is collected


def spawn_keeper(handover: Handover, main: KeeperMain) -> Spawned:
    """The witness is the child of whichever of the two is in the job's session."""
    witness = handover.witness
    if witness and handover.has_terminal:
        witness.start()
        witness.close_its_ends()
    spawned = _on_pty(handover, main) if handover.has_terminal else _beside(handover, main)
    if witness:
        witness.keeper_line.close()
        witness.close_its_ends()
    return spawned


def _close_all_but(handover: Handover) -> None:
    for fd in open_descriptors() - handover.descriptors() - {0, 1, 2}:
        os.close(fd)


def _beside(handover: Handover, main: KeeperMain) -> Spawned:
    """The keeper leaves the job's group, so that it outlasts a STOP or a KILL to the job."""
    if pid := os.fork():
        return Spawned(pid, os.open(os.devnull, os.O_RDWR))
    try:
        _close_all_but(handover)
        descriptors.to_null(0, 1, 2)
        if witness := handover.witness:
            witness.start()
            witness.close_its_ends()
        if handover.job:
            os.setpgid(0, 0)
        main(handover)
    finally:
        os._exit(OWN_FAILURE)


def _on_pty(handover: Handover, main: KeeperMain) -> Spawned:
    """The keeper runs in pexpect's forked child and never reaches the exec that would follow.

    That spares every launch a second interpreter, and lets the two processes share their pages.
    """
    with quick_imports():
        import pexpect

    class Spawn(pexpect.spawn):  # type: ignore[type-arg]
        def _spawnpty(self, args: list[str], **options: Any) -> Any:
            keep = handover.descriptors()
            return super()._spawnpty(args, pass_fds=keep, **options)  # type: ignore[misc]

    def become_keeper() -> None:
        _close_all_but(handover)  # the pipe on which pexpect waits for the exec
        main(handover)

    child = Spawn(sys.executable, ["keeper"], preexec_fn=become_keeper)
    assert child.pid
    return Spawned(child.pid, child.child_fd, child)
