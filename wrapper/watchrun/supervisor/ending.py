"""A short-lived process that reads a worker's last words, which came too late for any verdict.

Its stdin has what the worker declared, so that the same sensors weigh that with its last output.
"""

import sys
import time
from pathlib import Path

import msgspec

from watchrun.core.declared import Declared
from watchrun.core.lifecycle.inputs import Exited
from watchrun.core.stored.records import Kind, Record
from watchrun.core.stored.samples import Sample
from watchrun.core.thresholds import AFTERMATH
from watchrun.core.verdict.facts import Facts
from watchrun.runs.directory import Run
from watchrun.sensors.observer import Observer
from watchrun.supervisor.costs import CostReader
from watchrun.system import clock

TAIL = 64 << 10
COSTS_TAKE = 2.0  # of CPU, at most


def last_facts(run: Run, declared: Declared) -> Facts:
    with run.reader() as reader:
        skipped = reader.skip_to_last(TAIL)
        records = list(reader)
    said_at = declared.said.at if declared.said else clock.now()
    latest = records[0].time if records else said_at
    observer = Observer(run.meta().policy, latest)
    observer.record(Record(Kind.CLOCK, clock.now(), b"%f" % time.time()))
    sample = Sample()
    for record in [Record(Kind.GAP, latest)] * skipped + records:
        if record.time >= said_at and sample.declared != declared:
            observer.sample(latest := max(latest, said_at), sample := Sample(declared=declared))
        if record.time > latest + AFTERMATH:
            observer.sample(latest := record.time, sample)
        observer.record(record)
    if sample.declared != declared:
        observer.sample(latest := max(latest, said_at), sample := Sample(declared=declared))
    return observer.sample(latest + 2 * AFTERMATH, sample)


if __name__ == "__main__":
    heard = msgspec.json.decode(sys.stdin.buffer.read(), type=Declared)
    run, launched_at = Run(Path(sys.argv[1])), float(sys.argv[2])
    facts = last_facts(run, heard)
    with run.reader() as whole:
        cost = CostReader(whole, run.meta().policy).highest(facts.cost, launched_at, COSTS_TAKE)
    sys.stdout.buffer.write(msgspec.json.encode(Exited(0, said=facts.said, cost=cost)))
