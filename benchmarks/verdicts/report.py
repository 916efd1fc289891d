"""Present the scores, for a person and as JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from .corpus import SETS, Truth
from .samples import WATCHRUN, Result
from .scoring import RULES, Score, mistake, score

_ROW = "{:<24} {:>7} {:>13} {:>7} {:>15} {:>7} {:>19}"
_HEADINGS = ("judge", "caught", "false alarms", "exact", "detect: median", "worst", "confident")


@dataclass(frozen=True)
class Report:
    results: Sequence[Result]
    judges: Sequence[str]
    skipped: Mapping[str, Sequence[str]]
    portable: bool

    def lines(self) -> Iterator[str]:
        yield RULES
        if self.portable:
            yield "watchrun was held to its portable signals."
        for name, results in self._sets().items():
            counts = Counter(each.worker.truth for each in results)
            truths = ", ".join(f"{counts[truth]} {truth}" for truth in Truth)
            yield f"\n{name} set: {truths}"
            yield _ROW.format(*_HEADINGS)
            yield from (_row(judge, score(results, judge)) for judge in self.judges)
            if WATCHRUN in self.judges:
                yield from _mistakes(results)
        yield ""
        for result in self.results:
            if result.failure:
                last_lines = " | ".join(result.screen.splitlines()[-3:])
                yield f"not scored: {result.worker.name}: {result.failure}: {last_lines}"
        for name, missing in self.skipped.items():
            yield f"skipped: {name} needs {', '.join(missing)}"
        failed = sum(bool(each.failure) for each in self.results)
        scored = len(self.results) - failed
        yield f"{scored} scored, {len(self.skipped)} skipped, {failed} failed to run"

    def data(self) -> dict[str, Any]:
        return {
            "rules": RULES,
            "portable": self.portable,
            "skipped": self.skipped,
            "scores": {
                name: {judge: asdict(score(results, judge)) for judge in self.judges}
                for name, results in self._sets().items()
            },
            "workers": [
                {
                    "name": each.worker.name,
                    "set": each.worker.set_name,
                    "truth": each.worker.truth,
                    "about": each.worker.script.__doc__,
                    "failure": each.failure,
                    "screen": each.screen,
                    "samples": [asdict(sample) for sample in each.samples],
                }
                for each in self.results
            ],
        }

    def _sets(self) -> dict[str, list[Result]]:
        scored = [each for each in self.results if not each.failure]
        sets = {name: [each for each in scored if each.worker.set_name == name] for name in SETS}
        return {name: results for name, results in sets.items() if results}


def _row(judge: str, score: Score) -> str:
    share = f"{score.confident_right / score.confident:.1%} " if score.confident else ""
    return _ROW.format(
        judge,
        f"{score.caught}/{score.stuck}",
        f"{score.false_alarms}/{score.healthy}",
        f"{score.exact}/{score.workers}",
        _seconds(score.median_detect),
        _seconds(score.worst_detect),
        f"{share}({score.confident_right}/{score.confident})",
    )


def _seconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}s"


def _mistakes(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        if found := mistake(result, WATCHRUN):
            kind, wrong = found
            last = result.samples[-1].verdicts[WATCHRUN]
            yield f"\n{kind}: {result.worker.name} is {result.worker.truth}"
            if wrong is not last:
                yield f"  said {wrong.state} at {wrong.confidence:.2f}: {wrong.reason}"
            yield f"  last {last.state} at {last.confidence:.2f}: {last.reason}"
