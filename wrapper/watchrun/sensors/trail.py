"""Loops in steps that say how they went. They are counted in steps, however long those take."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from watchrun.core import thresholds
from watchrun.core.steps import Step, StepOutcome
from watchrun.core.words.text import quote
from watchrun.sensors.content.tokens import tokenize

_SEARCHES = re.compile(r"(?i)\b(?:[ef]?grep|rg|ag|ack|glob|search)\b")


def identity(step: Step) -> object:
    """A key that two steps share if they are the same.

    Durations in a result are ignored, unless part of the step's text was cut off.
    """
    if "…" in step.result or step.action.endswith("…"):
        return step.subagent, step.digest
    found = tokenize(step.result)
    counts = tuple(number.text for number in found.numbers)
    return step.subagent, (step.action, found.shape, counts) if found.times else step.digest


def shown(step: Step) -> str:
    return quote(step.action) + (step.result and f" → {quote(step.result, 160)}")


def is_telling(step: Step) -> bool:
    """Whether a result is long enough to identify a failure, as a bare exit status is not."""
    return len(step.result.split()) >= thresholds.FAILURE_WORDS


class Taken(NamedTuple):
    """Steps with the same `key` are the same attempt. One that `polls` waited for something."""

    step: Step
    at: float
    key: object
    is_new: bool
    polls: bool

    @property
    def failed(self) -> bool:
        return self.step.outcome is StepOutcome.FAILED

    @property
    def edited(self) -> bool:
        return self.step.outcome is StepOutcome.EDITED

    def fails_like(self, other: Step) -> bool:
        return self.failed and self.step.gist == other.gist and is_telling(other)


class Loop(NamedTuple):
    """A loop of `times` steps that began at `since`.

    `rounds` has the latest of those steps, newest first. `what` describes the loop for the worker
    and for a person.
    """

    rounds: list[Taken]
    what: str
    since: float = 0.0
    times: int = 0

    @property
    def polls(self) -> bool:
        return 2 * sum(it.polls for it in self.rounds) >= len(self.rounds)

    @property
    def patience(self) -> float:
        """The seconds after which the next round is overdue, and the loop is taken to be over."""
        return max(a.at - b.at for a, b in pairwise(self.rounds)) * thresholds.LOOP_PATIENCE


def _key(step: Step) -> object:
    """The key by which repeats are counted. It omits an edit's result, which always differs."""
    match step.outcome:
        case StepOutcome.FAILED:
            return step.outcome, step.call, step.gist
        case StepOutcome.EDITED:
            return step.outcome, step.call
    return identity(step)


