"""Work that a run's commits lack. The gate checks the files, and a push sends the commits."""

import math
import os
import re

from watchrun.runs.directory import Run
from watchrun.worktree.commits import gained, journey_of
from watchrun.worktree.counting import edited_since, in_commits
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.listing import is_among
from watchrun.worktree.record import Span
from watchrun.worktree.trees import NOT_COPIED

_NOTE = re.compile(r"(?i)\.(md|rst)$|(^|/)(\.gitignore|(notes?|todo|plan|summary)[^/]*\.txt)$")
_LEFTOVER = re.compile(
    r"(\.(out|patch|diff|orig|rej|bak|tmp)|(output|results?)\.txt)$"
    r"|(^|/)(dist|coverage)/|^(build|target|tmp)/"
)


def uncommitted(run: Run, top: str, work: set[str], of_gate: set[str]) -> set[str]:
    """Of the `work` and of what it has committed. Empty if it has made no commit."""
    git, first = Git(top), run.snapshot().account.first_head
    try:
        journey = journey_of(git, span := Span(run.meta().started, math.inf, first, None))
        if not journey.made and not gained(git, journey.first, journey.last, span):
            return set()
        done = set(in_commits(git, journey.made)) | set(map(os.fsencode, work))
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
    return {path for path in wanted if not is_note(path)}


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
    folders = {path + b"/": f"{git.folder}/{os.fsdecode(path)}" for path in paths}
    return {prefix: Git(at) for prefix, at in folders.items() if os.path.lexists(f"{at}/.git")}
