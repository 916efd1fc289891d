"""Whether a program that was sent an answer's first key wants the rest.

Some programs act on one key, and whatever follows it would answer their next question. A program
that collects a line shows the key after its question, and stays there.
"""

import re
from enum import Enum, auto

from watchrun.sensors.waits.menus import FRAME
from watchrun.sensors.waits.questions import is_same_question, question_on
from watchrun.terminal.emulator import Emulator

SHOWS_WITHIN = 2.0  # for a key to have its effect on the screen
MOVES_ON_WITHIN = 0.25  # for a program that echoes a key and then acts on it
SHORT_ANSWER = re.compile(r"(?i).|yes|no")
_CURSOR_MARKS = " █_"
_MASKS = "*", "•", "▪", "●"


class Fate(Enum):
    ECHOED = auto()
    MASKED = auto()
    ACTED_ON = auto()
    UNSEEN = auto()  # nothing has changed


class FirstKey:
    """Make it from the screen as it is just before the key is typed."""

    def __init__(self, screen: Emulator, key: str, now: float) -> None:
        self._key, self._typed_at = key, now
        self._drawn, self._fields = screen.display(), _fields(screen)
        self._question = question_on(screen)
        self._changed_at: float | None = None
        self.is_in_a_line = screen.cursor_visible and any(self._fields)

    def fate(self, screen: Emulator, is_given_back: bool, now: float) -> Fate | None:
        """None while it is too early to tell. `is_given_back` is said of the terminal."""
        if is_given_back:
            return Fate.ACTED_ON
        if self._changed_at is None:
            if (screen.display(), _fields(screen)) == (self._drawn, self._fields):
                return Fate.UNSEEN if now - self._typed_at > SHOWS_WITHIN else None
            self._changed_at = now
        if now - self._changed_at < MOVES_ON_WITHIN:
            return None
        if self.is_in_a_line:
            stays = screen.cursor_visible
        else:
            asked = question_on(screen).removesuffix(f" {self._key}")  # in a placeholder's place
            stays = is_same_question(self._question, asked)
        echo = next(filter(self._echoes, _fields(screen)), None)
        if not stays or echo is None:
            return Fate.ACTED_ON
        return Fate.ECHOED if echo.endswith(self._key) else Fate.MASKED

    def _echoes(self, field: str) -> bool:
        """The key may replace a placeholder or begin a line, and a mask may stand for it."""
        stem = field[:-1].rstrip(_CURSOR_MARKS).rstrip()
        is_new = field not in self._fields and field.endswith((self._key, *_MASKS))
        return is_new and any(old.startswith(stem) for old in self._fields)


def _fields(screen: Emulator) -> list[str]:
    """Where a typed key could show: before the cursor, or anywhere if that is hidden."""
    rows = [screen.before_cursor()] if screen.cursor_visible else screen.display()
    return [row.translate(FRAME).rstrip(_CURSOR_MARKS) for row in rows]
