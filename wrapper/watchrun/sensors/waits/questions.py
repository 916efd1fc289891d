"""Finding the question on a screen."""

import re
from itertools import takewhile
from typing import NamedTuple

from watchrun.core.words.text import excerpt
from watchrun.sensors.waits.dialogs import dialog_on
from watchrun.terminal.emulator import Emulator

MAX_QUESTION = 1000
LAST_ROWS = 16
ROWS_UNDER_A_MENU = 3
_FRAME = " \t│┃║|╭╮╰╯─━"
_PROMPT_END = re.compile(r"(?:[:?>»›❯$#%：？\])])\s*$")
_YES_NO = re.compile(
    r"[\[(]\s*\w{1,3}\s*/\s*[^\W\d]{1,4}(?:\s*/\s*[\w\[\]]{1,12})*\s*[\])]|\(\w\)\w+/\(\w\)"
)
LIBRARYS_MARK = ("? ", "[?] ")  # before a prompt library's question
_LIBRARYS = re.compile(r"^(?:\?|\[\?\])\s+(?!(?:for|to)\s)\w")
_QUESTION = re.compile(r"\w.*[?？]\s*(?:[\[(].{0,40}[\])])?\s*:?\s*$|" + _LIBRARYS.pattern)
_INVITES = re.compile(r"(?i)\S(?:\?(?!\S)|？)|\b(?:press|hit)\W+(?:enter|return|any key)\b")
_SELECTED = re.compile(r"[›❯>»▸▶➤→●◉]\s*(\d[.)]\s)?\s*\S")
_LABEL = re.compile(r"\w|\[[ xX*]\] ")
_POINTER = re.compile(rf" *[›❯>▸▶➤→] +(?={_LABEL.pattern})")
# clack's frame around an open question. Text that wraps has no frame beside it.
OPEN_STEP = re.compile(r"(?m)^[◆▲]  (\S.*)\n│.*\n(?:[^└\n].*\n)*└.*\s*\Z")
_FILTER = re.compile(r"❯ .* \d+/\d+( \(\d+\))?")  # InquirerPy's field, and its count of matches
_OPTION = re.compile(r"(?:\d[.)]|[○◯])\s+\S")


class Question(NamedTuple):
    text: str = ""
    prompting: bool = False  # the cursor rests after something that looks like a prompt
    offers_choice: bool = False  # a yes-or-no question, or a menu with a selection


def line_under_cursor(emulator: Emulator, screen: list[str]) -> str:
    y = emulator.cursor[0]
    return emulator.cursor_line().text if screen[y] == emulator.display()[y] else ""


def wrapped_line(emulator: Emulator) -> str:
    """The cursor's row with the full rows above it, if any. An editor wraps its line by itself."""
    rows, y = emulator.display(), emulator.cursor[0]
    if _LIBRARYS.match(rows[y]):
        return ""
    least = emulator.columns - 2 * bool(rows[y])  # a space or a wide character may leave a gap
    full = list(takewhile(lambda row: _width(row) >= least, reversed(rows[:y])))
    marked = next((n for n, row in enumerate(full, 1) if _LIBRARYS.match(row)), len(full))
    above = "".join(row + " " * (_width(row) < emulator.columns) for row in rows[y - marked : y])
    return (above + rows[y]).rstrip() * bool(above)


def _width(row: str) -> int:
    if row.isascii():
        return len(row)
    from wcwidth import wcswidth  # slow to load

    return wcswidth(row)


def _since_our_message(emulator: Emulator, screen: list[str]) -> list[str]:
    """Whatever was asked above it has had its reply."""
    ours = (y for y, row in enumerate(emulator.display()) if row != screen[y])
    return screen[max(ours, default=0) :]


