"""Turning one capture of a pane after another into the output that would have drawn them."""

import re
from collections.abc import Iterator

from watchrun.adoption.tmux import Capture

_SGR = re.compile(rb"\x1b\[([\d;:]*)m")
_COLOURS = {
    **dict.fromkeys([*range(30, 40), *range(90, 98)], b"39"),
    **dict.fromkeys([*range(40, 50), *range(100, 108)], b"49"),
    **dict.fromkeys((58, 59), b"59"),
}  # the code that resets each
_RESET = b"\x1b[m"


class Painter:
    """Only rows that differ are drawn, and lines that scrolled are written as lines."""

    def __init__(self) -> None:
        self._last: Capture | None = None
        self._shown: list[bytes] = []
        self.rows_drawn = 0  # by the last paint

    def scrolled(self, capture: Capture) -> int:
        """Lines that have left the screen since the last paint. A resize refolds, and scrolls none.

        Once its history is full, tmux drops a tenth of it at a time.
        """
        last = self._last
        if last is None or (last.rows, last.columns) != (capture.rows, capture.columns):
            return 0
        grown, tenth = capture.history - last.history, max(1, capture.history_limit // 10)
        if grown < 0 and capture.history >= capture.history_limit - tenth:
            return grown % tenth
        return max(0, grown)

    def paint(self, capture: Capture) -> bytes:
        last, rows = self._last, capture.rows
        lines = list(_self_contained(capture.lines))[-rows - self.scrolled(capture) :]
        parts: list[bytes] = []
        at: tuple[int, int] | None = (last.row, last.column) if last else None
        if last is None or (last.rows, last.columns) != (rows, capture.columns):
            parts, at, self._shown = [b"\x1b[H\x1b[2J"], (0, 0), [b""] * rows
        above_cursor, self.rows_drawn = len(lines) - rows + capture.row, 0
        for place, line in enumerate(lines):
            row, old = min(place, rows - 1), self._shown[place] if place < rows else b""
            scrolls = rows - 1 <= place < len(lines) - 1
            if line != old or scrolls:
                ends = scrolls or (place < above_cursor and not old)
                parts += _move(at, row, 0), b"\x1b[K" * bool(old), line, b"\r\n" * ends
                self.rows_drawn += 1
                at = (min(row + 1, rows - 1), 0) if ends else None
        parts.append(_move(at, capture.row, capture.column))
        if capture.shows_cursor != (last.shows_cursor if last else 1):
            parts.append(b"\x1b[?25h" if capture.shows_cursor else b"\x1b[?25l")
        self._last, self._shown = capture, lines[-rows:]
        return b"".join(parts)


def _move(at: tuple[int, int] | None, row: int, column: int) -> bytes:
    return b"" if at == (row, column) else b"\x1b[%d;%dH" % (row + 1, column + 1)


def _self_contained(lines: list[bytes]) -> Iterator[bytes]:
    """tmux lets a style run on from one line to the next, and a row may be drawn alone."""
    pen: dict[bytes, bytes] = {}
    for line in lines:
        opening = b"".join(pen.values())
        for found in _SGR.finditer(line):
            first = int(re.split(rb"[;:]", found[1])[0] or 0)
            if not first:
                pen.clear()
            key = _COLOURS.get(first, found[1])
            pen.pop(key, None)
            if found[1] not in (b"", b"0", _COLOURS.get(first)):
                pen[key] = found[0]
        yield opening + line + _RESET * bool(pen) if line else b""
