"""Asking git which files differ, and by how many lines."""

import contextlib
import os
from collections.abc import Iterable

from msgspec.structs import replace

from watchrun.core.words.text import printable
from watchrun.worktree.commits import head_of, lines_of
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.record import ChangedFile, Commit, FileStatus

Files = dict[bytes, ChangedFile]
_COUNTS = ("-z", "--raw", "--numstat", "--no-ext-diff", "--no-textconv")
_STATUSES = {b"A": FileStatus.ADDED, b"D": FileStatus.DELETED, b"R": FileStatus.RENAMED}


def uncounted(path: bytes, status: FileStatus) -> ChangedFile:
    return ChangedFile(printable(os.fsdecode(path)), None, None, False, status)


def counted(git: Git, command: str, *words: str, given: bytes = b"", prefix: bytes = b"") -> Files:
    """The files that a git command lists, with their changed lines summed over any repeats."""
    fields = iter(git(command, *_COUNTS, *words, given=given).split(b"\0")[:-1])
    letters: dict[bytes, bytes] = {}
    files: Files = {}
    for field in fields:
        if field.startswith(b":"):
            letter, path = field.split()[4][:1], next(fields)
            letters[next(fields) if letter == b"R" else path] = letter
            continue
        added, removed, path = field.split(b"\t", 2)
        before, path = (b"", path) if path else (next(fields), next(fields))
        file = uncounted(prefix + path, _STATUSES.get(letters[path], FileStatus.MODIFIED))
        if added != b"-":
            file = replace(file, added=int(added), removed=int(removed))
        file = replace(file, renamed_from=printable(os.fsdecode(before)) or None)
        files[prefix + path] = after(files.get(prefix + path), file)
    return files


def after(earlier: ChangedFile | None, later: ChangedFile) -> ChangedFile:
    """Combine two successive changes of one file."""
    if earlier is None:
        return later
    status = earlier.status if later.status is FileStatus.MODIFIED else later.status
    added, removed = (
        None if one is None or other is None else one + other
        for one, other in ((earlier.added, later.added), (earlier.removed, later.removed))
    )
    return replace(later, added=added, removed=removed, status=status)


def in_commits(git: Git, commits: list[Commit]) -> Files:
    words, ids = ("--stdin", "--no-commit-id", "--root", "-r"), [each.id for each in commits]
    files = counted(git, "diff-tree", *words, given=lines_of(ids)) if ids else {}
    return {path: replace(file, committed=True) for path, file in files.items()}


def submodules_among(git: Git, paths: Iterable[bytes]) -> dict[bytes, Git]:
    """The checked-out submodules among `paths`, keyed by the prefix of their files."""
    folders = {path + b"/": f"{git.folder}/{os.fsdecode(path)}" for path in paths}
    return {prefix: Git(at) for prefix, at in folders.items() if os.path.lexists(f"{at}/.git")}


def edited_since(commit: str, gits: dict[bytes, Git]) -> Files:
    """The tracked files that differ from `commit`, or from the submodule commits that it names."""
    files: Files = {}
    for prefix, git in gits.items():
        base = commit
        if prefix:
            base = head_of(git)
            with contextlib.suppress(NotKnown):  # it is a repository of its own
                named = gits[b""].text("rev-parse", f"{commit}:{os.fsdecode(prefix[:-1])}")
                base = git.text("rev-parse", "--verify", f"{named}^{{commit}}")
        base = base or git.text("hash-object", "-t", "tree", "--stdin")  # the empty tree
        words = "diff-index", "--ignore-submodules=all", base, "--"
        files |= counted(_without_filters(git), *words, prefix=prefix)
    return files


def _without_filters(git: Git) -> Git:
    """The same git with its filters off, since LFS's filter would write to the repository."""
    keys = map(os.fsdecode, git.names("config", "-z", "--list", "--name-only"))
    filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    off = ("clean=", "process=", "required=false")
    return Git(git.folder, *(f"{name}.{each}" for name in filters for each in off))
