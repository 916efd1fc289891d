"""Which files belong to a run's work tree. Paths are bytes, from the top of that tree."""

import contextlib
import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from watchrun.core.stored.account import SavedLaunch
from watchrun.runs.directory import Run
from watchrun.runs.ownership import SNAPSHOTS
from watchrun.system.clock import now
from watchrun.worktree.git import Git, NotKnown


class Limits(NamedTuple):
    files: int
    size: int
    seconds: float  # to list the files


IN_A_REPOSITORY = Limits(500_000, 2 << 30, 60.0)
ELSEWHERE = Limits(20_000, 256 << 20, 3.0)


def folder_of(run: Run) -> str:
    """The run's exact folder. run.json has only a printable form, so launch.json comes first."""
    return os.fsdecode(saved.cwd) if (saved := run.load(SavedLaunch)) else run.meta().cwd


def repository_of(folder: str) -> str:
    """The top of the folder's work tree. Raises NotKnown if the repository ignores the folder."""
    top = Git(folder).text("rev-parse", "--show-toplevel")
    try:
        is_ignored = not os.path.samefile(top, folder) and Git(folder)("check-ignore", ".")
    except NotKnown:  # its status is 1 for a path that is not ignored
        return top
    if is_ignored:
        raise NotKnown("its folder is ignored by the git repository around it")
    return top


def top_of(folder: str) -> str:
    """The top of the folder's repository, or else the folder itself."""
    with contextlib.suppress(NotKnown):
        if not holds_everything(top := repository_of(folder)):
            return top
    return folder and os.path.realpath(folder)


def holds_everything(folder: str) -> bool:
    return os.path.realpath(folder) in ("/", os.path.realpath(os.path.expanduser("~")))


def limits_of(top: str) -> Limits:
    is_project = os.path.lexists(f"{top}/.git") and not holds_everything(top)
    return IN_A_REPOSITORY if is_project else ELSEWHERE


def state_within(top: str, run: Run) -> tuple[bytes, ...]:
    """The prefix of the state folder, if it lies in the tree. If it is the top, that of `runs/`."""
    for folder in (run.path.parent.parent, run.path.parent):
        if (real := os.path.realpath(folder)).startswith(f"{top}/"):
            return (os.fsencode(f"{real[len(top) + 1 :]}/"),)
    return ()


def is_among(path: bytes, places: set[bytes]) -> bool:
    """Whether `path` is one of `places`, or lies below one."""
    while path and path not in places:
        path = path.rpartition(b"/")[0]
    return bool(path)


def statuses(top: str, paths: Iterable[bytes]) -> Iterator[tuple[bytes, os.stat_result]]:
    """Each path that exists, with its status. As in git, a path through a link does not exist."""
    base, real = os.fsencode(top) + b"/", {b"": True}

    def is_real(folder: bytes) -> bool:
        if folder not in real:
            real[folder] = is_real(folder.rpartition(b"/")[0]) and not os.path.islink(base + folder)
        return real[folder]

    for path in paths:
        try:
            if is_real(path.rpartition(b"/")[0]):
                yield path, os.lstat(base + path)
        except (FileNotFoundError, NotADirectoryError):
            continue


class Listing:
    """The tracked files, and those that are not ignored, in nested repositories too.

    Untracked files among `left_out` are not listed. `gits` has each repository, by the prefix of
    its paths. Where there is none, git reads the ignore rules with the git folder of the snapshots.
    """

    def __init__(self, run: Run, top: str, limits: Limits, left_out: set[bytes]) -> None:
        self.top, self.limits, self._left_out = top, limits, left_out
        self.began = time.time()
        self._spare, self._state = str(run.path.absolute() / SNAPSHOTS), state_within(top, run)
        self.gits = {b"": self._git(top)}
        self._deadline = now() + limits.seconds
        self.files: dict[bytes, os.stat_result] = {}
        self.untracked: set[bytes] = set()
        self._list(b"")

    def add(self, paths: Iterable[bytes]) -> list[bytes]:
        """List these paths even if they are ignored, and return those that are folders."""
        folders = []
        for path, status in statuses(self.top, set(paths).difference(self.files)):
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                self.files[path] = status
        return folders

    def drop(self, files: Sequence[os.stat_result]) -> set[bytes]:
        """Leave these out if they are untracked, and give their paths."""
        listed = self.untracked & self.files.keys()
        found = {p for p in listed if any(os.path.samestat(self.files[p], each) for each in files)}
        self.files = {path: status for path, status in self.files.items() if path not in found}
        return found

    def ignored(self) -> set[bytes]:
        """The ignored paths. A folder stands for all that is in it."""
        words = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        found = {prefix + p for prefix, git in self.gits.items() for p in git.names(*words)}
        # git also names a folder that no rule matches, if all that it holds is ignored.
        return {path.rstrip(b"/") for path in found - {_parent(path) for path in found}}

    def _git(self, folder: str) -> Git:
        with contextlib.suppress(NotKnown):
            if os.path.samefile(Git(folder).text("rev-parse", "--show-toplevel"), folder):
                return Git(folder)
        return Git(folder, GIT_DIR=self._spare, GIT_WORK_TREE=folder)

    def _list(self, prefix: bytes) -> None:
        words = "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"
        names = self.gits[prefix].names(*words, limit=max(0.0, self._deadline - now()))
        untracked = {prefix + name[2:].rstrip(b"/") for name in names if name[:1] == b"?"}
        self.untracked |= untracked
        paths = [prefix + name[2:] for name in names if name[:1] != b"?"]
        paths += [path for path in untracked if not is_among(path, self._left_out)]
        paths = [path for path in paths if not path.startswith(self._state)]
        if len(self.files) + len(paths) > self.limits.files:
            raise NotKnown(f"the folder has more than {self.limits.files:,} files")
        for path in self.add(paths):
            folder = f"{self.top}/{os.fsdecode(path)}"
            if os.path.lexists(f"{folder}/.git"):
                self.gits[path + b"/"] = self._git(folder)
                self._list(path + b"/")


def _parent(path: bytes) -> bytes:
    return path.rstrip(b"/").rpartition(b"/")[0] + b"/"
