"""Score watchrun's verdicts, and four simple rules, on workers whose truth is known.

Agents are looked for in $WATCHRUN_BENCH_TOOLS, then on PATH. The exit status is 1 if a worker
failed to run; wrong verdicts are a result, not a failure.
"""

import argparse
import difflib
import json
import signal
import sys
import tempfile
from pathlib import Path

from . import baselines, processes, recordings
from .corpus import SETS, Worker, load
from .execution import Setup
from .isolation import isolate
from .report import Report
from .samples import WATCHRUN
from .schedule import run_all
from .tools import find_watchrun, lacks


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdicts", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="run only these workers")
    add("--set", choices=[*SETS, "all"], default="all", help="default: all")
    add("--portable", action="store_true", help="hold watchrun to the signals that macOS has")
    add("--keep", type=Path, metavar="DIR", help="use this new folder as WATCHRUN_HOME")
    add("--json", type=Path, metavar="FILE", help="write scores, samples and last screens here")
    add("--record", type=Path, metavar="DIR", help="write each run here, to be replayed")
    add("--jobs", type=int, default=14, metavar="N", help="workers at a time (default: 14)")
    add("--bare", action="store_true", help="run without watchrun, to check the workers")
    add("--list", action="store_true", help="describe the workers and run none")
    return parser


def _choose(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[Worker]:
    known = {name: each for name, each in load().items() if options.set in ("all", each.set_name)}
    if not known:
        parser.error(f"the {options.set} set has no workers")
    for name in options.names:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            hint = f'did you mean "{near[0]}"?' if near else "see --list"
            parser.error(f'no worker named "{name}"; {hint}')
    return [known[name] for name in dict.fromkeys(options.names or known)]


def _measure(workers: list[Worker], watchrun: str | None, options: argparse.Namespace) -> Report:
    skipped = {each.name: missing for each in workers if (missing := lacks(each))}
    runnable = [each for each in workers if each.name not in skipped]
    processes.adopt_orphans()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="verdicts-") as temporary:
        scratch = Path(temporary).resolve()
        home = (options.keep or scratch / "watchrun").resolve()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        setup = Setup(watchrun, home, scratch / "workers", options.portable)
        try:
            results = run_all(runnable, setup, options.jobs)
        finally:
            processes.end_descendants()
        if options.record and watchrun:
            recordings.write(results, setup, options.record)
    judges = [WATCHRUN, *baselines.NAMES] if watchrun else baselines.NAMES
    return Report(results, judges, skipped, options.portable)


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    workers = _choose(parser, options)
    if options.list:
        for each in workers:
            print(f"{each.name:<30} {each.set_name:<12} {each.truth:<12} {each.script.__doc__}")
        return 0
    watchrun = None if options.bare else find_watchrun()
    if not (watchrun or options.bare):
        parser.error("watchrun is neither beside this Python nor on PATH; install it first")
    if options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    if options.keep and (options.keep.is_file() or any(options.keep.glob("*"))):
        parser.error(f"{options.keep} is in use; give --keep a new or empty folder")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"there is no folder {options.json.parent} for --json to write in")

    isolate()
    report = _measure(workers, watchrun, options)
    print(*report.lines(), sep="\n")
    if options.json:
        options.json.write_text(json.dumps(report.data(), indent=1) + "\n")
    return int(any(each.failure for each in report.results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
