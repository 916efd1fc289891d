"""Starting a run: its directory, its sockets, the keeper, and then the relay."""

import contextlib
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
from watchrun.relay.link import KeeperLink
from watchrun.relay.relay import Relay
from watchrun.relay.spawn import KeeperOnPty
from watchrun.runs import retention, sockets
from watchrun.runs.handover import Handover, Inherited, Program
from watchrun.runs.home import Home
from watchrun.system import inheritance
from watchrun.system.service import Watchdog, is_main_process

KeeperMain = Callable[[Handover], NoReturn]


def start(launch: Launch, program: Program, home: Home, keeper_main: KeeperMain) -> NoReturn:
    descriptors = inheritance.open_descriptors()
    closed = {0, 1, 2} - descriptors
    for _ in closed:
        os.open(os.devnull, os.O_RDWR)  # takes the lowest free number
    inherited = Inherited(
        inheritance.environment(),
        inheritance.ignored_signals(),
        inheritance.blocked_signals(),
        frozenset(descriptors - {0, 1, 2}),
    )
    watchdog = Watchdog({} if launch.detach else inherited.environment)
    run, lock = home.create(launch, _cwd())
    try:
        listeners = sockets.listen(run, attachable=launch.detach)
    except OSError as error:
        retention.remove(home, run)
        raise UserError(f"cannot make the run's sockets in {run.path}: {error}") from error
    on_launched = _detach(run.name) if launch.detach else lambda: None
    wiring = wirings.plan(launch, closed)
    ours, theirs = socket.socketpair()
    has_terminal = wiring.terminal is not None or launch.pty or launch.detach
    handover = Handover(
        launch, program, run, lock, listeners, theirs, inherited, wiring.streams, has_terminal,
        is_service=not launch.detach and is_main_process(),
    )  # fmt: skip

    signal.pthread_sigmask(signal.SIG_BLOCK, inheritance.CATCHABLE)  # until each has its handlers
    try:
        keeper = KeeperOnPty(handover.descriptors(), lambda: keeper_main(handover))
    except OSError as error:
        retention.remove(home, run)
        raise UserError(f"cannot make a pseudo-terminal: {error}") from error
    for each in (listeners.control, listeners.notify, theirs):
        each.close()
    for fd in {lock, *inherited.descriptors, *(fd for fd in wiring.streams if fd >= 0)}:
        os.close(fd)
    relay = Relay(handover, wiring, keeper.child_fd, KeeperLink(ours), watchdog, on_launched)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, inheritance.CATCHABLE - inherited.blocked_signals)

    status = relay.run()
    with contextlib.suppress(ChildProcessError):
        os.waitpid(keeper.pid or -1, 0)
    relay.outputs.leave_to_cat()
    sockets.remove(run, listeners.folder)
    retention.prune_if_due(home)
    inheritance.exit_as(status)


def _cwd() -> str:
    try:
        return os.getcwd()
    except OSError:  # removed while the shell stood in it
        return ""


def _detach(name: str) -> Callable[[], None]:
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
    null = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(null, fd)
    os.close(null)

    def release() -> None:
        with contextlib.suppress(OSError):
            os.write(starting, b".")
        os.close(starting)

    return release
