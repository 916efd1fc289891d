"""Work that git holds somewhere else. The gate checks the files, and a push sends the commits."""

import contextlib
import os
import re
from collections import Counter
from pathlib import Path

from watchrun.core.words.units import plural
from watchrun.runs.directory import Run
from watchrun.worktree.commits import Journey, gained, journey_of, lines_of, so_far
from watchrun.worktree.counting import edited_since, in_commits, submodules_among
from watchrun.worktree.earlier import lines, lines_in
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.listing import is_among
from watchrun.worktree.store import Store
from watchrun.worktree.trees import NOT_COPIED, ids_in

MOST_COMPARED, MOST_STASHES = 50, 5
_OPERATIONS = {"rebase": "rebase-merge", "merge": "MERGE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD"}
_NOTE = re.compile(r"(?i)\.(md|rst)$|(^|/)(\.gitignore|(notes?|todo|plan|summary)[^/]*\.txt)$")
_LEFTOVER = re.compile(
    r"(\.(out|patch|diff|orig|rej|bak|tmp)|(output|results?)\.txt|coverage\.html)$"
    r"|(^|/)(dist/|coverage/(?!.*\.(py|go|rs|java|tsx?)$)|(Cargo\.lock|package-lock\.json|uv\.lock)$)"
    r"|^(build|target|tmp|v?env)/"
)


def uncommitted(run: Run, work: set[str], of_gate: set[str]) -> set[str]:
    """The changes by the worker or the gate that HEAD lacks. Empty if the series made no commit."""
    store = Store(run)
    git = Git(store.top)
    try:
        journey = journey_of(git, span := so_far(run))
        committed = in_commits(git, journey.made)  # a merge has no files of its own
        new_ones = set(gained(git, journey.first, journey.last, span, "--no-merges"))
        if not committed and new_ones <= journey.carried:
            return set()
        done = set(committed) | set(map(os.fsencode, work | of_gate))
        gits = {b"": git} | _submodules(git, journey.last)
        edited = {path for path in edited_since(journey.last, gits) if is_among(path, done)}
        others = {
            prefix + path.rstrip(b"/")
            for prefix, each in gits.items()
            for path in each.names("ls-files", "-z", "--others", "--exclude-standard")
        }
    except NotKnown:
        return set()
    new = {os.fsdecode(path) for path in done if is_among(path, others)} - of_gate
    wanted = {path for path in new if not _LEFTOVER.search(path)}.union(map(os.fsdecode, edited))
    wanted = {path for path in wanted if not is_note(path)}
    return wanted - _as_the_user_left(store, journey, sorted(wanted)[:MOST_COMPARED])


def _as_the_user_left(store: Store, journey: Journey, paths: list[str]) -> set[str]:
    """The paths whose uncommitted lines are the same as at the launch."""

    def beyond(commit: str, path: str, data: bytes) -> Counter[bytes]:
        lines = Counter(data.splitlines())
        lines.subtract(Git(store.top)("cat-file", "blob", f"{commit}:{path}").splitlines())
        return lines

    same = set()
    for path, then in store.read(store.start(), paths).items():
        with contextlib.suppress(NotKnown, OSError):
            before = beyond(journey.first, path, then)
            now = beyond(journey.last, path, Path(store.top, path).read_bytes())
            same |= {path} if before == now and any(before.values()) else set()
    return same


def off_head(run: Run) -> str:
    """A clause, if the run has made commits that a push of the present branch would not send."""
    git = Git(Store(run).top)
    with contextlib.suppress(NotKnown):
        made = [commit.id for commit in journey_of(git, so_far(run)).made]
        if made and not git.text("branch", "--show-current"):
            return "HEAD is detached, so its commits may be on no branch"
        left = git.text("rev-list", "--stdin", "^HEAD", given=lines_of(made)) if made else ""
        if count := len(set(made) & set(left.split())):
            return f"it has left {plural(count, 'commit')} on another branch"
    return ""


def in_stashes(run: Run, store: Store, tree: str) -> tuple[set[str], set[str]]:
    """The paths that the run stashed and did not bring back: those left alone, and those edited."""
    git, alone, edited = Git(store.top), set[str](), set[str]()
    words = f"-{MOST_STASHES}", "--walk-reflogs", "--ignore-missing", "--format=%ct %H %P"
    with contextlib.suppress(NotKnown):
        for row in git.text("log", *words, "refs/stash", "--").splitlines():
            made, stash, base, _, *untracked = row.split()
            if int(made) >= int(run.meta().started):
                old, now = ids_in(git, base), store.ids(tree)
                kept = ids_in(git, stash) | (ids_in(git, *untracked) if untracked else {})
                paths = {it for it in kept | old if old.get(it) != kept.get(it) != now.get(it)}
                alone |= {it for it in paths if old.get(it) == now.get(it)}
                for path, data in store.read(tree, sorted(paths - alone)[:MOST_COMPARED]).items():
                    added = lines_in(git, stash, path) - lines_in(git, base, path)
                    edited |= {path} if added and added.isdisjoint(lines(data)) else set()
    return {it for it in alone if not is_note(it)}, {it for it in edited if not is_note(it)}


def under_way(run: Run, top: str) -> str:
    """The name of a git operation, such as a rebase, that the run has begun and not finished."""
    for name, mark in _OPERATIONS.items():
        with contextlib.suppress(NotKnown, OSError):
            path = os.path.join(top, Git(top).text("rev-parse", "--git-path", mark))
            if os.stat(path).st_mtime >= run.meta().started:
                return name
    return ""


def is_note(path: str) -> bool:
    return bool(_NOTE.search(path))


def in_conflict(top: str, work: set[str]) -> set[str]:
    try:
        rows = Git(top).names("ls-files", "-z", "--unmerged")
    except NotKnown:
        return set()
    return work.intersection(os.fsdecode(row.partition(b"\t")[2]) for row in rows)


def _submodules(git: Git, commit: str) -> dict[bytes, Git]:
    rows = git.names("ls-tree", "-r", "-d", "-z", commit)
    paths = (row.partition(b"\t")[2] for row in rows if row.startswith(NOT_COPIED))
    return submodules_among(git, paths)
