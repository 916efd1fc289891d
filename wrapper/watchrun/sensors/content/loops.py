"""Counting the lines that have been said again since the last progress."""

from msgspec.structs import replace

from watchrun.core import thresholds
from watchrun.core.observations import Loop
from watchrun.sensors.content.novelty import Judgement

MOST = 64


class Loops:
    def __init__(self) -> None:
        self._by_shape: dict[int, Loop] = {}

    def repeat(self, found: Judgement, text: str, at: float) -> None:
        if loop := self._by_shape.get(found.shape):
            gap = max(loop.gap, at - loop.at)
            loop = replace(loop, line=text, count=loop.count + 1, at=at, gap=gap)
            self._by_shape[found.shape] = loop
        elif len(self._by_shape) < MOST:
            self._by_shape[found.shape] = Loop(text, 2, found.failing, at, 0.0)

    @property
    def failing(self) -> bool:
        return any(loop.failing for loop in self._by_shape.values())

    @property
    def keeps_failing(self) -> bool:
        return any(loop.failing and _settled(loop) for loop in self._by_shape.values())

    def most_telling(self) -> Loop | None:
        """Of those that have gone round often: a current one, a failing one, the longest."""
        every = self._by_shape.values()
        loops = [loop for loop in every if _settled(loop)] or every
        latest = max((loop.at - 2 * loop.gap for loop in loops), default=0.0)
        return max(
            loops,
            key=lambda it: (it.at >= latest - it.gap, it.failing, it.count, it.at),
            default=None,
        )


def _settled(loop: Loop) -> bool:
    return loop.count >= thresholds.LOOP_REPEATS
