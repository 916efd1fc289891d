"""The rows of one screen, and which of its logical lines have changed."""

from collections import deque
from collections.abc import Iterable, Iterator

from .limits import MAX_LINE_LENGTH
from .row import Row

# A line's id and its new text.
Change = tuple[int, str]


class Grid:
    """Changes are appended to `changes` when asked for, or just before a row is lost."""

    def __init__(self, height: int, ids: Iterator[int], changes: deque[Change]) -> None:
        self._ids = ids
        self._changes = changes
        self._touched: set[Row] = set()
        self.rows = self._new_rows(height)

    def edit(self, y: int) -> Row:
        row = self.rows[y]
        self._touched.add(row)
        return row

    def line_at(self, y: int) -> Change:
        rows = self._line_rows(y)
        return rows[0].id, _text(rows)

    def collect(self) -> None:
        """Record the lines that have changed, top to bottom."""
        self._collect(sorted(map(self.rows.index, self._touched)), blanks=True)

    def rescue(self) -> None:
        """Record the changed lines before the screen is wiped.

        A blank line is taken for the middle of a redraw, so that clearing twice and drawing the
        same text again is no change.
        """
        self._collect(range(len(self.rows)), blanks=False)

    def scroll_up(self, top: int, bottom: int, wrapping: bool = False) -> None:
        """Drop row `top` and open a new one at `bottom`, which may continue the row above it."""
        rows = self.rows
        if top and rows[top - 1].wrapped:
            self._collect((top - 1, top), blanks=False)
            rows[top - 1].wrapped = False
        rows[bottom].wrapped = wrapping
        rows.insert(bottom + 1, Row(next(self._ids)))
        gone = rows.pop(top)
        if gone.wrapped:
            self._hand_over(gone, rows[top])
        elif gone in self._touched:
            self._touched.remove(gone)
            text = (gone.lead + "".join(gone.cells)).rstrip()[-MAX_LINE_LENGTH:]
            if text and text != gone.reported:
                self._changes.append((gone.id, text))

    def scroll_down(self, top: int, bottom: int, count: int) -> None:
        """Open `count` rows at `top`, and drop as many at `bottom`."""
        self._remove(bottom + 1 - count, bottom + 1)
        self._open(top, count)

    def delete(self, top: int, bottom: int, count: int) -> None:
        """Drop `count` rows at `top`, and open as many at `bottom`."""
        self._remove(top, top + count)
        self._open(bottom + 1 - count, count)

    def resize(self, height: int, columns: int | None, keep: int) -> int:
        """Keep row `keep` in view, and return how far it moved up. Lines are not reflowed."""
        self.rescue()
        if columns is not None:
            for row in self.rows:
                row.truncate(columns)
                row.wrapped = False
        shift = max(0, keep + 1 - height)
        for _ in range(shift):
            self.scroll_up(0, len(self.rows) - 1)
        if height < len(self.rows):
            self._remove(height, len(self.rows))
        self.rows += self._new_rows(height - len(self.rows))
        return shift

    def _new_rows(self, count: int) -> list[Row]:
        return [Row(next(self._ids)) for _ in range(count)]

    def _open(self, y: int, count: int) -> None:
        if y:
            self.rows[y - 1].wrapped = False
        self.rows[y:y] = self._new_rows(count)

    def _remove(self, start: int, end: int) -> None:
        self._collect(range(start, end), blanks=True)
        del self.rows[start:end]
        if start:
            self.rows[start - 1].wrapped = False

    def _hand_over(self, gone: Row, heir: Row) -> None:
        """Pass a wrapped line's id and text to its next row, when its first row scrolls away."""
        heir.id, heir.reported = gone.id, gone.reported
        heir.lead = (gone.lead + "".join(gone.cells))[-MAX_LINE_LENGTH:]
        if gone in self._touched:
            self._touched.remove(gone)
            self._touched.add(heir)

    def _line_rows(self, y: int) -> list[Row]:
        rows = self.rows
        first = last = y
        while first and rows[first - 1].wrapped:
            first -= 1
        while rows[last].wrapped:
            last += 1
        return rows[first : last + 1]

    def _collect(self, positions: Iterable[int], blanks: bool) -> None:
        done: set[Row] = set()
        for y in positions:
            if self.rows[y] not in self._touched or self.rows[y] in done:
                continue
            rows = self._line_rows(y)
            done.update(rows)
            head, text = rows[0], _text(rows)
            if not text and not blanks:
                continue
            if text and text != head.reported:
                self._changes.append((head.id, text))
            for row in rows:
                row.reported = ""
            head.reported = text
            self._touched.difference_update(rows)


def _text(rows: list[Row]) -> str:
    text = rows[0].lead + "".join(["".join(row.cells) for row in rows])
    return text.rstrip()[-MAX_LINE_LENGTH:]
