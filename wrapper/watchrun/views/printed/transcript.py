"""`logs`: a run's output, byte for byte into a pipe, and made harmless for a terminal."""

import contextlib
import re
import sys
from collections.abc import Iterable
from datetime import datetime
from typing import BinaryIO

from watchrun.core.stored.files import Meta
from watchrun.core.stored.records import OUTPUT, Kind, Record

# Colours and erasing within a line stay. A query would be answered into the reader's shell, and
# a mode or a cursor move would outlast or overwrite what is around it.
_SEQUENCE = re.compile(
    rb"(\x1b\[[\d;:]*[mKGCD])|(\x1b\[[\d;]*[HfdBE])"
    rb"|\x1b(?:\[[ -?]*[@-~]|[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?"
    rb"|[\x00-\x07\x0e-\x1a\x1c-\x1f]|\xc2[\x80-\x9f]"
)
_UNFINISHED = re.compile(rb"(?:\x1b(?:\[[ -?]*|[\]P_^X][^\x07\x1b\n]*\x1b?|[ -/]*)|\xc2)\Z")
MAX_SEQUENCE = 4096


def write(records: Iterable[Record], meta: Meta, out: BinaryIO, timestamps: bool) -> None:
    offset, line_start, carry, harmless = meta.started - meta.origin, True, b"", out.isatty()
    for kind, at, data in records:
        if kind is Kind.CLOCK:
            with contextlib.suppress(ValueError):
                offset = float(data) - at
        elif kind is Kind.GAP:
            out.flush()
            print("watchrun: some output was not kept here", file=sys.stderr)
        elif kind is Kind.ATTEMPT and timestamps and not line_start:
            out.write(b"\n")
            line_start = True
        elif kind in OUTPUT:
            if harmless:
                data = carry + data
                unfinished = _UNFINISHED.search(data, max(0, len(data) - MAX_SEQUENCE))
                carry = unfinished[0] if unfinished else b""
                data = _SEQUENCE.sub(_harmless, data[: len(data) - len(carry)])
            if timestamps and data:
                prefix = stamp(at + offset).encode() + b" "
                body = data[:-1].replace(b"\n", b"\n" + prefix) + data[-1:]
                data, line_start = prefix * line_start + body, data.endswith(b"\n")
            out.write(data)
    if harmless:
        out.write(b"\x1b[0m")


def stamp(wall: float) -> str:
    return datetime.fromtimestamp(wall).astimezone().isoformat(timespec="milliseconds")


def _harmless(found: re.Match[bytes]) -> bytes:
    return found[1] or (b"\r\n" if found[2] else b"")
