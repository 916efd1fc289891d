"""One run under test: starting it, steering its worker, and reading it as a user would."""

import contextlib
import os
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec
import psutil

from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.model import Gate, Moment, State
from watchrun.core.report import RunReport, report
from watchrun.runs.control import Refused, ask
from watchrun.runs.directory import Run
from watchrun.system import clock

from ..verdicts.processes import running
from . import machine
from .violation import Broken, Violation, require

HERE = Path(__file__).parent
WATCHRUN = str(Path(sys.executable).with_name("watchrun"))
NAME = "job"
PATIENCE = 90.0
POLL = 0.05
STALL_AFTER = 3.0
PROMISED_EXPIRY = 20.0
FOR_GOOD = "1h"  # so that each phase lasts until the episode ends it
Found = TypeVar("Found")


class Subject:
    """Every look at the run is checked against `may_progress` and `may_pass`: the known truth."""

    def __init__(self, root: Path, terminal: bool) -> None:
        self.root, self.terminal = root, terminal
        self.home, self.work = root / "state", root / "work"
        self.run = Run(self.home / "runs" / f"1-{NAME}")
        self.may_progress, self.may_pass = True, False
        self.output = bytearray()
        self.clock_offset = 0
        self.environment = os.environ | {"WATCHRUN_HOME": str(self.home), "TERM": "xterm-256color"}
        for name in ("NOTIFY_SOCKET", "WATCHRUN_SOCKET", "TMUX"):
            self.environment.pop(name, None)
        self.home.mkdir(0o700)
        self.work.mkdir()
        for name in ("ledger", "alone"):
            (root / name).touch()
        os.mkfifo(root / "gate")
        self._gate = os.open(root / "gate", os.O_RDWR)

    def fake_clock(self) -> None:
        self.set_clock(0)
        self.environment |= machine.own_clock(self.root / "clock")

    def start(self, restart: str) -> None:
        flags = [
            "--restart", restart, "--backoff", FOR_GOOD, "--backoff-max", FOR_GOOD,
            "--kill-after", FOR_GOOD, "--review", "--gate", 'read status < ../gate; exit "$status"',
        ]  # fmt: skip
        self.launch(flags, "worker.py")

    def launch(self, flags: Sequence[str], script: str, *words: str) -> None:
        python = [sys.executable, "-BES"]
        command = [
            *python, str(HERE / "bystander.py"), str(self.root),
            WATCHRUN, "--no-config", "--name", NAME, "--stall-after", str(STALL_AFTER),
            "--log-size", "1M", *flags, "--", *python, str(HERE / script), str(self.root), *words,
        ]  # fmt: skip
        ours, theirs = os.openpty() if self.terminal else os.pipe()
        if self.terminal:
            termios.tcsetwinsize(theirs, (24, 100))
        with open(self.root / "stderr", "wb") as errors:
            started = subprocess.Popen(
                command, cwd=self.work, env=self.environment, start_new_session=True,
                stdin=theirs if self.terminal else subprocess.DEVNULL, stdout=theirs, stderr=errors,
            )  # fmt: skip
        os.close(theirs)
        self.bystander = psutil.Process(started.pid)
        self._terminal_or_pipe = ours
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def close(self) -> None:
        machine.forget_clock(self.bystander.pid)
        os.close(self._gate)
        os.close(self._terminal_or_pipe)

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            while data := os.read(self._terminal_or_pipe, 1 << 16):
                self.output += data

    # Steering.

    def put(self, name: str, text: str) -> None:
        (self.root / "draft").write_text(text)
        (self.root / "draft").replace(self.root / name)

    def order(self, what: str, everyone: bool = False) -> None:
        """`work`, `spin`, `linger` (work on after a TERM), `succeed` or `fail`."""
        self.put(f"order.{'all' if everyone else self.attempt}", what)

    def end_gate(self, status: int) -> None:
        os.write(self._gate, b"%d\n" % status)

    def set_clock(self, offset: int) -> None:
        self.put("clock", f"{offset:+d}\n")
        self.clock_offset = offset

    def ask(self, verb: Verb, generation: int | None = None) -> Refused | None:
        try:
            ask(self.run, Command(verb, generation))
        except Refused as refusal:
            return refusal
        return None

    def command(self, *words: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [WATCHRUN, *words], env=self.environment, cwd=self.work, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace", timeout=PATIENCE,
        )  # fmt: skip
        require("Traceback" not in done.stderr, Broken.CRASH, f"{words}: {done.stderr[-600:]}")
        return done

    # The ground truth.

    def ledger(self, kind: str) -> list[list[str]]:
        lines = (self.root / "ledger").read_text().split("\n")[:-1]
        return [words[1:] for words in map(str.split, lines) if words[0] == kind]

    @property
    def attempt(self) -> int:
        return max((int(start[0]) for start in self.ledger("start")), default=0)

    def processes(self) -> list[psutil.Process]:
        """This process adopts orphans and runs one episode at a time, so these are the run's."""
        family = psutil.Process().children(recursive=True)
        return [each for each in family if each != self.bystander and running(each)]

    def process(self, role: str) -> psutil.Process:
        """The pid that the run reports, once it is that of a process that we started."""

        def find() -> psutil.Process | None:
            pid = getattr(self.status().pids, role)
            return next((each for each in self.processes() if each.pid == pid), None)

        return self.until(find, f"a live {role}")

    # What watchrun says.

    def _now(self) -> Moment:
        now = clock.moment()
        return Moment(now.wall + self.clock_offset, now.boot)

    def status(self) -> RunReport:
        """What `status` would print, without the cost of starting it."""
        held = self.run.is_held()
        return self._checked(report(self.run.meta(), self.run.snapshot(), held, self._now()))

    def printed_status(self) -> RunReport | None:
        done = self.command("status", NAME, "--json")
        if done.returncode:
            return None
        return self._checked(msgspec.json.decode(done.stdout, type=RunReport))

    def expires_in(self, run: RunReport) -> float:
        at = run.verdict.expires_at
        return datetime.fromisoformat(at).timestamp() - self._now().wall if at else 0.0

    def _checked(self, run: RunReport) -> RunReport:
        green = run.verdict.state is State.PROGRESSING
        require(self.may_progress or not green, Broken.GREEN, f"progressing: {run.verdict.reason}")
        passed = run.gate is Gate.PASSED or run.exit_status == 0
        require(self.may_pass or not passed, Broken.GREEN, "it passed, and its gate had not")
        left = self.expires_in(run)
        require(left <= PROMISED_EXPIRY, Broken.GREEN, f"a verdict holds for {left:.0f}s")
        return run

    def until(
        self,
        holds: Callable[[], Found | None],
        what: str,
        otherwise: Broken = Broken.STUCK,
        patience: float = PATIENCE,
    ) -> Found:
        deadline = time.monotonic() + patience
        while not (found := holds()):
            run = self.status()
            if time.monotonic() > deadline:
                says = f"{run.phase}, {run.verdict.state}: {run.verdict.reason}"
                raise Violation(otherwise, f"waited in vain for {what} ({says})")
            time.sleep(POLL)
        return found

    def watch(self, seconds: float) -> None:
        """Let a fault last, and keep looking meanwhile."""
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, "time to pass")
