"""How the cost grows with runs, processes and files."""

import shutil
import signal
import statistics
from collections.abc import Callable

from msgspec.structs import replace

from watchrun.core.model import State
from watchrun.runs.directory import Run

from .bench import Bench, scratch, worker
from .gauges import WARM_UP, cpu_percent, pss, verdict_age
from .tables import Figure, growth

SECONDS = 12
REPEATS = 5
FILES_A_FOLDER = 100
FILES_STALL_AFTER, FILES_LIMIT = 4, 40


def _at_both_sizes(
    title: str, method: str, usual: int, measure: Callable[[Bench, int], list[Figure]]
) -> str:
    by_size = {}
    for size in (usual, usual * 10):
        with scratch() as bench:
            by_size[f"{size:,}"] = measure(bench, size)
    return growth(title, method, by_size)


def _command(bench: Bench, *words: str) -> Figure:
    seconds = statistics.median(bench.time_command(*words) for _ in range(REPEATS))
    return Figure(f"`watchrun {' '.join(words)}`", seconds * 1000, "ms")


def _upkeep(bench: Bench) -> list[Figure]:
    bench.run_for(WARM_UP)
    group = [process for window in bench.windows for process in window.watchers()]
    return [
        Figure("CPU, of one core", cpu_percent(bench, [group], SECONDS)[0], "%"),
        Figure("PSS", pss(group), "MB"),
    ]


def live() -> str:
    def measure(bench: Bench, size: int) -> list[Figure]:
        for _ in range(size):
            bench.start("watchrun", worker("steps"))
        upkeep, runs = _upkeep(bench), bench.reports()
        right = sum(run.verdict.state is State.PROGRESSING for run in runs)
        return [
            *upkeep,
            Figure("Runs seen as `progressing`", right),
            Figure("Oldest verdict", max(map(verdict_age, runs)), "s"),
            _command(bench, "status"),
        ]

    method = "Each worker prints a new line every second. CPU and memory are for all runs together."
    return _at_both_sizes("Live runs", method, 5, measure)


def tree() -> str:
    def measure(bench: Bench, size: int) -> list[Figure]:
        bench.start("watchrun", worker("tree", size), "--name", "job")
        upkeep = _upkeep(bench)
        return upkeep + [
            Figure(f"`watchrun {verb}`", bench.time_command(verb, "job") * 1000, "ms")
            for verb in ("pause", "resume", "stop")
        ]

    method = "A spinner whose children sleep. Each command is timed once."
    return _at_both_sizes("Processes in the tree", method, 20, measure)


def files() -> str:
    def measure(bench: Bench, size: int) -> list[Figure]:
        for number in range(size // FILES_A_FOLDER):
            (folder := bench.work / f"{number % 10}" / f"{number}").mkdir(parents=True)
            for name in range(FILES_A_FOLDER):
                (folder / f"{name}.txt").touch()
        command, flags = worker("spinner", "5/55/5.txt"), ("--stall-after", str(FILES_STALL_AFTER))
        window = bench.start("watchrun", command, *flags)
        upkeep = _upkeep(bench)
        bench.until(lambda: bench.reports()[0].verdict.state is State.STALLED)
        window.worker().send_signal(signal.SIGUSR1)
        seen = bench.time_until(
            lambda: bench.reports()[0].verdict.state is State.PROGRESSING, FILES_LIMIT
        )
        return [*upkeep, Figure("From one silent edit until `progressing`", seen, "s")]

    method = (
        f"A spinner, with `--stall-after {FILES_STALL_AFTER}s`. Once stalled, it rewrites one file"
        f" two folders down, and is given {FILES_LIMIT} s to be noticed."
    )
    return _at_both_sizes("Files in the folder", method, 10_000, measure)


def finished() -> str:
    def measure(bench: Bench, size: int) -> list[Figure]:
        bench.time_to_exit("watchrun", ["seq", "1000"])
        (model,) = bench.home.runs()
        for number in range(2, size + 1):
            copy = Run(shutil.copytree(model.path, bench.home.folder / f"{number}-old{number}"))
            copy.store(replace(model.meta(), id=copy.id, name=copy.name))
        words = (("status",), ("status", "--json"), ("status", model.name), ("--", "true"))
        return [_command(bench, *each) for each in words]

    method = f"Copies of one real run. Medians of {REPEATS}."
    return _at_both_sizes("Finished runs", method, 100, measure)