def read_question(emulator: Emulator, screen: list[str]) -> Question:
    """`screen` has the emulator's rows, without those that are not to be read."""
    if dialog := dialog_on(emulator):
        return Question(dialog.question, True, dialog.focus is not None)
    rows = [row.strip(_FRAME) for row in _since_our_message(emulator, screen)]
    rows = [row for row in rows if row][-LAST_ROWS:]
    here = line_under_cursor(emulator, screen).strip(_FRAME)
    prompting = bool(_PROMPT_END.search(here)) and _cursor_awaits(emulator)
    if _YES_NO.search(here[-60:]) and re.search(r"[?？]", here):
        return Question(here, True, True)
    if step := OPEN_STEP.search("\n".join(screen)):
        return Question(step[1], True, "●" in step[0])
    under = "".join(screen[emulator.cursor[0] + 1 :][:1]).strip()
    if _LIBRARYS.match(here) and _cursor_awaits(emulator) and under.startswith("1) "):
        return Question(re.sub(r" \d$", "", here), True)  # that digit follows the pointer
    if _LIBRARYS.match(whole := wrapped_line(emulator)) and not _SELECTED.match(here):
        return Question(whole, True, bool(_YES_NO.search(whole[-60:])))
    over = "".join(screen[: emulator.cursor[0]][-1:]).strip()
    if _LIBRARYS.match(over) and _FILTER.fullmatch(here) and emulator.cursor_visible:
        return Question(over, True)
    asked = [n for n, row in enumerate(rows) if _QUESTION.search(row[-300:])]
    is_library = bool(_LIBRARYS.match(here)) and _cursor_awaits(emulator)
    # A question stays on the screen once it is answered, above the prompt that follows it.
    is_past = asked and asks_in_its_line(emulator) and here in rows[asked[-1] + 1 :]
    if asked and not is_past:
        question, below = rows[asked[-1]], rows[asked[-1] + 1 :]
        selected = [found for row in below if (found := _SELECTED.match(row))]
        numbered = any(found[1] for found in selected) or any(map(_OPTION.match, below))
        pointed = any(not found[0].startswith("●") for found in selected)  # prose has bullets
        is_short = len(below) <= 8 or bool(_LIBRARYS.match(question))
        listed = pointed and len(below) > 1 and is_short and not emulator.cursor_visible
        if (selected and (numbered or listed)) or (_YES_NO.search(question) and len(below) < 3):
            return Question(question, prompting, True)
        if len(below) < 2 and not re.search(r"\w{2}", here if prompting else ""):
            return Question(question, prompting or is_library)
    if is_library:
        return Question(here, True)
    if not prompting and (title := _menu_title(screen, emulator.columns)) is not None:
        return Question(title, True)
    return Question(here if prompting else "", prompting)


def question_on(emulator: Emulator) -> str:
    """The words of the question, as a prompt would have them."""
    return excerpt(read_question(emulator, emulator.display()).text, MAX_QUESTION)


def without_hint(question: str) -> str:
    """`prompts` ends a menu's question with a hint about the row that has the pointer."""
    return re.sub(r"(?<= ›) - .*", "", question)


def is_same_question(one: str, other: str) -> bool:
    """A question's line includes what has been typed after it."""
    shorter, longer = sorted(map(without_hint, (one, other)), key=len)
    return shorter == longer or (bool(shorter) and longer.startswith(shorter))


def ends_as_a_prompt(row: str) -> bool:
    return bool(re.search(r"[:?>»›❯：？]\s*$", row) or _YES_NO.search(row[-60:]))


def asks_in_its_line(emulator: Emulator) -> bool:
    """Whether the cursor waits after words that end as a prompt does, as in `Name: `."""
    before = emulator.before_cursor()
    is_prompt = re.search(r"\w{2}", before) and _PROMPT_END.search(before)
    return bool(is_prompt) and _cursor_awaits(emulator)


def holds_a_question(row: str) -> bool:
    """Anywhere in it. An item of a numbered list is part of one."""
    return bool(_INVITES.search(row) or _YES_NO.search(row[-60:]) or _OPTION.match(row.lstrip()))


def _cursor_awaits(emulator: Emulator) -> bool:
    """A status line leaves the cursor at its start, or hard against a bracket or a percentage."""
    before = emulator.before_cursor()
    return emulator.cursor_visible and bool(before.strip()) and not before.endswith((")", "]", "%"))


def _menu_title(screen: list[str], columns: int) -> str | None:
    """A menu with no question: short rows in one column near the bottom, one of them marked."""
    rows = "\n".join(screen).rstrip().split("\n")[-LAST_ROWS:]
    marks = [(n, found.end()) for n, row in enumerate(rows) if (found := _POINTER.match(row))]
    if not marks:
        return None
    marked, column = marks[-1]

    def is_option(n: int) -> bool:
        row = rows[n] if 0 <= n < len(rows) else ""
        aligned = not row[:column].strip() and bool(_LABEL.match(row, column))
        return aligned and len(row) < columns * 0.7

    first = last = marked
    while is_option(first - 1):
        first -= 1
    while is_option(last + 1):
        last += 1
    if first == last or len(rows) - last > ROWS_UNDER_A_MENU + 1:
        return None
    return next((row.strip(_FRAME) for row in reversed(rows[:first]) if row.strip(_FRAME)), "")
