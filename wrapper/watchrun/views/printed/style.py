"""Colour and width for text that goes to a terminal."""

import os
from typing import NamedTuple, TextIO

from watchrun.core.model import State
from watchrun.core.report import RunReport

BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA = "1", "2", "1;31", "32", "33", "36", "35"
STATE_COLOURS = {
    State.PROGRESSING: GREEN,
    State.IDLE: BLUE,
    State.STALLED: RED,
    State.DEAD: DIM,
    State.UNKNOWN: YELLOW,
}


def state_colour(run: RunReport) -> str:
    if run.outcome.awaits_decision:
        return YELLOW
    return STATE_COLOURS[run.verdict.state]


class Style(NamedTuple):
    """`columns` is None where nothing has to fit."""

    colour: bool = False
    columns: int | None = None

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        if not stream.isatty():
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(colour, os.get_terminal_size(stream.fileno()).columns or None)

    def paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.colour and colour and text else text


def wrap(text: str, style: Style, indent: int) -> str:
    """Folded to the terminal, with later lines starting at `indent`."""
    if style.columns is None or style.columns - indent < 20:
        return text
    import textwrap

    return ("\n" + " " * indent).join(textwrap.wrap(text, style.columns - indent - 1))
