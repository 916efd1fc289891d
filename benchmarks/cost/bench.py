"""A scratch folder with terminals in it, which are read all the time, as windows would be."""

import contextlib
import os
import select
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import psutil

from watchrun.core.report import RunReport
from watchrun.runs.home import Home
from watchrun.views.fleet import read_report

from ..verdicts.processes import end_descendants, running
from . import tools

PATIENCE = 120.0
POLL = 0.05
WINDOW = (40, 120)
_MARK = "WATCHRUN_COST_WINDOW"  # finds a window's processes even when they daemonise, as tmux does
_WORKER = [sys.executable, "-BES", str(Path(__file__).with_name("worker.py"))]


def worker(*words: object) -> list[str]:
    return [*_WORKER, *map(str, words)]


class Window:
    def __init__(self, argv: Sequence[str], cwd: Path, environment: dict[str, str]) -> None:
        self.fd, inner = os.openpty()
        termios.tcsetwinsize(inner, WINDOW)
        self._mark = os.ttyname(inner)
        self.received, self.recent, self.open = 0, b"", True
        self.process = subprocess.Popen(
            argv, cwd=cwd, env=environment | {_MARK: self._mark},
            preexec_fn=lambda: os.login_tty(inner),
        )  # fmt: skip
        os.close(inner)

    def fileno(self) -> int:
        return self.fd

    def read(self) -> bytes:
        try:
            data = os.read(self.fd, 1 << 16)
        except OSError:  # a PTY's way to say that its last user has gone
            data = b""
        self.open, self.received = bool(data), self.received + len(data)
        if len(self.recent) < 1 << 16:
            self.recent += data
        return data

    def drain(self) -> None:
        while self.read():
            pass
        if self.process.wait():
            raise RuntimeError(f"{self.process.args!r} failed: {self.recent[-500:]!r}")

    def _processes(self) -> list[psutil.Process]:
        found = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if running(process) and process.environ().get(_MARK) == self._mark:
                    found.append(process)
        return found

    def worker(self) -> psutil.Process:
        return next(each for each in self._processes() if each.cmdline()[:3] == _WORKER)

    def watchers(self) -> list[psutil.Process]:
        """The tool's own processes: all but the worker's tree."""
        root = self.worker()
        work = {root, *root.children(recursive=True)}
        return [each for each in self._processes() if each not in work]


class Bench:
    def __init__(self, root: Path) -> None:
        self.root, self.work, self.home = root, root / "work", Home(root / "state")
        (self.work / ".git").mkdir(parents=True)  # config files are not looked for above it
        self.windows: list[Window] = []
        self._environment = {
            "PATH": os.environ["PATH"], "HOME": str(root), "SHELL": "/bin/sh", "LANG": "C.UTF-8",
            "TERM": "xterm-256color", "WATCHRUN_HOME": str(self.home.path),
        }  # fmt: skip

    def open(self, tool: str, command: Sequence[str], *flags: str) -> Window:
        argv = tools.prefixed(tool, command, f"{self.root}/{tool}-{len(self.windows)}", flags)
        self.windows.append(Window(argv, self.work, self._environment))
        return self.windows[-1]

    def start(self, tool: str, command: Sequence[str], *flags: str) -> Window:
        window = self.open(tool, command, *flags)
        self.until(lambda: b"ready" in window.recent)
        return window

    def time_to_exit(self, tool: str, command: Sequence[str]) -> float:
        started = time.perf_counter()
        self.open(tool, command).drain()
        return time.perf_counter() - started

    def time_command(self, *words: str) -> float:
        """One of watchrun's subcommands, while the windows go on being read."""
        started = time.perf_counter()
        window = self.open(tools.BARE, [tools.WATCHRUN, *words])
        while window.open:
            self._read(POLL)
        window.drain()
        return time.perf_counter() - started

    def _read(self, seconds: float) -> None:
        for window in select.select([w for w in self.windows if w.open], (), (), seconds)[0]:
            window.read()

    def run_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._read(left)

    def time_until(self, holds: Callable[[], object], limit: float) -> float | None:
        started = time.monotonic()
        while not holds():
            if time.monotonic() - started > limit:
                return None
            self.run_for(POLL)
        return time.monotonic() - started

    def until(self, holds: Callable[[], object]) -> None:
        if self.time_until(holds, PATIENCE) is None:
            raise TimeoutError(f"{holds} never held; {self.windows[-1].recent[-500:]!r}")

    def reports(self) -> list[RunReport]:
        return [read_report(run) for run in self.home.runs()]


@contextlib.contextmanager
def scratch() -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="cost-") as root:
        bench = Bench(Path(root))
        try:
            yield bench
        finally:
            end_descendants()
            for window in bench.windows:
                os.close(window.fd)
