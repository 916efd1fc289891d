"""A box in the middle of the screen that ends in a row of buttons, as whiptail and dialog draw.

Both leave the cursor, shown or not, on whatever has the focus.
"""

import re
from itertools import takewhile
from typing import NamedTuple

from watchrun.terminal.emulator import Emulator


class _Style(NamedTuple):
    """Patterns for the row of buttons, for one button, and for the start of a row of the box."""

    buttons: str
    button: str
    inside: str


_IN_BRACKETS, _FRAMED = r"< *([^<>\s][^<>]*?) *>", r" *[│├└]"
_STYLES = (
    _Style(r" *│( *<[^<>]+>)+ *│", _IN_BRACKETS, _FRAMED),
    _Style(r" *│( {2,}│ [^│]+ │)+ {2,}│", r"(?<= )│ +([^│\s][^│]*?) +│", _FRAMED),
    # With no lines, or those of ASCII. The padding tells a button from a tag of HTML.
    _Style(r" {4,}\|? *< [^<>]+>( +<[^<>]+>)* *\|?", _IN_BRACKETS, r" {4}|$"),
)
_LINES = r"[│|┌┐└┘├┤─]|\+?--+\+?"
_INNER_FRAME = r" *[│|] *(┌|\+-)"


class Dialog(NamedTuple):
    """`focus` is the place of the button that has it, if one does."""

    question: str
    buttons: tuple[str, ...]
    focus: int | None
    has_field: bool


def dialog_on(screen: Emulator) -> Dialog | None:
    rows, y = screen.display(), screen.cursor[0]
    for style in _STYLES:
        below = takewhile(re.compile(style.inside).match, rows[y:])
        at = next((n for n, row in enumerate(below, y) if re.fullmatch(style.buttons, row)), None)
        if at is None:
            continue
        buttons, column = list(re.finditer(style.button, rows[at])), len(screen.before_cursor())
        under = (n for n, button in enumerate(buttons) if button.start() <= column < button.end())
        focus = next(under, None) if y == at else None
        has_field = y < at and screen.cursor_visible
        question = _question(rows[:y], style, is_in_a_list=y < at and not has_field)
        return Dialog(question, tuple(button[1] for button in buttons), focus, has_field)
    return None


def _question(above: list[str], style: _Style, is_in_a_list: bool) -> str:
    """The title and the text, which ends at an inner frame, or at a blank row before a list."""
    inside = sum(1 for _ in takewhile(re.compile(style.inside).match, reversed(above)))
    top = "".join(above[: len(above) - inside][-1:])
    words: list[str] = []
    for row in above[len(above) - inside :]:
        text = re.sub(_LINES, " ", row).split()
        if re.match(_INNER_FRAME, row) or (is_in_a_list and words and not text):
            break
        words += text
    title = re.sub(_LINES, " ", top).strip() * ("┌" in top)
    return ": ".join(filter(None, (title, " ".join(words))))
