"""A terminal that takes any bytes, and says which lines changed and what was signalled."""

import msgspec

from .dispatch import Dispatcher
from .limits import DEFAULT_COLUMNS, DEFAULT_ROWS, MAX_COLUMNS, MAX_ROWS
from .modes import APPLICATION_CURSOR_KEYS, BRACKETED_PASTE
from .parser import Parser
from .picture import Picture, picture
from .repaint import repaint
from .screen import Screen
from .signals import Signal, SignalKind

__all__ = ["Emulator", "Line", "Signal", "SignalKind"]


class Line(msgspec.Struct, frozen=True):
    """A logical line: soft-wrapped rows joined, right-stripped, cut to its last 2,000 characters.

    `id` stays the same while the line is redrawn in place and while it scrolls. `open` says
    that the cursor is on it.
    """

    id: int
    text: str
    open: bool


class Emulator:
    """Sizes are clamped to 500 rows by 1,000 columns, and 0 means the default."""

    def __init__(self, rows: int = DEFAULT_ROWS, columns: int = DEFAULT_COLUMNS) -> None:
        rows, columns = _clamp(rows, columns)
        self._screen = Screen(columns, rows)
        self._dispatcher = Dispatcher(self._screen)
        self._parser = Parser(self._dispatcher)

    def feed(self, data: bytes) -> None:
        """Take output, which may be cut anywhere."""
        self._parser.feed(data)

    def resize(self, rows: int, columns: int) -> None:
        """Rows are cut to the new width, not reflowed. The cursor's row stays in view."""
        self._screen.resize(*_clamp(rows, columns))

    def resync(self) -> None:
        """Bytes were skipped: drop any half-read sequence or character."""
        self._parser.reset()

    def reset(self) -> None:
        """Become a blank terminal of the same size."""
        self._parser.reset()
        self._screen.reset()

    def take_lines(self) -> list[Line]:
        """The newest 2,000 non-blank lines whose text changed since the last call, oldest first.

        Lines that scrolled away, or were lost to a clear-screen or a screen switch, are included,
        so an id may come more than once. Of a line redrawn in place only the last text comes.
        """
        screen = self._screen
        screen.page.grid.collect()
        if not screen.changes:
            return []
        current = screen.page.grid.line_at(screen.cursor.y)
        lines = [Line(*change, change == current) for change in screen.changes]
        screen.changes.clear()
        return lines

    def take_signals(self) -> list[Signal]:
        """The newest 256 signals since the last call, oldest first."""
        signals = list(self._dispatcher.signals)
        self._dispatcher.signals.clear()
        return signals

    def display(self) -> list[str]:
        """One right-stripped string for each row."""
        return self._screen.display

    def picture(self, cursor: bool = True) -> Picture:
        """The rows in their colours, with the cursor if it is wanted and the program shows it."""
        shown = self.cursor if cursor and self.cursor_visible else None
        return picture(self._screen.page.grid.rows, shown)

    def lines(self) -> list[Line]:
        """The logical lines on the screen, top to bottom. Some may be blank."""
        grid, current = self._screen.page.grid, self.cursor_line().id
        found = dict(map(grid.line_at, range(self.rows)))
        return [Line(number, text, number == current) for number, text in found.items()]

    def cursor_line(self) -> Line:
        """The logical line under the cursor, which may be blank."""
        return Line(*self._screen.page.grid.line_at(self._screen.cursor.y), True)

    def line_at(self, row: int) -> str:
        """The text of the logical line that this row belongs to."""
        return self._screen.page.grid.line_at(row)[1]

    def before_cursor(self) -> str:
        """The text of the cursor's row, up to the cursor. A character is not always one cell."""
        row, column = self.cursor
        cells = self._screen.page.grid.rows[row].cells[:column]
        return "".join(cells) + " " * (column - len(cells))

    def repaint(self) -> bytes:
        """Sequences that rebuild this state on a fresh terminal of this size.

        They hold no query, and no control character that came from the program.
        """
        return repaint(self._screen)

    @property
    def rows(self) -> int:
        return self._screen.lines

    @property
    def columns(self) -> int:
        return self._screen.columns

    @property
    def cursor(self) -> tuple[int, int]:
        """Row and column, from 0."""
        return self._screen.cursor.y, self._screen.column

    @property
    def cursor_visible(self) -> bool:
        return not self._screen.cursor.hidden

    @property
    def application_keys(self) -> bool:
        """Whether the program wants its arrow keys as `ESC O A`, not `ESC [ A`."""
        return APPLICATION_CURSOR_KEYS in self._screen.host.private

    @property
    def takes_pastes(self) -> bool:
        return BRACKETED_PASTE in self._screen.host.private

    @property
    def alternate(self) -> bool:
        return self._screen.page is not self._screen.main

    @property
    def title(self) -> str:
        return self._screen.title


def _clamp(rows: int, columns: int) -> tuple[int, int]:
    return (
        min(rows, MAX_ROWS) if rows > 0 else DEFAULT_ROWS,
        min(columns, MAX_COLUMNS) if columns > 0 else DEFAULT_COLUMNS,
    )
