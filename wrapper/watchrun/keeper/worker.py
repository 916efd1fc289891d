"""Starting a worker as the shell would have, and signalling it as the terminal would have."""

import contextlib
import errno
import os
import signal
import stat
from typing import NoReturn

from watchrun.core.exits import NOT_EXECUTABLE, NOT_FOUND
from watchrun.core.text import printable
from watchrun.runs import sockets
from watchrun.runs.handover import CLOSED, ON_PTY, Handover, Program
from watchrun.system import inheritance
from watchrun.system.family import MARKER_VARIABLE

SHELL = "/bin/sh"
_FOR_THE_GROUP = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGCONT}


class Worker:
    """`pid` is set only while the process is our unreaped child, so it is never a stranger's."""

    def __init__(self, handover: Handover) -> None:
        self._handover = handover
        self.pid: int | None = None
        self.group = 0
        self._stdin_start: int | None = None
        stdin = handover.streams[0]
        if stdin >= 0 and stat.S_ISREG(os.fstat(stdin).st_mode):
            self._stdin_start = os.lseek(stdin, 0, os.SEEK_CUR)

    def environment(self, attempt: int) -> dict[str, str]:
        """What the worker, its gate and its alert command have in common."""
        run = self._handover.run
        about = {"WATCHRUN_NAME": run.name, "WATCHRUN_ID": str(run.id)}
        return self._handover.inherited.environment | about | {"WATCHRUN_ATTEMPT": str(attempt)}

    @property
    def marker(self) -> str:
        return f"{self._handover.listeners.folder}/{sockets.NOTIFY}"

    def start(
        self,
        attempt: int,
        resumes: bool = False,
        argv: tuple[str, ...] = (),
        variables: dict[str, str] | None = None,
    ) -> None:
        """A worker that `resumes` runs the restart command, or else its program with `argv`."""
        launch, program = self._handover.launch, self._handover.program
        environment = self.environment(attempt) | (variables or {}) | {MARKER_VARIABLE: self.marker}
        if period := launch.policy.heartbeat:
            environment |= {"NOTIFY_SOCKET": self.marker, "WATCHDOG_USEC": str(round(period * 1e6))}
            environment.pop("WATCHDOG_PID", None)
        if (resumes or attempt > 1) and launch.restart_command:
            program = Program(SHELL, ("sh", "-c", launch.restart_command))
        elif argv:
            program = Program(program.path, argv)
        if attempt > 1 and self._stdin_start is not None:
            os.lseek(self._handover.streams[0], self._stdin_start, os.SEEK_SET)
        before = signal.pthread_sigmask(signal.SIG_BLOCK, inheritance.CATCHABLE)
        try:
            if (pid := os.fork()) == 0:
                self._become(program, environment)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        with contextlib.suppress(OSError):  # whichever of the two comes first
            os.setpgid(pid, pid)
        self.pid = self.group = pid

    def _become(self, program: Program, environment: dict[str, str]) -> NoReturn:
        inherited, status = self._handover.inherited, NOT_EXECUTABLE
        try:
            os.setpgid(0, 0)
            take_foreground()
            for fd, source in enumerate(self._handover.streams):
                if source == CLOSED:
                    os.close(fd)
                elif source != ON_PTY:
                    os.dup2(source, fd)
            for fd in inherited.descriptors:
                os.set_inheritable(fd, True)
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
        if self.pid is not None:
            with contextlib.suppress(OSError):
                os.kill(-self.pid if number in _FOR_THE_GROUP else self.pid, number)


def take_foreground() -> None:
    """The keeper does so when a worker ends, or its own exit would hang up on what lingers."""
    with contextlib.suppress(OSError):
        os.tcsetpgrp(0, os.getpgrp())
