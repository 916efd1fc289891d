"""What takes the keys on a screen: a field of text, or a widget whose letters are commands."""

import re
import unicodedata

from watchrun.sensors.waits.choices import read_offer
from watchrun.sensors.waits.menus import FRAME, NUMBER, ROWS_UNDER_A_MENU, Menu
from watchrun.sensors.waits.questions import asks_in_its_line, question_on
from watchrun.terminal.emulator import Emulator

TAIL = 12  # letters; a narrow field shows only the end of its text
_TICK_BOX = re.compile(r" *(?:[›❯>»] *)?(?:[◯◉◻◼☐☑☒⬡⬢○●✔✓]|\[[ xX*✓✔]\]) +\S")
_TOGGLE = re.compile(r"[›‣·] [^/]{1,30} / [^/]{1,30}$")
_FRAMED_TEXT = re.compile(r"(?m)^│  \S.*█\n└")  # clack's field


def is_steered(screen: Emulator) -> bool:
    """Whether arrows move about in it, and answer nothing."""
    is_menu = isinstance(read_offer(screen, question_on(screen)), Menu)
    return is_menu or has_switches(screen) or bool(numbers_below(screen))


def has_switches(screen: Emulator) -> bool:
    """Tick boxes, or a toggle such as `no / yes`. An agent's list of tasks asks no question."""
    question = question_on(screen)
    if isinstance(read_offer(screen, question), Menu) or asks_in_its_line(screen):
        return False
    if not screen.cursor_visible and _TOGGLE.search(question):
        return True
    rows = [row for drawn in screen.display() if (row := drawn.translate(FRAME).rstrip())]
    asked_at = max((n for n, row in enumerate(rows) if question and question in row), default=None)
    if asked_at is None and not screen.alternate:
        return False
    boxes = [n for n in range(asked_at or 0, len(rows)) if _TICK_BOX.match(rows[n])]
    return len(boxes) > 1 and len(rows) - 1 - boxes[-1] <= ROWS_UNDER_A_MENU


def numbers_below(screen: Emulator) -> dict[str, str]:
    """Each label's number, in a list that hangs under the line in which the number is typed."""
    rows = [row.strip() for row in screen.display()[screen.cursor[0] + 1 :]]
    if not (screen.cursor_visible and rows and NUMBER.match(rows[0])):
        return {}
    return {row[it.end() :].casefold(): it[1] for row in rows if (it := NUMBER.match(row))}


def holds_text(screen: Emulator) -> bool:
    """Whether a line editor has text before its cursor, such as a default to edit."""
    if not screen.cursor_visible:
        return bool(_FRAMED_TEXT.search("\n".join(screen.display())))
    line = screen.cursor_line().text
    is_editor = line.startswith("? ") or (screen.takes_pastes and re.search(r"\w[:?] \S", line))
    return bool(is_editor and re.search(r"[^\s:?>›\])]$", screen.before_cursor()))


def shows_typed(screen: Emulator, text: str) -> bool:
    """Whether the end of `text` is before the cursor, or anywhere if that is hidden."""
    tail, rows = _letters(text)[-TAIL:], screen.display()
    if not screen.cursor_visible:
        return tail in _letters("".join(rows))
    return _letters("".join(rows[: screen.cursor[0]]) + screen.before_cursor()).endswith(tail)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).casefold()
