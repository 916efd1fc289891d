"""Reading one ref from git's reftable format, as Documentation/technical/reftable has it.

A stack's tables are listed oldest first, and never change. Each begins with its refs, sorted by
name, so HEAD and the branches are found before the many remote refs and tags are reached.
"""

import os
from collections.abc import Iterator
from typing import BinaryIO

_HEADER_SIZES = {1: 24, 2: 28}
_DELETED, _ID, _PEELED, _SYMBOLIC = range(4)


def read_ref(folder: str, name: str) -> str:
    """An id, or `ref: NAME` as in a loose ref's file. Empty if there is no such ref.

    Raises OSError if git has just merged a table away, and ValueError for a damaged one.
    """
    with open(f"{folder}/tables.list", "rb") as listing:
        tables, wanted = listing.read().split(), os.fsencode(name)
    for table in reversed(tables):
        with open(os.path.join(os.fsencode(folder), table), "rb") as file:
            try:
                found, value = next((r for r in _refs(file) if r[0] >= wanted), (b"", ""))
            except LookupError as error:
                raise ValueError("not a reftable that can be read") from error
        if found == wanted:
            return value
    return ""


def _refs(file: BinaryIO) -> Iterator[tuple[bytes, str]]:
    """Each ref in a table, with its value. The first block's length includes the file's header."""
    header = file.read(28)
    start, skipped, alignment = 0, _HEADER_SIZES[header[4]], int.from_bytes(header[5:8])
    id_size = 32 if header[24:skipped] == b"s256" else 20
    while True:
        file.seek(start + skipped)
        if (head := file.read(4))[:1] != b"r":
            return
        length = int.from_bytes(head[1:])
        if length < skipped + len(head):
            raise ValueError("a block is shorter than its header")
        yield from _records(file.read(length - skipped - len(head)), id_size)
        is_padded = file.read(1) == b"\0"
        start, skipped = start + (max(alignment, length) if is_padded else length), 0


def _records(block: bytes, id_size: int) -> Iterator[tuple[bytes, str]]:
    """Each ref in a block. Names are stored as differences, and an index ends the block."""
    at, name, end = 0, b"", len(block) - 2 - 3 * int.from_bytes(block[-2:])
    while at < end:
        shared, at = _number(block, at)
        size_and_kind, at = _number(block, at)
        size, kind = divmod(size_and_kind, 8)
        name = name[:shared] + block[at : at + size]
        _, at = _number(block, at + size)  # when it was updated
        if kind == _SYMBOLIC:
            size, at = _number(block, at)
            yield name, f"ref: {os.fsdecode(block[at : at + size])}"
        else:
            size = {_DELETED: 0, _ID: id_size, _PEELED: 2 * id_size}[kind]
            yield name, block[at : at + min(size, id_size)].hex()
        at += size


def _number(block: bytes, at: int) -> tuple[int, int]:
    """Git's varint, and the place after it."""
    value = block[at] & 0x7F
    while block[at] & 0x80:
        at += 1
        value = (value + 1) << 7 | block[at] & 0x7F
    return value, at + 1
