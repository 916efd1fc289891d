"""`logs --text`: what stood on a run's screen, each line once, as plain text.

A full-screen program paints the same text many times, in pieces and at shifting rows. So the
screen is emulated, and each frame is aligned with the one before. A line is written once it has
stood for a moment or has scrolled away. What changes sooner, like a spinner or a sentence that is
still arriving, is written only as it ends up.
"""

import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher

from watchrun.core.stored.files import Meta
from watchrun.core.stored.records import OUTPUT, Kind, Record
from watchrun.core.words.text import printable
from watchrun.system.debug import suppress
from watchrun.terminal.emulator import Emulator, Line
from watchrun.terminal.playback import play
from watchrun.views.printed.transcript import stamp

SETTLE = 1.2  # longer than the tick of a clock on the screen
PAUSE = 0.03  # output that stops for this long has finished a frame
LONGEST_FRAME = 0.25
PIECE = 1024  # bytes between frames at most, once the screen scrolls
HEADER = 2  # lines that may stay at the top while the rest scrolls
GHOSTS = 500
_DRAWING = re.compile(r"[\s\u2500-\u259f\u2800-\u28ff]*")  # boxes, blocks and dots
_SIDES = "│┃║ "
_BULLET = re.compile(r"^\s*[^\w\s\x00-\x7f]\s")  # it may blink or spin


@dataclass(slots=True)
class _Shown:
    id: int
    text: str
    key: str
    since: float
    written: bool = False


class Transcript:
    """Takes records in order, and gives each finished line with the time at which it appeared."""

    def __init__(self) -> None:
        self._emulator = Emulator()
        self._shown: list[_Shown] = []
        self._finished: list[tuple[float, str]] = []
        # Written lines that were painted over. A footer, or what a menu hid, comes back.
        self._ghosts: dict[str, None] = {}
        self._alternate = False
        self._began: float | None = None  # of the frame that is being painted
        self._last = 0.0
        self._newlines = 0

    def feed(self, record: Record) -> None:
        kind, at, data = record
        if self._began is not None and (
            at - self._last > PAUSE or at - self._began > LONGEST_FRAME
        ):
            self._frame()
        if self._began is None:
            self._settle(at)
        if kind in (Kind.GAP, Kind.ATTEMPT):
            self.finish()
        if kind is Kind.ATTEMPT:  # what it says again is no repaint
            self._shown, self._ghosts = [], {}
        if kind is Kind.GAP:
            self._finished.append((at, "[watchrun: some output was not kept here]"))
        if kind not in OUTPUT:
            play(self._emulator, [record])
            return
        for start in range(0, len(data), PIECE):
            piece = data[start : start + PIECE]
            play(self._emulator, [Record(kind, at, piece)])
            self._began, self._last = at if self._began is None else self._began, at
            self._newlines += piece.count(b"\n")
            if self._newlines > PIECE // 2:  # the emulator remembers only so many lines
                self._frame()

    def finish(self) -> None:
        self._frame()
        self._write(self._shown)

    def take(self) -> list[tuple[float, str]]:
        finished, self._finished = self._finished, []
        return finished

    def _settle(self, now: float) -> None:
        """A line waits longer behind one that is not ready, so that the two keep their order."""
        wait = SETTLE
        for line in self._shown:
            if now - line.since >= wait:
                self._write([line])
            elif not line.written:
                wait = 3 * SETTLE

    def _write(self, lines: Iterable[_Shown]) -> None:
        for line in lines:
            if not line.written:
                line.written = True
                self._finished.append((line.since, line.text))

    def _frame(self) -> None:
        self._began, self._newlines = None, 0
        lines = self._emulator.lines()
        ids = {line.id for line in lines}
        switched, self._alternate = (
            self._alternate != self._emulator.alternate,
            self._emulator.alternate,
        )
        # Rows that have left the screen, each as it last read.
        gone = {line.id: line for line in self._shown if line.id not in ids}
        for changed in self._read(e for e in self._emulator.take_lines() if e.id not in ids):
            if changed.id not in gone or gone[changed.id].key != changed.key:
                gone[changed.id] = changed
        self._write(gone.values())
        if switched:
            self._haunt(gone.values())
        before = [line for line in self._shown if line.id in ids]
        self._shown = self._aligned(before, self._read(lines))

    def _read(self, lines: Iterable[Line]) -> list[_Shown]:
        shown = []
        for line in lines:
            text = printable(line.text.replace("\xa0", " ")).rstrip(_SIDES)
            if line.text[:1] in _SIDES and line.text[-1:] in _SIDES:
                text = text[1:]
            key = " ".join(_BULLET.sub("", text + " ").split())
            if not _DRAWING.fullmatch(key):
                shown.append(_Shown(line.id, text, key, self._last))
        return shown

    def _aligned(self, before: list[_Shown], now: list[_Shown]) -> list[_Shown]:
        """Carry over what is known of the lines that are still there, wherever they now are."""
        keys = [line.key for line in before], [line.key for line in now]
        blocks = SequenceMatcher(None, *keys, autojunk=False).get_matching_blocks()
        kept = {a + step: b + step for a, b, size in blocks for step in range(size)}
        # A program that scrolls by repainting moves lines up, and those above them out of sight.
        moved = (a for a, b in kept.items() if b < a and before[a].id != now[b].id)
        first = next(moved, 0)
        scrolled = first if first and kept[first] <= HEADER else 0
        self._write(before[:scrolled])
        lost = (line for at, line in enumerate(before) if at >= scrolled and at not in kept)
        self._haunt(line for line in lost if line.written)
        for a, b in kept.items():
            now[b].since, now[b].written = before[a].since, before[a].written
        for b in set(range(len(now))) - set(kept.values()):
            if now[b].key in self._ghosts:
                del self._ghosts[now[b].key]
                now[b].written = True
        return now

    def _haunt(self, lines: Iterable[_Shown]) -> None:
        self._ghosts.update(dict.fromkeys(line.key for line in lines))
        for key in list(self._ghosts)[:-GHOSTS]:
            del self._ghosts[key]


class LineReader:
    """The transcript of a stored run, in batches, as `read` gives the records."""

    def __init__(self, read: Callable[[], list[Record]], meta: Meta, timestamps: bool) -> None:
        self._read, self._timestamps = read, timestamps
        self._offset = meta.started - meta.origin
        self._transcript = Transcript()

    def read(self) -> list[str]:
        while records := self._read():
            for record in records:
                if record.kind is Kind.CLOCK:
                    with suppress(ValueError):
                        self._offset = float(record.data) - record.time
                self._transcript.feed(record)
            if lines := self._lines():
                return lines
        self._transcript.feed(Record(Kind.MARK, time.monotonic()))
        return self._lines()

    def rest(self) -> list[str]:
        self._transcript.finish()
        return self._lines()

    def _lines(self) -> list[str]:
        finished = self._transcript.take()
        if not self._timestamps:
            return [text for _, text in finished]
        return [f"{stamp(at + self._offset)} {text}" for at, text in finished]
