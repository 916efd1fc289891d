"""Run many workers at once, and poll watchrun for all of them together."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from .corpus import Worker
from .execution import Execution, Setup
from .samples import Result

POLL_EVERY = 1.0

Runs = dict[str, dict[str, Any]]
# Each poll's runs, then None if the benchmark is cut short.
Inbox = SimpleQueue[Runs | None]


def run_all(workers: Sequence[Worker], setup: Setup, jobs: int) -> list[Result]:
    waiting = sorted(workers, key=lambda each: not each.heavy)
    active: dict[Future[Result], tuple[Worker, Inbox]] = {}
    results: dict[str, Result] = {}
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while waiting or active:
                started = time.monotonic()
                # One launch a poll: start-up is the costly part, and would starve the others.
                core_taken = any(each.heavy for each, _ in active.values())
                ready = [each for each in waiting if not (each.heavy and core_taken)]
                if ready and len(active) < jobs:
                    waiting.remove(ready[0])
                    inbox = Inbox()
                    active[pool.submit(_execute, ready[0], setup, inbox)] = (ready[0], inbox)
                runs = _status(setup)
                for future, (worker, inbox) in list(active.items()):
                    if future.done():
                        del active[future]
                        results[worker.name] = future.result()
                        print(f"[{len(results)}/{len(workers)}] {worker.name}", file=sys.stderr)
                    else:
                        inbox.put(runs)
                time.sleep(max(0.0, started + POLL_EVERY - time.monotonic()))
        finally:
            for _, inbox in active.values():
                inbox.put(None)
    return [results[each.name] for each in workers]


def _execute(worker: Worker, setup: Setup, inbox: Inbox) -> Result:
    try:
        with Execution(worker, setup) as execution:
            for runs in iter(inbox.get, None):
                # A poll that has been overtaken would be stamped with the wrong time.
                if inbox.empty() and not execution.sample(runs.get(worker.name)):
                    break
    except subprocess.CalledProcessError as error:
        return Result(worker, failure=f"its preparation ended with status {error.returncode}")
    return execution.result


def _status(setup: Setup) -> Runs:
    if not setup.watchrun:
        return {}
    answer = subprocess.run(
        [setup.watchrun, "status", "--json"],
        env=os.environ | {"WATCHRUN_HOME": str(setup.home)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    if answer.returncode:
        raise SystemExit(f"`watchrun status --json` failed:\n{answer.stderr}")
    return {run["name"]: run for run in json.loads(answer.stdout)}
