"""Typing the keys that come as messages: from `send`, `attach` or a nudge."""

from collections import deque

from watchrun.core.keys import strokes
from watchrun.core.lifecycle.state import Interrupted
from watchrun.core.messages import Typed
from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.relay.keyboard import is_typing, signal_of
from watchrun.relay.link import KeeperLink
from watchrun.system.clock import now
from watchrun.system.escapes import ModeTracker

STROKE_PAUSE = 0.15
BACKLOG = 4 << 20


class Typist:
    def __init__(
        self, keeper: KeeperLink, inbox: Inbox, journal: Journal, modes: ModeTracker | None = None
    ) -> None:
        self._modes = modes
        self._keeper, self._inbox, self._journal = keeper, inbox, journal
        self.waiting: deque[bytes] = deque()
        self._due = 0.0

    def type(self, typed: Typed) -> None:
        if self._inbox.backlog > BACKLOG:
            return
        if typed.by_person and (number := signal_of(typed.keys)):
            self._keeper.send(Interrupted(number))
        if self.waiting or typed.paced:
            self.waiting += strokes(typed.keys) if typed.paced else [typed.keys]
        else:
            self._strike(typed.keys)

    def go_on(self) -> None:
        if self.waiting and now() >= self._due:
            self._strike(self.waiting.popleft())

    def _strike(self, stroke: bytes) -> None:
        if stroke and is_typing(stroke):
            self._journal.input_at = now()
        self._due = now() + STROKE_PAUSE
        self._inbox.put(stroke)
