"""The tool calls that a worker declares. The same ones coming round again prove a loop.

A loop is timed, like any other stall, once nothing new has happened for the stall window. If the
steps say how they went it is also counted (trail.py), which waits for no window, and which neither
output nor changed files can hide. Polling is a wait for as long as a reply may take.
"""

from collections import Counter
from collections.abc import Iterator

from cachetools import LRUCache

from watchrun.core import thresholds
from watchrun.core.declared import SUBAGENTS_KEPT, Declared
from watchrun.core.model import Cue, Source
from watchrun.core.policy import REMOTE
from watchrun.core.steps import Step, StepOutcome
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.facts import (
    Basis,
    Case,
    Doubt,
    Fact,
    Ground,
    Progress,
    Rank,
    Repetition,
    Wait,
)
from watchrun.core.words.text import quote
from watchrun.sensors.content.words import AWAITS_OTHERS, CONNECTION_FAULT
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.polling import Polling
from watchrun.sensors.trail import Trail, identity, shown

REMEMBERED = 512
_DECLARED = frozenset({Basis.DECLARED})


class StepSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._known: LRUCache[object, Step] = LRUCache(REMEMBERED)
        self._repeats: Counter[object] = Counter()
        self._number, self._at, self._gap, self._timed_from = 0, 0.0, 0.0, context.started
        self._polling, self._polls = Polling(), 0  # `_polls` counts the repeats that were polls
        self._trails: LRUCache[str, Trail] = LRUCache(SUBAGENTS_KEPT)
        self._counted_from: object = None

    @property
    def _since(self) -> float:
        """When the worker last did real work, other than printing, or was typed into."""
        worked = (at for source, at in self.run.worked.items() if source is not Source.SCREEN)
        return max(self.run.started, self.run.typed_at or 0.0, *worked)

    def fold(self, sample: Sample) -> None:
        run, declared = self.run, sample.declared
        self._polling.look(run.now, sample)
        steps = [each for each in declared.steps if each.number > self._number]
        start = run.typed_at, declared.progress_at, run.worked.get(Source.GIT_HEAD)
        has_missed_some = steps and steps[0].number > self._number + 1
        if start != self._counted_from or has_missed_some:
            self._trails.clear()
        self._counted_from = start
        for step in steps:
            at = run.clock.at(step.at)
            polls = self._polling.is_poll(step, at - self._at)
            self._time(step, at, polls)
            trail = self._trails.setdefault(step.subagent, Trail())
            trail.add(step, at, polls, by_agent=declared.reports_starts)
            self._number, self._at = step.number, at
        if _has_stopped(declared):
            self._trails.clear()

    def _time(self, step: Step, at: float, polls: bool) -> None:
        key = identity(step)
        if self._timed_from != self._since:
            self._repeats, self._gap, self._timed_from, self._polls = Counter(), 0.0, self._since, 0
        if self._known.get(key):
            self._repeats[key] += 1
            self._polls += polls
            self._gap = max(self._gap, at - max(self._at, self._since))
        else:
            detail = f"it took a new step: {quote(step.action, 60)}"
            self.run.progress(Progress(Source.HEARTBEAT, at, detail, Basis.DECLARED))
        self._known[key] = step

    def facts(self) -> Iterator[Fact]:
        yield from self._counted_loops()
        yield from self._timed_loop()

    def _counted_loops(self) -> Iterator[Fact]:
        run = self.run
        for loop in (trail.loop for trail in self._trails.values() if trail.loop):
            last = loop.rounds[0]
            going = run.within(last.at, max(thresholds.LOOP_LINGERS, loop.patience))
            may_heal = last.failed and CONNECTION_FAULT.search(last.step.result)
            lasted = last.at - loop.since >= (run.window if may_heal else thresholds.LOOP_LASTS)
            if going and lasted and not (loop.polls and run.within_remote(loop.since)):
                yield Repetition(loop.what, loop.times, loop.since, Case.DECLARED, _DECLARED,
                                 circles=True, counted=True)  # fmt: skip
                if loop.polls and (run.busy or run.within_remote(self._since)):
                    yield Doubt(Ground.POLLS, "what it polls may still be at work")

    def _timed_loop(self) -> Iterator[Fact]:
        run, since = self.run, self._since
        going = run.within(self._at, max(run.window, self._gap * thresholds.LOOP_PATIENCE))
        for key, repeats in self._repeats.most_common(1):
            step, count = self._known.get(key), repeats + 1
            if not (step and going and since == self._timed_from):
                return
            if 2 * self._polls >= self._repeats.total() and run.within_remote(since):
                if not _has_stopped(run.sample.declared) and run.age(since) > run.window:
                    what = f"a new answer to {quote(step.action, 60)}, which it polls"
                    limit = run.policy.timeout(REMOTE)
                    yield Wait(REMOTE, what, since, limit, Rank.DECLARED, Basis.DECLARED)
            elif count >= thresholds.CIRCLE_REPEATS and self._at - since > run.window:  # no burst
                yield Repetition(shown(step), count, since, Case.DECLARED, _DECLARED, circles=True)
                if AWAITS_OTHERS.search(step.result) and run.within_remote(since):
                    yield Doubt(Ground.POLLS, "it may be polling the work of others")
                elif self._has_items() and run.within_remote(since):
                    yield Doubt(Ground.POLLS, "some steps go well, and may be a batch's items")

    def _has_items(self) -> bool:
        """Whether the repeated steps may be a batch job's items, all reported in the same words."""
        outcomes = (step.outcome for key in self._repeats if (step := self._known.get(key)))
        return not self.run.sample.declared.reports_starts and StepOutcome.OK in outcomes


def _has_stopped(declared: Declared) -> bool:
    """Whether the agent's turn has ended since its last step, with no subagent still at work."""
    said, steps = declared.said, declared.steps
    if not said or not steps or declared.subagents:
        return False
    return said.cue not in (Cue.WORKING, Cue.ASKS) and said.at >= steps[-1].at
