"""The user's own patterns. One that backtracks without end is stopped, and not tried again."""

import contextlib
import functools
import re
import signal
from collections.abc import Iterator, Sequence
from typing import NoReturn

from watchrun.core.policy import Rule

SECONDS_A_LINE = 0.25  # of CPU


class TooSlow(Exception):
    pass


def _interrupt(*_: object) -> NoReturn:
    raise TooSlow


@functools.cache
def _heed_the_timer() -> None:
    signal.signal(signal.SIGVTALRM, _interrupt)


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Stop a match that takes too long. This relies on a signal, so use it in the main thread."""
    _heed_the_timer()
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_A_LINE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class Rules:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._patterns = {rule: re.compile(rule.pattern) for rule in rules}
        self.stopped: list[str] = []

    def matches(self, text: str) -> Iterator[tuple[Rule, re.Match[str]]]:
        if not self._patterns:
            return
        found, rule = [], next(iter(self._patterns))
        try:
            with time_limit():
                for rule, pattern in self._patterns.items():
                    if match := pattern.search(text):
                        found.append((rule, match))
        except TooSlow:
            del self._patterns[rule]
            self.stopped.append(rule.pattern)
        yield from found
