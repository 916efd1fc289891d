"""Write a screen's state as the escape sequences that rebuild it."""

from collections.abc import Iterator
from itertools import groupby

from .modes import KeyboardStack
from .pen import PLAIN
from .row import RIGHT_HALF, Row
from .screen import LINE_DRAWING, TAB_WIDTH, CursorState, Page, Screen

CSI = "\x1b["
_WIDE_SPACE = "\u3000"


def repaint(screen: Screen) -> bytes:
    return "".join(_screen(screen)).encode()


def _screen(screen: Screen) -> Iterator[str]:
    yield from _tab_stops(screen)
    yield from _page(screen.main, screen.columns)
    if screen.page is not screen.main:
        # Entering the alternate screen saves the cursor, so it must stand at the saved place.
        yield f"\x1b8{CSI}?1049h"
        yield from _undo(screen.main.saved)
        yield from _page(screen.page, screen.columns)
    top, bottom = screen.region
    if screen.margins:
        yield f"{CSI}{top + 1};{bottom + 1}r"
    yield from _cursor(screen.cursor_state(), screen.page, screen.columns, top)
    yield from _modes(screen)


def _tab_stops(screen: Screen) -> Iterator[str]:
    if screen.tabstops != set(range(TAB_WIDTH, screen.columns, TAB_WIDTH)):
        yield f"{CSI}3g"
        yield from (f"{CSI}{x + 1}G\x1bH" for x in sorted(screen.tabstops))


def _page(page: Page, columns: int) -> Iterator[str]:
    yield f"{_select(PLAIN)}{CSI}H{CSI}2J"
    rows = page.grid.rows
    for y, row in enumerate(rows):
        end = len(row.cells) if row.wrapped else row.visible_length()
        if y and rows[y - 1].wrapped:
            yield _force_wrap(rows[y - 1], row, end, columns)
        elif end:
            yield f"{CSI}{y + 1}H"
        yield from _cells(row, 0, end)
    yield from _cursor(page.saved, page, columns, top=0)
    yield "\x1b7"
    yield from _undo(page.saved)
    yield from _keyboard(page.keyboard)


def _force_wrap(above: Row, row: Row, length: int, columns: int) -> str:
    """Only drawing past the edge makes a soft wrap. Do so where the row's own text will not."""
    full = len(above.cells) == columns
    if length and (full or row.cells[1:2] == [RIGHT_HALF]):
        return ""
    return f"{' ' if full else _WIDE_SPACE}\r{CSI}K"


def _cells(row: Row, start: int, end: int) -> Iterator[str]:
    for pen, run in groupby(row.pens[start:end]):
        stop = start + len(list(run))
        text = "".join(row.cells[start:stop])
        yield text if pen == PLAIN else f"{_select(pen)}{text}{_select(PLAIN)}"
        start = stop


def _select(pen: str) -> str:
    return f"{CSI}0;{pen}m" if pen else f"{CSI}0m"


def _cursor(state: CursorState, page: Page, columns: int, top: int) -> Iterator[str]:
    if state.origin:
        yield f"{CSI}?6h"
    line = state.y + 1 - (top if state.origin else 0)
    row = page.grid.rows[state.y]
    if state.x < columns or (row.wrapped and len(row.cells) < columns):
        yield f"{CSI}{line};{min(state.x + 1, columns)}H"
    elif len(row.cells) < columns:
        yield f"{CSI}{line};{columns}H "
    else:
        # No sequence puts the cursor past the last column; drawing that cell again does.
        start = columns - (2 if row.cells[-1] == RIGHT_HALF else 1)
        yield f"{CSI}{line};{start + 1}H"
        yield from _cells(row, start, columns)
    if state.pen:
        yield _select(state.pen)
    if state.g0 is LINE_DRAWING:
        yield "\x1b(0"
    if state.g1 is LINE_DRAWING:
        yield "\x1b)0"
    if state.charset:
        yield "\x0e"


def _undo(state: CursorState) -> Iterator[str]:
    if state.origin:
        yield f"{CSI}?6l"
    if state.pen:
        yield _select(PLAIN)
    if state.g0 is LINE_DRAWING or state.g1 is LINE_DRAWING or state.charset:
        yield "\x1b(B\x1b)B\x0f"


def _keyboard(stack: KeyboardStack) -> Iterator[str]:
    base, *pushed = stack.flags
    if base:
        yield f"{CSI}={base};1u"
    yield from (f"{CSI}>{flags}u" for flags in pushed)


def _modes(screen: Screen) -> Iterator[str]:
    host = screen.host
    yield from (f"{CSI}?{mode}h" for mode in host.private)
    settings = (
        (not screen.autowrap, f"{CSI}?7l"),
        (screen.inserting, f"{CSI}4h"),
        (screen.newline_mode, f"{CSI}20h"),
        (screen.cursor.hidden, f"{CSI}?25l"),
        (host.application_keypad, "\x1b="),
        (host.modify_other_keys, f"{CSI}>4;{host.modify_other_keys}m"),
        (host.cursor_style, f"{CSI}{host.cursor_style} q"),
        (screen.title, f"\x1b]2;{screen.title}\x1b\\"),
    )
    yield from (sequence for wanted, sequence in settings if wanted)
