"""Times in a line that outrun the clock. They are the data that is worked on, as in a backfill."""

import re
from datetime import UTC, datetime

from watchrun.sensors.content.tokens import Tokens, clock_seconds

FASTER = 3.0
SLACK = 2.0  # seconds, for rounding and for frames taken late
LEAPS = 2  # a single one may be a change of the wall clock
TIMES_A_LINE = 4
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d{1,12}(?:\.\d{1,9})?)\s?([smhd])(?:ec\w*|in\w*|r|rs|ours?)?(?![a-z/])")


class Pace:
    """Follows the times of one recurring line."""

    __slots__ = ("_last",)

    def __init__(self) -> None:
        self._last: dict[int, tuple[float, float, int]] = {}

    def outruns(self, tokens: Tokens, at: float) -> bool:
        found = False
        for place, text in enumerate(tokens.times[:TIMES_A_LINE]):
            value = _seconds(text)
            then, before, leaps = self._last.get(place, (at, None, 0))
            if value is None or value == before:
                continue
            # Lines that arrive together may have been buffered.
            if before is not None and at > then:
                leaps = leaps + 1 if value - before > FASTER * (at - then) + SLACK else 0
                found |= leaps >= LEAPS
            self._last[place] = at, value, leaps
        return found


def _seconds(text: str) -> float | None:
    if ":" in text:
        return clock_seconds(text)
    if parts := _DURATION.findall(text):
        return sum(float(number) * _UNITS[unit] for number, unit in parts)
    digits = re.sub(r"\D", "", text.partition(".")[0])
    if len(digits) != 14:
        return int(digits[:10]) if len(digits) >= 10 else None
    try:
        return datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
