"""Files and git: the changes that files/ has found and attributed."""

from collections.abc import Iterator

from watchrun.core import thresholds
from watchrun.core.model import Source
from watchrun.core.stored.samples import Change, Grade, Sample
from watchrun.core.verdict.facts import Basis, Case, Doubt, Fact, Ground, Progress, Repetition
from watchrun.sensors.context import Context, Sensor


class ChangeSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._doubtful: dict[tuple[Source, bool], tuple[Change, float]] = {}
        # The last revert, its time, and the pause before it.
        self._revert: tuple[Change, float, float] | None = None

    def fold(self, sample: Sample) -> None:
        now = self.run.now
        for change in sample.changes:
            self.run.sighted(change.grade, Progress(change.source, now, change.detail))
            if change.grade is Grade.DOUBTFUL:
                self._doubtful[change.source, change.own] = change, now
            if change.returns:
                self._revert = change, now, now - self._revert[1] if self._revert else 0.0

    def facts(self) -> Iterator[Fact]:
        run, head = self.run, self.run.sample.repository
        yield run.evidence(Source.FILE_CHANGE, "no file written by this run")
        still = f"HEAD stays at {head or 'no commit'}"
        yield run.evidence(Source.GIT_HEAD, "not in a git repository" if head is None else still)
        for change, at in self._doubtful.values():
            if run.within(at, run.window):
                yield Doubt(
                    Ground.OWN_FILES if change.own else Ground.UNCLEAR_CHANGE, change.detail
                )
        if self._revert and self._revert[1] > run.work_at:
            change, at, pause = self._revert
            going = run.within(at, max(run.window, pause * thresholds.LOOP_PATIENCE))
            if going and change.returns >= thresholds.CIRCLE_REPEATS:
                bases = frozenset({Basis.STRUCTURE})
                yield Repetition(
                    change.detail, change.returns, run.work_at, Case.FAILURE, bases, circles=True
                )
