"""Reading as progress: further on in a file that stays open, or one file after another.

A glimpse or two is not enough. Stuck programs read too, such as their certificates at each retry.
"""

import os
from collections import deque
from collections.abc import Sequence

import msgspec
from cachetools import LRUCache

from watchrun.core.model import Source
from watchrun.core.stored.samples import Change, Grade
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import format_size

STEADY_READ = 16 << 10
LOOKS_REMEMBERED = 3
FILES_REMEMBERED = 64


class _File(msgspec.Struct):
    furthest: int = 0
    passes: int = 0
    looks: int = 0  # the looks in a row that have found this pass going on

    @property
    def stays_open(self) -> bool:
        """Whether enough looks in a row have found the file open to show that one read goes on.

        In a file that is read over and over the offset can rise by chance, so each pass needs more
        looks.
        """
        return self.looks > self.passes + 1


class Reading:
    def __init__(self) -> None:
        self._files: LRUCache[str, _File] = LRUCache(FILES_REMEMBERED)
        self._open: dict[str, int] = {}
        self._began = deque([False], LOOKS_REMEMBERED)  # whether each look found a new file

    def changes(self, offsets: Sequence[tuple[str, int]]) -> list[Change]:
        """`offsets` says how far each file that is open for reading has been read."""
        # Of two readers of a file, the furthest wins.
        before, self._open = self._open, dict(sorted(offsets))
        changes, began = [], False
        for path, offset in self._open.items():
            if not offset:
                continue
            file = self._files.setdefault(path, _File())
            if not 0 < before.get(path, 0) <= offset:
                file.passes, file.looks = file.passes + 1, 0
            file.looks += 1
            if offset < file.furthest + STEADY_READ:
                continue
            is_new, file.furthest = not file.furthest, offset
            began |= is_new
            if file.stays_open or (is_new and any(self._began)):
                detail = f"read {format_size(offset)} of {excerpt(os.path.basename(path), 60)}"
                changes.append(Change(Source.FILE_CHANGE, Grade.LIKELY, detail))
        self._began.append(began)
        return changes
