"""Checking what the reader got against what the worker says that it wrote."""

import re
import zlib
from collections import Counter

from .violation import Broken, require

_LINE = re.compile(rb"((\d+)(?: [a-z]{7}){7}) ([0-9a-f]{8})")
_SPINNER = re.compile(rb"\r[|/\\-] working\r")
# What a terminal adds: a return before each newline, and watchrun's desktop notifications.
_TERMINALS_OWN = re.compile(rb"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x07|\r+(?=\n)")


def verify(data: bytes, terminal: bool, written: dict[int, int] | None) -> int:
    """Gives the lines checked. With no `written`, the stream may end anywhere, but have no hole."""
    data = _SPINNER.sub(b"", _TERMINALS_OWN.sub(b"", data) if terminal else data)
    *lines, rest = data.split(b"\n")
    counts: Counter[int] = Counter()
    attempt = crc = 0
    for place, line in enumerate(lines, 1):
        found = _LINE.fullmatch(line)
        require(found, Broken.OUTPUT, f"line {place} is damaged: {line[:200]!r}")
        assert found
        require(int(found[2]) >= attempt, Broken.OUTPUT, f"line {place} is of an earlier attempt")
        crc = zlib.crc32(found[1], crc if int(found[2]) == attempt else 0)
        require(crc == int(found[3], 16), Broken.OUTPUT, f"the checksum breaks at line {place}")
        attempt = int(found[2])
        counts[attempt] += 1
    if written is not None:
        require(not rest, Broken.OUTPUT, f"it ends in the middle of a line: {rest[:200]!r}")
        told = f"lines by attempt: {written} written, {dict(counts)} read"
        require(counts == Counter(written), Broken.OUTPUT, told)
    return len(lines)
