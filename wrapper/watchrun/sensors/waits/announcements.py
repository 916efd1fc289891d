"""The waits that a program announces, the reset of a usage limit among them."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from watchrun.core import thresholds
from watchrun.core.model import Cue
from watchrun.core.policy import ANNOUNCED, REMOTE
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.facts import Basis, Doubt, Fact, Ground, Rank, Wait
from watchrun.core.words.text import quote
from watchrun.sensors.content.deadlines import end_of
from watchrun.sensors.content.words import READ, Words
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.screen.frames import essence
from watchrun.sensors.screen.output import Shown

LAST_LINES = 12  # of each sample: a wait is announced last, or above an input box
DAY = 86400


class _Announced(NamedTuple):
    """`until` is a wall time, since the wait goes by while the machine sleeps."""

    text: str
    at: float
    length: float
    until: float


class AnnouncementSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._wait: _Announced | None = None
        self._last: _Announced | None = None  # the last announcement, believed or not
        self._in_a_row, self._counted_from = 0, context.progress_at
        self._previous, self._lines_since = "", 0
        self._ended_at: float | None = None
        self._reset: float | None = None  # the last reset that a usage limit named

    def fold(self, sample: Sample) -> None:
        run = self.run
        for line in run.output.shown[-LAST_LINES:]:
            self._lines_since += line.fresh and bool(essence(line.text))
            wrapped = f"{self._previous} {line.text.strip()}" if line.fresh else line.text
            if any(map(str.isdigit, line.text)):
                self._read(line, wrapped[-READ:])
            self._previous = "" if any(map(str.isdigit, line.text[-12:])) else line.text[-40:]
        limit = run.said if run.said and run.said.cue is Cue.LIMIT else None
        if limit and limit.until and limit.until != self._reset:
            length = limit.until - limit.at - run.clock.wall_offset
            self._wait = _Announced(limit.text, run.said_at, length, limit.until)
        self._reset = limit.until if limit else None
        if (wait := self._wait) and not limit and self._has_gone_on(wait):
            self._wait = None
        elif wait and run.clock.wall >= wait.until:
            self._wait, self._ended_at = None, run.now if wait.length >= run.window else None
            if wait.length >= run.window or self._in_a_row < thresholds.LOOP_REPEATS:
                run.release("the wait that it announced ended", run.now)

    def _has_gone_on(self, wait: _Announced) -> bool:
        """Whether output, keys or a request followed, so that the wait is over or never began."""
        run, mentioned = self.run, self._lines_since > thresholds.LINES_AFTER_A_CUE
        acted = max(run.typed_at or 0.0, run.asked_at or 0.0) > wait.at
        return mentioned or acted or run.beats_after(wait.at) > 1

    def _read(self, line: Shown, text: str) -> None:
        until = end_of(text, line.time + self.run.clock.wall_offset)
        if until is None or self.run.is_echo(line.text):
            return
        new = _Announced(line.text, line.at, until - line.time - self.run.clock.wall_offset, until)
        last, self._last, self._lines_since = self._last, new, 0
        if last and essence(last.text) == essence(new.text):
            passed, longer = new.at - last.at, new.length - last.length
            if abs(until - last.until) < thresholds.AFTERMATH or (not line.fresh and longer <= 0):
                return  # a countdown, or a redraw
            if passed < last.length / 2 and 0 <= longer <= passed + thresholds.PROMPT_SETTLES:
                self._wait = None  # a stopwatch, or it does not wait as it says
                return
        if self.run.work_at != self._counted_from:
            self._in_a_row, self._counted_from = 0, self.run.work_at
        self._in_a_row += 1
        repeats = self._in_a_row >= thresholds.LOOP_REPEATS
        # A short pause between two items is part of working.
        pause = 0.0 if Words.of(text).failing else self.run.window * thresholds.LONG_SLEEP_SHARE
        shortest = self.run.window if repeats else max(pause, thresholds.REPLY_SETTLES)
        self._wait = new if new.length >= shortest else None

    def facts(self) -> Iterator[Fact]:
        run, wait = self.run, self._wait
        if run.within(self._ended_at, run.window) and run.within_remote(run.work_at):
            yield Doubt(Ground.ANNOUNCED_A_WAIT, "a wait that it announced has only just ended")
        if wait is None or run.works_on_after(wait.at):
            return
        left, limit = wait.until - run.clock.wall, run.policy.timeout(ANNOUNCED)
        if self._in_a_row >= thresholds.LOOP_REPEATS:
            limit = min(limit, max(run.policy.timeout(REMOTE), wait.length))
        when = time.strftime(
            "%H:%M:%S" if left < DAY else "%a %d %b %H:%M", time.localtime(wait.until)
        )
        what = f"the time that it named, until {when}: {quote(wait.text)}"
        sure = self._in_a_row <= 1 and wait.length >= run.window
        yield Wait(
            ANNOUNCED, what, wait.at, limit, Rank.ANNOUNCED, Basis.WORDS, sure=sure, left=left
        )
        if run.within(run.work_at, limit) and wait.length >= run.window:
            yield Doubt(Ground.ANNOUNCED_A_WAIT, f"it has said that it waits until {when}")
