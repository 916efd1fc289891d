"""The three clocks. The two steady ones read the same in every process of the machine."""

import time

from watchrun.core.model import Moment

# Linux's CLOCK_MONOTONIC stops during sleep; macOS's does not, and macOS has no BOOTTIME.
_COUNTS_SLEEP: int = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)

# Stands still while the machine sleeps, on both systems.
now = time.monotonic


def moment() -> Moment:
    return Moment(time.time(), time.clock_gettime(_COUNTS_SLEEP))
