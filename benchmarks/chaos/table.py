"""What was done, as a Markdown table, and what went wrong."""

from collections import Counter
from collections.abc import Iterator

from .endings import FATAL
from .episode import Outcome
from .faults import SLOW, SURVIVABLE
from .nights import OWN
from .phases import Stage


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def table(outcomes: list[Outcome]) -> Iterator[str]:
    done = Counter((name, each.episode.stage) for each in outcomes for name in each.done)
    broken = Counter(each.done[-1] if each.done else "" for each in outcomes if each.broken)
    names = [*FATAL, *SLOW, *SURVIVABLE, *OWN]
    yield _row("Fault", *Stage, "All", "Violations")
    yield _row("---", *["--:"] * (len(Stage) + 2))
    for name in names:
        counts = [done[name, stage] for stage in Stage]
        yield _row(name, *counts, sum(counts), broken[name])
    totals = [sum(done[name, stage] for name in names) for stage in Stage]
    yield _row("**All**", *totals, sum(totals), broken.total())


def describe(outcome: Outcome) -> str:
    episode = outcome.episode
    return (
        f"VIOLATION, {outcome.broken} (--seed {episode.seed} --episode {episode.number})\n"
        f"  {episode.stage}, on a {'terminal' if episode.terminal else 'pipe'},"
        f" after: {', '.join(outcome.done) or 'no fault'}\n  {outcome.detail}"
    )
