"""What each terminal operation does to the cursor and the rows."""

import itertools
from collections import deque
from collections.abc import Sequence
from functools import lru_cache

import msgspec
import pyte
from pyte.charsets import LAT1_MAP, VT100_MAP
from pyte.screens import Margins

from .grid import Change, Grid
from .limits import MAX_LINES, MAX_REPEAT
from .modes import HostModes, KeyboardStack
from .pen import PLAIN, eraser
from .row import RIGHT_HALF

ASCII = LAT1_MAP
# pyte's table is the Linux console's, which also turns "+,-.0h" into arrows and blocks.
LINE_DRAWING = LAT1_MAP[:0x60] + VT100_MAP[0x60:0x7F].replace("░", "␤")
TAB_WIDTH = 8


@lru_cache(maxsize=4096)
def _width(character: str) -> int:
    from wcwidth import wcwidth  # slow to load, and ASCII needs none of it

    return wcwidth(character)


class CursorState(msgspec.Struct, frozen=True):
    """What DECSC saves."""

    y: int = 0
    x: int = 0
    pen: str = PLAIN
    origin: bool = False
    g0: str = ASCII
    g1: str = ASCII
    charset: int = 0


class Page:
    """What the main and the alternate screen each have of their own."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.saved = CursorState()
        self.keyboard = KeyboardStack()


class Screen(pyte.Screen):
    """pyte's cursor, tab stops and character sets, over rows of our own.

    pyte's `buffer`, `dirty` and `mode` are not used. As in pyte, `cursor.x == columns` means
    that the last column is filled and the next character wraps. A count of 0 means 1.
    """

    def __init__(self, columns: int, lines: int) -> None:
        self.changes: deque[Change] = deque(maxlen=MAX_LINES)
        self._ids = itertools.count(1)
        self.main = self.page = Page(Grid(lines, self._ids, self.changes))
        super().__init__(columns, lines)

    @property
    def display(self) -> list[str]:
        return ["".join(row.cells).rstrip() for row in self.page.grid.rows]

    @property
    def region(self) -> tuple[int, int]:
        return self.margins or (0, self.lines - 1)

    @property
    def column(self) -> int:
        return min(self.cursor.x, self.columns - 1)

    # The whole terminal

    def reset(self) -> None:
        self.use_main()
        self.origin = False  # pyte's reset homes the cursor, which reads this
        super().reset()
        self.soft_reset()
        self.host = HostModes()
        self.main.keyboard = KeyboardStack()
        self.newline_mode = False
        self._last_character = ""
        self.erase_in_display(2)

    def soft_reset(self) -> None:
        self.margins = None
        self.origin = self.inserting = self.cursor.hidden = False
        self.autowrap = True
        self.pen = PLAIN
        self.g0_charset = self.g1_charset = ASCII
        self.charset = 0
        self.page.saved = CursorState()

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        lines, columns = lines or self.lines, columns or self.columns
        if (lines, columns) == (self.lines, self.columns):
            return
        new_width = None if columns == self.columns else columns
        for page in dict.fromkeys((self.main, self.page)):
            shown = page is self.page
            shift = page.grid.resize(lines, new_width, self.cursor.y if shown else page.saved.y)
            page.saved = msgspec.structs.replace(
                page.saved,
                y=min(max(page.saved.y - shift, 0), lines - 1),
                x=min(page.saved.x, columns - 1) if new_width else page.saved.x,
            )
            if shown:
                self.cursor.y -= shift
        added = (x for x in range(self.columns, columns) if x % TAB_WIDTH == 0)
        self.tabstops = {x for x in self.tabstops if x < columns}.union(added)
        self.lines, self.columns, self.margins = lines, columns, None
        if new_width:
            self.ensure_hbounds()

    def use_alternate(self) -> None:
        if self.page is self.main:
            self.main.grid.rescue()
            self.page = Page(Grid(self.lines, self._ids, self.changes))

    def use_main(self) -> None:
        if self.page is not self.main:
            self.page.grid.rescue()
            self.page = self.main

    def define_charset(self, code: str, mode: str) -> None:
        table = LINE_DRAWING if code == "0" else ASCII
        if mode == "(":
            self.g0_charset = table
        else:
            self.g1_charset = table

    # Drawing

    def draw(self, data: str) -> None:
        table = self.g1_charset if self.charset else self.g0_charset
        if table is not ASCII:
            data = data.translate(table)
        self._draw(data)

    def repeat(self, count: int) -> None:
        if self._last_character:
            self._draw(self._last_character * min(count or 1, MAX_REPEAT))

    def _draw(self, text: str) -> None:
        if text.isascii():
            self._draw_narrow(text)
            return
        for width, run in itertools.groupby(text, _width):
            if width == 1:
                self._draw_narrow("".join(run))
            elif width == 2:
                for character in run:
                    self._draw_wide(character)
            elif width == 0 and self.cursor.x:
                row = self.page.grid.edit(self.cursor.y)
                for mark in run:
                    row.combine(self.cursor.x - 1, mark)

    def _draw_narrow(self, text: str) -> None:
        cursor, columns = self.cursor, self.columns
        self._last_character = text[-1]
        start = 0
        while len(text) - start > (room := columns - cursor.x):
            if room:
                self._put(text[start : start + room])
                start += room
            if self.autowrap:
                self._wrap()
            else:
                cursor.x, start = columns - 1, len(text) - 1
        self._put(text[start:])

    def _draw_wide(self, character: str) -> None:
        if self.cursor.x + 2 > self.columns:
            if not self.autowrap or self.columns < 2:
                return
            self._wrap()
        self._last_character = character
        self._put((character, RIGHT_HALF))

    def _put(self, cells: Sequence[str]) -> None:
        cursor = self.cursor
        row = self.page.grid.edit(cursor.y)
        if self.inserting:
            row.insert(cursor.x, len(cells), PLAIN, self.columns)
        row.write(cursor.x, cells, self.pen)
        cursor.x += len(cells)

    def _wrap(self) -> None:
        cursor, grid = self.cursor, self.page.grid
        row = grid.edit(cursor.y)
        # A wide character that does not fit leaves a gap, which is no part of the text.
        row.pad(cursor.x)
        row.truncate(cursor.x)
        cursor.x = 0
        top, bottom = self.region
        if cursor.y == bottom:
            grid.scroll_up(top, bottom, wrapping=True)
        elif cursor.y < self.lines - 1:
            row.wrapped = True
            cursor.y += 1

    def alignment_display(self) -> None:
        self.margins = None
        self.cursor_position()
        self.erase_in_display(2)
        for y in range(self.lines):
            self.page.grid.edit(y).write(0, "E" * self.columns, PLAIN)

    # Moving

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        top, bottom = self.region if self.origin else (0, self.lines - 1)
        self.cursor.y = min(top + (line or 1) - 1, bottom)
        self.cursor.x = min(column or 1, self.columns) - 1

    def cursor_to_line(self, line: int | None = None) -> None:
        self.cursor_position(line, self.column + 1)

    def cursor_up(self, count: int | None = None) -> None:
        top, y = self.region[0], self.cursor.y
        self.cursor.y = max(y - (count or 1), top if y >= top else 0)
        self.cursor.x = self.column

    def cursor_down(self, count: int | None = None) -> None:
        bottom, y = self.region[1], self.cursor.y
        self.cursor.y = min(y + (count or 1), bottom if y <= bottom else self.lines - 1)
        self.cursor.x = self.column

    def tab(self, count: int = 1) -> None:
        x, last = self.cursor.x, self.columns - 1
        if x < last:
            stops = sorted([stop for stop in self.tabstops if x < stop < last] + [last])
            self.cursor.x = stops[: count or 1][-1]

    def back_tab(self, count: int) -> None:
        x = self.column
        stops = sorted([stop for stop in self.tabstops if stop < x] + [0], reverse=True)
        self.cursor.x = stops[: count or 1][-1]

    def set_tab_stop(self) -> None:
        self.tabstops.add(self.column)

    def cursor_state(self) -> CursorState:
        return CursorState(
            self.cursor.y,
            self.cursor.x,
            self.pen,
            self.origin,
            self.g0_charset,
            self.g1_charset,
            self.charset,
        )

    def save_cursor(self) -> None:
        self.page.saved = self.cursor_state()

    def restore_cursor(self) -> None:
        saved = self.page.saved
        self.cursor.y, self.cursor.x = saved.y, saved.x
        self.pen, self.origin = saved.pen, saved.origin
        self.g0_charset, self.g1_charset, self.charset = saved.g0, saved.g1, saved.charset
        self.ensure_vbounds(use_margins=self.origin)

    # Scrolling

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        first, last = (top or 1) - 1, min(bottom or self.lines, self.lines) - 1
        if first < last:
            self.margins = None if (first, last) == (0, self.lines - 1) else Margins(first, last)
            self.cursor_position()

    def linefeed(self) -> None:
        self.index()
        if self.newline_mode:
            self.carriage_return()

    def next_line(self) -> None:
        self.cursor.x = 0
        self.index()

    def index(self) -> None:
        cursor = self.cursor
        top, bottom = self.margins or (0, self.lines - 1)
        if cursor.x == self.columns:
            cursor.x -= 1
        if cursor.y == bottom:
            self.page.grid.scroll_up(top, bottom)
        elif cursor.y < self.lines - 1:
            cursor.y += 1

    def reverse_index(self) -> None:
        if self.cursor.y == self.region[0]:
            self.scroll_down(1)
        else:
            self.cursor_up()

    def scroll_up(self, count: int) -> None:
        top, bottom = self.region
        for _ in range(min(count or 1, bottom + 1 - top)):
            self.page.grid.scroll_up(top, bottom)

    def scroll_down(self, count: int) -> None:
        top, bottom = self.region
        self.page.grid.scroll_down(top, bottom, min(count or 1, bottom + 1 - top))

    def insert_lines(self, count: int | None = None) -> None:
        (top, bottom), y = self.region, self.cursor.y
        if top <= y <= bottom:
            self.page.grid.scroll_down(y, bottom, min(count or 1, bottom + 1 - y))
            self.carriage_return()

    def delete_lines(self, count: int | None = None) -> None:
        (top, bottom), y = self.region, self.cursor.y
        if top <= y <= bottom:
            self.page.grid.delete(y, bottom, min(count or 1, bottom + 1 - y))
            self.carriage_return()

    # Erasing and editing

    def insert_characters(self, count: int | None = None) -> None:
        x = self.cursor.x = self.column
        count = min(count or 1, self.columns - x)
        self.page.grid.edit(self.cursor.y).insert(x, count, eraser(self.pen), self.columns)

    def delete_characters(self, count: int | None = None) -> None:
        x = self.cursor.x = self.column
        count = min(count or 1, self.columns - x)
        self.page.grid.edit(self.cursor.y).delete(x, count)
        self._erase(self.cursor.y, self.columns - count, self.columns)

    def erase_characters(self, count: int | None = None) -> None:
        x = self.cursor.x = self.column
        self._erase(self.cursor.y, x, x + (count or 1))

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how <= 2:
            x = self.cursor.x = self.column
            self._erase(self.cursor.y, 0 if how else x, x + 1 if how == 1 else self.columns)

    def erase_in_display(self, how: int = 0, *args: object, **kwargs: object) -> None:
        if how > 2:
            return
        y = self.cursor.y
        # Erasing part of the screen is how programs redraw; erasing all of it loses text.
        if how == 2 or (how == 0 and y == self.column == 0):
            self.page.grid.rescue()
        self.erase_in_line(how)
        for other in range(0 if how else y + 1, y if how == 1 else self.lines):
            self._erase(other, 0, self.columns)

    def _erase(self, y: int, start: int, end: int) -> None:
        row, pen = self.page.grid.edit(y), eraser(self.pen)
        if end >= self.columns:
            row.truncate(start)
            row.wrapped = False
            if pen == PLAIN:
                return
        row.write(start, " " * (min(end, self.columns) - start), pen)
