"""Modes that change nothing in the cells, but that an attached terminal must be told of."""

from .limits import MAX_KEYBOARD_STACK

_MOUSE_TRACKING = (9, 1000, 1002, 1003)
_MOUSE_ENCODINGS = (1005, 1006, 1015, 1016)
APPLICATION_CURSOR_KEYS, BRACKETED_PASTE = 1, 2004
_REVERSE_VIDEO, _FOCUS, _ALTERNATE_SCROLL = 5, 1004, 1007
# Colour scheme and size reports (2031, 2048) are left out: setting them is a query.
_REMEMBERED = {
    *_MOUSE_TRACKING,
    *_MOUSE_ENCODINGS,
    APPLICATION_CURSOR_KEYS,
    _REVERSE_VIDEO,
    _FOCUS,
    _ALTERNATE_SCROLL,
    BRACKETED_PASTE,
}
_KITTY_FLAGS = 0b11111


class HostModes:
    def __init__(self) -> None:
        self.private: list[int] = []  # in the order set: among mouse modes the last one wins
        self.application_keypad = False
        self.modify_other_keys = 0
        self.cursor_style = 0

    def switch(self, mode: int, on: bool) -> None:
        if mode not in _REMEMBERED:
            return
        ended = _MOUSE_TRACKING if mode in _MOUSE_TRACKING and not on else (mode,)
        self.private = [other for other in self.private if other not in ended]
        if on:
            self.private.append(mode)


class KeyboardStack:
    """The kitty keyboard flags of one screen. The last entry is in force."""

    def __init__(self) -> None:
        self.flags = [0]

    def push(self, flags: int) -> None:
        self.flags.append(flags & _KITTY_FLAGS)
        del self.flags[:-MAX_KEYBOARD_STACK]

    def pop(self, count: int) -> None:
        self.flags = self.flags[: -(count or 1)] or [0]

    def change(self, flags: int, how: int) -> None:
        flags &= _KITTY_FLAGS
        if how <= 1:
            self.flags[-1] = flags
        elif how == 2:
            self.flags[-1] |= flags
        elif how == 3:
            self.flags[-1] &= ~flags
