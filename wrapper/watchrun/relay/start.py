"""Starting a run: its directory, its sockets, the keeper, and then the relay."""

import contextlib
import errno
import os
import signal
import socket
import sys
from collections.abc import Callable
from typing import NoReturn

from watchrun.core.errors import UserError
from watchrun.core.exits import OWN_FAILURE
from watchrun.core.policy import Launch
from watchrun.relay import wiring as wirings
from watchrun.relay.spawn import KeeperMain, Spawned, spawn_keeper
from watchrun.runs import nesting, retention, sockets
from watchrun.runs.handover import Handover, Inherited, Program
from watchrun.runs.home import Home
from watchrun.system import debug, inheritance
from watchrun.system.debug import suppress
from watchrun.system.descriptors import to_null
from watchrun.system.service import Watchdog, is_main_process
from watchrun.system.startup import quick_imports
from watchrun.system.witness import Witness

LIMITS = "; are ulimit -u, -v and -n high enough?"


def start(launch: Launch, program: Program, home: Home, keeper_main: KeeperMain) -> NoReturn:
    inherited, closed = _inherit()
    watchdog = Watchdog({} if launch.detach else inherited.environment)
    run, lock = home.create(launch, _cwd())
    debug.log_into(run.path)
    try:
        if launch.guards.compares_files:
            from watchrun.relay.first_snapshot import take_first_snapshot

            take_first_snapshot(home, run)
        listeners = sockets.listen(run, attachable=launch.detach)
        on_launched = detach(run.name) if launch.detach else lambda: None
        wiring = wirings.plan(launch, closed, inherited.descriptors)
        ours, theirs = socket.socketpair()
        handover = Handover(
            launch, program, run, lock, listeners, theirs, inherited, wiring.streams,
            has_terminal=bool(wiring.on_terminal) or launch.pty or launch.detach,
            is_service=not launch.detach and is_main_process(),
            witness=None if launch.detach else Witness(),
            job=os.getpgrp(), leads_job=os.getpgrp() == os.getpid(),
        )  # fmt: skip
        inheritance.hold_signals()  # before any fork or thread
        spawned = spawn_keeper(handover, keeper_main)
    except OSError as error:
        retention.remove(home, run)
        hint = LIMITS if error.errno in (errno.EAGAIN, errno.EMFILE, errno.ENOMEM) else ""
        why = error.strerror or error
        raise UserError(f"cannot set up the run in {run.path}: {why}{hint}") from error
    witness = handover.witness
    nesting.announce(run, os.getpid(), spawned.keeper, witness.pid if witness else None)
    for each in (listeners.control, listeners.notify, theirs):
        each.close()
    for fd in {lock, *inherited.descriptors, *(fd for fd in wiring.streams if fd >= 0)}:
        os.close(fd)

    with quick_imports():  # the keeper loads its own modules meanwhile
        from watchrun.relay.link import KeeperLink
        from watchrun.relay.relay import Relay
    try:
        relay = Relay(handover, wiring, spawned.master, KeeperLink(ours), watchdog, on_launched)
        relay.start()
    except (OSError, RuntimeError) as error:
        _abandon(spawned)
        retention.remove(home, run)
        raise UserError(f"cannot start the relay: {error}{LIMITS}") from error
    status = relay.run()

    if witness:
        witness.end()
    relay.outputs.read_until_exit_of(spawned.keeper)
    if witness:
        witness.await_end()
    relay.outputs.leave_to_cat()
    sockets.remove(run, listeners.folder)
    retention.prune_if_due(home, ending=run)
    inheritance.exit_as(status)


def _inherit() -> tuple[Inherited, set[int]]:
    """Also gives those of the three streams that were closed."""
    descriptors = inheritance.open_descriptors()
    closed = {0, 1, 2} - descriptors
    for _ in closed:
        os.open(os.devnull, os.O_RDWR)  # takes the lowest free number
    inherited = Inherited(
        inheritance.environment(),
        inheritance.ignored_signals(),
        inheritance.blocked_signals(),
        frozenset(descriptors - {0, 1, 2}),
        inheritance.loosen_umask(),
        inheritance.make_room_beside(descriptors),
    )
    return inherited, closed


def _abandon(spawned: Spawned) -> None:
    with contextlib.suppress(ChildProcessError, ProcessLookupError):
        os.kill(spawned.keeper, signal.SIGKILL)
        os.close(spawned.master)
        os.waitpid(spawned.keeper, 0)


def _cwd() -> str:
    try:
        return os.getcwd()
    except OSError:  # removed while the shell stood in it
        return ""


def detach(name: str) -> Callable[[], None]:
    """Carry on in a new session. The first process exits once the worker has started."""
    started, starting = os.pipe()
    if os.fork():
        os.close(starting)
        if not os.read(started, 1):
            print(f'watchrun: "{name}" failed to start', file=sys.stderr, flush=True)
            os._exit(OWN_FAILURE)
        print(name, flush=True)
        os._exit(0)
    os.close(started)
    os.setsid()
    to_null(0, 1, 2)

    def release() -> None:
        with suppress(OSError):
            os.write(starting, b".")
        os.close(starting)

    return release
