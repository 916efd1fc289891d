"""The choices that a question on the screen offers, and the keys that pick each.

A wrong button would type a wrong answer, so anything doubtful gives no choices at all.
"""

import re

from watchrun.core.words.text import excerpt
from watchrun.sensors.waits.dialogs import dialog_on
from watchrun.sensors.waits.menus import (
    FRAME,
    MAX_CHOICES,
    MAX_LABEL,
    NUMBER,
    Menu,
    Row,
    arrow_key,
    highlighted_menu,
    numbered_around,
    plain_menu,
    pointer_menu,
    rows_of,
)
from watchrun.sensors.waits.questions import line_under_cursor
from watchrun.terminal.emulator import Emulator

Choices = tuple[tuple[str, str], ...]

_BRACKETS = re.compile(r"[\[(]([^\[\]()]*(?:\[\w+\][^\[\]()]*)?)[\])]")
_MARKED_WORD = re.compile(r"[\[(]([^\W\d])[\])]([\w' ]*\w)?")
_CHOOSING = re.compile(
    r"(?i)\b(?:cho[io][cs]e|select(?:ion)?\b|pick\b|which\b|option\b|menu\b|choi[sx]|s[eé]lec[ct]ion"
    r"|(?:aus)?wahl|wähle|opci[oó]n|elige|elija|scegli|scelta|escolha|выб[ео]р)|选择|選擇|選択|선택"
)
_WANTS_A_NUMBER = re.compile(
    r"(?i)(?:^|\b(?:a|the|its|enter|type) )number\b"
    r"|(?<![\d/.-])[01](?:-|\.\.|(?:/\d)*/)\d\d?(?![\d/-])"
    r"|[\[(]\d\d?[\])]\W*$|^#\?"
)
_WORDS = {"y": "Yes", "n": "No", "yes": "Yes", "no": "No"}


def read_choices(
    emulator: Emulator, question: str, after_prose: bool = False, screen: list[str] | None = None
) -> Choices:
    """Each choice's label, and its keys in the notation of `send --keys`.

    The keys are empty in a menu with separators or disabled rows, which its arrows may skip.
    `screen` has the emulator's rows, without those that are not to be read.
    """
    found = read_offer(emulator, question, after_prose, screen)
    choices = _counted(found, emulator.application_keys) if isinstance(found, Menu) else found
    distinct = len(dict(choices)) == len(choices)
    return choices if distinct and 2 <= len(choices) <= MAX_CHOICES else ()


def read_offer(
    emulator: Emulator, question: str, after_prose: bool = False, screen: list[str] | None = None
) -> Menu | Choices:
    """A menu to move about in, or choices to type."""
    if dialog := dialog_on(emulator):
        buttons, focus = list(dialog.buttons), dialog.focus
        return () if focus is None else plain_menu(buttons, focus, ("Left", "Right"))
    screen = screen or emulator.display()
    rows = rows_of(screen)
    line = line_under_cursor(emulator, screen).translate(FRAME).strip()
    return (
        _in_the_line(line)
        or pointer_menu(emulator, rows, question)
        or _numbered_list(emulator, rows, line, after_prose)
        or highlighted_menu(emulator, rows)
        or _in_the_line(question.strip())
    )


def _counted(menu: Menu, application_keys: bool) -> Choices:
    """A menu's numbers are not typed: some programs pick on the digit alone, and the Enter that
    the others need would then answer the next question."""
    back, on = (arrow_key(name, application_keys) for name in menu.arrows)
    return tuple(
        (item.label, "" if menu.has_gaps else f"{back * (menu.at - n)}{on * (n - menu.at)}<Enter>")
        for n, item in enumerate(menu.items)
        if item.usable
    )


