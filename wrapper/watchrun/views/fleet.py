"""The reports of all runs, read cheaply enough to be asked for every second."""

import os

from watchrun.core.errors import UserError
from watchrun.core.lifecycle.state import Phase
from watchrun.core.report import RunReport, report
from watchrun.core.stored import Meta, Snapshot
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system import clock


def read_report(run: Run) -> RunReport:
    held = run.is_held()
    return report(run.meta(), run.snapshot(), held, clock.moment())


def by_urgency(run: RunReport) -> tuple[bool, bool, int]:
    """A sort key: those that need a person, then the live ones, each newest first."""
    return run.attention is None, not run.live, -run.id


class Fleet:
    """`unreadable` holds a message for each run that the last `reports` had to leave out."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.unreadable: list[str] = []
        self._ended: dict[int, tuple[int, Meta, Snapshot]] = {}

    def reports(self) -> list[RunReport]:
        """Oldest first, so that the last run of a name is the one that the name means."""
        found, ended, self.unreadable = [], {}, []
        for run in self.home.runs():
            try:
                version = os.stat(run.path).st_mtime_ns  # state is replaced by rename
                known = self._ended.get(run.id)
                held = False
                if known is None or known[0] != version:
                    held = run.is_held()
                    known = version, run.meta(), run.snapshot()
            except OSError:
                continue
            except UserError as error:
                self.unreadable.append(str(error))
                continue
            if known[2].phase is Phase.ENDED:
                ended[run.id] = known
            found.append(report(known[1], known[2], held, clock.moment()))
        self._ended = ended
        return found
