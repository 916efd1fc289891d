"""Finding the question on a screen."""

import re
from typing import NamedTuple

from watchrun.core.words.text import excerpt
from watchrun.sensors.waits.dialogs import dialog_on
from watchrun.sensors.waits.wrapping import (
    LIBRARYS_QUESTION,
    folded_words,
    from_its_start,
    wrapped_line,
)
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
_QUESTION = re.compile(r"\w.*[?？]\s*(?:[\[(].{0,40}[\])])?\s*:?\s*$|" + LIBRARYS_QUESTION.pattern)
_INVITES = re.compile(r"(?i)\S(?:\?(?!\S)|？)|\b(?:press|hit)\W+(?:enter|return|any key)\b")
_SELECTED = re.compile(r"[›❯>»▸▶➤→●◉]\s*(\d[.)]\s)?\s*\S")
_LABEL = re.compile(r"\w|\[[ xX*]\] ")
_POINTER = re.compile(rf" *[›❯>▸▶➤→] +(?={_LABEL.pattern})")
# clack's frame around an open question. Text that wraps has no frame beside it.
OPEN_STEP = re.compile(r"(?m)^[◆▲]  \S.*\n│.*\n(?:[^└\n].*\n)*└.*\s*\Z")
_FILTER = re.compile(r"❯ .* \d+/\d+( \(\d+\))?")  # InquirerPy's field, and its count of matches
_OPTION = re.compile(r"(?:\d[.)]|[○◯])\s+\S")


class Question(NamedTuple):
    text: str = ""
    prompting: bool = False  # the cursor rests after something that looks like a prompt
    offers_choice: bool = False  # a yes-or-no question, or a menu with a selection


def line_under_cursor(emulator: Emulator, screen: list[str]) -> str:
    y = emulator.cursor[0]
    return emulator.cursor_line().text if screen[y] == emulator.display()[y] else ""


def _since_our_message(emulator: Emulator, screen: list[str]) -> list[str]:
    """Whatever was asked above it has had its reply."""
    ours = (y for y, row in enumerate(emulator.display()) if row != screen[y])
    return screen[max(ours, default=0) :]


def read_question(emulator: Emulator, screen: list[str]) -> Question:
    """`screen` has the emulator's rows, without those that are not to be read."""
    if dialog := dialog_on(emulator):
        return Question(dialog.question, True, dialog.focus is not None)
    here = line_under_cursor(emulator, screen).strip(_FRAME)
    if _YES_NO.search(here[-60:]) and re.search(r"[?？]", here):
        found = Question(here, True, True)
    else:
        found = _in_a_librarys_layout(emulator, screen, here) or _in_rows(emulator, screen, here)
    return found._replace(text=from_its_start(emulator, found.text))


def _in_a_librarys_layout(emulator: Emulator, screen: list[str], here: str) -> Question | None:
    if step := OPEN_STEP.search("\n".join(screen)):
        *rows, _answer, _end = (row[3:] for row in step[0].rstrip().split("\n"))
        return Question(folded_words(rows, emulator.columns), True, "●" in step[0])
    y = emulator.cursor[0]
    over, under = "".join(screen[:y][-1:]).strip(), "".join(screen[y + 1 :][:1]).strip()
    if _is_at_a_library(emulator, here) and under.startswith("1) "):
        return Question(re.sub(r" \d$", "", here), True)  # that digit follows the pointer
    if LIBRARYS_QUESTION.match(whole := wrapped_line(emulator)) and not _SELECTED.match(here):
        return Question(whole, True, bool(_YES_NO.search(whole[-60:])))
    is_filter = _FILTER.fullmatch(here) and emulator.cursor_visible
    if is_filter and LIBRARYS_QUESTION.match(from_its_start(emulator, over)):
        return Question(over, True)
    return None


def _in_rows(emulator: Emulator, screen: list[str], here: str) -> Question:
    """The last row that asks, unless the screen has moved on from it."""
    rows = [row.strip(_FRAME) for row in _since_our_message(emulator, screen)]
    rows = [row for row in rows if row][-LAST_ROWS:]
    prompting = bool(_PROMPT_END.search(here)) and _cursor_awaits(emulator)
    is_library = _is_at_a_library(emulator, here)
    asked = [n for n, row in enumerate(rows) if _QUESTION.search(row[-300:])]
    # A question stays on the screen once it is answered, above the prompt that follows it.
    is_past = asked and asks_in_its_line(emulator) and here in rows[asked[-1] + 1 :]
    if asked and not is_past:
        question, below = rows[asked[-1]], rows[asked[-1] + 1 :]
        if _offers_choice(question, below, emulator.cursor_visible):
            return Question(question, prompting, True)
        if len(below) < 2 and not re.search(r"\w{2}", here if prompting else ""):
            return Question(question, prompting or is_library)
    if is_library:
        return Question(here, True)
    if not prompting and (title := _menu_title(screen, emulator.columns)) is not None:
        return Question(title, True)
    return Question(here if prompting else "", prompting)


def _offers_choice(question: str, below: list[str], shows_cursor: bool) -> bool:
    selected = [found for row in below if (found := _SELECTED.match(row))]
    numbered = any(found[1] for found in selected) or any(map(_OPTION.match, below))
    pointed = any(not found[0].startswith("●") for found in selected)  # prose has bullets
    is_short = len(below) <= 8 or bool(LIBRARYS_QUESTION.match(question))
    listed = pointed and len(below) > 1 and is_short and not shows_cursor
    return bool(
        (selected and (numbered or listed)) or (_YES_NO.search(question) and len(below) < 3)
    )


def _is_at_a_library(emulator: Emulator, here: str) -> bool:
    return bool(LIBRARYS_QUESTION.match(here)) and _cursor_awaits(emulator)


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
