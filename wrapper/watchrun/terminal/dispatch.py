"""Which operation each control and escape sequence asks for. Anything else is ignored."""

import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache

from .limits import MAX_SIGNALS
from .modes import APPLICATION_CURSOR_KEYS
from .pen import restyle
from .screen import Screen
from .signals import BELL, Signal, SignalKind, read_osc

_CONTROLS: dict[str, Callable[[Screen], None]] = {
    "\b": Screen.backspace,
    "\t": Screen.tab,
    "\n": Screen.linefeed,
    "\v": Screen.linefeed,
    "\f": Screen.linefeed,
    "\r": Screen.carriage_return,
    "\x0e": Screen.shift_out,
    "\x0f": Screen.shift_in,
}
_ESCAPES: dict[str, Callable[[Screen], None]] = {
    "7": Screen.save_cursor,
    "8": Screen.restore_cursor,
    "D": Screen.index,
    "E": Screen.next_line,
    "H": Screen.set_tab_stop,
    "M": Screen.reverse_index,
    "c": Screen.reset,
    "#8": Screen.alignment_display,
}
# A CSI is named by its private marker, its intermediates and its final character.
_ONE_PARAMETER: dict[str, Callable[[Screen, int], None]] = {
    "@": Screen.insert_characters,
    "A": Screen.cursor_up,
    "B": Screen.cursor_down,
    "C": Screen.cursor_forward,
    "D": Screen.cursor_back,
    "E": Screen.cursor_down1,
    "F": Screen.cursor_up1,
    "G": Screen.cursor_to_column,
    "I": Screen.tab,
    "J": Screen.erase_in_display,
    "?J": Screen.erase_in_display,
    "K": Screen.erase_in_line,
    "?K": Screen.erase_in_line,
    "L": Screen.insert_lines,
    "M": Screen.delete_lines,
    "P": Screen.delete_characters,
    "S": Screen.scroll_up,
    "T": Screen.scroll_down,
    "X": Screen.erase_characters,
    "Z": Screen.back_tab,
    "`": Screen.cursor_to_column,
    "a": Screen.cursor_forward,
    "b": Screen.repeat,
    "d": Screen.cursor_to_line,
    "e": Screen.cursor_down,
    "g": Screen.clear_tab_stop,
}
_CSI_BODY = re.compile(r"([<=>?]?)([0-9;]*)([ -/]*)")
_SGR_BODY = re.compile(r"[0-9;:]*")


@lru_cache(maxsize=1024)
def _read_csi(body: str, final: str) -> tuple[str, tuple[int, ...]]:
    """A sequence's name, empty if it is malformed, and at least two parameters."""
    if final == "m" and _SGR_BODY.fullmatch(body):
        return final, ()
    parts = _CSI_BODY.fullmatch(body)
    if not parts:
        return "", (0, 0)
    marker, numbers, intermediates = parts.groups()
    return marker + intermediates + final, (*(int(n or 0) for n in numbers.split(";")), 0)


class Dispatcher:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self.signals: deque[Signal] = deque(maxlen=MAX_SIGNALS)

    def text(self, text: str, newline: bool) -> None:
        self._screen.draw(text)
        if newline:
            self._screen.next_line()

    def control(self, character: str) -> None:
        if operation := _CONTROLS.get(character):
            operation(self._screen)
        elif character == "\a":
            self.signals.append(BELL)

    def escape(self, intermediates: str, final: str) -> None:
        name = intermediates + final
        if operation := _ESCAPES.get(name):
            operation(self._screen)
        elif intermediates in ("(", ")"):
            self._screen.define_charset(final, intermediates)
        elif name in ("=", ">"):
            self._screen.host.application_keypad = name == "="

    def osc(self, payload: str) -> None:
        if signal := read_osc(payload):
            self.signals.append(signal)
            if signal.kind is SignalKind.TITLE:
                self._screen.set_title(signal.text)

    def csi(self, body: str, final: str) -> None:
        screen = self._screen
        name, parameters = _read_csi(body, final)
        if name == "m":
            screen.pen = restyle(screen.pen, body)
        elif operation := _ONE_PARAMETER.get(name):
            operation(screen, parameters[0])
        else:
            self._other_csi(name, parameters)

    def _other_csi(self, name: str, parameters: tuple[int, ...]) -> None:
        screen = self._screen
        first, second = parameters[:2]
        match name:
            case "H" | "f":
                screen.cursor_position(first, second)
            case "?h" | "?l":
                for mode in parameters:
                    self._private_mode(mode, name == "?h")
            case "h" | "l":
                if 4 in parameters:
                    screen.inserting = name == "h"
                if 20 in parameters:
                    screen.newline_mode = name == "h"
            case "r":
                screen.set_margins(first, second)
            case "s":
                screen.save_cursor()
            case "u":
                screen.restore_cursor()
            case "!p":
                screen.soft_reset()
                screen.host.switch(APPLICATION_CURSOR_KEYS, False)
                screen.host.application_keypad = False
            case " q" if first <= 6:
                screen.host.cursor_style = first
            case ">m" if first in (0, 4) and second <= 3:
                screen.host.modify_other_keys = second if first else 0
            case ">n" if first == 4:
                screen.host.modify_other_keys = 0
            case ">u":
                screen.page.keyboard.push(first)
            case "<u":
                screen.page.keyboard.pop(first)
            case "=u":
                screen.page.keyboard.change(first, second)

    def _private_mode(self, mode: int, on: bool) -> None:
        screen = self._screen
        match mode:
            case 6:
                screen.origin = on
                screen.cursor_position()
            case 7:
                screen.autowrap = on
            case 25:
                screen.cursor.hidden = not on
            case 47 | 1047 if on:
                screen.use_alternate()
            case 47 | 1047:
                screen.use_main()
            case 66:
                screen.host.application_keypad = on
            case 1048 if on:
                screen.save_cursor()
            case 1048:
                screen.restore_cursor()
            case 1049 if on:
                screen.save_cursor()
                screen.use_alternate()
                screen.erase_in_display(2)
            case 1049:
                screen.use_main()
                screen.restore_cursor()
            case _:
                screen.host.switch(mode, on)
