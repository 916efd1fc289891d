"""Keys as a person writes them: `continue<Enter>`, `<Esc>`, `<C-c>`, `\\r`."""

import os
import re

from watchrun.core.errors import UserError, did_you_mean

_NAMED = {
    "enter": "\r", "return": "\r", "cr": "\r", "esc": "\x1b", "escape": "\x1b", "tab": "\t",
    "space": " ", "backspace": "\x7f", "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C",
    "left": "\x1b[D", "lt": "<",
}  # fmt: skip
_ESCAPED = {"e": "\x1b", "r": "\r", "n": "\n", "t": "\t", "\\": "\\", "033": "\x1b"}
_NOTATION = r"<([A-Za-z]{2,9}|(?i:c|ctrl)[-+][A-Za-z\\\]])>|\\([ernt\\]|033|x[0-7][0-9a-fA-F])"


def parse_keys(text: str) -> bytes:
    if text.lower() in ("esc", "escape", "enter") or re.fullmatch(
        r"(?i)(c|ctrl)[-+][a-z\\\]]", text
    ):
        text = f"<{text}>"
    return os.fsencode(re.sub(_NOTATION, _key, text))


def _key(found: re.Match[str]) -> str:
    if escape := found[2]:
        return _ESCAPED.get(escape) or chr(int(escape[1:], 16))
    name = found[1].lower()
    if not name.isalpha():
        return chr(ord(name[-1].upper()) - 64)
    if name not in _NAMED:
        raise UserError(f"{found[0]} is not a key{did_you_mean(name, _NAMED)} (write < as <lt>)")
    return _NAMED[name]


def strokes(keys: bytes) -> list[bytes]:
    """Split where a pause is needed: Esc with a letter reads as Alt, text with Enter as a paste."""
    return [part for part in re.split(rb"(?<=\x1b)(?![\[O])|(?=\r)", keys) if part]
