"""Whether a step that repeats is a poll: the worker waited, and then looked again."""

import re

from watchrun.core import thresholds
from watchrun.core.steps import TESTS_FAIL, Step, StepOutcome
from watchrun.core.stored.samples import On, Sample
from watchrun.sensors.content.words import AWAITS_OTHERS

_PAUSES = re.compile(r"(?i)\b(?:sleep|wait|watch|poll)\b")


class Polling:
    def __init__(self) -> None:
        self._before = (0.0, 0.0, 0)  # when, and the CPU time and the bytes received by then
        self._rests = self._has_rested = self._has_paused = False

    def look(self, now: float, sample: Sample) -> None:
        """Note whether the tree rests in this sample.

        An event loop's sleep cannot be seen as such, so a tree that neither computes nor uses the
        network counts as resting too.
        """
        (then, cpu_then, received_then), tree = self._before, sample.tree
        links = sample.network.connections if sample.network else ()
        cpu, received = tree.cpu if tree else 0.0, sum(link.received for link in links)
        works = cpu - cpu_then > thresholds.HEAVY_CPU * (now - then)
        talks = received != received_then or any(link.sent_last for link in links)
        sleeps = tree and any(wait.on is On.SLEEP and wait.main for wait in tree.waits)
        self._rests = sleeps or not (works or talks)
        self._has_rested |= self._rests
        self._before = now, cpu, received

    def is_poll(self, step: Step, gap: float) -> bool:
        """Whether the step is a poll. Call this once for each step, `gap` seconds after the last.

        A failing test suite may sleep too. So a failed step is a poll only if a call asked for the
        pause, or if its result says that it waits.
        """
        is_ok, follows_pause = step.outcome is StepOutcome.OK, self._has_paused
        waited = self._has_rested or gap >= thresholds.SLOW_STEP
        pauses = bool(_PAUSES.search(step.action))
        self._has_paused = is_ok and pauses
        self._has_rested = self._rests
        awaits = bool(AWAITS_OTHERS.search(step.result))
        if step.outcome is StepOutcome.FAILED:
            looks_again = pauses and not re.search(TESTS_FAIL, step.result)
            return follows_pause or looks_again or (awaits and waited)
        return is_ok and (self._has_paused or follows_pause or waited or awaits)
