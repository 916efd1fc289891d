"""The times in a line. Those that outrun the clock are the data's own, as in a backfill."""

import re
from datetime import UTC, datetime

from watchrun.core import thresholds
from watchrun.sensors.content.tokens import Tokens
from watchrun.sensors.content.words import TIME_UNIT

LEAPS = 2  # a single one may be a change of the wall clock
TIMES_A_LINE = 4
DURATION = rf"(\d{{1,9}}(?:[.,]\d{{1,9}})?)\s?({TIME_UNIT}|days?\b)"
_UNITS = (
    (r"[nµμum]s|milli|micro|nano|мс|毫", 0.001),
    (r"m|мин|分|분|นาที|मिनट", 60),
    (r"h|std|stund|or|ч|小|時|时|시|ชั่ว", 3600),
    (r"d(?!e)", 86400),
    ("", 1),
)


def seconds_in(text: str) -> float | None:
    """The value of a clock, a duration or a time stamp."""
    if ":" in text:
        parts = re.findall(r"\d{1,9}", re.split(r"[.,]", text)[0])[-3:]
        return float(sum(int(part) * 60**n for n, part in enumerate(reversed(parts))))
    if spans := re.findall(DURATION, text.lower()):
        return sum(
            float(number.replace(",", "."))
            * next(n for start, n in _UNITS if re.match(start, unit))
            for number, unit in spans
        )
    digits = re.sub(r"\D", "", text.partition(".")[0])
    try:
        if len(digits) == len("YYYYmmddHHMMSS"):
            return datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
        return int(digits[:10]) if digits[9:] else None
    except ValueError:
        return None


def clocks_of(tokens: Tokens) -> list[float]:
    return [seconds_in(text) or 0.0 for text in tokens.times[:TIMES_A_LINE] if ":" in text]


class Pace:
    """Follows the times of one recurring line."""

    def __init__(self) -> None:
        self._last: dict[int, tuple[float, float, float, int]] = {}

    def outruns(self, tokens: Tokens, at: float) -> bool:
        """Whether a time in the line moves much faster than real time, and so belongs to the data.

        A length that grows evenly and much too slowly counts too, as in a simulation.
        """
        found = False
        for place, text in enumerate(tokens.times[:TIMES_A_LINE]):
            value = None if "/" in text else seconds_in(text)
            then, before, last_step, leaps = self._last.get(place, (at, value, 0.0, 0))
            if value is None or before is None or (value == before and place in self._last):
                continue
            step, factor = round(value - before, 9), thresholds.FASTER_THAN_TIME
            if at > then:  # lines that come together may have been buffered
                leaps_on = step > factor * (at - then) + thresholds.AFTERMATH
                crawls = ":" not in text and 0 < step == last_step < (at - then) / factor
                leaps = leaps + 1 if leaps_on or crawls else 0
                found |= leaps >= LEAPS
            self._last[place] = at, value, step, leaps
        return found
