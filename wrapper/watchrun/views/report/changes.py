"""What a run committed and changed, asked of git when a report is made. No lock is taken."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from watchrun.core.stored.account import Account
from watchrun.core.words.text import excerpt, printable

GIT_TIMEOUT = 20.0
_ID = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")
# The reflog's words for a commit that was made here, as against one that HEAD was only moved to.
_MADE = re.compile(
    r"(commit|cherry-pick|revert|am)\b(?!.*: fast-forward$)"
    r"|(merge|pull)[^:]*: Merge made"
    r"|(rebase|pull)[^:]*\((pick|reword|edit|squash|fixup|continue|merge)\)"
)


class Commit(Struct, frozen=True):
    id: str
    subject: str


class ChangedFile(Struct, frozen=True):
    """The counts are of lines, and null for a binary or an untracked file."""

    path: str
    added: int | None
    removed: int | None
    committed: bool


class Changes(NamedTuple):
    """`unknown` says why, if git could not tell."""

    commits: list[Commit]
    files: list[ChangedFile]
    unknown: str = ""


class _GitFailed(Exception):
    pass


def changes(folder: str, account: Account, started: float, ended: float) -> Changes:
    if not os.path.isdir(folder):
        return Changes([], [], "its folder is gone")
    try:
        top = _git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")
        now = _git(top, "rev-list", "-1", "--ignore-missing", "HEAD", "--").strip()
        first, last = _id(account.first_head), _id(account.last_head)
        last = now if last is None else last
        ids = _made(top, first, last, started, ended) if last else []
        commits, committed = _described(top, ids)
        return Changes(commits, [*committed, *_uncommitted(top, last, started, ended)])
    except _GitFailed as error:
        return Changes([], [], str(error))


def _id(head: str | None) -> str | None:
    """Empty before a first commit. A repository in the reftable format gives the keeper no id."""
    return head if not head or _ID.fullmatch(head) else None


def _git(folder: str, *words: str, given: Iterable[str] = ()) -> str:
    """Variables that a git hook sets would point it at another repository."""
    settings = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
    pointers = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    environment = {key: value for key, value in os.environ.items() if key not in pointers}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *settings, "-C", folder, *words],
            input="".join(f"{line}\n" for line in given).encode(),
            env=environment | {"LC_ALL": "C"}, capture_output=True, timeout=GIT_TIMEOUT,
            check=False,
        )  # fmt: skip
    except OSError as error:
        raise _GitFailed(f"git cannot be run: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise _GitFailed(f"git gave no answer in {GIT_TIMEOUT:.0f}s") from error
    if b"not a git repository" in done.stderr:
        raise _GitFailed("its folder is not in a git repository")
    if done.returncode:
        raise _GitFailed(f"git said: {excerpt(done.stderr.decode('utf-8', 'replace'), 200)}")
    return os.fsdecode(done.stdout)


def _made(top: str, first: str | None, last: str, started: float, ended: float) -> list[str]:
    """Oldest first. The reflog is this worktree's own, so another's commits are not in it."""
    log = _git(top, "log", "--walk-reflogs", "--date=unix", "--format=%H %gd %gs", "HEAD", "--")
    entries = re.findall(r"^(\w+) \S*@\{(\d+)\} (.*)$", log, re.MULTILINE)
    moves = []
    for commit, at, action in entries:  # newest first
        if int(at) < int(started) or (int(at) == int(started) and commit == first):
            break  # where the run found HEAD
        if int(at) <= ended:
            moves.append((commit, action))
    before = [f"^{first}"] if first else []
    if not moves:  # the repository keeps no reflog, or HEAD never moved
        return [] if first is None else _reachable(top, [last, *before])
    # The reflog counts whole seconds, so its newest moves may have come after the end.
    ids = [commit for commit, _ in moves]
    final = ids.index(last) if last in ids else len(ids) if last == first else 0
    made = {commit for commit, action in moves[final:] if _MADE.match(action)}
    kept = _reachable(top, [last, *before], "--branches") if made else []
    return [commit for commit in kept if commit in made]  # not those that were amended or undone


def _reachable(top: str, ends: list[str], *more: str) -> list[str]:
    words = "rev-list", "--reverse", "--topo-order", "--ignore-missing", *more, "--stdin"
    return _git(top, *words, given=ends).split()


def _described(top: str, ids: list[str]) -> tuple[list[Commit], list[ChangedFile]]:
    if not ids:
        return [], []
    titles = _git(top, "log", "--no-walk=unsorted", "--format=%H %s", "-z", "--stdin", given=ids)
    commits = [
        Commit(commit, excerpt(subject, 200))
        for commit, _, subject in (line.partition(" ") for line in titles.split("\0") if line)
    ]
    words = "diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "--numstat", "-z"
    files: dict[str, ChangedFile] = {}
    for path, added, removed in _counted(_git(top, *words, given=ids)):
        if (earlier := files.get(path)) and added is not None and removed is not None:
            added, removed = added + (earlier.added or 0), removed + (earlier.removed or 0)
        files[path] = ChangedFile(printable(path), added, removed, committed=True)
    return commits, [files[path] for path in sorted(files)]


def _uncommitted(top: str, last: str, started: float, ended: float) -> list[ChangedFile]:
    """Those that differ from the run's last commit, and were last changed while it ran."""
    tracked = _git(top, "diff-index", "--numstat", "-z", last, "--") if last else ""
    others = _git(
        top, "ls-files", "-z", "--others", "--exclude-standard", *["--cached"] * (not last)
    )
    found = [*_counted(tracked), *((path, None, None) for path in others.split("\0") if path)]
    return [
        ChangedFile(printable(path), added, removed, committed=False)
        for path, added, removed in sorted(found, key=lambda each: each[0])
        if started <= _changed_at(os.path.join(top, path)) <= ended
    ]


def _counted(numstat: str) -> Iterator[tuple[str, int | None, int | None]]:
    for added, removed, path in re.findall(r"(\d+|-)\t(\d+|-)\t([^\0]+)\0", numstat):
        yield (path, None, None) if added == "-" else (path, int(added), int(removed))


def _changed_at(path: str) -> float:
    """A removal is dated by the folder that held the file."""
    try:
        return os.lstat(path).st_ctime
    except (FileNotFoundError, NotADirectoryError):
        return _changed_at(os.path.dirname(path))
    except OSError:
        return 0.0
