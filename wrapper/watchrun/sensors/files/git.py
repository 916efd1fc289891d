"""Where git's HEAD points, read from its files: git is never run, so no lock is ever taken."""

import os
from pathlib import Path

from watchrun.system.debug import suppress

LOOK_AGAIN_EVERY = 5  # reads, while there is no repository


def _text(path: str | Path) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(4096)).strip()
    except OSError:
        return ""


class Head:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._own = self._common = ""
        self._reads = 0
        self._packed: tuple[object, str] = None, ""
        self._stacked: tuple[object, str] = None, ""

    def read(self) -> str | None:
        """None outside a repository, and empty before its first commit."""
        if not self._own and self._folder and self._reads % LOOK_AGAIN_EVERY == 0:
            self._find()
        self._reads += 1
        head = _text(f"{self._own}/HEAD") if self._own else ""
        if not head:
            self._own = ""
            return None
        if not head.startswith("ref:"):
            return head
        name = head[4:].strip()
        if name.endswith("/.invalid"):  # the file only marks the reftable format
            return self._from_reftable()
        return _text(f"{self._common}/{name}") or self._from_packed(name)

    def _find(self) -> None:
        for folder in (Path(self._folder), *Path(self._folder).parents):
            own = folder / ".git"
            if (pointer := _text(own)).startswith("gitdir:"):  # a worktree or a submodule
                own = folder / pointer.removeprefix("gitdir:").strip()
            if _text(own / "HEAD"):
                self._own, self._common = str(own), str(own / _text(own / "commondir"))
                return

    def _from_packed(self, name: str) -> str:
        try:
            version = name, os.stat(f"{self._common}/packed-refs").st_mtime_ns
            if version != self._packed[0]:
                with open(f"{self._common}/packed-refs", "rb") as file:
                    ending = os.fsencode(f" {name}\n")
                    line = next((line for line in file if line.endswith(ending)), b"")
                self._packed = version, os.fsdecode(line.partition(b" ")[0])
        except OSError:
            return ""
        return self._packed[1]

    def _from_reftable(self) -> str:
        """A worktree has its HEAD in a stack of its own. A read that fails changes nothing."""
        from watchrun.sensors.files.reftable import read_ref

        own, common = f"{self._own}/reftable", f"{self._common}/reftable"
        version = _text(f"{own}/tables.list"), _text(f"{common}/tables.list")
        if version != self._stacked[0]:
            with suppress(OSError, ValueError):
                head = read_ref(own, "HEAD")
                commit = read_ref(common, head[5:]) if head.startswith("ref: ") else head
                self._stacked = version, commit
        return self._stacked[1]
