"""Successive waits of one kind draw on one budget, until progress or a person's key renews it."""

from collections.abc import Iterable

from msgspec.structs import replace

from watchrun.core.thresholds import AFTERMATH
from watchrun.core.verdict.facts import Rank, Wait
from watchrun.sensors.context import Context


class Budget:
    def __init__(self, run: Context) -> None:
        self._run = run
        self._spent: dict[str, tuple[Wait, float]] = {}  # each kind's last wait, and when it was
        self._renewed_at = self._charged_at = self.waited_at = run.started

    def charge(self, waits: Iterable[Wait]) -> tuple[Wait, ...]:
        """The waits, each with the time that its kind has used.

        An overdue series of waits is included for a window after its last one, so that the stall
        does not clear in the gap between two.
        """
        run, policy = self._run, self._run.policy
        renewed_at = max(run.progress_at, run.person_at or 0.0)
        if renewed_at != self._renewed_at:
            self._spent, self._renewed_at = {}, renewed_at
        step, self._charged_at = run.age(self._charged_at), run.now
        before, charged = dict(self._spent), []
        for wait in waits:
            budget = wait.kind if wait.kind in policy.timeouts else ""  # names can be endless
            earlier = before[budget][0].used + step if budget in before else 0.0
            charged.append(replace(wait, used=max(earlier, run.age(wait.since))))
            self._spent[budget], self.waited_at = (charged[-1], run.now), run.now
        lingering = [
            replace(wait, binding=False)
            for wait, at in self._spent.values()
            if wait.overdue and _comes_back(wait, at)
            if at < run.now and run.within(at, run.window)
        ]
        return (*lingering, *charged)


def _comes_back(wait: Wait, at: float) -> bool:
    """Whether a wait is likely to recur: it was one of a series, or a phase declared again."""
    declared_again = wait.rank is Rank.DECLARED and not wait.binding
    return declared_again or wait.used > at - wait.since + AFTERMATH
