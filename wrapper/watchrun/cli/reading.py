"""The subcommands that read a run."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec

from watchrun.cli.flags import UsageError
from watchrun.cli.printing import print_json
from watchrun.core.errors import UserError
from watchrun.core.exits import TIMED_OUT
from watchrun.core.model import Process, State
from watchrun.core.report import DAY
from watchrun.core.stored.files import KeptEvidence
from watchrun.core.words.text import printable
from watchrun.core.words.units import plural
from watchrun.runs.directory import Run
from watchrun.runs.events import EventReader
from watchrun.runs.home import Home
from watchrun.views.fleet import Fleet, note_seen, read_report
from watchrun.views.printed import table, transcript
from watchrun.views.printed.style import Style

POLL = 0.1
LOOK = 5.0
Item = TypeVar("Item")


def status(found: Namespace) -> int:
    fleet = Fleet(Home())
    runs = [read_report(fleet.home.find(found.name))] if found.name else fleet.reports()
    _warn_of_unreadable(fleet)
    if found.json:
        print_json(runs[0] if found.name else runs, indent=2)
    elif found.short:
        print(table.short(runs, named=bool(found.name)))
    else:
        print(table.render(runs, Style.of(sys.stdout), time.time(), found.all))
    return 0


def _warn_of_unreadable(fleet: Fleet) -> None:
    for message in fleet.unreadable:
        print(f"watchrun: {printable(message)}", file=sys.stderr)


def why(found: Namespace) -> int:
    if (found.name is None) == (found.pid is None) or (found.look and found.name):
        raise UsageError("why takes a run's NAME, or --pid PID (see watchrun why --help)")
    if found.name is not None:
        return _explain(Home().find(found.name), found.json)
    from watchrun.cli.adopting import looked_at

    with looked_at(found.pid, found.look or LOOK) as run:
        return _explain(run, found.json, kept_run=run.path.parent == Home().folder)


def _explain(run: Run, as_json: bool, kept_run: bool = True) -> int:
    from watchrun.views.printed import explanation

    report = read_report(run)
    if as_json:
        kept = run.load(KeptEvidence)
        print_json(msgspec.structs.asdict(report) | {"before_kill": kept}, indent=2)
    else:
        print(explanation.render(run, report, Style.of(sys.stdout), time.time(), kept_run))
        note_seen(run, report)
    return 0


def report(found: Namespace) -> int:
    from watchrun.views.report import markdown, summary

    if found.name is None:
        return _report_night(DAY if found.since is None else found.since, found.json)
    if found.since is not None:
        raise UsageError("report takes a run's NAME or --since, and not both")
    run = Home().find(found.name)
    summarised = summary.summarise(run)
    if found.json:
        print_json(summarised, indent=2)
    else:
        print(markdown.render(summarised), flush=True)
        note_seen(run, summarised)
    return 0


def _report_night(span: float, as_json: bool) -> int:
    from watchrun.views.report.night import Night

    fleet = Fleet(Home())
    night = Night(fleet, span)
    _warn_of_unreadable(fleet)
    if as_json:
        print_json(night.summaries(), indent=2)
    else:
        print(night.render(), flush=True)
        night.note_seen()
    return 0


def _follow(run: Run, read: Callable[[], list[Item]], follow: bool) -> Iterator[Item]:
    while True:
        live = follow and run.is_held()  # asked first, so that the last items are not missed
        while items := read():
            yield from items
        sys.stdout.flush()
        if not live:
            return
        time.sleep(POLL)


def _round_output(run: Run, number: int) -> str:
    from watchrun.runs.rounds import OUTPUTS_KEPT, round_output

    rounds = run.snapshot().rounds
    if (output := round_output(run, number)) is not None:
        return output
    if not 1 <= number <= rounds:
        raise UserError(f'"{run.name}" has no round {number}; it has {plural(rounds, "round")}')
    raise UserError(
        f"the output of round {number} was not kept, as no more than the first {OUTPUTS_KEPT} are;"
        " --gate shows the latest"
    )


def logs(found: Namespace) -> int:
    run = Home().find(found.name)
    meta = run.meta()
    if found.gate or found.round is not None:
        from watchrun.core.words.gate_output import without_escapes

        output = run.gate_output() if found.round is None else _round_output(run, found.round)
        print("\n".join(without_escapes(output)))
    elif found.cast:
        from watchrun.formats.cast import export

        sys.stdout.buffer.writelines(export(run))
    elif found.text:
        from watchrun.views.printed.readable import LineReader

        with run.reader() as reader:
            lines = LineReader(reader.read, meta, found.timestamps)
            for line in _follow(run, lines.read, found.follow):
                print(line)
            sys.stdout.writelines(f"{line}\n" for line in lines.rest())
    else:
        with run.reader() as reader:
            records = _follow(run, reader.read, found.follow)
            transcript.write(records, meta, sys.stdout.buffer, found.timestamps)
    return 0


def events(found: Namespace) -> int:
    run, style = Home().find(found.name), Style.of(sys.stdout)
    run.meta()
    for event in _follow(run, EventReader(run).read, found.follow):
        if found.json:
            print_json(event)
        else:
            print(table.event_line(event, style))
    return 0


def wait(found: Namespace) -> int:
    run, began = Home().find(found.name), time.monotonic()
    while True:
        report = read_report(run)
        if report.verdict.state == found.until:
            return 0
        if report.process is Process.LOST:
            raise UserError(f'"{run.name}" is lost: {report.verdict.reason}')
        if not report.live and found.until:
            print(f'watchrun: "{run.name}" ended without being {found.until}', file=sys.stderr)
            return 1
        if not report.live and report.exit_status is None:
            raise UserError(f'"{run.name}" has ended: {report.verdict.reason}')
        if report.exit_status is not None:
            return report.exit_status
        if found.timeout and time.monotonic() - began > found.timeout:
            return TIMED_OUT
        time.sleep(POLL)


def check(found: Namespace) -> int:
    report = read_report(Home().find(found.name))
    lost = report.process is Process.LOST
    if not found.quiet:
        print(f"{'lost' if lost else report.verdict.state}: {printable(report.verdict.reason)}")
    stalled = report.verdict.state is State.STALLED
    failing = report.verdict.actionable if found.actionable else stalled
    return int(lost or failing or report.verdict.state is State.DEAD)
