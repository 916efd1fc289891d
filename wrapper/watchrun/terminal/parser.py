"""Split bytes into text, controls and escape sequences, wherever the writes were cut."""

import codecs
import re
from collections.abc import Callable
from typing import Protocol

from .limits import MAX_SEQUENCE_LENGTH, MAX_STRING_LENGTH, SLICE_SIZE

ESC = "\x1b"
_CANCEL = "\x18\x1a"
_STRING_OPENERS = "]PX^_"  # OSC, DCS, SOS, PM, APC

# Nearly all output is text or a whole CSI. The rest goes through the states below.
_TOKEN = re.compile(
    r"([^\x00-\x1f\x7f-\x9f]+)(\r\n)?"
    rf"|\x1b\[([ -?]{{0,{MAX_SEQUENCE_LENGTH}}}+)([@-~])"
    r"|(.)",
    re.DOTALL,
)
_CSI_BODY = re.compile(r"[ -?]*")
_INTERMEDIATES = re.compile(r"[ -/]*")
_OSC_BODY = re.compile(r"[^\x07\n\x18\x1a\x1b]*")
_STRING_BODY = re.compile(r"[^\n\x18\x1a\x1b]*")


class Handler(Protocol):
    def text(self, text: str, newline: bool) -> None:
        """Printable characters, and whether CR LF came right after them."""

    def control(self, character: str) -> None: ...

    def escape(self, intermediates: str, final: str) -> None: ...

    def csi(self, body: str, final: str) -> None: ...

    def osc(self, payload: str) -> None: ...


class Parser:
    """Each state reads from a position in the text and returns the position it reached."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._state: Callable[[str, int], int] = self._ground
        self._held = ""

    def feed(self, data: bytes) -> None:
        for start in range(0, len(data), SLICE_SIZE):
            text = self._decoder.decode(data[start : start + SLICE_SIZE])
            position = 0
            while position < len(text):
                position = self._state(text, position)

    def reset(self) -> None:
        self._decoder.reset()
        self._enter(self._ground)

    def _enter(self, state: Callable[[str, int], int]) -> None:
        self._state = state
        self._held = ""

    def _hold(self, pattern: re.Pattern[str], text: str, position: int, limit: int) -> int:
        """Read a run of `pattern`. One character past `limit` is kept, to mark an overflow."""
        run = pattern.match(text, position)
        end = run.end() if run else position
        room = limit + 1 - len(self._held)
        self._held += text[position : min(end, position + room)]
        return end

    def _ground(self, text: str, position: int) -> int:
        handler = self._handler
        for token in _TOKEN.finditer(text, position):
            printable, newline, body, final, control = token.groups()
            if printable:
                handler.text(printable, newline is not None)
            elif final:
                handler.csi(body, final)
            elif control == ESC:
                self._enter(self._escape)
                return token.end()
            else:
                handler.control(control)
        return len(text)

    def _escape(self, text: str, position: int) -> int:
        position = self._hold(_INTERMEDIATES, text, position, MAX_SEQUENCE_LENGTH)
        if position == len(text):
            return position
        final, intermediates = text[position], self._held
        if not "0" <= final <= "~":
            return self._interrupt(final, position)
        if final == "[" and not intermediates:
            self._enter(self._csi)
        elif final in _STRING_OPENERS and not intermediates:
            self._enter(self._osc if final == "]" else self._ignored_string)
        else:
            self._enter(self._ground)
            self._handler.escape(intermediates, final)
        return position + 1

    def _csi(self, text: str, position: int) -> int:
        position = self._hold(_CSI_BODY, text, position, MAX_SEQUENCE_LENGTH)
        if position == len(text):
            return position
        final, body = text[position], self._held
        if not "@" <= final <= "~":
            return self._interrupt(final, position)
        self._enter(self._ground)
        if len(body) <= MAX_SEQUENCE_LENGTH:
            self._handler.csi(body, final)
        return position + 1

    def _interrupt(self, character: str, position: int) -> int:
        """A terminal obeys a control in the middle of a sequence, and then reads on."""
        if character == ESC or character in _CANCEL or character > "\x7f":
            self._enter(self._ground)
            return position
        self._handler.control(character)
        return position + 1

    def _osc(self, text: str, position: int) -> int:
        position = self._hold(_OSC_BODY, text, position, MAX_STRING_LENGTH)
        if position == len(text):
            return position
        if text[position] == "\a":
            self._finish_osc()
        elif text[position] == ESC:
            self._state = self._osc_after_escape
        else:
            return self._break_string(text[position], position)
        return position + 1

    def _osc_after_escape(self, text: str, position: int) -> int:
        if text[position] != "\\":
            self._enter(self._escape)
            return position
        self._finish_osc()
        return position + 1

    def _finish_osc(self) -> None:
        self._handler.osc(self._held[:MAX_STRING_LENGTH])
        self._enter(self._ground)

    def _ignored_string(self, text: str, position: int) -> int:
        position = self._hold(_STRING_BODY, text, position, MAX_STRING_LENGTH)
        return self._break_string(text[position], position) if position < len(text) else position

    def _break_string(self, character: str, position: int) -> int:
        # A terminal waits for the terminator for ever, so one stray opener in binary output
        # would hide all later progress. Here a line feed ends a string that has run too long.
        if character == "\n" and len(self._held) <= MAX_STRING_LENGTH:
            self._held += character
            return position + 1
        self._enter(self._ground)
        return position
