"""One row of cells."""

from collections.abc import Sequence

from .limits import MAX_CELL_LENGTH
from .pen import PLAIN

# The cell under the right half of a wide character.
RIGHT_HALF = ""


class Row:
    """Cells up to the last one written; the rest of the row is blank.

    pyte keeps a tuple for every cell. Two flat lists let a run of text go in with one slice
    assignment, which is where the speed comes from.
    """

    __slots__ = ("cells", "id", "lead", "pens", "reported", "wrapped")

    def __init__(self, id: int) -> None:
        self.id = id
        self.cells: list[str] = []
        self.pens: list[str] = []
        self.wrapped = False  # the line goes on in the next row
        self.lead = ""  # the start of this row's line, if that has scrolled away
        self.reported = ""  # the text last reported for the line that starts here

    def write(self, x: int, cells: Sequence[str], pen: str) -> None:
        count = len(cells)
        if x >= len(self.cells):
            if x > len(self.cells):
                self.pad(x)
            self.cells += cells
            self.pens += [pen] * count
            return
        end = x + count
        self._cut(x)
        self._cut(end)
        self.cells[x:end] = cells
        self.pens[x:end] = [pen] * count
        if x == 0:
            self.lead = ""

    def combine(self, x: int, mark: str) -> None:
        """Add a character of no width to the one that covers column `x`."""
        self.pad(x + 1)
        if self.cells[x] == RIGHT_HALF:
            x -= 1
        if len(self.cells[x]) < MAX_CELL_LENGTH:
            self.cells[x] += mark

    def insert(self, x: int, count: int, pen: str, columns: int) -> None:
        self.pad(x)
        self._cut(x)
        self.cells[x:x] = " " * count
        self.pens[x:x] = [pen] * count
        self.truncate(columns)

    def delete(self, x: int, count: int) -> None:
        self._cut(x)
        self._cut(x + count)
        del self.cells[x : x + count], self.pens[x : x + count]

    def truncate(self, x: int) -> None:
        self._cut(x)
        del self.cells[x:], self.pens[x:]
        if x == 0:
            self.lead = ""

    def pad(self, length: int) -> None:
        missing = length - len(self.cells)
        self.cells += " " * missing
        self.pens += [PLAIN] * missing

    def visible_length(self) -> int:
        end = len(self.cells)
        while end and self.cells[end - 1] == " " and self.pens[end - 1] == PLAIN:
            end -= 1
        return end

    def _cut(self, x: int) -> None:
        """Blank a wide character that an edit at the left edge of column `x` would halve."""
        if x < len(self.cells) and self.cells[x] == RIGHT_HALF:
            self.cells[x - 1] = self.cells[x] = " "
