"""Typing into what may be a field of text, while watching what becomes of each key."""

import time
from collections.abc import Callable

from watchrun.core.words.keys import as_paste, is_sentence
from watchrun.runs.control import Refused
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.waits.first_key import (
    MOVES_ON_WITHIN,
    SHORT_ANSWER,
    SHOWS_WITHIN,
    Fate,
    FirstKey,
)
from watchrun.sensors.waits.questions import is_same_question, question_on, read_question
from watchrun.sensors.waits.widgets import is_field, masks_on, shows_more, shows_typed
from watchrun.system.line_mode import Reading, in_line_mode, is_given_back, reading_of
from watchrun.system.readers import unread

FRAME_TAKES = 0.06  # a program may draw one frame in several writes
BY_HAND = "To press keys one by one, type freely or use `send --keys`"
_BACKSPACE = b"\x7f"
_TO_THE_END = b"\x05\x0b"  # Ctrl-E may stop short of it, so Ctrl-K cuts what is left
LONGEST_ERASED = 1024  # characters
_POLL = 0.02


class Field:
    def __init__(self, screen: ScreenMirror, device: str, press: Callable[[bytes], None]) -> None:
        self._screen, self._device, self._press = screen, device, press

    def clear(self, is_secret: bool) -> None:
        """Backspace until that changes nothing. Some editors would take Ctrl-U for text."""
        shown = self._screen.current()
        question, line = question_on(shown), shown.cursor_line().id
        has_complaint = any(map(str.strip, shown.display()[shown.cursor[0] + 1 :]))
        may_hide_text = is_secret and (has_complaint or not shown.cursor_visible)
        changed = self._erase(1)  # alone, in case the program acts on any key
        shown = self._screen.current()
        stays = is_same_question(question, question_on(shown)) or shown.cursor_line().id == line
        if not stays or in_line_mode(self._device):
            raise Refused("the text was not typed, since the program acted on a Backspace")
        if may_hide_text and not (changed and masks_on(shown)):
            self._press(_TO_THE_END)  # an editor that inserts these erases them next
            changed = self._erase(LONGEST_ERASED)
        erased = 0
        while changed:
            if erased > LONGEST_ERASED:
                raise Refused(f"the text was not typed: the field does not empty. {BY_HAND}")
            count = len(self._screen.current().before_cursor()) or shown.columns
            changed, erased = self._erase(count), erased + count

    def _erase(self, count: int) -> bool:
        """Whether the screen changed."""
        before = self._look()
        self._press(_BACKSPACE * count)
        changed = self._changes_from(before)
        time.sleep(FRAME_TAKES * changed)
        return changed

    def _look(self) -> object:
        shown = self._screen.current()
        return shown.display(), shown.cursor

    def _changes_from(self, before: object) -> bool:
        return soon(lambda: self._look() != before, MOVES_ON_WITHIN)

    def settle(self) -> None:
        """Wait for the screen to be still. Halfway through a frame, the cursor may be anywhere."""
        deadline = time.monotonic() + SHOWS_WITHIN
        while self._changes_from(self._look()) and time.monotonic() < deadline:
            pass

    def try_first(self, first: FirstKey, keys: str) -> Fate:
        self._press(keys.encode())
        fate = None
        while fate is None:
            time.sleep(_POLL)
            self._wait_until_read()
            fate = first.fate(self._screen.current(), is_given_back(self._device), time.monotonic())
        return fate

    def _wait_until_read(self) -> None:
        """The terminal may echo a key that a slow or stopped program has yet to act on."""
        if unread(self._device):
            if not soon(lambda: not unread(self._device), SHOWS_WITHIN):
                raise Refused("only a part was typed, since the program has not read it yet")
            time.sleep(MOVES_ON_WITHIN)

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
        drawn = shown.picture()
        fate = self.try_first(FirstKey(shown, start[-1], time.monotonic()), start)
        shown = self._screen.current()
        # A key that matches the start of a placeholder changes only its colour.
        if fate is Fate.UNSEEN and not (is_field(shown) and shown.picture() != drawn):
            if is_field(shown):  # it may hold the key unseen
                self._press(_BACKSPACE * len(start))
            raise _not_seen("its first key")
        if fate is Fate.ACTED_ON:
            _require_short(words)
            return None
        if not self.type_on(words[len(start) :]):
            return False
        if fate is Fate.MASKED:
            self._count_marks(words)
        elif not soon(lambda: shows_typed(self._screen.current(), words), SHOWS_WITHIN):
            raise _not_seen("all of the text")
        elif not soon(lambda: not shows_more(self._screen.current(), words), SHOWS_WITHIN):
            raise Refused(f"Enter was not pressed: the field holds other text as well. {BY_HAND}")
        return True

    def type_unasked(self, words: str) -> bool:
        """Whether the program still reads, where no question is known to wait.

        It need not show its keys, so they stop only once it leaves, as a pager does at `q`.
        """
        shown = self._screen.current()
        if shown.takes_pastes and is_sentence(words.encode()):
            self._press(as_paste(words.encode()))
            return True
        mode, question = self._mode(), question_on(shown)

        def has_left() -> bool:
            now = self._screen.current()
            asked = read_question(now, now.display())
            is_new = asked.prompting and not is_same_question(question, asked.text)
            return self._mode() != mode or (is_new and not asked.text.endswith(words[0]))

        self._press(words[0].encode())
        if soon(has_left, MOVES_ON_WITHIN):
            _require_short(words)
            return False
        if words[1:]:
            self._press(words[1:].encode())
        if soon(lambda: self._mode() != mode, FRAME_TAKES):
            raise Refused("Enter was not pressed, since the program acted on the text")
        return True

    def _mode(self) -> tuple[Reading, bool]:
        return reading_of(self._device), self._screen.current().alternate

    def type_hidden(self, words: str) -> bool:
        """Whether the field still waits."""
        before = masks_on(self._screen.current())
        is_open = self.type_on(words)
        if is_open and soon(lambda: masks_on(self._screen.current()) != before, MOVES_ON_WITHIN):
            self._count_marks(words)
        return is_open

    def _count_marks(self, words: str) -> None:
        """JavaScript counts some characters twice, and a long mask may wrap or scroll."""
        counts = {len(words), len(words.encode("utf-16-le")) // 2, len(words.encode())}
        if len(words) < self._screen.emulator.columns // 3 and not soon(
            lambda: counts.intersection(masks_on(self._screen.current())), SHOWS_WITHIN
        ):
            raise _not_seen("one mark for each character")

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
            self._wait_until_read()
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


def _require_short(words: str) -> None:
    """Of a `yes`, the first key is the whole answer."""
    if not SHORT_ANSWER.fullmatch(words.strip()):
        raise Refused("only the first key was typed, since the program acted on it or altered it")


def _not_seen(what: str) -> Refused:
    return Refused(f"Enter was not pressed: the screen did not show {what}. {BY_HAND}")
