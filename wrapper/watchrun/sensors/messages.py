"""What the worker declares: progress, phases, extensions and heartbeats."""

from collections.abc import Iterator

from watchrun.core import thresholds
from watchrun.core.declared import Declared
from watchrun.core.model import Activity, Evidence, Source
from watchrun.core.policy import DEFAULT_TIMEOUTS, REMOTE, Meaning, is_human
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.facts import Basis, Cause, Fact, Progress, Rank, Wait
from watchrun.core.words.labels import timeout_label
from watchrun.core.words.text import quote
from watchrun.core.words.units import format_duration
from watchrun.sensors.context import Context, Sensor

EXTENSION = "extension"
OPEN_PHASES = 32


class MessageSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._heard = Declared()
        self._beat_at: float | None = None
        self._extended_at: float | None = None
        self._phase: tuple[str, float] | None = None
        self._opened: dict[str, float] = {}  # an outer phase keeps its start when it comes back

    def fold(self, sample: Sample) -> None:
        run, before, now = self.run, self._heard, sample.declared
        self._heard, at = now, run.clock.at
        if now.heartbeat_at not in (None, before.heartbeat_at):
            self._beat_at = at(now.heartbeat_at or 0.0)
            run.active.add(Source.HEARTBEAT)
        if now.progress_at not in (None, before.progress_at):
            detail = f"it reported progress: {quote(now.progress, 60)}"
            run.progress(
                Progress(Source.HEARTBEAT, at(now.progress_at or 0.0), detail, Basis.DECLARED)
            )
        if now.extension_at not in (None, before.extension_at):
            self._extended_at = at(now.extension_at or 0.0)
        if now.phase_at not in (None, before.phase_at):
            self._enter(now.phase, at(now.phase_at or 0.0))
        for line in run.output.shown:
            kinds = [rule.phase for rule, _ in line.matches if rule.meaning is Meaning.PHASE]
            if kinds and line.fresh and not (self._phase and self._phase[0] == kinds[0]):
                self._enter(kinds[0], line.at)
        if self._phase:
            kind, since = self._phase
            answered = is_human(kind) and (run.person_at or since) > since
            outlived = kind != now.phase and run.progress_at > since + thresholds.AFTERMATH
            if answered or outlived:  # a phase that a rule began has no message to end it
                self._enter("", max(since, run.person_at or since))

    def _enter(self, kind: str, at: float) -> None:
        if self._phase:
            self.run.release(f"its phase {self._phase[0]} ended", at)
        if not kind or len(self._opened) >= OPEN_PHASES:
            self._opened = {}
        self._opened = {k: then for k, then in self._opened.items() if then >= self.run.progress_at}
        self._phase = (kind, at) if kind else None
        self._opened.setdefault(kind, at)

    def facts(self) -> Iterator[Fact]:
        run, period = self.run, self.run.policy.heartbeat
        length, since = self._heard.extension, self._extended_at
        if since is not None and run.within(since, length) and not run.works_on_after(since):
            what = "the extra time that it asked for"
            yield Wait(EXTENSION, what, since, run.policy.timeout(REMOTE) + length, Rank.DECLARED,
                       Basis.DECLARED, Activity.QUIET, left=length - run.age(since))  # fmt: skip
        elif self._phase and not run.works_on_after(self._opened[self._phase[0]]):
            yield self._waiting(*self._phase)

        fresh = run.within(self._beat_at, period or run.window)
        last = run.started if self._beat_at is None else self._beat_at
        detail = "none has come" if period else "none expected"
        if self._beat_at is not None:
            detail = f"last {run.ago(last)}, which shows life and not progress"
        if period and run.age(last) > period:
            detail += f"; one is due every {format_duration(period)}"
            yield Cause("its heartbeats have stopped", Basis.DECLARED, severs=True)
        elif fresh:
            yield Cause("only its heartbeat goes on")
        if (found := run.evidence(Source.HEARTBEAT, "")).fresh:
            fresh, detail = True, found.detail
        status = self._heard.status and f"; status {quote(self._heard.status)}"
        yield Evidence(Source.HEARTBEAT, fresh, detail + status)

    def _waiting(self, kind: str, declared_at: float) -> Wait:
        """The wait for a declared phase.

        A phase that keeps being declared may be many calls that went well. So it can be proof only
        once its latest declaration has outlasted the timeout.
        """
        run, limit = self.run, self.run.policy.timeout(kind)
        defined = kind in run.policy.timeouts or kind in DEFAULT_TIMEOUTS
        note = "" if defined else ", which has no timeout and gets that of a remote reply"
        what = f'the end of its declared phase "{timeout_label(kind, 80)}"{note}'
        activity = Activity.WAITING_INPUT if is_human(kind) else Activity.WAITING_REMOTE
        binding = run.age(declared_at) > limit and run.age(run.progress_at) >= min(
            limit, run.window
        )
        return Wait(kind, what, self._opened[kind], limit, Rank.DECLARED, Basis.DECLARED, activity,
                    binding=binding)  # fmt: skip
