"""Following the terminal modes that a program sets, cheaply enough for the relay's own path."""

import re

_WATCHED = re.compile(
    rb"\x1b(?:\[(?:\?(?P<modes>[\d;]{1,60})(?P<to>[hl])|(?P<keys>[<>=][\d;]{0,9}u|>4(?:;\d)?m)"
    rb"|(?P<region>[\d;]{0,9})r|(?P<query>\??6n|5n|>?0?c|>0?q|1[48]t|\??\d{1,5}\$p))"
    rb"|\](?P<asks>(?:1[012]|7501);\?)(?:\x07|\x1b\\)|(?P<pad>[=>]))"
)
_UNFINISHED = re.compile(rb"\x1b(?:\[[ -?]{0,64}|[ -/]{0,2}|\][\d;?]{0,8}\x1b?)\Z")
_ALTERNATE = {47, 1047, 1049}
_ON_BY_DEFAULT = {7, 25}
_OFF_BY_DEFAULT = {
    1,
    5,
    6,
    9,
    1000,
    1002,
    1003,
    1004,
    1005,
    1006,
    1015,
    1016,
    2004,
    2026,
    2031,
    2048,
}


class ModeTracker:
    def __init__(self) -> None:
        self._carry = self._last = b""
        self._in_string = False
        self._changed: set[int] = set()
        self._undo: dict[str, bytes] = {}
        self._pushed = 0

    def scan(self, data: bytes) -> list[tuple[bytes, int]]:
        """Note the modes in a chunk. Gives each query in it, with where in the chunk it ends."""
        self._last = data if len(data) > 3 else self._last[-3:] + data
        if not self._carry and 0x1B not in data:
            self._in_string = self._in_string and 0x07 not in data
            return []
        text, shift = self._carry + data, len(self._carry)
        unfinished = _UNFINISHED.search(text, max(0, len(text) - 70))
        self._carry = unfinished[0] if unfinished else b""
        tail = text[text.rfind(b"\x1b") + 1 :]
        self._in_string = tail[:1] in (b"]", b"P", b"_", b"^", b"X") and b"\x07" not in tail
        queries = []
        for found in _WATCHED.finditer(text):
            if query := found["query"] or found["asks"]:
                queries.append((query, found.end() - shift))
            else:
                self._note(found)
        return queries

    def _note(self, found: re.Match[bytes]) -> None:
        if found["modes"]:
            for mode in map(int, filter(None, found["modes"].split(b";"))):
                if (found["to"] == b"h") == (mode in _ON_BY_DEFAULT):
                    self._changed -= _ALTERNATE if mode in _ALTERNATE else {mode}
                elif mode in _ALTERNATE or mode in _ON_BY_DEFAULT or mode in _OFF_BY_DEFAULT:
                    self._changed.add(mode)
        elif found["pad"]:
            self._undo["pad"] = b"\x1b>" if found["pad"] == b"=" else b""
        elif found["region"] is not None:  # setting the region moves the cursor
            self._undo["region"] = b"\x1b7\x1b[r\x1b8" if found["region"] else b""
        elif found["keys"].endswith(b"m"):
            self._undo["keys"] = b"\x1b[>4m" if found["keys"] in (b">4;1m", b">4;2m") else b""
        elif found["keys"].startswith(b"="):
            self._undo["kitty"] = b"\x1b[=0u"
        else:
            self._pushed = max(0, self._pushed + (1 if found["keys"].startswith(b">") else -1))

    @property
    def takes_pastes(self) -> bool:
        """Whether the program has asked for bracketed paste."""
        return 2004 in self._changed

    @property
    def between_sequences(self) -> bool:
        """Whether bytes of ours could go out now without cutting into the program's."""
        cut_character = self._last[-4:].decode("utf-8", "replace").endswith("\ufffd")
        return not (self._carry or self._in_string or cut_character)

    def undo(self) -> bytes:
        """The bytes that put back whatever is still changed. Nothing, if nothing is."""
        parts = [b"\x1b[<%du" % self._pushed] if self._pushed else []  # each screen has its stack
        parts += self._undo.values()
        for mode in sorted(self._changed, key=lambda mode: (mode not in _ALTERNATE, mode)):
            parts.append(b"\x1b[?%d%s" % (mode, b"h" if mode in _ON_BY_DEFAULT else b"l"))
        cancel = b"\x18" if self._carry or self._in_string else b""
        self._changed, self._undo, self._pushed = set(), {}, 0
        self._carry, self._in_string = b"", False
        return cancel + (b"".join(parts) + b"\x1b[0m" if any(parts) else b"")
