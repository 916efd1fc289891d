"""Hours of an agent's activity on a scripted clock, through the real logs and sensors.

Only what the kernel would report of the processes and their connections is made up.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from watchrun.core.declared import Declared, hear
from watchrun.core.model import State
from watchrun.core.policy import Policy
from watchrun.core.stored.records import Kind, pack_size
from watchrun.core.stored.samples import (
    Connection,
    Network,
    On,
    Sample,
    TcpState,
    ThreadWait,
    TreeSample,
)
from watchrun.core.verdict.assess import assess
from watchrun.runs.directory import OUTPUT, SHARE_OF_CAP, Run
from watchrun.runs.log import LogWriter, encode
from watchrun.runs.samples import SampleWriter
from watchrun.sensors.files.sensor import FileSensor
from watchrun.sensors.observer import Observer
from watchrun.supervisor.follower import Follower
from watchrun.supervisor.timeline import TimelineWriter
from watchrun.system.inspection.look import Look

from .bench import WINDOW
from .gauges import MB
from .tables import Figure, growth
from .worker import frames, prose

HOUR = 3600
LOG_SIZE = 512 << 10  # reached within the first hour, so that any later growth is a leak
TURN = 10  # seconds: a request under a spinner, then an answer, a new child and a new file
THINKING = 7
FRAMES_A_SECOND, LINES_A_SECOND = 2, 10


class Day:
    def __init__(self, root: Path) -> None:
        self.run, self._work = Run(root / "state" / "1-day"), root / "work"
        self.run.path.mkdir(parents=True)
        self._work.mkdir()
        self._policy, self._dice, self._frames = Policy(), random.Random(1), frames()
        self._log = LogWriter(
            self.run.path, OUTPUT, int(LOG_SIZE * SHARE_OF_CAP[OUTPUT]),
            lambda at: encode(Kind.RESIZE, at, pack_size(*WINDOW)),
        )  # fmt: skip
        self._observer = Observer(self._policy, 0.0)
        self._follower = Follower(self.run, self.run.reader(), self._observer, 0.0)
        self._files = FileSensor(str(self._work), str(root / "state"), time.time_ns())
        self._samples = SampleWriter(self.run, LOG_SIZE)
        self._timeline = TimelineWriter(self.run, LOG_SIZE)
        self._declared, self._saved = Declared(), 0

    def _draw(self, second: int, thinking: bool) -> None:
        if thinking:
            chunks = [next(self._frames) for _ in range(FRAMES_A_SECOND)]
        else:
            chunks = [f"\r\x1b[K{prose(self._dice)}\r\n" for _ in range(LINES_A_SECOND)]
        for place, chunk in enumerate(chunks):
            self._log.append_stream(Kind.TERMINAL, second + place / len(chunks), chunk.encode())
        self._log.flush()

    def live(self, second: int) -> State:
        (turn, into), now = divmod(second, TURN), second + 1.0
        self._draw(second, thinking := into < THINKING)
        output = self._follower.catch_up(0.0)
        tree = TreeSample(2, second / 100, (ThreadWait(1000 + turn, "tool", On.SOCKET),))
        request = Connection(
            f"10.0.0.2:{1024 + turn}", "192.0.2.1:443", TcpState.OPEN, 1000 + turn, sent=900,
            received=0 if thinking else 800 * into, segments=into, sent_last=thinking,
        )  # fmt: skip
        sample = Sample(tree, network=Network((request,)), declared=self._declared)
        if into == TURN - 1:
            self._declared = hear(self._declared, b"WATCHDOG=1\nSTATUS=turn %d" % turn, now)
            self._saved += (file := self._work / f"{turn}.txt").write_text(prose(self._dice, 30))
            self._files.scan(progressing=True)
            look = Look(tree, writing=frozenset({str(file)}), written=self._saved + (output or 0))
            changes = self._files.changes(look._replace(stored=self._saved), output, now)
            sample = Sample(tree, network=sample.network, changes=changes, declared=self._declared)
        found = assess(self._observer.sample(now, sample), self._policy)
        self._samples.append(now, sample)
        self._timeline.mark(now, found.state, self._observer.run.active)
        return found.state


def _measure(root: Path) -> dict[str, list[Figure]]:
    day, process, by_hour = Day(root), psutil.Process(), {}
    for hour in range(1, 11):
        spent, before = time.process_time(), process.memory_info().rss
        states = (day.live(second) for second in range((hour - 1) * HOUR, hour * HOUR))
        right = sum(state in (State.PROGRESSING, State.IDLE) for state in states)
        disk = sum(file.stat().st_size for file in day.run.path.iterdir())
        by_hour[f"{hour} h"] = [
            Figure("Memory (RSS)", process.memory_info().rss / MB, "MB"),
            Figure("Gained in the last hour", (process.memory_info().rss - before) / MB, "MB"),
            Figure("Run directory", disk / 1000, "kB"),
            Figure("Open files", process.num_fds()),
            Figure("CPU for the last hour", time.process_time() - spent, "s"),
            Figure("`progressing` or `idle` in the last hour", 100 * right / HOUR, "%"),
        ]
    return {name: by_hour[name] for name in ("1 h", "10 h")}


def _table() -> str:
    with tempfile.TemporaryDirectory(prefix="cost-") as root:
        by_length = _measure(Path(root))
    method = (
        f"A scripted agent: every {TURN} s a request under a spinner, 30 new lines and a new file."
        " The logs, the screen, file, network and process sensors and the assessment are the real"
        f" ones, in one process. `--log-size` is {LOG_SIZE >> 10}K; the disk grows up to that."
    )
    return growth("Length of run", method, by_length)


def length() -> str:
    """In a new interpreter, or memory that the other parts have freed could hide a leak."""
    return subprocess.check_output([sys.executable, "-m", __name__], text=True)


if __name__ == "__main__":
    print(_table(), end="")
