"""Typing the keys that come as messages: from `send` or `attach`, or the keeper's own."""

from collections import deque
from typing import NamedTuple

from watchrun.core.keys import ENTER, ESC, as_line, as_paste, is_sentence, only_moves, strokes
from watchrun.core.lifecycle.state import Interrupted, Touched, Withheld
from watchrun.core.messages import Typed
from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.relay.keyboard import is_typing, signal_of
from watchrun.relay.link import KeeperLink
from watchrun.system import terminal
from watchrun.system.clock import now
from watchrun.system.escapes import ModeTracker

STROKE_PAUSE = 0.15
LONG_PAUSE = 0.5  # for a program to take in a paste, or to finish being interrupted
LONG_TEXT = 4  # bytes; Enter that follows so many at once may be taken for part of a paste
PERSON_JUST_TYPED = 2.0  # too lately for the keeper to have known
BACKLOG = 4 << 20


class _Stroke(NamedTuple):
    keys: bytes
    by_person: bool


class Typist:
    """The keeper's own keys are checked again before each stroke, since its knowledge lags."""

    def __init__(
        self, keeper: KeeperLink, inbox: Inbox, journal: Journal, modes: ModeTracker
    ) -> None:
        self._keeper, self._inbox, self._journal, self._modes = keeper, inbox, journal, modes
        self.waiting: deque[_Stroke] = deque()
        self._struck_at, self._last = 0.0, b""
        self._person_at = -PERSON_JUST_TYPED
        journal.on_keyboard = self._touched

    def _touched(self, at: float, answer: bool = True) -> None:
        self._person_at = at
        self._keeper.send(Touched(at, answer))

    def type(self, typed: Typed) -> None:
        if self._inbox.backlog > BACKLOG:
            return
        if not typed.by_person:
            self._drop_own()
        elif typed.keys and is_typing(typed.keys):
            self._touched(now(), not only_moves(typed.keys))
            self._drop_own("a person is typing")
            if number := signal_of(typed.keys):
                self._keeper.send(Interrupted(number))
        if self.waiting or typed.paced:
            self.waiting += (_Stroke(keys, typed.by_person) for keys in self._strokes(typed))
        else:
            self._strike(_Stroke(typed.keys, typed.by_person))

    def _strokes(self, typed: Typed) -> list[bytes]:
        if not typed.paced:
            return [typed.keys]
        found, pastes = strokes(typed.keys), self._modes.takes_pastes
        for place, following in enumerate(found[1:]):
            if pastes and following == ENTER and is_sentence(found[place]):
                found[place] = as_paste(found[place])
        if typed.text and pastes:
            found += [as_paste(typed.text.encode()), ENTER]
        elif typed.text:
            modes = terminal.modes(self._inbox.master)
            found += [as_line(typed.text, short=bool(modes and terminal.canonical(modes))), ENTER]
        return found

    def go_on(self) -> None:
        if not self.waiting:
            return
        if self._inbox.backlog:  # a pause counts from when the last stroke has gone in whole
            self._struck_at = now()
        if now() - self._struck_at < self._pause_before(self.waiting[0].keys):
            return
        if not self.waiting[0].by_person and (why := self._objection()):
            return self._drop_own(why)
        self._strike(self.waiting.popleft())

    def _pause_before(self, keys: bytes) -> float:
        after_text = keys == ENTER and len(self._last) >= LONG_TEXT
        after_interrupt = self._last == ESC and not keys.startswith(ESC)
        return LONG_PAUSE if after_text or after_interrupt else STROKE_PAUSE

    def _objection(self) -> str:
        if self._journal.input_at or now() - self._person_at < PERSON_JUST_TYPED:
            return "a person is typing"
        modes = terminal.modes(self._inbox.master)
        hidden = modes and terminal.canonical(modes) and not terminal.echoes(modes)
        return "the terminal is set up for a password" if hidden else ""

    def _drop_own(self, why: str = "") -> None:
        kept = deque(stroke for stroke in self.waiting if stroke.by_person)
        if why and len(kept) < len(self.waiting):
            self._keeper.send(Withheld(why))
        self.waiting = kept

    def _strike(self, stroke: _Stroke) -> None:
        if stroke.keys and is_typing(stroke.keys):
            self._journal.typed(stroke.by_person)
        self._struck_at, self._last = now(), stroke.keys
        self._inbox.put(stroke.keys)
