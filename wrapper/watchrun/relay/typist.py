"""Typing the keys that come as messages: from `send` or `attach`, or the keeper's own."""

from collections import deque
from typing import TYPE_CHECKING

from msgspec import Struct

from watchrun.core.lifecycle.effects import Flow
from watchrun.core.lifecycle.inputs import Interrupted, Struck, Touched, Withheld
from watchrun.core.messages import OwnKeys, Typed
from watchrun.core.stored.records import OWN_ASIDE, OWN_MESSAGE, Kind
from watchrun.core.words.keys import (
    ENTER,
    ESC,
    as_line,
    as_paste,
    is_sentence,
    is_text,
    only_moves,
    strokes,
)
from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.relay.keyboard import SUSPEND_KEY, is_typing, signal_of
from watchrun.relay.link import KeeperLink
from watchrun.runs.directory import Run
from watchrun.system import terminal
from watchrun.system.clock import now
from watchrun.system.escapes import ModeTracker

if TYPE_CHECKING:
    from watchrun.relay.short_answer import ShortAnswer

STROKE_PAUSE = 0.15
LONG_PAUSE = 0.5  # for a program to take in a paste, or to finish being interrupted
LONG_TEXT = 4  # bytes; Enter that follows so many at once may be taken for part of a paste
PERSON_JUST_TYPED = 2.0  # too lately for the keeper to have known
READ_WITHIN, LINE_READ_WITHIN = 10.0, 3.0  # or else the keys are taken back
WAKES_WITHIN = 1.0  # for a program that is continued to set up its terminal again
BACKLOG = 4 << 20
_A_PERSON = "a person is typing"


class _Own(Struct):
    """`text` is made into strokes last, since the keys before it may change the modes."""

    order: OwnKeys
    strokes: deque[bytes]
    text: str
    is_alone: bool  # nothing of anybody else's waits in the terminal
    flow: Flow = Flow.GO
    pending: tuple[bytes, ...] = ()  # the strokes since the terminal was last seen empty
    is_flushed: bool = False
    short: "ShortAnswer | None" = None  # until it is known whether its rest is wanted

    @property
    def is_written(self) -> bool:
        return not self.strokes and not self.text and not self.short


