"""A run's snapshots: git trees in a repository of its own, which borrows nothing from the user's.

Each holds the files that are not ignored now, and those of the launch even if they are. What was
ignored at the launch stays out unless it is tracked. So a change of the rules changes no file.
"""

import contextlib
import fcntl
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from watchrun.runs.directory import Run
from watchrun.runs.ownership import MARK, SNAPSHOTS
from watchrun.system.debug import suppress
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.listing import (
    Limits,
    Listing,
    folder_of,
    holds_everything,
    limits_of,
    statuses,
    top_of,
)
from watchrun.worktree.record import FileStatus
from watchrun.worktree.trees import NOT_COPIED, Index, ids_in, write_tree

START, END, UNDO = "start", "end", "undo-"
_SETTINGS = (
    "fastimport.unpackLimit=0", "pack.compression=1", "core.protectNTFS=false",
    "core.protectHFS=false", "core.attributesFile=/dev/null", "core.quotePath=false",
)  # fmt: skip


class Catalogue(msgspec.Struct):
    """`points` has the trees by name, `ignored` what was ignored at the launch or a restore.

    `known_as` has the name and the time of each of those by its inode, since it may be moved.
    `failure` says why the launch has no tree.
    """

    top: bytes = b""
    limits: Limits | None = None
    points: dict[str, str] = {}
    ignored: set[bytes] = set()
    known_as: dict[int, tuple[bytes, int]] = {}
    failure: str = ""


class Difference(NamedTuple):
    """One file that differs between two trees. Its mode is all zeros on a side that lacks it."""

    path: bytes
    old_mode: bytes
    new_mode: bytes
    new_id: bytes

    @property
    def status(self) -> FileStatus:
        if not int(self.old_mode):
            return FileStatus.ADDED
        return FileStatus.MODIFIED if int(self.new_mode) else FileStatus.DELETED

    @property
    def is_copied(self) -> bool:
        return NOT_COPIED not in (self.old_mode, self.new_mode)


_Kept = TypeVar("_Kept", Catalogue, Index)


class Store:
    """One run's snapshots. Every failure is raised as `NotKnown`."""

    def __init__(self, run: Run) -> None:
        self._run, self._folder = run, run.path.absolute() / SNAPSHOTS
        self.git = Git(
            str(self._folder), *_SETTINGS, GIT_DIR=str(self._folder), GIT_CONFIG_COUNT="0",
            GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", GIT_ATTR_NOSYSTEM="1",
        )  # fmt: skip
        # `ids(tree)` gives the ids of a tree's files, by path.
        self.ids = functools.lru_cache(2)(functools.partial(ids_in, self.git))

    @functools.cached_property
    def top(self) -> str:
        return os.fsdecode(self.load(Catalogue).top) or top_of(folder_of(self._run))

    def begin(self, folder: str, logs: Sequence[os.stat_result] = ()) -> None:
        """Take the snapshot of a launch. The `logs` that its output goes to count as ignored."""
        with self._locked():
            self.top = top_of(folder)
            catalogue = Catalogue(os.fsencode(self.top), limits_of(self.top))
            try:
                listing = self._list(catalogue)
                catalogue.ignored = listing.ignored() | listing.drop(logs)
                catalogue.known_as = {
                    status.st_ino: (os.path.basename(path), status.st_mtime_ns)
                    for path, status in statuses(self.top, catalogue.ignored)
                }
                catalogue.points[START] = self._write(listing)
            except NotKnown as error:
                self._save(Catalogue(catalogue.top, failure=str(error)))
                raise
            self._save(catalogue)

    def take(self, name: str = "") -> str:
        """The tree of the files as they are now, which may be given a `name`."""
        with self._locked():
            tree = self._write(self._list(catalogue := self.load(Catalogue)))
            if name:
                catalogue.points[name] = tree
                self._save(catalogue)
            return tree

    def take_before(self, target: str) -> tuple[str, str]:
        """Snapshot the present, with all that `target` would overwrite. Gives a name and tree."""
        with self._locked():
            listing = self._list(catalogue := self.load(Catalogue))
            listing.add(self.paths(target))
            name = f"{UNDO}{sum(name.startswith(UNDO) for name in catalogue.points) + 1}"
            catalogue.points[name] = self._write(listing)
            catalogue.ignored |= listing.ignored() - listing.files.keys()
            self._save(catalogue)
            return name, catalogue.points[name]

    def start(self) -> str:
        if START not in (catalogue := self.load(Catalogue)).points:
            raise NotKnown(catalogue.failure or "it has no snapshot of its launch")
        return catalogue.points[START]

    def paths(self, tree: str) -> list[bytes]:
        return self.git.names("ls-tree", "-r", "-z", "--name-only", tree)

    def differences(self, old: str, new: str) -> list[Difference]:
        fields = self.git.names("diff-tree", "-r", "-z", "--no-renames", old, new)
        rows = zip((row[1:].split() for row in fields[::2]), fields[1::2], strict=True)
        return [Difference(path, row[0], row[1], row[3]) for row, path in rows]

    def changed(self, old: str, new: str) -> list[str]:
        return [os.fsdecode(each.path) for each in self.differences(old, new)]

    def read(self, tree: str, paths: Sequence[str]) -> dict[str, bytes]:
        """The contents of those paths of which `tree` has a copy."""
        every = self.ids(tree) if paths else {}
        ids = {path: every[path] for path in paths if path in every}
        return dict(zip(ids, self.contents(ids.values()), strict=True))

    def contents(self, ids: Iterable[bytes]) -> Iterator[bytes]:
        with self.git.started("cat-file", "--batch") as process:
            assert process.stdin and process.stdout
            for each in ids:
                os.write(process.stdin.fileno(), each + b"\n")
                size = process.stdout.readline().rpartition(b" ")[2].strip()
                data = process.stdout.read(int(size) + 1) if size.isdigit() else b""
                if not data or len(data) <= int(size):
                    raise NotKnown("its snapshots are damaged")
                yield data[:-1]

    def load(self, kind: type[_Kept]) -> _Kept:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode((self._folder / _FILES[kind]).read_bytes(), type=kind)
        return kind()

    def _save(self, value: Catalogue | Index) -> None:
        Run(self._folder).replace(_FILES[type(value)], msgspec.msgpack.encode(value))

    def _list(self, catalogue: Catalogue) -> Listing:
        if catalogue.failure:
            raise NotKnown(catalogue.failure)
        if holds_everything(self.top):
            raise NotKnown("the home folder and / are too wide for snapshots")
        limits = catalogue.limits or limits_of(self.top)
        listing = Listing(self._run, self.top, limits, catalogue.ignored)
        listing.add(self.paths(catalogue.points[START]) if START in catalogue.points else ())
        return listing

    def _write(self, listing: Listing) -> str:
        last = self.load(Index)
        if (index := write_tree(self.git, listing, last)) != last:
            self._save(index)
        return index.tree

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            for folder in (self._folder, self._folder / "objects", self._folder / "refs"):
                folder.mkdir(0o700, exist_ok=True)
            with open(os.open(self._folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not (self._folder / "HEAD").exists():
                    Run(self._folder).replace(MARK, b"")
                    Run(self._folder).replace("HEAD", b"ref: refs/heads/none\n")
                yield
        except OSError as error:
            raise NotKnown(f"a snapshot could not be taken: {error.strerror}") from error


_FILES: dict[type, str] = {Catalogue: "catalogue", Index: "stamps"}
