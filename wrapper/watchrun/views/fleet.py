"""The reports of all runs, read cheaply enough to be asked for every second."""

import os
import time
from typing import NamedTuple

from msgspec.structs import replace

from watchrun.core.errors import UserError
from watchrun.core.model import Gate
from watchrun.core.outcome import Outcome
from watchrun.core.report import Check, RunReport, report
from watchrun.core.stored.files import Meta
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system import clock

PASSES_PER_ROUND = 60  # quick passes look at each settled run once in this many
COARSEST_MTIME = 2.0  # a change within this of the last may leave a folder's time as it was


def own_report(run: Run, meta: Meta | None = None) -> RunReport:
    """From the run's own folder alone, so it may ask for attention that a later run has met."""
    held = run.is_held()
    found = report(meta or run.meta(), run.snapshot(), held, clock.moment())
    if found.check is Check.NEVER_RAN and (run.path / "gate.log").exists():
        found = replace(found, check=Check.NO_RESULT)  # its first round was cut short
    return replace(found, attention=None) if found.is_unseen and run.was_seen() else found


def read_report(run: Run) -> RunReport:
    found = own_report(run)
    if found.is_unseen:
        later = (each for each in Home(run.path.parents[1]).runs() if each.id > run.id)
        namesakes = (own_report(each) for each in later if each.name == run.name)
        return _forgive([found, *namesakes])[0]
    return found


def note_seen(run: Run, shown: RunReport) -> None:
    """A person has read `shown`. If the run still lived then, its end is yet to be seen."""
    if shown.is_unseen:
        run.mark_seen()


def by_urgency(run: RunReport) -> tuple[bool, bool, str, int]:
    """A key for a reversed sort: those that need a person, the live, then the latest to end."""
    needy = run.attention is not None
    return needy, run.live, "" if needy else run.ended_at or "", run.id


class _Known(NamedTuple):
    """`version` is the folder's time, if nothing but a change to the folder can alter `report`."""

    meta: Meta
    report: RunReport
    version: int | None


class Fleet:
    """`unreadable` holds a message for each run that the last `reports` had to leave out."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.unreadable: list[str] = []
        self._known: dict[int, _Known] = {}
        self._listed: tuple[float, list[Run]] | None = None
        self._passes = 0

    def reports(self, quick: bool = False) -> list[RunReport]:
        """Oldest first, so that the last run of a name is the one that the name means.

        A `quick` pass may be a minute late with a change to a run that has ended and needs nobody.
        """
        known, self.unreadable = {}, []
        self._passes += 1
        for run in self.runs():
            last = self._known.get(run.id)
            is_due = not quick or (run.id + self._passes) % PASSES_PER_ROUND == 0
            rests = last and last.version and not is_due and not last.report.attention
            try:
                known[run.id] = last if last and rests else _renew(run, last, is_due)
            except OSError:
                continue
            except UserError as error:
                self.unreadable.append(str(error))
        self._known = known
        return _forgive([each.report for each in known.values()])

    def runs(self) -> list[Run]:
        try:
            changed = self.home.folder.stat().st_mtime
        except OSError:
            return self.home.runs()  # which says why, unless there are no runs yet
        if self._listed and self._listed[0] == changed:
            return self._listed[1]
        runs = self.home.runs()
        self._listed = (changed, runs) if time.time() - changed > COARSEST_MTIME else None
        return runs


def _renew(run: Run, last: _Known | None, is_due: bool) -> _Known:
    """Attention runs out with no change to the folder, so it is read again whenever it `is_due`."""
    if last and last.report.live and (found := own_report(run, last.meta)).live:
        return _Known(last.meta, found, None)
    version = os.stat(run.path).st_mtime_ns  # state is replaced by rename
    if last and last.version == version and not (is_due and last.report.attention):
        return last
    meta = run.meta()
    found = own_report(run, meta)
    is_open = found.live or found.review is Gate.PENDING or found.outcome is Outcome.UNPROVEN
    return _Known(meta, found, None if is_open else version)


def _forgive(runs: list[RunReport]) -> list[RunReport]:
    """A bad end needs nobody once a later run of the same job has ended well."""
    bad = [at for at, run in enumerate(runs) if run.is_unseen]
    successes = (run for run in runs[bad[0] :] if run.outcome.is_success) if bad else ()
    mended = {job: run.id for run in successes for job in _jobs(run)}
    for at in bad:
        if any(mended.get(job, 0) > runs[at].id for job in _jobs(runs[at])):
            runs[at] = replace(runs[at], attention=None)
    return runs


def _jobs(run: RunReport) -> tuple[object, object]:
    """Two runs are of one job if they share either: what was asked, or a series of reruns."""
    return (run.name, run.cwd, run.task), (run.name, run.rerun_of or run.id)
