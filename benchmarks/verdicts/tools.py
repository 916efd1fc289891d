"""Find the programs that the benchmark runs."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

from .corpus import Worker
from .isolation import loopback_only


def search_path() -> str:
    """PATH, after each folder in $WATCHRUN_BENCH_TOOLS and the usual bin folders under it."""
    folders = [
        str(Path(root, inner).absolute())
        for root in os.environ.get("WATCHRUN_BENCH_TOOLS", "").split(os.pathsep)
        if root
        for inner in (".", "bin", "node_modules/.bin", "venv/bin")
    ]
    return os.pathsep.join([*folders, os.environ.get("PATH", os.defpath)])


def find_watchrun() -> str | None:
    beside = shutil.which("watchrun", path=Path(sys.executable).parent)
    found = beside or shutil.which("watchrun")
    return found and os.path.abspath(found)


def lacks(worker: Worker) -> list[str]:
    """What this machine would need to run the worker."""
    missing = [tool for tool in worker.tools if not shutil.which(tool, path=search_path())]
    missing += [name for name in worker.modules if not importlib.util.find_spec(name)]
    if worker.agent and not loopback_only():
        missing.append("a network namespace (unshare -n)")
    return missing
