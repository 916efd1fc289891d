"""Finding the queues that no sender answers for. The keeper and `status` look, so it is light."""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator
from pathlib import Path

FOLDER = ".watchrun-unsent"
_NAME = r"([0-9a-f]{32}|draft)\.[0-9a-f]{16}"


def abandoned(home: Path, prefix: str = "") -> Iterator[tuple[Path, int]]:
    """Each file comes with a descriptor that locks it until the next is asked for."""
    names: list[str] = []
    with contextlib.suppress(OSError):
        names = os.listdir(home / FOLDER)
    for name in names:
        if name.startswith(prefix) and re.fullmatch(_NAME, name):
            with contextlib.suppress(OSError), open(path := home / FOLDER / name, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # not replaced meanwhile
                    yield path, file.fileno()
