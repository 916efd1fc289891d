"""Typing into what may be a field of text, while watching what becomes of each key."""

import time
from collections.abc import Callable

from watchrun.core.words.keys import as_paste, is_sentence
from watchrun.runs.control import Refused
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.waits.first_key import SHORT_ANSWER, SHOWS_WITHIN, Fate, FirstKey
from watchrun.sensors.waits.widgets import holds_text, shows_typed
from watchrun.system.line_mode import in_line_mode, reading_of

FRAME_TAKES = 0.06  # a program may draw one frame in several writes
BY_HAND = "To press keys one by one, type freely or use `send --keys`"
_POLL = 0.02
_CLEAR_LINE = b"\x15"


class Field:
    def __init__(self, screen: ScreenMirror, device: str, press: Callable[[bytes], None]) -> None:
        self._screen, self._device, self._press = screen, device, press

    def clear(self) -> None:
        self._press(_CLEAR_LINE)
        if not soon(lambda: not holds_text(self._screen.current()), SHOWS_WITHIN):
            raise Refused(f"nothing was typed: no empty field of text is seen. {BY_HAND}")
        time.sleep(FRAME_TAKES)

    def try_first(self, first: FirstKey, keys: str) -> Fate:
        self._press(keys.encode())
        fate = None
        while fate is None:
            time.sleep(_POLL)
            fate = first.fate(self._screen.current(), in_line_mode(self._device), time.monotonic())
        return fate

    def type_in_view(self, words: str, has_choices: bool) -> bool | None:
        """Whether the field still waits. None if the first key was all that a `yes` needed."""
        shown = self._screen.current()
        if shown.takes_pastes and is_sentence(words.encode()) and not has_choices:
            before = shown.display()
            self._press(as_paste(words.encode()))  # which may be shown folded
            if not soon(lambda: self._screen.current().display() != before, SHOWS_WITHIN):
                raise _not_seen("the text")
            return True
        start = words[: len(words) - len(words.lstrip(" _")) + 1]  # a cursor looks like those
        fate = self.try_first(FirstKey(shown, start[-1], time.monotonic()), start)
        if fate is Fate.UNSEEN:
            raise _not_seen("its first key")
        if fate is Fate.ACTED_ON:
            if SHORT_ANSWER.fullmatch(words.strip()):
                return None
            raise Refused("only the first key was typed, since the program acted on it at once")
        is_open = self.type_on(words[len(start) :])
        is_hidden = fate is Fate.MASKED or not is_open
        if not (
            is_hidden or soon(lambda: shows_typed(self._screen.current(), words), SHOWS_WITHIN)
        ):
            raise _not_seen("all of the text")
        return is_open

    def type_on(self, words: str) -> bool:
        """Whether the field still waits. One with no line editor may take only so many keys."""
        reading = reading_of(self._device)
        if not reading.is_bare or self._screen.emulator.alternate:
            if words:
                self._press(words.encode())
            return True
        line = self._screen.current().cursor_line().id
        for count, key in enumerate(words, 1):
            self._press(key.encode())
            time.sleep(FRAME_TAKES)
            if (
                reading_of(self._device) != reading
                or self._screen.current().cursor_line().id != line
            ):
                if count < len(words):
                    raise Refused("only a part was typed, since the program took no more keys")
                return False
        return True


def soon(holds: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL)
    return True


def _not_seen(what: str) -> Refused:
    return Refused(f"Enter was not pressed: the screen did not show {what}. {BY_HAND}")
