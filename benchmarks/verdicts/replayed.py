"""Replay recorded runs, and count how often each rule is right.

Each run is one case for a row, and counts for the share of its verdicts that were right. Unless the
run is progressing, the first two stall windows after its onset are left out, as when it runs live.
"""

import argparse
import json
import lzma
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from watchrun.core.model import Assessment, State
from watchrun.core.policy import Policy
from watchrun.core.stored.samples import Sample, TreeSample
from watchrun.core.thresholds import CONFIDENT
from watchrun.core.verdict import measured
from watchrun.core.verdict.confidence import estimate
from watchrun.formats import cast
from watchrun.supervisor.replay import replay

from .corpus import Truth
from .recordings import FOLDER
from .samples import SETTLED_AFTER, WATCHED_FOR
from .scoring import STATE_OF

_MODULE = '''\
"""Cases that were right, and all cases. `python -m benchmarks.verdicts.replayed` measures them."""

MEASURED: dict[str, tuple[float, int]] = {{
{rows}}}
'''


class Replayed(NamedTuple):
    """`verdicts` has each with its seconds since the onset."""

    name: str
    truth: Truth
    window: float
    verdicts: list[tuple[float, Assessment]]

    def judged(self) -> Iterator[tuple[Assessment, bool]]:
        healthy = self.truth is Truth.PROGRESSING
        for age, verdict in self.verdicts:
            if verdict.state is not State.UNKNOWN and (healthy or age >= 2 * self.window):
                yield verdict, verdict.state == STATE_OF[self.truth]

    def mistake(self) -> Assessment | None:
        """By the rules of the live benchmark."""
        for age, verdict in self.verdicts:
            if self.truth is Truth.UNDECIDABLE:
                wrong = age >= SETTLED_AFTER and verdict.confidence >= CONFIDENT
            else:
                counts = age >= SETTLED_AFTER or verdict.state is State.STALLED
                wrong = counts and verdict.state != STATE_OF[self.truth]
            if wrong:
                return verdict
        return None


def recorded(folder: Path) -> Iterator[Replayed]:
    for path in sorted(folder.glob("*.cast.xz")):
        data = lzma.decompress(path.read_bytes())
        label = json.loads(data.partition(b"\n")[0])
        with tempfile.NamedTemporaryFile() as file:
            file.write(data)
            file.flush()
            run = cast.of_cast(Path(file.name))
            found = replay(run.records, run.samples, run.policy, 0.0)
            aged = [(at - label["onset"], verdict) for at, verdict in found]
        verdicts = [each for each in aged if 0 <= each[0] <= WATCHED_FOR]
        name = path.name.removesuffix(".cast.xz")
        yield Replayed(name, Truth(label["truth"]), run.policy.stall_after, verdicts)


def logs(folder: Path) -> Iterator[Replayed]:
    """Casts of output alone, with the default window, as if from one process at 2% of a core."""
    for line in (folder / "index.jsonl").read_text("utf-8").splitlines():
        case, policy = json.loads(line), Policy()
        path, onset = folder / f"{case['name']}.cast", case["onset"]
        length = int(max(record.time for record in cast.of_cast(path).records))
        samples = [(float(at), Sample(TreeSample(1, at * 0.02))) for at in range(1, length + 1)]
        found = replay(cast.of_cast(path).records, samples, policy, 0.0)
        verdicts = [(at - (onset or 0), verdict) for at, verdict in found if at >= (onset or 0)]
        truth = Truth.PROGRESSING if onset is None else Truth.STUCK
        yield Replayed(case["name"], truth, policy.stall_after, verdicts)


def measure(runs: list[Replayed]) -> dict[str, tuple[float, int]]:
    shares = defaultdict(list)
    for run in runs:
        marks = defaultdict(list)
        for verdict, right in run.judged():
            marks[verdict.rule].append(right)
        for row, rights in marks.items():
            shares[row].append(sum(rights) / len(rights))
    return {row: (round(sum(shares[row]), 1), len(shares[row])) for row in sorted(shares)}


def table(rows: dict[str, tuple[float, int]]) -> str:
    lines = ["| Rule and basis | Runs | Right | Confidence |", "|---|--:|--:|--:|"]
    for row, (right, cases) in rows.items():
        given = estimate(*measured.MEASURED.get(row, (0, 0)), not row.endswith("not firm"))
        lines.append(f"| `{row}` | {cases} | {right / cases:.0%} | {given:.2f} |")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--write", action="store_true", help="make these counts the judge's confidence")
    choice("--logs", type=Path, metavar="DIR", help="NAME.cast files, and index.jsonl of onsets")
    options = parser.parse_args()
    runs = list(logs(options.logs) if options.logs else recorded(FOLDER))
    rows = measure(runs)
    if options.write:
        text = "".join(f'    "{row}": {counts},\n' for row, counts in rows.items())
        Path(measured.__file__).write_text(_MODULE.format(rows=text))
        return 0
    confident = [ok for run in runs for found, ok in run.judged() if found.confidence >= CONFIDENT]
    print(table(rows))
    print(f"\nright at {CONFIDENT} or more: {sum(confident)}/{len(confident)} verdicts")
    if options.logs:
        return 0
    wrong = [(run, verdict) for run in runs if (verdict := run.mistake())]
    for run, verdict in wrong:
        print(f"{run.name} is {run.truth}, not {verdict.state}: {verdict.reason}")
    print(f"{len(runs) - len(wrong)}/{len(runs)} exact")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
