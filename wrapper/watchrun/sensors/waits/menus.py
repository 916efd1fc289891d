"""The menu on a screen: its rows, and the one that its pointer is on."""

import re
from typing import NamedTuple

from watchrun.core.words.text import excerpt
from watchrun.sensors.waits.questions import asks_in_its_line
from watchrun.terminal.emulator import Emulator
from watchrun.terminal.picture import Span

MAX_CHOICES = 20
MAX_LABEL = 200
LAST_ROWS = 60
ROWS_UNDER_A_MENU = 6  # hints, a frame and a status line
ROWS_OVER_A_MENU = 8  # its question, and what explains that

FRAME = str.maketrans(dict.fromkeys("│┃║╭╮╰╯┌┐└┘├┤─━═╌▌", " "))
NUMBER = re.compile(r"[\[(]?(\d{1,2})[.):\]] +(?=\S)")
_POINTER = re.compile(r"[›❯>»▸▶➤→●◉](?: +|$)")
_PLAIN_POINTER = re.compile(r" *[›❯»▸] ")
_UNCHOSEN = re.compile(r"[○◯] +")
_CHECKBOX = re.compile(r"[◯◻◼☐☑☒⬡⬢]|\[[ xX*✓✔]\]|[›❯>»] *[○●◉]")
_SIDEWAYS = re.compile(r"[⇆←→]|<[^<>]+> +<[^<>]+>")
_RADIO_BUTTONS = re.compile(r"[●○] [^●○]+(?: / [●○] [^●○]+)+")
_ASKS = re.compile(r"[?？]|[:›]$|^◆ |(?i:\b(?:choose|select|pick|which)\b)")
_RULE = re.compile(r" +[─━═╌]{3,}")
_SEPARATOR = re.compile(r"\W{3,}$|…$|[-=*~]{2,} ")
_DISABLED = re.compile(r"- |.*\(disabled\)$")
_COUNTS_MATCHES = re.compile(r"\S  \d+/\d+( \(\d+\))?$")  # InquirerPy's filter
_GREY = 8


class Row(NamedTuple):
    """`column` is where the text starts, past any frame and pointer."""

    y: int
    column: int
    text: str
    pointed: bool


class Item(NamedTuple):
    label: str
    usable: bool = True  # it is neither a separator nor disabled
    number: str = ""


class Menu(NamedTuple):
    """`at` is the place of the item with the pointer. `has_gaps` says that arrows may skip rows."""

    items: tuple[Item, ...]
    at: int
    arrows: tuple[str, str] = ("Up", "Down")
    has_gaps: bool = False


def rows_of(screen: list[str]) -> list[Row]:
    rows = []
    labels_at = {found.end() for row in screen if (found := _PLAIN_POINTER.match(row))}
    for y, drawn in enumerate(screen):
        row = re.sub(r"\S", "-", drawn) if _RULE.fullmatch(drawn) else drawn
        row = row.translate(FRAME).rstrip()
        text = row.lstrip()
        is_sign = text[:1] == ">" and len(row) - len(text) in labels_at  # as in "> 100 users"
        pointer = None if is_sign else _POINTER.match(text)
        if mark := pointer or _UNCHOSEN.match(text):
            text = text[mark.end() :]
        if row:
            rows.append(Row(y, len(row) - len(text), text, bool(pointer)))
    return rows[-LAST_ROWS:]


def pointer_menu(emulator: Emulator, rows: list[Row], question: str) -> Menu | None:
    """Rows in one column, one of them pointed at."""
    at = max((n for n, row in enumerate(rows) if row.pointed), default=None)
    if at is None:
        return None
    numbered = NUMBER.match(rows[at].text)
    places, labels = numbered_around(rows, at) if numbered else _column_around(rows, at)
    if question.strip() == labels[0] and places[0] != at:
        places, labels = places[1:], labels[1:]
    screen, (y, x) = emulator.display(), emulator.cursor
    starts = [screen[rows[n].y][: rows[n].column + 7] for n in places]
    ticked = any(map(_CHECKBOX.search, starts))  # Enter would not pick the row
    # A bullet before a paragraph, and a draft of several lines in an input box, look like menus.
    bullet = "●" in starts[places.index(at)] and not numbered and "○" not in "".join(starts)
    draft = emulator.cursor_visible and y == rows[places[-1]].y and x > rows[at].column
    if ticked or bullet or (draft and not numbered) or sum(rows[n].pointed for n in places) > 1:
        return None
    # So does a long message that was sent, but no question stands above it.
    above = rows[max(0, places[0] - ROWS_OVER_A_MENU) : places[0]]
    if not numbered and not any(_ASKS.search(row.text) for row in above):
        return None
    if not _is_current(emulator, rows, places):
        return None
    drawn = emulator.picture(cursor=False)
    greyed = {n for n in places if _is_greyed(drawn[rows[n].y])}
    has_plain_rows = len(greyed | {at}) < len(places)  # else grey only means "not pointed at"
    items = []
    for n, label in zip(places, labels, strict=True):
        is_off = _is_gap(rows[n], rows[at]) or (n in greyed and has_plain_rows)
        number = NUMBER.match(rows[n].text)
        items.append(Item(excerpt(label, MAX_LABEL), not is_off, number[1] if number else ""))
    between = rows[places[0] : places[-1]]
    has_gaps = any(_is_gap(row, rows[at]) for row in between) or not all(it.usable for it in items)
    return Menu(tuple(items), places.index(at), has_gaps=has_gaps)


def _is_current(emulator: Emulator, rows: list[Row], places: list[int]) -> bool:
    """A menu that has been answered may stay on the screen, above whatever came next."""
    asks_below = emulator.cursor[0] > rows[places[-1]].y and asks_in_its_line(emulator)
    return len(places) > 1 and len(rows) - 1 - places[-1] <= ROWS_UNDER_A_MENU and not asks_below


