"""Measure what watchrun costs: `python -m benchmarks.cost [PART ...]`. Prints Markdown."""

import argparse
import os
import platform
import re
import signal
import sys
import time
from pathlib import Path

import psutil

from ..verdicts.processes import adopt_orphans
from . import flood, length, rest, scale, speed, tools

PARTS = {
    part.__name__: part
    for part in (
        speed.relay, speed.echo, speed.start, rest.cpu, rest.memory, flood.flood,
        scale.live, scale.tree, scale.files, scale.finished, length.length,
    )
}  # fmt: skip


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    missing = [f"{tool} is not installed" for tool in tools.RIVALS if tool not in tools.installed()]
    versions = [f"Python {platform.python_version()}", *map(tools.version, tools.installed())]
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores,"
        f" {psutil.virtual_memory().total / 2**30:.0f} GB; Linux {platform.release()};"
        f" load {os.getloadavg()[0]:.1f} at the start.\n{'; '.join(versions + missing)}.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cost", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default all")
    chosen = parser.parse_args().parts or list(PARTS)
    if unknown := [name for name in chosen if name not in PARTS]:
        parser.error(f"no part named {unknown[0]}; choose from {', '.join(PARTS)}")
    if sys.platform != "linux":
        sys.exit("the cost benchmark needs Linux, for PSS and for util-linux's script")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    adopt_orphans()
    started = time.monotonic()
    print(machine(), flush=True)
    for name in chosen:
        print(PARTS[name](), flush=True)
    print(f"Measured in {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
