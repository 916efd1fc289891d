"""Output that was meant for a terminal, as the lines that a terminal would have shown."""

import re

from msgspec.structs import replace

from watchrun.core.words.text import printable
from watchrun.terminal.emulator import Emulator
from watchrun.terminal.limits import MAX_COLUMNS, MAX_ROWS
from watchrun.terminal.picture import Picture

# An excerpt has no scrollback, so clearing the screen would lose the lines before.
_CLEAR = re.compile(r"\x1b(?:c|\[[23]J|\[[\d;]*H)")


def coloured_lines(output: str) -> Picture:
    """The last 500."""
    return safe(_shown(output).picture(cursor=False))


def plain_lines(output: str) -> list[str]:
    """The last 500."""
    return [printable(line) for line in "\n".join(_shown(output).display()).rstrip().splitlines()]


def safe(picture: Picture) -> Picture:
    """A cell holds no control character, but it may hold one that turns the text around."""
    return tuple(
        tuple(
            span if span.text.isprintable() else replace(span, text=printable(span.text))
            for span in row
        )
        for row in picture
    )


def _shown(output: str) -> Emulator:
    emulator = Emulator(MAX_ROWS, MAX_COLUMNS)
    lines = _CLEAR.sub("", output).rstrip().split("\n")[-MAX_ROWS:]
    emulator.feed("\r\n".join(lines).encode(errors="replace"))
    return emulator
