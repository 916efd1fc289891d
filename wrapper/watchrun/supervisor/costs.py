"""Finding the cost in all of the output, since the screen leaves out most of a flood."""

import contextlib
import re
import time

from watchrun.core.declared import read_cost
from watchrun.core.policy import Meaning, Policy
from watchrun.core.stored.records import OUTPUT, Kind
from watchrun.runs.log import LogReader
from watchrun.sensors.screen.rules import TooSlow, time_limit

LONGEST_LINE = 1 << 20  # an agent's result in JSON is one line
_COLOURS = re.compile(r"\x1b\[[\d;:]*[mK]")


class CostReader:
    """It reads only plain lines, since what a moving cursor draws is for the screen to tell."""

    def __init__(self, reader: LogReader, policy: Policy) -> None:
        patterns = (rule.pattern for rule in policy.rules if rule.meaning is Meaning.COST)
        self._patterns = [re.compile(pattern, re.MULTILINE) for pattern in patterns]
        self._reader, self._since = reader, 0.0
        self._unfinished: dict[Kind, bytes] = {}
        self._most: float | None = None

    def highest(self, shown: float | None, since: float, seconds: float) -> float | None:
        """Of the attempt that began `since`, and of what the judge saw. `seconds` are of CPU."""
        if since != self._since:
            self._since, self._most, self._unfinished = since, None, {}
        deadline = time.thread_time() + seconds
        while self._patterns and time.thread_time() < deadline and (found := self._reader.read()):
            for kind, at, data in found:
                if kind is Kind.GAP:
                    self._unfinished = {}
                elif kind in OUTPUT and kind is not Kind.UNATTRIBUTED and at >= since:
                    lines, _, rest = (self._unfinished.get(kind, b"") + data).rpartition(b"\n")
                    self._unfinished[kind] = rest[-LONGEST_LINE:]
                    self._read(lines.decode("utf-8", "replace"))
        return max((cost for cost in (shown, self._most) if cost is not None), default=None)

    def _read(self, text: str) -> None:
        text = _COLOURS.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
        with contextlib.suppress(TooSlow), time_limit():
            for pattern in (each for each in self._patterns if each.search(text)):
                lines = (line for line in set(text.split("\n")) if "\x1b" not in line)
                found = (match for line in lines for match in pattern.finditer(line))
                for cost in (read_cost(match[1] or "") for match in found):
                    self._most = self._most if cost is None else max(cost, self._most or 0.0)
