"""Throughput, echo and start-up. The tools take turns, so that drift falls on all alike."""

import os
import random
import statistics
import sys
import time

from . import tools
from .bench import Window, scratch, worker
from .tables import Figure, table
from .worker import prose

FLOOD_BYTES, FLOOD_ROUNDS = 100_000_000, 15
SLOW_TOOLS, SLOW_ROUNDS = ("tmux", "asciinema"), 2
KEYS, KEY_GAP = 400, 0.003
STARTS = 21


def _compare(title: str, method: str, times: dict[str, list[float]], base: str, unit: str) -> str:
    scale, rows = {"s": 1, "ms": 1e3, "µs": 1e6}[unit], []
    for tool, each in times.items():
        low, median, high = statistics.quantiles(each, method="inclusive")
        shown = (Figure("", value * scale, unit) for value in (median, low, high))
        rows.append((tool, *shown, f"{median / statistics.median(times[base]):.2f}"))
    head = ["", "Median", "Lower quartile", "Upper quartile", f"× {base}"]
    return table(title, method, head, rows)


def _base(times: dict[str, list[float]]) -> str:
    return "script" if "script" in times else tools.BARE


def relay() -> str:
    times: dict[str, list[float]] = {tool: [] for tool in (tools.BARE, *tools.installed())}
    dice = random.Random(1)
    block = "".join(f"{prose(dice, 10)}\n" for _ in range(1250)).encode()
    for turn in range(FLOOD_ROUNDS):
        with scratch() as bench:
            (text := bench.root / "text").write_bytes(block * (FLOOD_BYTES // len(block)))
            for tool in (t for t in times if t not in SLOW_TOOLS or turn < SLOW_ROUNDS):
                times[tool].append(bench.time_to_exit(tool, ["cat", str(text)]))
                if tool != "tmux" and bench.windows[-1].received < FLOOD_BYTES:
                    raise RuntimeError(f"{tool} did not pass all of the output on")
    method = (
        f"`cat` of 80-column text to a terminal, start to exit, {FLOOD_ROUNDS} rounds"
        f" ({SLOW_ROUNDS} for {' and '.join(SLOW_TOOLS)}). watchrun, script and asciinema also"
        " record it; tmux records nothing, and draws only some of it."
    )
    return _compare("Relaying 100 MB", method, times, _base(times), "s")


def _round_trip(window: Window, key: bytes) -> float:
    started = time.perf_counter()
    os.write(window.fd, key)
    while key not in window.read():
        if not window.open:
            raise RuntimeError(f"{window.process.args!r} ended early")
    return time.perf_counter() - started


def echo() -> str:
    with scratch() as bench:
        windows = {t: bench.start(t, worker("echo")) for t in (tools.BARE, *tools.installed())}
        times: dict[str, list[float]] = {tool: [] for tool in windows}
        bench.run_for(2)
        for _ in range(KEYS):
            for tool, window in windows.items():
                bench.run_for(KEY_GAP)
                times[tool].append(_round_trip(window, b"~"))  # in no escape that tmux draws with
    method = f"From a key to its echo by a program in raw mode, {KEYS} keys."
    return _compare("Keystroke echo", method, times, _base(times), "µs")


def start() -> str:
    python = "python -c pass"
    commands = {python: (tools.BARE, [sys.executable, "-c", "pass"])}
    commands |= {tool: (tool, ["true"]) for tool in tools.installed()}
    times: dict[str, list[float]] = {name: [] for name in commands}
    with scratch() as bench:
        for _ in range(STARTS):
            for name, (tool, command) in commands.items():
                times[name].append(bench.time_to_exit(tool, command))
    method = f"`true` under each tool in a terminal, {STARTS} rounds."
    return _compare("Start to exit", method, times, python, "ms")
