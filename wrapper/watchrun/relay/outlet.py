"""Where the PTY's output goes: the outer terminal, a pipe, an attached client, or nowhere."""

import os

from watchrun.core.words.text import excerpt
from watchrun.relay.attachment import Attachment
from watchrun.relay.inbox import Inbox
from watchrun.relay.keyboard import Keyboard
from watchrun.relay.pump import LARGE, write_all
from watchrun.relay.queries import STATUS_ANSWER, STATUS_QUERY, Answerer
from watchrun.system import terminal
from watchrun.system.debug import suppress
from watchrun.system.escapes import ModeTracker

ANSWER_BACKLOG = 1 << 16  # a program that asks and never reads gets no more answers


class Outlet:
    def __init__(
        self,
        sink: int | None,
        inbox: Inbox,
        keyboard: Keyboard | None,
        attachment: Attachment | None,
    ) -> None:
        self.sink, self._inbox = sink, inbox
        self._is_terminal = sink is not None and os.isatty(sink)
        self._keyboard = keyboard if self._is_terminal else None
        self._attachment = attachment
        self._answerer = None if self._keyboard else Answerer(inbox.master)
        self.modes = ModeTracker()

    def deliver(self, data: bytes) -> None:
        if keyboard := self._keyboard:
            if not keyboard.alone:
                keyboard.reconsider()  # echo must be off before a password prompt shows
                keyboard.prompted = not data.endswith(b"\n")
            if keyboard.expected_echo:
                data = self._without_echo(keyboard, data)
            floods = keyboard.alone and len(data) >= LARGE
            if not keyboard.modes.verbatim and (floods or data.count(b"\n") > data.count(b"\r\n")):
                keyboard.modes.set_verbatim(True)
        self._write(data)

    def rest(self) -> None:
        """The output has paused, so other jobs' lines can have their returns again."""
        if self._keyboard and self._keyboard.modes.verbatim:
            self._keyboard.modes.set_verbatim(False)

    def shortcut(self) -> int | None:
        keyboard = self._keyboard
        direct = keyboard and keyboard.alone and keyboard.modes.verbatim
        return self.sink if keyboard and direct and not keyboard.expected_echo else None

    @property
    def is_shared(self) -> bool:
        """Whether other jobs may be writing to the same terminal."""
        return self._keyboard is not None and not self._keyboard.alone

    def is_interactive(self) -> bool:
        return self._keyboard is not None and self._keyboard.taken

    def observe(self, data: bytes) -> None:
        """Follow the modes that delivered output sets, and answer what it asks."""
        queries = self.modes.scan(data)
        if queries or self._answerer:
            self._answer(data, queries)

    @staticmethod
    def _without_echo(keyboard: Keyboard, data: bytes) -> bytes:
        expected = keyboard.expected_echo
        keyboard.expected_echo = expected[len(data) :] if expected.startswith(data) else b""
        return b"" if expected.startswith(data) else data.removeprefix(expected)

    def _write(self, data: bytes) -> None:
        if self._attachment:
            self._attachment.show(data)
        elif self.sink is not None:
            modes = terminal.modes(self.sink) if self._is_terminal and b"\r\n" in data else None
            doubled = modes is not None and terminal.adds_returns(modes)
            write_all(self.sink, data.replace(b"\r\n", b"\n") if doubled else data)

    def _answer(self, data: bytes, queries: list[tuple[bytes, int]]) -> None:
        answerer, start = self._answerer, 0
        alone = not (self._attachment and self._attachment.attached)
        for query, end in queries:
            if self._inbox.backlog > ANSWER_BACKLOG:
                break
            if query == STATUS_QUERY:
                if not terminal.line_by_line(terminal.modes(self._inbox.master)):
                    self._inbox.put(STATUS_ANSWER)
            elif answerer and alone:
                answerer.remember(data[start:end])
                start = end
                self._inbox.put(answerer.answer(query))
        if answerer:
            answerer.remember(data[start:])

    def restore(self) -> None:
        """Undo the modes that a worker left set. Call it with the pump's lock held."""
        undo = self.modes.undo()
        if undo and (self._is_terminal or self._attachment):
            with suppress(OSError):
                self._write(undo)

    def notify(self, text: str) -> bool:
        """Notify through the terminal, or for "\\a" only ring. False if it must wait a moment."""
        if not self.modes.between_sequences:
            return False
        if self._is_terminal or self._attachment:
            sequence = b"" if text == "\a" else b"\x1b]9;%s\x07" % excerpt(text, 200).encode()
            if sequence and os.environ.get("TMUX") and not self._attachment:
                sequence = b"\x1bPtmux;\x1b%s\x1b\\" % sequence
            sequence += b"\a"  # it marks tmux's window, and some terminals ignore OSC 9
            with suppress(OSError):
                self._write(sequence)
        return True
