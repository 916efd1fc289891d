"""A short-lived process that reads a worker's last words, which came too late for any verdict."""

import sys
import time
from pathlib import Path

import msgspec

from watchrun.core.records import Kind, Record
from watchrun.core.samples import Sample
from watchrun.core.thresholds import AFTERMATH
from watchrun.core.verdict.facts import Facts
from watchrun.runs.directory import Run
from watchrun.sensors.observer import Observer
from watchrun.system import clock

TAIL = 64 << 10


def last_facts(run: Run) -> Facts:
    with run.reader() as reader:
        skipped = reader.skip_to_last(TAIL)
        records = list(reader)
    latest = records[0].time if records else clock.now()
    observer = Observer(run.meta().policy, latest)
    observer.record(Record(Kind.CLOCK, clock.now(), b"%f" % time.time()))
    for record in [Record(Kind.GAP, latest)] * skipped + records:
        if record.time > latest + AFTERMATH:
            observer.sample(latest := record.time, Sample())
        observer.record(record)
    return observer.sample(latest + 2 * AFTERMATH, Sample())


if __name__ == "__main__":
    facts = last_facts(Run(Path(sys.argv[1])))
    sys.stdout.buffer.write(msgspec.json.encode({"said": facts.said, "cost": facts.cost}))
