"""Cutting output into frames, and telling a line that was said from one that was only moved."""

import re
from collections import Counter
from collections.abc import Callable

from watchrun.core.stored.records import OUTPUT, Kind, Record
from watchrun.terminal.emulator import Emulator, Line
from watchrun.terminal.playback import play

FRAME_EVERY = 0.19
FRAME_SETTLES = 0.01  # output that is closer together than this is one frame
LONGEST_FRAME = 0.95
LINES_A_FRAME = 150
REFLOW_WITHIN = 1.0
CONTEXT = 3  # lines above one, which move with it when a program scrolls by repainting


class Frames:
    """Cuts output into frames, and calls `judge` with each one's changed lines and its run time."""

    def __init__(self, emulator: Emulator, judge: Callable[[list[Line], float], None]) -> None:
        self._emulator, self._judge = emulator, judge
        self.output_at: float | None = None
        self.skipped_at: float | None = None
        self.time = 0.0  # of the last output, on the monotonic clock
        self.reflow_until = self._framed_at = -1.0
        self._unread = self._after_gap = False
        self._size = b""
        self._shown: list[str] = []

    def read(self, record: Record, at: float) -> None:
        if record.kind is Kind.RESIZE:
            if record.data == self._size:
                return  # the log repeats it anywhere, even within a frame
            self._size = record.data
        if self._unread and self.output_at is not None:
            age = at - self._framed_at
            settled = at - self.output_at > FRAME_SETTLES or age > LONGEST_FRAME
            if record.kind not in OUTPUT or (settled and age > FRAME_EVERY):
                self.end()
        size = self._emulator.rows, self._emulator.columns
        play(self._emulator, (record,))
        if record.kind in OUTPUT:
            self.output_at, self.time, self._unread = at, record.time, True
        elif record.kind is Kind.GAP:
            self.skipped_at, self._framed_at, self._after_gap = at, at, True
        elif size != (self._emulator.rows, self._emulator.columns) and self.output_at is not None:
            self.reflow_until = at + REFLOW_WITHIN

    def end(self) -> None:
        if not self._unread or self.output_at is None:
            return
        at, self._framed_at, self._unread = self.output_at, self.output_at, False
        lines = self._emulator.take_lines()
        if self._after_gap:  # the line that the gap cut into is made of two
            lines, self._after_gap = lines[2:], False
        if len(lines) > LINES_A_FRAME:
            lines, self.skipped_at = lines[-LINES_A_FRAME:], at
        self._judge(lines, at)

    def repainted(self) -> tuple[set[str], list[str]]:
        """The essence of each line that was there before, and the text of each that was said again.

        A program that scrolls by repainting may leave a repeated line just where the last one was.
        """
        rows = [(gist, row) for row in self._emulator.display() if (gist := essence(row))]
        before, now = self._shown, [gist for gist, _ in rows]
        self._shown, counts, earlier = now, Counter(now), Counter(before)
        placed = {tuple(before[max(0, n - CONTEXT) : n + 1]) for n in range(len(before))}
        last = {gist: n for n, gist in enumerate(now)}
        again = [
            rows[n][1]
            for gist, n in last.items()
            if gist in earlier and counts[gist] > 1
            if counts[gist] > earlier[gist] or tuple(now[max(0, n - CONTEXT) : n + 1]) not in placed
        ]
        return set(earlier), again


def essence(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)[:40]
