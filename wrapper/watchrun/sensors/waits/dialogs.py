"""A box in the middle of the screen that ends in a row of buttons, as whiptail and dialog draw.

Both leave the cursor, shown or not, on whatever has the focus.
"""

import re
from typing import NamedTuple

from watchrun.terminal.emulator import Emulator

_BUTTON = re.compile(r"< *([^<>\s][^<>]*?) *>")
_BUTTONS = re.compile(r" *│(?: *<[^<>]+>)+ *│")
_TEXT = re.compile(r" *│([^│┌└]*)│")
_EDGE = re.compile(r" *[│├└]")


class Dialog(NamedTuple):
    """`focus` is the place of the button that has it, if one does."""

    question: str
    buttons: tuple[str, ...]
    focus: int | None
    has_field: bool


def dialog_on(screen: Emulator) -> Dialog | None:
    rows, (y, _) = screen.display(), screen.cursor
    last = next((n for n in range(y, len(rows)) if not _EDGE.match(rows[n])), len(rows))
    at = next((n for n in range(y, last) if _BUTTONS.fullmatch(rows[n])), None)
    if at is None:
        return None
    top = next((n for n in reversed(range(y)) if not _EDGE.match(rows[n])), -1)
    buttons, column = list(_BUTTON.finditer(rows[at])), len(screen.before_cursor())
    under = (n for n, button in enumerate(buttons) if button.start() <= column < button.end())
    focus = next(under, None) if y == at else None
    has_field = y < at and screen.cursor_visible
    words = _words(rows[top + 1 : y], until_a_gap=not has_field and y < at)
    title = rows[top].strip(" ┌┐─┤├") if top >= 0 and "┌" in rows[top] else ""
    return Dialog(words or title, tuple(it[1] for it in buttons), focus, has_field)


def _words(rows: list[str], until_a_gap: bool) -> str:
    """The box's text, which ends at an inner frame. whiptail sets a list off by a blank row."""
    lines: list[str] = []
    for row in rows:
        found = _TEXT.fullmatch(row)
        if not found or (until_a_gap and lines and not found[1].strip()):
            break
        lines += found[1].split()
    return " ".join(lines)
