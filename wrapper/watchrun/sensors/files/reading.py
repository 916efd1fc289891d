"""Reading as progress: further on in a file that stays open, or one file after another.

A lone glimpse is not enough. Stuck programs read too, such as their certificates at each retry.
"""

import os
from collections import deque
from collections.abc import Sequence

from watchrun.core.model import Source
from watchrun.core.samples import Change, Grade
from watchrun.core.text import excerpt
from watchrun.core.units import format_size
from watchrun.sensors.content.novelty import Recent

STEADY_READ = 16 << 10
LOOKS_REMEMBERED = 3


class Reading:
    def __init__(self) -> None:
        self._furthest: Recent[str, int] = Recent(64)
        self._open: set[str] = set()
        self._began = deque([False], LOOKS_REMEMBERED)  # whether each look found a new file

    def changes(self, offsets: Sequence[tuple[str, int]]) -> list[Change]:
        """`offsets` says how far each file that is open for reading has been read."""
        changes, began = [], False
        for path, offset in offsets:
            furthest = self._furthest.get(path)
            if offset < (furthest or 0) + STEADY_READ:
                continue
            self._furthest.put(path, offset)
            began |= furthest is None
            if path in self._open or (furthest is None and any(self._began)):
                detail = f"read {format_size(offset)} of {excerpt(os.path.basename(path), 60)}"
                changes.append(Change(Source.FILE_CHANGE, Grade.LIKELY, detail))
        self._open = {path for path, _ in offsets}
        self._began.append(began)
        return changes
