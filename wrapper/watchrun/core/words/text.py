"""A worker's text, made safe to show anywhere."""

import re

ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"
# Controls, line separators, bidirectional overrides, and the surrogates of undecodable names.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """`text` with nothing in it that a terminal would act on."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: " " if found[0] in "\t\r\n" else "\ufffd", text)


def width(text: str) -> int:
    """How many of a terminal's columns it takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # slow to load

    return max(wcswidth(text), 0) or len(text)


def excerpt(text: str, width: int = 80) -> str:
    """One short, safe line of `text`."""
    line = " ".join(printable(text[: width * 20]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def quote(text: str, width: int = 80) -> str:
    return f'"{excerpt(text, width)}"'
