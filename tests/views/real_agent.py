"""Starts a real agent that asks before it runs `touch approved`. It takes its name and a folder.

It and its mock model have a network namespace to themselves. The run's sockets are files, so a
dashboard outside can still answer it. The model serves until stdin is closed.
"""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.agents.desk import Desk
from benchmarks.agents.mock import Model
from benchmarks.agents.products import PRODUCTS, make_cautious
from benchmarks.agents.replies import Run, Say
from benchmarks.verdicts.isolation import isolate, loopback_only
from benchmarks.verdicts.tools import search_path


def script(requests):
    return Run("touch approved") if len(requests) == 1 else Say("That is done.")


def main(name, folder):
    if not shutil.which(name, path=search_path()):
        return print(f"no {name} on PATH or in $WATCHRUN_BENCH_TOOLS")
    isolate()
    if not loopback_only():
        return print("no network namespace to run it in")
    product = PRODUCTS[name]
    with Model(script, product.mark) as model:
        desk = Desk(Path(folder), product, model.url)
        desk.environment["WATCHRUN_TEST_BOX"] = os.environ["WATCHRUN_TEST_BOX"]
        make_cautious(product, desk.home)
        desk.watchrun("--detach", "--name", "job", "--", name, *product.interactive)
        print("started", flush=True)
        sys.stdin.read()


main(*sys.argv[1:])