class Typist:
    """The keeper's own keys are checked again before each stroke, since its knowledge lags.

    Keys that nothing reads would answer whatever asks next, so they are taken back.
    """

    def __init__(
        self, run: Run, keeper: KeeperLink, inbox: Inbox, journal: Journal, modes: ModeTracker
    ) -> None:
        self._keeper, self._inbox, self._journal, self._modes = keeper, inbox, journal, modes
        self._run = run
        self._sent: deque[bytes] = deque()
        self._own: _Own | None = None
        self._struck_at, self._last = 0.0, b""
        self._person_at = -PERSON_JUST_TYPED
        self.device = ""
        journal.on_keyboard, inbox.before_put = self._touched, self._before_keys

    @property
    def is_busy(self) -> bool:
        return bool(self._sent or (self._own and self._own.flow is Flow.GO))

    def _touched(self, at: float, answer: bool = True) -> None:
        self._person_at = at
        self._keeper.send(Touched(at, answer))

    def _before_keys(self, keys: bytes) -> None:
        """The terminal drops unread input at a Ctrl-Z, which would pass for its being read."""
        if (own := self._own) and SUSPEND_KEY in keys and self._unread():
            modes = terminal.modes(self._inbox.master)
            own.is_flushed |= bool(modes and terminal.sends_signals(modes))

    def type(self, typed: Typed) -> None:
        if self._inbox.backlog > BACKLOG:
            return
        if typed.keys and is_typing(typed.keys):
            if typed.keys != SUSPEND_KEY:
                self._touched(now(), not only_moves(typed.keys))
                self._give_way(_A_PERSON)
            if number := signal_of(typed.keys):
                self._keeper.send(Interrupted(number))
        if self._sent or typed.paced:
            self._sent += self._strokes(typed.keys) if typed.paced else [typed.keys]
        else:
            self._strike(typed.keys)

    def type_own(self, order: OwnKeys) -> None:
        if not order.is_answer:  # which may be a secret
            words = [order.text.encode()] if order.text else filter(is_text, strokes(order.keys))
            self._journal.note(Kind.MESSAGE, max(words, key=len, default=b""))
        short = self._short_answer(order.keys) if order.is_answer else None
        first = deque(self._strokes(short.first if short else order.keys))
        self._own = _Own(order, first, order.text, not self._unread(), short=short)

    def _short_answer(self, keys: bytes) -> "ShortAnswer | None":
        modes = terminal.modes(self._inbox.master)
        if len(keys) > LONG_TEXT or not modes or terminal.canonical(modes):
            return None
        from watchrun.relay.short_answer import short_answer  # it loads the emulator

        return short_answer(self._run, keys)

    def steer(self, flow: Flow) -> None:
        if flow is Flow.DROP:
            self._give_way("the worker has moved on")
        elif self._own:
            self._own.flow, self._struck_at = flow, now() + WAKES_WITHIN

    def go_on(self) -> None:
        if self._sent:
            if self._inbox.backlog:  # a pause counts from when the last stroke has gone in whole
                self._struck_at = now()
            if self._is_time_for(self._sent[0]):
                self._strike(self._sent.popleft())
        elif self._own and self._own.flow is Flow.GO:
            self._go_on_own(self._own)

    def _go_on_own(self, own: _Own) -> None:
        modes = terminal.modes(self._inbox.master)
        by_line = bool(modes and terminal.canonical(modes))
        if self._journal.input_at or now() - self._person_at < PERSON_JUST_TYPED:
            own.is_alone = False
            return self._give_way(_A_PERSON)
        if own.is_flushed:
            own.strokes.extendleft(reversed(own.pending))
            own.is_flushed, own.pending, self._struck_at = False, (), now() + WAKES_WITHIN
        if own.short and not own.strokes:
            if (wanted := own.short.wants_rest(by_line)) is None:
                return
            own.strokes += self._strokes(own.short.rest) if wanted else ()
            own.short = None
        awaits_reading = own.is_written or (own.order.text and not own.text)
        if awaits_reading and self._unread():
            if now() - self._struck_at > (LINE_READ_WITHIN if by_line else READ_WITHIN):
                self._give_way("nothing has read them")
        elif own.is_written:
            self._give_way("")
        elif self._is_time_for(own.strokes[0] if own.strokes else b"text"):
            if why := self._objection(own, by_line and not (modes and terminal.echoes(modes))):
                return self._give_way(why)
            if not own.strokes:
                own.strokes, own.text = deque(self._text_strokes(own.text, by_line)), ""
            stroke = own.strokes.popleft()
            own.pending = (*own.pending, stroke) if self._unread() else (stroke,)
            ends = own.is_written and not own.order.is_answer
            self._strike(stroke, OWN_MESSAGE if ends else OWN_ASIDE)
            if own.is_written:
                self._keeper.send(Struck(own.order.at, read=False))

    def _objection(self, own: _Own, is_hidden: bool) -> str:
        from watchrun.system.readers import shell_at

        if is_hidden:
            return "the terminal is set up for a password"
        if own.text and not own.is_alone:
            return "earlier input has not been read"
        if own.order.spares_shell:
            shell = shell_at(self.device, terminal.foreground(self._inbox.master))
            return shell and f"{shell} has the keyboard, and would take the text for commands"
        return ""

    def _give_way(self, why: str) -> None:
        """Tell the keeper what has come of its keys, and type no more of them."""
        from watchrun.system.readers import discard_unread

        own, self._own = self._own, None
        if own is None:
            return
        own.short = None  # its first key may have been all of the answer
        is_unread = self._unread()
        if is_unread and own.is_alone:
            self._inbox.discard()
            discard_unread(self.device)
        if own.is_written and not (is_unread and own.is_alone) and not own.is_flushed:
            self._keeper.send(Struck(own.order.at))
        else:
            self._keeper.send(Withheld(own.order.at, why))

    def settle(self) -> None:
        """The worker has exited."""
        self._give_way("the worker has exited")

    def _unread(self) -> bool:
        from watchrun.system.readers import unread

        return bool(self._inbox.backlog or unread(self.device))

    def _strokes(self, keys: bytes) -> list[bytes]:
        found = strokes(keys)
        for place, following in enumerate(found[1:]):
            if self._modes.takes_pastes and following == ENTER and is_sentence(found[place]):
                found[place] = as_paste(found[place])
        return found

    def _text_strokes(self, text: str, by_line: bool) -> list[bytes]:
        """In line mode it is one write, so that no half of it can be left behind."""
        if by_line:
            return [as_line(text, short=True) + ENTER]
        pastes = self._modes.takes_pastes
        return [as_paste(text.encode()) if pastes else as_line(text, short=False), ENTER]

    def _is_time_for(self, keys: bytes) -> bool:
        after_text = keys == ENTER and len(self._last) >= LONG_TEXT
        after_interrupt = self._last == ESC and not keys.startswith(ESC)
        pause = LONG_PAUSE if after_text or after_interrupt else STROKE_PAUSE
        return now() - self._struck_at >= pause

    def _strike(self, keys: bytes, whose: bytes = b"") -> None:
        if keys and is_typing(keys) and keys != SUSPEND_KEY:
            self._journal.typed(whose)
        self._struck_at, self._last = now(), keys
        self._inbox.put(keys)
