"""The same assessment over stored output and samples."""

from collections.abc import Iterable, Iterator

from watchrun.core.model import Assessment
from watchrun.core.policy import Policy
from watchrun.core.stored.records import Record
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.assess import assess
from watchrun.sensors.observer import Observer

Timed = tuple[float, Sample]


def interleave(
    observer: Observer, records: Iterable[Record], samples: Iterable[Timed]
) -> Iterator[Timed]:
    """Give each sample once the observer has read the records before it; then read the rest."""
    pending = iter(records)
    record = next(pending, None)
    for time, sample in samples:
        while record and record.time <= time:
            observer.record(record)
            record = next(pending, None)
        yield time, sample
    while record:
        observer.record(record)
        record = next(pending, None)


def replay(
    records: Iterable[Record], samples: Iterable[Timed], policy: Policy, start: float
) -> Iterator[tuple[float, Assessment]]:
    """Each verdict, with its seconds from `start`."""
    observer = Observer(policy, start)
    for time, sample in interleave(observer, records, samples):
        yield time - start, assess(observer.sample(time, sample), policy)
