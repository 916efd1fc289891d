"""A short-lived process that reads a worker's last words, which came too late for any verdict.

Its stdin has what the worker declared, so that the same sensors weigh that with its last output.
"""

import re
import sys
import time
from pathlib import Path

import msgspec

from watchrun.core.declared import Declared
from watchrun.core.lifecycle.inputs import Exited
from watchrun.core.model import Cue, Origin, Statement
from watchrun.core.stored.records import OUTPUT, Kind, Record
from watchrun.core.stored.samples import Sample
from watchrun.core.thresholds import AFTERMATH
from watchrun.core.verdict.facts import Facts
from watchrun.core.words.setbacks import setback_in
from watchrun.core.words.text import ESCAPES, excerpt
from watchrun.runs.directory import Run
from watchrun.sensors.observer import Observer
from watchrun.supervisor.costs import CostReader
from watchrun.system import clock
from watchrun.system.debug import suppress

TAIL = 64 << 10
COSTS_TAKE, LINES_TAKE = 2.0, 1.0  # of CPU, at most
ERROR_WITHIN, ERROR_LINES = 15.0, 30  # of its exit; a stack trace may follow the error


def last_facts(run: Run, declared: Declared, has_failed: bool) -> Facts:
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
        observer.run.has_failed = has_failed  # each attempt has a context of its own
    if sample.declared != declared:
        observer.sample(latest := max(latest, said_at), sample := Sample(declared=declared))
    return observer.sample(latest + 2 * AFTERMATH, sample)


def last_error(run: Run, launched_at: float) -> Statement | None:
    """The latest of its last lines that reads as an outage or a full context."""
    with run.reader() as reader:
        reader.skip_to_last(TAIL)
        since = max(launched_at, clock.now() - ERROR_WITHIN)
        data = b"".join(it.data for it in reader if it.kind in OUTPUT and it.time >= since)
    lines = re.sub(ESCAPES, "", data.decode("utf-8", "replace")).splitlines()
    for line in reversed(list(filter(str.strip, lines))[-ERROR_LINES:]):
        if found := setback_in(line):
            text = excerpt(line[max(0, found.start() - 100) :], 300)
            return Statement(Cue.ERROR, clock.now(), text, origin=Origin.GUESSED)
    return None


def unread_lines(run: Run, table: str, launched_at: float) -> list[bytes]:
    if table:
        from watchrun.agents.lines import LineReader

        with suppress(OSError), run.reader() as log:
            return LineReader(table, log).read(launched_at, LINES_TAKE, last=True)
    return []


if __name__ == "__main__":
    heard = msgspec.json.decode(sys.stdin.buffer.read(), type=Declared)
    run, launched_at = Run(Path(sys.argv[1])), float(sys.argv[2])
    facts = last_facts(run, heard, has_failed=sys.argv[4] != "0")
    with run.reader() as whole:
        cost = CostReader(whole, run.meta().policy).highest(facts.cost, launched_at, COSTS_TAKE)
    unread = unread_lines(run, sys.argv[3], launched_at)
    last = Exited(0, said=facts.said, cost=cost, error=last_error(run, launched_at))
    sys.stdout.buffer.write(msgspec.json.encode((last, unread)))
