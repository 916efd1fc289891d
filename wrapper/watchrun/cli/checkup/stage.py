"""A scratch state folder, a loopback server, and a terminal for each run."""

import contextlib
import os
import socket
import socketserver
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pexpect

from watchrun.cli.checkup import workers
from watchrun.core.errors import UserError
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.report import RunReport
from watchrun.core.stored.samples import Sample
from watchrun.core.words.text import excerpt
from watchrun.runs import control
from watchrun.runs.directory import SAMPLES, Run
from watchrun.runs.home import Home
from watchrun.runs.samples import read_samples
from watchrun.system import clock, paths
from watchrun.system.debug import suppress
from watchrun.views.fleet import read_report

PATIENCE = 30.0
# What would tie the test runs to a run, a service manager or a tmux around `doctor`.
_DROPPED = ("WATCHRUN_SOCKET", "WATCHRUN_HELPER", "WATCHDOG_", "NOTIFY_SOCKET", "TMUX")


class _Peer(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with suppress(OSError):
            streams = self.request.recv(64) == workers.STREAM
            while streams:
                self.request.sendall(bytes(40_000))
                time.sleep(0.2)
            self.request.recv(1)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, socket.SOMAXCONN


class TrialRun:
    """One run. Closing its terminal ends it, even if this process is killed."""

    def __init__(self, name: str, home: Home, terminal: "pexpect.spawn[bytes]") -> None:
        self.name, self.terminal, self._home = name, terminal, home
        self._output = b""
        threading.Thread(target=self._drain, args=(terminal.child_fd,), daemon=True).start()

    def _drain(self, fd: int) -> None:
        with suppress(OSError):
            while data := os.read(fd, 1 << 16):
                self._output = (self._output + data)[-1024:]

    def last_words(self) -> str:
        lines = self._output.decode("utf-8", "replace").strip().splitlines()
        return excerpt(lines[-1], 200) if lines else "no output"

    def run(self) -> Run:
        return self._home.find(self.name)

    def report(self) -> RunReport | None:
        with suppress(UserError, OSError):
            return read_report(self.run())
        return None

    def samples(self) -> list[Sample]:
        with suppress(UserError, OSError), self.run().reader(SAMPLES) as records:
            return [sample for _, sample in read_samples(records)]
        return []

    def has_exited(self) -> bool:
        return not self.terminal.isalive()


class Workbench:
    def __init__(self, root: Path, port: int) -> None:
        self._root, self._port, self._home = root, port, Home(root / "state")
        self.jobs: list[TrialRun] = []
        kept = {k: v for k, v in os.environ.items() if not k.startswith(_DROPPED)}
        self._environment = kept | {
            "WATCHRUN_HOME": str(self._home.path),
            "XDG_CONFIG_HOME": str(root / "config"),
            "TERM": "xterm-256color",
        }

    def watched(self, name: str, *flags: str) -> list[str]:
        """The words that go before a command."""
        return [sys.executable, "-P", "-m", "watchrun", "--name", name, *flags, "--"]

    def worker(self, name: str) -> list[str]:
        return [sys.executable, "-I", workers.__file__, name, str(self._port)]

    def start(self, name: str, argv: Sequence[str]) -> TrialRun:
        folder = self._root / name
        (folder / ".git").mkdir(parents=True)  # config files are not looked for above it
        terminal: pexpect.spawn[bytes] = pexpect.spawn(
            argv[0], [*argv[1:]], cwd=folder, env=self._environment
        )
        self.jobs.append(TrialRun(name, self._home, terminal))
        return self.jobs[-1]

    def close(self) -> None:
        """`stop` ends a whole tree, where a signal to watchrun would reach only the worker."""
        for job in self.jobs:
            with suppress(UserError, OSError):
                control.ask(job.run(), Command(Verb.STOP))
        for job in self.jobs:
            with suppress(OSError, pexpect.ExceptionPexpect):
                job.terminal.close(force=True)


@contextlib.contextmanager
def stage() -> Iterator[Workbench]:
    with (
        tempfile.TemporaryDirectory(dir=paths.SHORT_TEMP, ignore_cleanup_errors=True) as root,
        _Server(("127.0.0.1", 0), _Peer) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            with contextlib.closing(
                Workbench(Path(root).resolve(), server.server_address[1])
            ) as made:
                yield made
        finally:
            server.shutdown()


def until(holds: Callable[[], object], seconds: float = PATIENCE) -> bool:
    deadline = clock.now() + seconds
    while not (held := holds()) and clock.now() < deadline:
        time.sleep(0.1)
    return bool(held)
