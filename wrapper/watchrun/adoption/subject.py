"""The process that is adopted, known by its start time as well as its pid."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import psutil

from watchrun.core.errors import UserError
from watchrun.system.debug import suppress, swallowed
from watchrun.system.platform import PLATFORM


class Subject(NamedTuple):
    """The tree under `root` is judged, for as long as `root` and one of the `job` live."""

    root: psutil.Process
    job: tuple[psutil.Process, ...]
    command: tuple[str, ...]
    cwd: str
    terminal: str

    def ending(self) -> str:
        """How it ended, or nothing while it lives."""
        if _lives(self.root) and any(map(_lives, self.job)):
            return ""
        first = self.job[0]
        reused = not first.is_running() and psutil.pid_exists(first.pid)
        since = ", and its pid is now another process's" if reused else ""
        return f"pid {first.pid} exited{since}; only its parent can know with what status"


def _lives(process: psutil.Process) -> bool:
    """A process whose main thread has exited reads as a zombie while the others work on."""
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error as error:
        swallowed(error)
        return False


def of_pid(pid: int) -> Subject:
    process = _inspectable(pid)
    return _subject(process, [process])


def of_terminal(leader: int) -> Subject:
    """The job in a terminal's foreground, or else the process that leads the terminal."""
    root, foreground = _inspectable(leader), _foreground(leader)
    job = []
    with suppress(psutil.Error):
        for process in root.children(recursive=True) if foreground != leader else ():
            with suppress(OSError):
                job += [process] if os.getpgid(process.pid) == foreground else []
    return _subject(root, sorted(job, key=lambda each: each.pid != foreground) or [root])


def _foreground(pid: int) -> int:
    """The group in the foreground of its terminal. tcgetpgrp answers only for one's own."""
    with suppress(OSError, ValueError, IndexError):
        if PLATFORM.has_proc:
            return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()[5])
        ask = ["ps", "-o", "tpgid=", "-p", str(pid)]
        return int(subprocess.run(ask, capture_output=True, check=False).stdout)
    return pid


def _inspectable(pid: int) -> psutil.Process:
    try:
        process = psutil.Process(pid)
    except (psutil.NoSuchProcess, OverflowError):
        raise UserError(f"no process has the pid {pid}") from None
    if not _lives(process):
        raise UserError(f"pid {pid} has exited, and only waits for its parent to notice")
    if not psutil.pid_exists(pid):  # Linux lists a thread under its own id too
        raise UserError(f"{pid} is a thread; give the pid of its process")
    return process


def _subject(root: psutil.Process, job: list[psutil.Process]) -> Subject:
    process = job[0]
    try:
        command, cwd = tuple(process.cmdline()) or (process.name(),), process.cwd()
        return Subject(root, tuple(job), command, cwd, root.terminal() or "")
    except psutil.AccessDenied:
        raise UserError(_forbidden(process)) from None
    except psutil.Error:
        raise UserError(f"pid {process.pid} has just exited") from None


def _forbidden(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        if process.uids().real != os.getuid():
            return (
                f"pid {process.pid} belongs to another user ({process.username()}),"
                " so it cannot be inspected; run watchrun as that user"
            )
    return f"the system does not let pid {process.pid} be inspected, as with a set-uid program"
