"""Reading CPU, memory and the age of verdicts."""

import time
from collections.abc import Sequence
from datetime import datetime

import psutil

from watchrun.core.model import VERDICT_LIFETIME
from watchrun.core.report import RunReport

from ..verdicts.processes import cpu_seconds
from .bench import Bench

MB = 1e6
WARM_UP = 4.0  # start-up has a figure of its own
Group = Sequence[psutil.Process]


def cpu_percent(bench: Bench, groups: Sequence[Group], seconds: float) -> list[float]:
    """Each group's share of one core, over the same stretch of time."""
    started, before = time.monotonic(), [cpu_seconds(group) for group in groups]
    bench.run_for(seconds)
    spent = [cpu_seconds(group) - was for group, was in zip(groups, before, strict=True)]
    return [100 * each / (time.monotonic() - started) for each in spent]


def pss(group: Group) -> float:
    return sum(int(process.memory_full_info().pss) for process in group) / MB


def verdict_age(run: RunReport) -> float:
    expires = datetime.fromisoformat(run.verdict.expires_at or "").timestamp()
    return VERDICT_LIFETIME - (expires - time.time())
