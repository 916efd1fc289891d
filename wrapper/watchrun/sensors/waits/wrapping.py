"""Joining the rows of a line that was too long for the screen.

The terminal wraps most lines, and knows that it did. A line editor or a prompt library breaks
its line by itself, and only the width of the rows tells.
"""

import re
from itertools import takewhile

from watchrun.core.words.text import width
from watchrun.terminal.emulator import Emulator

LIBRARYS_QUESTION = re.compile(r"^(?:\?|\[\?\])\s+(?!(?:for|to)\s)\w")
_MARGIN = 6  # for clack's frame


def wrapped_line(emulator: Emulator, y: int | None = None) -> str:
    """Row `y`, or the cursor's, with the full rows above it. Empty if there are none."""
    rows, y = emulator.display(), emulator.cursor[0] if y is None else y
    if LIBRARYS_QUESTION.match(rows[y]):
        return ""
    least = emulator.columns - 2 * bool(rows[y])  # a space or a wide character may leave a gap
    full = list(takewhile(lambda row: width(row) >= least, reversed(rows[:y])))
    marked = next((n for n, row in enumerate(full, 1) if LIBRARYS_QUESTION.match(row)), len(full))
    above = "".join(row + " " * (width(row) < emulator.columns) for row in rows[y - marked : y])
    return (above + rows[y]).rstrip() * bool(above)


def from_its_start(emulator: Emulator, end: str) -> str:
    """The whole question whose last row reads `end`."""
    rows = [row.strip() for row in emulator.display()]
    if not end or end not in rows:
        return end
    y = len(rows) - 1 - rows[::-1].index(end)
    if LIBRARYS_QUESTION.match(whole := wrapped_line(emulator, y)):
        return whole
    line = emulator.line_at(y).strip()
    return line if line.endswith(end) else end


def folded_words(rows: list[str], columns: int) -> str:
    """The first row, and each next one that begins with a word which had no room before it."""
    words, last = rows[0], rows[0]
    for row in rows[1:]:
        first = re.match(r"[\w\"'`(]\S*", row)
        is_full = width(last) > columns * 0.6
        if not (first and is_full and width(f"{last} {first[0]}") + _MARGIN > columns):
            break
        words, last = f"{words} {row}", row
    return words
