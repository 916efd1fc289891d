"""The four rules that watchrun is compared with."""

import os
from dataclasses import dataclass
from pathlib import Path

from .corpus import STALL_AFTER
from .samples import Verdict

NAMES = ("PID-only", "output-age", "screen-hash", "count-the-fresh-signals")


@dataclass(frozen=True)
class Signals:
    """One reading of each signal. A signal is fresh if it changed within the stall window."""

    output: int
    screen: int
    cpu: float
    files: int


def files_digest(folder: Path) -> int:
    """Changes when any file does, those of git included."""
    seen = []
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                status = os.lstat(os.path.join(parent, name))
            except OSError:
                continue
            seen.append((parent, name, status.st_mtime_ns, status.st_size))
    return hash(frozenset(seen))


class Baselines:
    def __init__(self) -> None:
        self._last: dict[str, tuple[float, float]] = {}

    def judge(self, now: float, alive: bool, signals: Signals) -> dict[str, Verdict]:
        if not alive:
            return dict.fromkeys(NAMES, Verdict("dead", 1.0))
        for name, value in vars(signals).items():
            if name not in self._last or self._last[name][0] != value:
                self._last[name] = (value, now)
        fresh = {name for name, (_, when) in self._last.items() if now - when < STALL_AFTER}
        verdicts = (
            _either(True),
            _either("output" in fresh),
            _either("screen" in fresh),
            _by_count(len(fresh), len(self._last)),
        )
        return dict(zip(NAMES, verdicts, strict=True))


def _either(healthy: bool) -> Verdict:
    """These rules have no notion of doubt."""
    return Verdict("progressing" if healthy else "stalled", 1.0)


def _by_count(fresh: int, total: int) -> Verdict:
    """Confidence is the share of the signals that agree, with the live PID as one more."""
    if fresh == 0:
        return Verdict("stalled", total / (total + 1))
    return Verdict("idle" if fresh == 1 else "progressing", (fresh + 1) / (total + 1))
