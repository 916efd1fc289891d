"""A screen as styled text, for a view that draws it by its own means."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from .pen import BACKGROUND, FOREGROUND, PLAIN, settings
from .row import RIGHT_HALF, Row

# One of the sixteen that each terminal chooses for itself, or "#rrggbb".
Colour = int | str

_ATTRIBUTES = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse", 9: "strike"}
_CONCEALED = 8
_CUBE = (0, 95, 135, 175, 215, 255)


class Span(Struct, frozen=True, omit_defaults=True):
    """Neighbouring cells that look alike. Each character of a `wide` span fills two cells."""

    text: str
    colour: Colour | None = None
    background: Colour | None = None
    attributes: tuple[str, ...] = ()
    wide: bool = False
    cursor: bool = False


Picture = tuple[tuple[Span, ...], ...]


def picture(rows: list[Row], cursor: tuple[int, int] | None) -> Picture:
    """The rows as styled spans, without trailing blank cells or blank rows at the bottom."""
    drawn = [
        tuple(_spans(row, cursor[1] if cursor and cursor[0] == y else -1))
        for y, row in enumerate(rows)
    ]
    while drawn and not drawn[-1]:
        drawn.pop()
    return tuple(drawn)


def _spans(row: Row, cursor: int) -> Iterator[Span]:
    length = max(row.visible_length(), cursor + 1)
    missing = length + 1 - len(row.cells)
    cells, pens = row.cells + [" "] * missing, row.pens + [PLAIN] * missing

    def look(x: int) -> tuple[str, bool, bool]:
        wide = cells[x + 1] == RIGHT_HALF
        return pens[x], wide, x <= cursor <= x + wide

    starts = (x for x in range(length) if cells[x] != RIGHT_HALF)
    for (pen, wide, under_cursor), run in groupby(starts, look):
        blank, concealed = _style(pen)
        text = "".join(" " if concealed else cells[x] for x in run)
        yield replace(blank, text=text, wide=wide, cursor=under_cursor)


@lru_cache(maxsize=1024)
def _style(pen: str) -> tuple[Span, bool]:
    """An empty span in this pen, and whether the pen hides its text."""
    chosen = settings(pen)
    attributes = tuple(name for code, name in _ATTRIBUTES.items() if code in chosen)
    colours = _colour(chosen.get(FOREGROUND)), _colour(chosen.get(BACKGROUND))
    return Span("", *colours, attributes), _CONCEALED in chosen


def _colour(setting: str | None) -> Colour | None:
    if setting is None:
        return None
    code, *details = map(int, setting.split(";"))
    channels = details[1:]
    if not channels:
        return code % 10 + 8 * (code >= 90)
    if len(channels) == 1:  # xterm's table: sixteen names, a cube of six steps, and 24 greys
        index = channels[0]
        if index < 16:
            return index
        cube = [_CUBE[(index - 16) // step % 6] for step in (36, 6, 1)]
        channels = cube if index < 232 else [8 + 10 * (index - 232)] * 3
    return "#" + bytes(channels).hex()
