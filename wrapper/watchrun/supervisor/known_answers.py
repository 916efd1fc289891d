"""Finding the known answer that fits a prompt. The keeper must never wait on a user's pattern."""

import functools
import re

from watchrun.core.model import Prompt
from watchrun.sensors.screen.rules import TooSlow, time_limit


@functools.lru_cache(maxsize=4)
def first_fit(patterns: tuple[str, ...], prompt: Prompt | None) -> tuple[int | None, bool]:
    """Its place, and whether it ran out of time. No later one stands in for one that did."""
    shown = "\n".join((prompt.text, *prompt.choices)) if prompt else ""
    for place, pattern in enumerate(patterns if prompt else ()):
        try:
            with time_limit():
                if re.search(pattern, shown, re.MULTILINE):
                    return place, False
        except TooSlow:
            return place, True
    return None, False