def _in_the_line(line: str) -> Choices:
    """`[y/N]`, `(yes/no/[fingerprint])`, `[y,n,q,?]` or `(Y)es/(N)o`, at the end of the line."""
    line = line[-200:]
    words = list(_MARKED_WORD.finditer(line))
    if len(words) > 1 and sum(bool(word[2]) for word in words) > 1:
        letters = [word[1] for word in words]
        is_style = all(map(str.isupper, letters))
        keys = [letter.lower() if is_style else _key(letter, letters) for letter in letters]
        labels = ((word[1] + (word[2] or "")).removesuffix(" or") for word in words)
        labelled = zip(labels, keys, strict=True)
        choices, end = tuple((label, f"{key}<Enter>") for label, key in labelled), words[-1].end()
        return choices if _is_the_end(line[end:]) else ()
    for found in _BRACKETS.finditer(line):
        options = [
            option.strip() for option in re.split("," if "," in found[1] else "[/|]", found[1])
        ]
        # ssh's "[fingerprint]" stands for something to type; conda's "[y]" marks the default.
        options = [each.strip("[]") for each in options if not re.fullmatch(r"\[\w{4,}\]", each)]
        short = all(re.fullmatch(r"[^\W\d]{1,12}|[?/]", option) for option in options)
        known = any(len(option) == 1 or option.lower() in _WORDS for option in options)
        if len(options) > 1 and short and known and _is_the_end(line[found.end() :]):
            return tuple(_option(option, options) for option in options)
    return ()


def _is_the_end(rest: str) -> bool:
    """Only punctuation and a default may follow. Anything else is an answer already typed."""
    return bool(re.fullmatch(r"[\s:?>›»]*(?:[\[(][^\[\]()]*[\])][\s:?>›»]*)?", rest))


def _option(option: str, options: list[str]) -> tuple[str, str]:
    key = _key(option, options)
    label = option if _has_twin(option, options) else _WORDS.get(option.lower(), key)
    return label, f"{key}<Enter>"


def _key(option: str, options: list[str]) -> str:
    """In a yes or no, a lone capital marks the default. Any other may be required as it is."""
    is_yes_or_no = option.lower() in _WORDS or len(options) == 2
    is_lone = option[1:] == option[1:].lower() and not all(it[0].isupper() for it in options)
    marks_default = is_yes_or_no and is_lone and not _has_twin(option, options)
    return option.lower() if marks_default else option


def _has_twin(option: str, options: list[str]) -> bool:
    return sum(other.lower() == option.lower() for other in options) > 1


def _numbered_list(emulator: Emulator, rows: list[Row], line: str, after_prose: bool) -> Choices:
    """A list that counts from 0 or 1, just above a line on which the cursor waits.

    Any output may end in a numbered list, so the prompt or the list's heading has to ask for a
    choice. After an agent's prose, only the prompt counts.
    """
    y, x = emulator.cursor
    above = [row for row in rows if row.y < y]
    waiting = emulator.cursor_visible and x and not re.search(r"\w$", emulator.before_cursor())
    last = next((n for n in range(len(above))[:-3:-1] if NUMBER.match(above[n].text)), None)
    if not waiting or last is None:
        return ()
    places, labels = numbered_around(above, last)
    numbers = [found[1] for n in places if (found := NUMBER.match(above[n].text))]
    # A list in several columns would read as one with strange labels.
    columns = any(re.search(r"\s\d+\) ", label) for label in labels)
    if columns or int(numbers[0]) > 1 or any(above[n].pointed for n in places):
        return ()
    around = [] if after_prose else above[max(0, places[0] - 1) : places[0]] + above[last + 1 :]
    if not _asks_for_a_choice(line, [row.text for row in around]):
        return ()
    return tuple(
        (excerpt(label, MAX_LABEL), f"{n}<Enter>") for label, n in zip(labels, numbers, strict=True)
    )


def _asks_for_a_choice(line: str, around: list[str]) -> bool:
    """`around` has the list's heading, and any row between the list and the prompt's line."""
    if _WANTS_A_NUMBER.search(line) or any(map(_CHOOSING.search, (line, *around))):
        return True
    return not re.search(r"\w", line) and any(row.endswith(("?", "？")) for row in around)