class Trail:
    """The latest steps of a worker, or of one of its subagents."""

    def __init__(self) -> None:
        self.taken: deque[Taken] = deque(maxlen=thresholds.STEPS_WEIGHED)
        self.loop: Loop | None = None

    def add(self, step: Step, at: float, polls: bool, by_agent: bool) -> None:
        """Record a step, and bring `loop` up to date.

        A program that is no agent may report all its items in the same words, or fail at many of
        them alike. For such a program, the only loop is one call that keeps failing while nothing
        else goes well.
        """
        key, is_told = _key(step), step.outcome is not StepOutcome.UNTOLD
        self.taken.append(Taken(step, at, key, not is_told or self._is_new(step, key), polls))
        for_agents = [self._same_step, self._same_failure, self._nothing_new]
        rules = [lambda: self._failing_call(by_agent), *(for_agents if by_agent else [])]
        found = (rule() for rule in rules if is_told)
        loop, before = next(filter(None, found), None), self.loop
        if loop and before and loop.rounds[-1].step.number <= before.rounds[0].step.number:
            is_again = loop.rounds[1] is before.rounds[0]  # and not a second loop beside it
            times = before.times + 1 if is_again else len(loop.rounds)
            self.loop = loop._replace(since=before.since, times=times)
        elif loop:
            self.loop = loop._replace(since=loop.rounds[-1].at, times=len(loop.rounds))
        elif before and self._has_left(before):
            self.loop = None

    def _is_new(self, step: Step, key: object) -> bool:
        """Whether a step shows something new.

        A check that passes after a new edit is new. A known failure is not, whichever call gave it.
        """
        if step.outcome is StepOutcome.FAILED:
            return not any(it.key == key or it.fails_like(step) for it in self._open_failures())
        is_check = step.outcome is StepOutcome.OK
        earlier = self._newest_first()
        since = takewhile(lambda it: not (is_check and it.edited and it.is_new), earlier)
        return all(it.key != key for it in since)

    def _has_left(self, loop: Loop) -> bool:
        """Whether the newest step, which repeats nothing, ends the loop.

        Another result of the loop's own call ends it. Other steps, such as the edits between two
        rounds, end it only once the next round is overdue.
        """
        last, step = loop.rounds[0].step, self.taken[-1].step
        stride = max(a.step.number - b.step.number for a, b in pairwise(loop.rounds))
        return step.call == last.call or step.number - last.number >= stride

    def _newest_first(self) -> Iterator[Taken]:
        return reversed(self.taken)

    def _open_failures(self) -> Iterator[Taken]:
        """The failures that are not mended yet, newest first.

        A failure is mended once its call goes well. A refused edit is also mended by any later edit
        with the same tool.
        """
        calls, editors = set(), set()
        for it in self._newest_first():
            tool = it.step.action.partition(" ")[0]
            if it.edited:
                editors.add(tool)
            if not it.failed:
                calls.add(it.step.call)
            elif it.step.call not in calls and tool not in editors:
                yield it

    def _same_step(self) -> Loop | None:
        """The loop of one step in a row, if any. One call's failures count even if they differ."""
        last = self.taken[-1]

        def is_same(it: Taken) -> bool:
            fails_again = it.failed and last.failed and not it.polls
            return it.key == last.key or (fails_again and it.step.call == last.step.call)

        rounds = list(takewhile(is_same, self._newest_first()))
        return Loop(rounds, shown(last.step)) if len(rounds) >= thresholds.SAME_IN_A_ROW else None

    def _failing_call(self, by_agent: bool) -> Loop | None:
        last = self.taken[-1]

        def is_fruitless(it: Taken) -> bool:
            is_an_item = not by_agent and not it.edited
            return it.failed or not (is_an_item or it.step.call == last.step.call)

        span = list(takewhile(is_fruitless, self._newest_first()))
        rounds = [it for it in span if it.key == last.key]
        if len(rounds) < thresholds.SAME_FAILURES:
            return None
        edits = [it.step for it in span if it.edited and it.at >= rounds[-1].at]
        goes_on = any(it.is_new and not it.failed and it.at >= rounds[-1].at for it in span)
        if goes_on and _SEARCHES.search(last.step.action) and not is_telling(last.step):
            return None  # a search that finds nothing has failed, and may well be meant to
        despite = f" after each edit (the last: {quote(edits[0].action, 60)})" if edits else ""
        return Loop(rounds, shown(last.step) + despite)

    def _same_failure(self) -> Loop | None:
        last = self.taken[-1].step
        after = last.number - thresholds.FAILURES_WITHIN
        alike = (it for it in self._open_failures() if it.fails_like(last))
        rounds = [it for it in alike if it.step.number > after]
        if len(rounds) < thresholds.SAME_FAILURES or last.outcome is not StepOutcome.FAILED:
            return None
        return Loop(rounds, f"one failure with different calls (the last: {shown(last)})")

    def _nothing_new(self) -> Loop | None:
        rounds = list(takewhile(lambda it: not it.is_new, self._newest_first()))
        if len(rounds) < thresholds.STEPS_WITHOUT_NEWS:
            return None
        telling = max(rounds, key=lambda it: it.failed)
        return Loop(rounds, f"earlier steps (such as {shown(telling.step)})")
