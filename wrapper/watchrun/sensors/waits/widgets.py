"""What takes the keys on a screen: a field of text, or a widget whose letters are commands."""

import re
import unicodedata
from itertools import takewhile

from watchrun.sensors.waits.choices import read_offer
from watchrun.sensors.waits.dialogs import dialog_on
from watchrun.sensors.waits.menus import FRAME, NUMBER, ROWS_UNDER_A_MENU, Menu
from watchrun.sensors.waits.questions import (
    LIBRARYS_MARK,
    OPEN_STEP,
    asks_in_its_line,
    question_on,
)
from watchrun.sensors.waits.wrapping import wrapped_line
from watchrun.terminal.emulator import Emulator

TAIL = 12  # letters; a narrow field shows only the end of its text
_TICK_BOX = re.compile(r" *(?:[›❯>»] *)?(?:[◯◉◻◼☐☑☒⬡⬢○●✔✓]|\[[ xX*✓✔]\]) +\S")
_TOGGLE = re.compile(r"[›‣·] [^/]{1,30} / [^/]{1,30}$")
_FRAMED_TEXT = re.compile(r"(?m)^│  (?:[^└\n].*\n)*.*█\n└")  # clack's field
_KEYED_ROW = re.compile(r"[\[(]?([^\W\d_])[\]) ] +\w")
_POINTER = re.compile(r"[›❯>»] ")
_COUNT = re.compile(r"[ │]*\d+/\d+\b")
_SIGNED_OR_DECIMAL = re.compile(r"-\d+|-?\d*[.,]\d+")
_MASK = re.compile(r"[*•▪●]+")


def is_steered(screen: Emulator) -> bool:
    """Whether arrows move about in it, and answer nothing."""
    is_menu = isinstance(read_offer(screen, question_on(screen)), Menu)
    return is_menu or has_switches(screen) or bool(numbers_below(screen))


def has_switches(screen: Emulator) -> bool:
    """Tick boxes, a toggle such as `no / yes`, or a dialog's list.

    An agent's list of tasks has tick boxes too, but asks no question.
    """
    if dialog := dialog_on(screen):
        return dialog.focus is None and not dialog.has_field
    question = question_on(screen)
    if isinstance(read_offer(screen, question), Menu) or asks_in_its_line(screen):
        return False
    if not screen.cursor_visible and _TOGGLE.search(question):
        return True
    rows = [row for drawn in screen.display() if (row := drawn.translate(FRAME).rstrip())]
    marked = [row for row in rows if row.startswith(LIBRARYS_MARK) and not screen.cursor_visible]
    question = question or "".join(marked[-1:])
    asking = (n for n, row in enumerate(rows) if question in row or question.endswith(row.strip()))
    asked_at = max(asking, default=None) if question else None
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


def rows_beside(screen: Emulator) -> list[int]:
    """The rows of a list that typing may filter, nearest first. None has to bear a pointer.

    They hang under the cursor's row, or lie past a count of the matches, as fzf's do.
    """
    rows, y = screen.display(), screen.cursor[0]
    step = _toward_count(screen)
    side = (
        range(y + 2 * step, len(rows) if step > 0 else -1, step)
        if step
        else range(y + 1, len(rows))
    )
    filled = takewhile(lambda n: rows[n].translate(FRAME).strip(), side)
    return list(filled) * screen.cursor_visible


def _toward_count(screen: Emulator) -> int:
    """-1 or 1 if the row above or below the cursor's counts a filter's matches, and else 0."""
    rows, y = dict(enumerate(screen.display())), screen.cursor[0]
    return next((step for step in (-1, 1) if _COUNT.match(rows.get(y + step, ""))), 0)


def row_taken(screen: Emulator) -> str:
    """The label that Enter takes from such a list: the pointer's, or else the nearest."""
    shown = screen.display()
    rows = [shown[y].translate(FRAME).strip() for y in rows_beside(screen)]
    pointed = [row[found.end() :] for row in rows if (found := _POINTER.match(row))]
    return "".join((pointed or rows)[:1])


def takes_other_row(screen: Emulator, text: str) -> bool:
    """Whether Enter would take something else than `text` from such a list.

    Without a count, a row is known for a match only by having the text's letters in order.
    """
    label = row_taken(screen)
    letters = iter(label.casefold())
    is_match = all(letter in letters for letter in text.strip().casefold())
    return label != text.strip() and (is_match or bool(_toward_count(screen)))


def holds_text(screen: Emulator) -> bool:
    """Whether a line editor has text before its cursor, such as a default to edit."""
    if not screen.cursor_visible:
        return bool(_FRAMED_TEXT.search("\n".join(screen.display())))
    line = wrapped_line(screen) or screen.cursor_line().text
    is_editor = (
        line.startswith(LIBRARYS_MARK)
        or (screen.takes_pastes and re.search(r"\w[:?] \S", line))
        or (_toward_count(screen) and re.search(r"[>❯] \S", line))
    )
    return bool(is_editor and re.search(r"[^\s:?>›\])]$", screen.before_cursor()))


def is_field(screen: Emulator) -> bool:
    """Whether a line editor waits, which may hold text even where none is seen."""
    if dialog := dialog_on(screen):
        return dialog.has_field
    is_framed = bool(OPEN_STEP.search("\n".join(screen.display())))
    return is_framed or question_on(screen).startswith(LIBRARYS_MARK) or holds_text(screen)


def listed_keys(screen: Emulator) -> set[str]:
    """The letters of a list such as `d) Deploy` that ends the screen."""
    rows = [row for drawn in screen.display() if (row := drawn.translate(FRAME).strip())]
    found = [_KEYED_ROW.match(row) for row in rows]
    keys = {it[1].casefold() for it in found if it}
    return keys if len(keys) > 1 and any(found[-2:]) else set()


def shows_typed(screen: Emulator, text: str) -> bool:
    """Whether the end of `text` is before the cursor, or anywhere if that is hidden."""
    tail, rows = _letters(text)[-TAIL:], screen.display()
    field = rows[screen.cursor[0]] if screen.cursor_visible else "".join(rows)
    if _SIGNED_OR_DECIMAL.fullmatch(text) and text not in field.replace(" ", ""):
        return False  # a field for numbers may drop the point, or pad it with a zero
    if not screen.cursor_visible:
        return tail in _letters("".join(rows))
    return _letters("".join(rows[: screen.cursor[0]]) + screen.before_cursor()).endswith(tail)


def shows_more(screen: Emulator, text: str) -> bool:
    """Whether other text touches `text` in its field, as the 3 of `3.5` is touched."""
    if screen.cursor_visible:
        before = screen.before_cursor()
        after = screen.display()[screen.cursor[0]][len(before) :]
        joined = re.search(rf"[:?>›] .*[^\W_]{re.escape(text)}$", before)
        return bool(joined or re.match(r"[^\s_]*[^\W_]| [.,] ?\d", after))
    shown = "\n".join(screen.display())
    return text in shown and not re.search(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", shown)


def masks_on(screen: Emulator) -> list[int]:
    """The length of each row of marks that may stand for hidden text."""
    return [len(marks) for marks in _MASK.findall("\n".join(screen.display()))]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).casefold()
