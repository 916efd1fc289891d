"""Work that a run's commits lack. The gate checks the files, and a push sends the commits."""

import math
import os
import re

from watchrun.runs.directory import Run
from watchrun.worktree.commits import journey_of
from watchrun.worktree.counting import edited_since, in_commits
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.glance import work_tree_of
from watchrun.worktree.record import Span
from watchrun.worktree.trees import ids_in

_INERT = re.compile(r"\.(md|rst|txt|out|log|patch|diff|orig|bak|tmp)$|(^|/)\.gitignore$")


def uncommitted(run: Run, top: str, work: set[str]) -> set[str]:
    """Of the `work` and of what it has committed. Empty if it has made no commit."""
    git, span = (
        Git(top),
        Span(run.meta().started, math.inf, run.snapshot().account.first_head, None),
    )
    try:
        if not (journey := journey_of(git, span)).made:
            return set()
        committed = set(map(os.fsdecode, in_commits(git, journey.made)))
        edited = set(map(os.fsdecode, edited_since(journey.last, {b"": git})))
        untracked = work - ids_in(git, journey.last).keys()
    except NotKnown:
        return set()
    places = {path: os.path.join(top, path) for path in untracked}
    new = {path for path, at in places.items() if os.path.lexists(at) and work_tree_of(at) == top}
    return {path for path in edited & (work | committed) | new if not _INERT.search(path)}
