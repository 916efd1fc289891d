"""What has become of the work that the user had not committed at the launch.

It is followed by its lines, since a file's id also differs where git converts it.
"""

import contextlib
import os
from typing import NamedTuple

from watchrun.runs.directory import Run
from watchrun.worktree.commits import journey_of, so_far
from watchrun.worktree.counting import in_commits
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.store import Store
from watchrun.worktree.trees import ids_in
from watchrun.worktree.weakening import Read

MOST_COMPARED = 50


class Fate(NamedTuple):
    """What became of the user's uncommitted work, by file.

    `swept_in` has the files whose work is now in the run's commits, and `gone` those that have lost
    all of it. no_work.py deals with a file that is merely back at its commit.
    """

    swept_in: set[str]
    gone: set[str]


def fate_of(run: Run, work: set[str], read_now: Read) -> Fate:
    git, fate = Git((store := Store(run)).top), Fate(set(), set())
    with contextlib.suppress(NotKnown):
        journey = journey_of(git, so_far(run))
        committed = set(map(os.fsdecode, in_commits(git, journey.made)))
        start, first = store.ids(store.start()), ids_in(git, journey.first) if journey.first else {}
        dirty = {it for it in committed | work if start.get(it) not in (None, first.get(it))}
        fate.swept_in.update(dirty & committed - first.keys())
        edited = sorted(dirty & first.keys())[:MOST_COMPARED]
        now = read_now([path for path in edited if path in work])
        for path, then in store.read(store.start(), edited).items():
            own = lines(then) - (old := lines_in(git, journey.first, path))
            if path in committed and own & lines_in(git, journey.last, path):
                fate.swept_in.add(path)
            elif own and path in now and own.isdisjoint(new := lines(now[path])) and new != old:
                fate.gone.add(path)
    return fate


def lines(data: bytes) -> set[bytes]:
    return {line.strip() for line in data.splitlines()} - {b""}


def lines_in(git: Git, commit: str, path: str) -> set[bytes]:
    with contextlib.suppress(NotKnown):
        return lines(git("cat-file", "blob", f"{commit}:{path}"))
    return set()
