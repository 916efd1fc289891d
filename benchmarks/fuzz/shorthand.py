"""Whole words for single bytes, since coverage cannot guide a fuzzer through a regex or C code."""

import re
from collections.abc import Sequence

_SHORTHAND = re.compile(rb"([\xc0-\xff][\x80-\xbf]{0,3})|[\x80-\xbf]")


def expand(data: bytes, words: Sequence[str]) -> bytes:
    """A byte from 0x80 to 0xBF that starts a character, and so is not UTF-8, becomes a word."""
    return _SHORTHAND.sub(lambda m: m[1] or words[m[0][0] % len(words)].encode(), data)
