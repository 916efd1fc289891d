"""The runs, as Prometheus metrics."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from enum import StrEnum

from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from watchrun.core.model import Activity, Gate, Process, State, Transport
from watchrun.core.report import RunReport
from watchrun.core.words.text import printable

RECENT = 3600.0
_LABELS = ("name", "id")
_ONE_OF: tuple[tuple[str, type[StrEnum], Callable[[RunReport], StrEnum]], ...] = (
    ("state", State, lambda run: run.verdict.state),
    ("process", Process, lambda run: run.process),
    ("activity", Activity, lambda run: run.activity),
    ("transport", Transport, lambda run: run.transport),
    ("gate", Gate, lambda run: run.gate),
)
_GAUGES: tuple[tuple[str, str, Callable[[RunReport], float | None]], ...] = (
    ("live", "1 until the run ends or is lost.", lambda run: run.live),
    ("confidence_ratio", "Support for the verdict.", lambda run: run.verdict.confidence),
    ("actionable", "1 for a stall that may lead to a kill.", lambda run: run.verdict.actionable),
    ("progress_age_seconds", "Time since real progress.", lambda run: run.progress_age),
    ("generation", "Rises with every pause, resume and restart.", lambda run: run.generation),
    ("exit_status", "The exit status of a run that has ended.", lambda run: run.exit_status),
    ("start_time_seconds", "When the run started.", lambda run: _seconds(run.started_at)),
    (
        "verdict_expiry_time_seconds",
        "When the verdict stops counting.",
        lambda run: _seconds(run.verdict.expires_at),
    ),
)


class RunCollector(Collector):
    def __init__(self, reports: list[RunReport], now: float) -> None:
        self._reports, self._now = reports, now

    def collect(self) -> Iterator[Metric]:
        yield self._census()
        runs = [([printable(run.name), str(run.id)], run) for run in self._current()]
        for name, values, read in _ONE_OF:
            family = _gauge(name, f"1 for the run's {name}, 0 for the others.", name)
            for labels, run in runs:
                for value in values:
                    family.add_metric([*labels, value.value], read(run) is value)
            yield family
        for name, meaning, measure in _GAUGES:
            family = _gauge(name, meaning)
            for labels, run in runs:
                if (amount := measure(run)) is not None:
                    family.add_metric(labels, amount)
            yield family
        attention = _gauge("attention", "1 while the run needs a person.", "reason")
        used = _gauge("timeout_used_seconds", "How much of the timeout is used up.", "kind")
        limit = _gauge("timeout_limit_seconds", "The timeout that applies now.", "kind")
        restarts = CounterMetricFamily("watchrun_run_restarts", "Restarts.", labels=_LABELS)
        for labels, run in runs:
            restarts.add_metric(labels, run.restarts)
            if run.attention:
                attention.add_metric([*labels, run.attention], 1)
            if run.timeout:
                used.add_metric([*labels, printable(run.timeout.kind)], run.timeout.used)
                limit.add_metric([*labels, printable(run.timeout.kind)], run.timeout.limit)
        yield from (attention, used, limit, restarts)

    def _census(self) -> Metric:
        counts = Counter(run.verdict.state for run in self._reports)
        family = GaugeMetricFamily("watchrun_runs", "Stored runs, by verdict.", labels=["state"])
        for state in State:
            family.add_metric([state.value], counts[state])
        return family

    def _current(self) -> Iterator[RunReport]:
        """Old runs get no series, or a cron job would add thirty at every launch for weeks."""
        newest = {run.name: run.id for run in self._reports}
        for run in self._reports:
            recent = self._now - (_seconds(run.ended_at) or 0) <= RECENT
            if run.live or run.attention or (recent and newest[run.name] == run.id):
                yield run


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"watchrun_run_{name}", meaning, labels=[*_LABELS, *labels])


def _seconds(stamp: str | None) -> float | None:
    return datetime.fromisoformat(stamp).timestamp() if stamp else None
