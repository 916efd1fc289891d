"""Which folders are runs, and which files in a run's folder are watchrun's.

The state folder may be one that is in use for other things, so a folder's name proves nothing. A
run is known by a file in it that names that very folder. A copy under another name is the user's.
"""

import contextlib
import os
import re
from typing import TypeVar

import msgspec

from watchrun.runs.log import MAGIC

MARK = ".watchrun"  # holds the folder's name, and is never written again
SNAPSHOTS = "snapshots"
CHANGES, CHANGES_LOCK = "changes.json", "changes.lock"
MAX_READ = 16 << 20
# A file that is missing here would outlast its run. One that is being written has a leading dot.
_OWN_FILE = r"""
    \.? ( (run|state|launch|screen|evidence|events\.digest|changes)\.json
        | (events(\.1)?|rounds)\.jsonl | round-\d+\.log | seen | baseline
        | gate(-returned)?\.log | (supervisor|keeper)\.err | \.reserve | \.watchrun )
    | (output|samples|timeline)\.\d{6,}\.log | debug\.log(\.1)? | (changes\.)?lock
"""


class _Identity(msgspec.Struct):
    """What run.json has in every format."""

    format: int
    id: int
    name: str
    origin: float


class _Written(msgspec.Struct):
    wall: float
    boot: float


class _State(msgspec.Struct):
    """What state.json has in formats 1 and 2."""

    written: _Written
    generation: int
    attempt: int


_Known = TypeVar("_Known", _Identity, _State)


def is_run(folder: str) -> bool:
    """A link to a run is not one, since what it leads to is kept elsewhere on purpose."""
    name = os.fsencode(os.path.basename(folder))
    if os.path.islink(folder):
        return False
    if (mark := _read(folder, MARK, 1024)) == name:
        return True
    if identity := _decoded(folder, "run.json", _Identity):
        return f"{identity.id}-{identity.name}".encode() == name
    names_another = re.match(rb"\d+-", mark)
    return not names_another and _is_damaged_run(folder)


def _is_damaged_run(folder: str) -> bool:
    """Formats 1 and 2 have no mark. Without run.json, the state or a log must be our own."""
    if not os.path.isfile(f"{folder}/lock"):
        return False
    logs = (f"{log}.000001.log" for log in ("output", "samples", "timeline"))
    has_log = any(_read(folder, log, len(MAGIC)) == MAGIC for log in logs)
    return has_log or _decoded(folder, "state.json", _State) is not None


def own_files(folder: os.PathLike[str]) -> list[os.DirEntry[str]]:
    """Its sockets are not among them."""
    with os.scandir(folder) as entries:
        return [entry for entry in entries if re.fullmatch(_OWN_FILE, entry.name, re.VERBOSE)]


def snapshot_files(folder: os.PathLike[str]) -> list[str]:
    """All that is in its snapshots, if they bear our mark: the deepest first, the mark last."""
    top = f"{os.fspath(folder)}/{SNAPSHOTS}"
    if os.path.islink(top) or not os.path.isfile(mark := f"{top}/{MARK}"):
        return []
    levels = os.walk(top, topdown=False)
    found = [f"{above}/{name}" for above, folders, files in levels for name in files + folders]
    return [*(path for path in found if path != mark), mark, top]


def _decoded(folder: str, name: str, kind: type[_Known]) -> _Known | None:
    with contextlib.suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(_read(folder, name, MAX_READ), type=kind)
    return None


def _read(folder: str, name: str, limit: int) -> bytes:
    """Empty if it cannot be read. A stranger's file may be huge, or a pipe that never answers."""
    with contextlib.suppress(OSError):
        fd = os.open(f"{folder}/{name}", os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            return os.read(fd, min(limit, os.fstat(fd).st_size))
        finally:
            os.close(fd)
    return b""