def _is_gap(row: Row, pointed: Row) -> bool:
    """A separator or a disabled row. Some libraries draw those to the left of the options."""
    is_marked = _SEPARATOR.match(row.text) or (
        _DISABLED.match(row.text) and not pointed.text.startswith("- ")
    )
    return bool(is_marked) or (row.column < pointed.column and not NUMBER.match(row.text))


def _is_greyed(spans: tuple[Span, ...]) -> bool:
    first = next((span for span in spans if re.search(r"\w", span.text)), None)
    return first is not None and (first.colour == _GREY or "strike" in first.attributes)


def numbered_around(rows: list[Row], at: int) -> tuple[list[int], list[str]]:
    """The rows that count on from this one in both directions, and their labels."""
    places: list[int] = []
    labels: list[str] = []
    last = -2
    for n, row in enumerate(rows):
        number = NUMBER.match(row.text)
        if number and abs(row.column - rows[at].column) <= 1:  # "10." may start further left
            if int(number[1]) != last + 1:
                if n > at:
                    break
                places, labels = [], []
            places.append(n)
            labels.append(row.text[number.end() :])
            last = int(number[1])
        elif places and row.column > rows[at].column + 1 and row.y == rows[n - 1].y + 1:
            labels[-1] += f" {row.text}"  # wrapped, or a description
        elif _SEPARATOR.match(row.text) or _DISABLED.match(row.text):
            continue
        elif n > at:
            break
        else:
            last = -2
    return places, labels


def _column_around(rows: list[Row], at: int) -> tuple[list[int], list[str]]:
    column = rows[at].column

    def belongs(n: int) -> bool:
        if not 0 <= n < len(rows) or rows[n].y - rows[at].y != n - at or _is_hint(rows[n].text):
            return False
        if rows[n].pointed and _COUNTS_MATCHES.search(rows[n].text):
            return False
        # @inquirer/prompts has its pointer at the edge, and its gaps where the pointer would be.
        is_outdented = rows[n].column == 1 or (rows[n].column == 0 and rows[n].text[:2] == "- ")
        return rows[n].column == column or (column == 2 and is_outdented)

    first = last = at
    while belongs(first - 1):
        first -= 1
    while belongs(last + 1):
        last += 1
    while rows[first].column != column:
        first += 1
    places = list(range(first, last + 1))
    return places, [rows[n].text for n in places]


def _is_hint(text: str) -> bool:
    """Or anything else that is no option, such as a reply that hangs under an echoed message."""
    return bool(re.search(r"^[(↑↓⎿↳⎣]|[?:]$|(?i:\b(?:enter|esc|arrow keys) to\b)", text))


def highlighted_menu(emulator: Emulator, rows: list[Row]) -> Menu | None:
    """Options that no pointer tells apart: a column with a highlight, or buttons side by side."""
    drawn, screen = emulator.picture(cursor=False), emulator.display()
    for at in range(len(rows))[: -ROWS_UNDER_A_MENU - MAX_CHOICES : -1]:
        row, spans = rows[at], [span for span in drawn[rows[at].y] if re.search(r"\w", span.text)]
        whole = screen[row.y].translate(FRAME).strip()
        if at == len(rows) - 1 and _RADIO_BUTTONS.fullmatch(whole) and whole.count("●") == 1:
            buttons = re.split(" / (?=[●○])", whole)
            lit = [button[0] for button in buttons].index("●")
            return plain_menu([button[2:] for button in buttons], lit, ("Left", "Right"))
        if _SIDEWAYS.search(row.text) and len(rows) - at <= ROWS_UNDER_A_MENU:
            return _buttons(row, spans)
        if spans and all("reverse" in span.attributes for span in spans):
            places, labels = _column_around(rows, at)
            # A banner above ordinary output looks the same, but follows no question.
            asked = emulator.alternate or (places[0] and rows[places[0] - 1].text[-1:] in "?:")
            ticked = any(_CHECKBOX.search(screen[rows[n].y][: row.column + 4]) for n in places)
            if asked and not ticked and _is_current(emulator, rows, places):
                return plain_menu(labels, places.index(at), ("Up", "Down"))
    return None


def _buttons(row: Row, spans: list[Span]) -> Menu | None:
    """The first few words of a row, evenly spaced, of which one has a background of its own."""
    first, gap, _ = (*re.split(r"( {2,})", row.text, maxsplit=1), "", "")[:3]
    labels = re.split(f" {{{len(gap) + 1},}}", row.text)[0].split(gap) if gap else [first]
    looks = [
        next(((s.background, "reverse" in s.attributes) for s in spans if label in s.text), None)
        for label in labels
    ]
    usual = looks[0] if looks.count(looks[0]) > 1 else looks[-1]
    odd = [n for n, look in enumerate(looks) if look != usual]
    if len(labels) < 3 or len(odd) != 1 or None in looks:  # of two, either could be the chosen one
        return None
    return plain_menu([label.strip("<> ") for label in labels], odd[0], ("Left", "Right"))


def plain_menu(labels: list[str], at: int, arrows: tuple[str, str]) -> Menu:
    items = tuple(Item(excerpt(it, MAX_LABEL), not _SEPARATOR.match(it)) for it in labels)
    return Menu(items, at, arrows, not all(item.usable for item in items))


def arrow_key(name: str, application_keys: bool) -> str:
    """curses knows an arrow only in the form that it asked the terminal for."""
    letter = {"Up": "A", "Down": "B", "Right": "C", "Left": "D"}[name]
    return rf"\eO{letter}" if application_keys else f"<{name}>"
