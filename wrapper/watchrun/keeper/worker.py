"""Starting a worker as the shell would have, and signalling it as the terminal would have."""

import errno
import functools
import os
import resource
import signal
import stat
from typing import NoReturn

from watchrun.core.exits import NOT_EXECUTABLE, NOT_FOUND
from watchrun.core.lifecycle.effects import Start
from watchrun.core.words.text import printable
from watchrun.keeper.helpers import Helpers
from watchrun.runs import nesting, sockets
from watchrun.runs.handover import CLOSED, ON_PTY, Handover, Program
from watchrun.system import family, inheritance, terminal
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.family import MARKER_VARIABLE
from watchrun.system.platform import PLATFORM

SHELL = "/bin/sh"
_FROM_THE_KEYBOARD = {signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP}


class Worker:
    """`pid` is set only while the process is our unreaped child, so it is never a stranger's.

    `group` is the process group that it starts in: the job's, or on the PTY one of its own.
    """

    def __init__(self, handover: Handover, helpers: Helpers) -> None:
        self._handover, self._helpers = handover, helpers
        self.pid: int | None = None
        self.group = 0
        self._started_at = 0.0
        self._leader: int | None = None
        self._witness = None if handover.has_terminal else handover.witness
        if self._witness and self._witness.pid:
            self._adopt(self._witness.pid)
        self._stdin_start: int | None = None
        stdin = handover.streams[0]
        if stdin >= 0 and stat.S_ISREG(os.fstat(stdin).st_mode):
            self._stdin_start = os.lseek(stdin, 0, os.SEEK_CUR)

    @functools.cached_property
    def _nothing(self) -> int:
        return os.open(os.devnull, os.O_RDONLY)

    def _adopt(self, pid: int) -> None:
        self._helpers.adopt(pid)
        nesting.announce(self._handover.run, pid)

    @property
    def marker(self) -> str:
        return f"{self._handover.listeners.folder}/{sockets.NOTIFY}"

    def start(
        self, attempt: int, how: Start, argv: tuple[str, ...], variables: dict[str, str],
        has_input: bool = False,
    ) -> None:  # fmt: skip
        """A worker that goes on runs the restart command, or else its program with `argv`.

        A conversation that is resumed `has_input` already, so it does not get a file on stdin
        again. Some programs read one from its start, wherever its offset is.
        """
        launch, program = self._handover.launch, self._handover.program
        environment = variables | {MARKER_VARIABLE: self.marker}
        if period := launch.policy.heartbeat:
            environment |= {"NOTIFY_SOCKET": self.marker, "WATCHDOG_USEC": str(round(period * 1e6))}
            environment.pop("WATCHDOG_PID", None)
        if (how.resumes or attempt > 1) and launch.restart_command and not how.anew:
            program = Program(SHELL, ("sh", "-c", launch.restart_command))
        elif argv:
            program = Program(program.path, argv)
        streams = list(self._handover.streams)
        if self._stdin_start is not None and has_input and not launch.restart_command:
            streams[0] = self._nothing
        elif self._stdin_start is not None and attempt > 1:
            os.lseek(streams[0], self._stdin_start, os.SEEK_SET)
        self.group = self._group_to_join()
        held, release = os.pipe()  # or a signal that it sends could seem older than it is
        before = signal.pthread_sigmask(signal.SIG_BLOCK, inheritance.CATCHABLE)
        try:
            if (pid := os.fork()) == 0:
                os.close(release)
                self._become(program, streams, environment, held)
            self._join_group(pid)
            self.pid, self._started_at = pid, now()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
            os.close(release)
            os.close(held)
        if self._handover.has_terminal:
            self.group = self.group or pid

    def _group_to_join(self) -> int:
        """0 if the worker leads one. A script's command does not, and only so can it `setsid`."""
        handover = self._handover
        if not handover.has_terminal:
            return handover.job
        if not handover.leads_job and self._leader not in self._helpers.pids:
            self._leader = _start_leader()
            if self._leader:
                self._adopt(self._leader)
        return self._leader or 0

    def _join_group(self, pid: int) -> None:
        if self.group or self._handover.has_terminal:
            with suppress(OSError):
                os.setpgid(pid, self.group)

    def _become(
        self, program: Program, streams: list[int], environment: dict[str, str], held: int
    ) -> NoReturn:
        inherited, status = self._handover.inherited, NOT_EXECUTABLE
        try:
            os.read(held, 1)
            take_foreground()
            for fd, source in enumerate(streams):
                if source == CLOSED:
                    os.close(fd)
                elif source != ON_PTY:
                    os.dup2(source, fd)
            for fd in inherited.descriptors:
                os.set_inheritable(fd, True)
            os.umask(inherited.umask)
            if inherited.open_files:
                resource.setrlimit(resource.RLIMIT_NOFILE, inherited.open_files)
            inheritance.restore_signals(inherited.ignored_signals, inherited.blocked_signals)
            try:
                os.execve(program.path, program.argv, environment)
            except OSError as error:
                if error.errno != errno.ENOEXEC:
                    raise
                os.execve(SHELL, ("sh", program.path, *program.argv[1:]), environment)
        except OSError as error:
            status = NOT_FOUND if error.errno == errno.ENOENT else NOT_EXECUTABLE
            lacks = status == NOT_FOUND and os.path.exists(program.path)
            why = "the interpreter on its #! line is missing" if lacks else error.strerror
            os.write(2, f"watchrun: {printable(program.argv[0])}: {why}\n".encode())
        finally:
            os._exit(status)

    def signal(self, number: int) -> None:
        """Send a signal that the lifecycle has decided on."""
        if self._handover.has_terminal:
            self.deliver(number, to_job=number != signal.SIGTERM, sent_at=now())
        elif self.pid and number != signal.SIGCONT:
            _kill(self.pid, number)
        elif self.pid and family.is_stopped(self.pid):  # or else `fg` has reached it already
            _kill_with_own_group(self.pid, number)

    def deliver(self, number: int, to_job: bool, sent_at: float) -> None:
        """Pass on a signal to those who would have got it without the prefix, and have not."""
        handover, pid = self._handover, self.pid
        if pid is None:
            return
        if not to_job:
            return _kill(pid, number)
        reached = self.group
        if handover.has_terminal:
            reached = (number in _FROM_THE_KEYBOARD and _foreground()) or self.group
            _kill(-reached, number)
        with suppress(OSError):
            if os.getpgid(pid) in (self.group, reached):
                if not handover.has_terminal and sent_at < self._started_at:
                    _kill(pid, number)
            elif handover.leads_job or number == signal.SIGTERM:
                # It has left the group. As the job's leader it could not have, and `timeout`
                # follows a TERM to its child with one to the group.
                _kill_with_own_group(pid, number)

    # A group that no shell controls is orphaned, but our children link it to a parent outside. When
    # an exit cuts the last link and any member is stopped, the kernel hangs up on the whole group,
    # the caller included. So the keeper goes back into the group whenever that could happen.

    def on_freeze(self, frozen: bool) -> None:
        """Before a pause and after it. On macOS going back in would itself cut a link."""
        if self._witness and self.group == os.getsid(0) != 0 and PLATFORM.has_linux_calls:
            with suppress(OSError):
                os.setpgid(0, self.group if frozen else 0)

    def tidy_up(self) -> None:
        """For the end of the run."""
        if self._witness:
            self._join_group(0)
            self._helpers.kill_and_wait(self._witness.pid, alone=True)
        self._helpers.kill_and_wait(self._leader, alone=True)


def _start_leader() -> int | None:
    """A process that only leads a group: `cat`, deaf to signals, on a pipe that ends with us."""
    source, _ = os.pipe()
    null = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    try:
        with suppress(OSError):
            return os.posix_spawn(
                "/bin/cat", ["cat"], {}, setpgroup=0, setsigmask=inheritance.CATCHABLE,
                file_actions=[(os.POSIX_SPAWN_DUP2, source, 0), *null],
            )  # fmt: skip
        return None
    finally:
        os.close(source)


def _kill(pid: int, number: int) -> None:
    with suppress(OSError):
        os.kill(pid, number)


def _kill_with_own_group(pid: int, number: int) -> None:
    with suppress(OSError):
        os.kill(-pid if os.getpgid(pid) == pid else pid, number)


def _foreground() -> int:
    """The group that the PTY's keys would signal, or 0 if it is none of the worker's."""
    return 0 if (group := terminal.foreground(0)) == os.getpgrp() else group


def take_foreground() -> None:
    """The keeper does so when a worker ends, or its own exit would hang up on what lingers."""
    if os.isatty(0):
        with suppress(OSError):
            os.tcsetpgrp(0, os.getpgrp())
