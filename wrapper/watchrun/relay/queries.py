"""Answering a program's terminal queries when no terminal is there to."""

from collections import deque
from typing import TYPE_CHECKING

from watchrun.system import terminal

if TYPE_CHECKING:
    from watchrun.terminal.emulator import Emulator

STATUS_QUERY = b"7501;?"
STATUS_ANSWER = b"\x1b]7501;?\x1b\\"
REMEMBERED = 1 << 16
_FIXED = {
    b"5n": b"\x1b[0n",
    b"c": b"\x1b[?62;22c",
    b">c": b"\x1b[>1;10;0c",
    b">q": b"\x1bP>|watchrun\x1b\\",
    b"10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
    b"12;?": b"\x1b]12;rgb:ffff/ffff/ffff\x1b\\",
}


class Answerer:
    """Output is only remembered. It is emulated when a program asks where the cursor is."""

    def __init__(self, master: int) -> None:
        self._master = master
        self._unread: deque[bytes] = deque()
        self._unread_size = 0
        self._emulator: Emulator | None = None

    def remember(self, data: bytes) -> None:
        self._unread.append(data)
        self._unread_size += len(data)
        while self._unread_size - len(self._unread[0]) >= REMEMBERED:
            self._unread_size -= len(self._unread.popleft())

    def answer(self, query: bytes) -> bytes:
        rows, columns = terminal.unpack_window(terminal.window(self._master))
        if query.endswith(b"6n"):
            row, column = self._cursor(rows, columns)
            return b"\x1b[%s%d;%dR" % (query[:-2], row + 1, min(column + 1, columns))
        if query.endswith(b"$p"):
            return b"\x1b[%s;0$y" % query[:-2]  # "not recognised"
        if query == b"18t":
            return b"\x1b[8;%d;%dt" % (rows, columns)
        if query == b"14t":
            return b"\x1b[4;%d;%dt" % (rows * 16, columns * 8)
        return _FIXED.get(query) or _FIXED.get(query.replace(b"0", b""), b"")

    def _cursor(self, rows: int, columns: int) -> tuple[int, int]:
        from watchrun.terminal.emulator import Emulator

        emulator = self._emulator = self._emulator or Emulator(rows, columns)
        if (emulator.rows, emulator.columns) != (rows, columns):
            emulator.resize(rows, columns)
        emulator.feed(b"".join(self._unread))
        self._unread.clear()
        self._unread_size = 0
        return emulator.cursor
