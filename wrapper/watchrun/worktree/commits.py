"""The commits that a run made, and those that it took from HEAD."""

import math
import re
from typing import NamedTuple

from watchrun.core.words.text import excerpt
from watchrun.runs.directory import Run
from watchrun.worktree.git import Git
from watchrun.worktree.record import Commit, Span

_ID = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")
# The reflog's words for a commit that was made here, as against one that HEAD was only moved to.
_MADE = re.compile(
    r"(commit|cherry-pick|revert|am)\b(?!.*: fast-forward$)"
    r"|(merge|pull)[^:]*: Merge made"
    r"|(rebase|pull)[^:]*\((pick|reword|edit|squash|fixup|continue|merge)\)"
)


class Journey(NamedTuple):
    """How HEAD moved during a run.

    `first` and `last` are empty if HEAD was unborn or is not known. The lists are oldest first.
    `carried` has the new ids of earlier commits that a rebase has only moved.
    """

    first: str
    last: str
    made: list[Commit]
    dropped: list[Commit]
    carried: frozenset[str] = frozenset()


def journey_of(git: Git, span: Span) -> Journey:
    first, last = _id(span.first_head), _id(span.last_head)
    now = head_of(git)
    last = now if last is None else last and _commit(git, last)
    moves, before = _moves(git, span, first) if now else ([], None)
    first = before if first is None else first
    dropped = []
    if first and not _commit(git, first):
        dropped, first = [Commit(first, "(no longer in the repository)")], None
    elif first and first != last:
        # The commits of a branch that was only left are not lost.
        switched = any(action.startswith("checkout:") for _, action in moves)
        kept = ["--not", "--branches"] * switched
        dropped = _described(git, _reachable(git, [first, last and f"^{last}"], *kept))
    made = _made(git, first, last, moves, span) if last else []
    picked = {commit for commit, action in moves if "(pick)" in action}.intersection(made)
    old = _by_origin(git, [each.id for each in dropped] if picked and first else [])
    new = _by_origin(git, sorted(picked) if old else [])
    carried = {old[origin]: new[origin] for origin in old.keys() & new.keys()}
    return Journey(
        first or "",
        last,
        _described(git, [commit for commit in made if commit not in carried.values()]),
        [commit for commit in dropped if commit.id not in carried],
        frozenset(carried.values()),
    )


def _by_origin(git: Git, ids: list[str]) -> dict[str, str]:
    """The commits' ids, keyed by what a rebase keeps: the author, that date and the subject."""
    words = "log", "--no-walk=unsorted", "--format=%H %at %ae %s", "-z", "--stdin"
    rows = git.text(*words, given=lines_of(ids)).split("\0") if ids else []
    return {origin: commit for commit, _, origin in (row.partition(" ") for row in rows) if origin}


def so_far(run: Run) -> Span:
    return Span(run.meta().started, math.inf, run.snapshot().account.first_head, None)


def head_of(git: Git) -> str:
    return _commit(git, "HEAD")


def gained(git: Git, first: str | None, last: str, span: Span, *only: str) -> list[str]:
    """The commits up to `last` that were made anywhere since the launch, and are on no remote."""
    since = f"--since={int(span.started)} +0000"
    return _reachable(git, [last, f"^{first}" if first else ""], since, *only, "--not", "--remotes")


def lines_of(ids: list[str]) -> bytes:
    return "".join(f"{each}\n" for each in ids if each).encode()


def _id(head: str | None) -> str | None:
    """A stored HEAD, or None if it is no commit id, as earlier releases stored for a reftable."""
    return head if not head or _ID.fullmatch(head) else None


def _commit(git: Git, name: str) -> str:
    return git.text("rev-list", "-1", "--ignore-missing", name, "--")


def _moves(git: Git, span: Span, first: str | None) -> tuple[list[tuple[str, str]], str | None]:
    """The run's entries in the work tree's reflog, newest first, and the HEAD before them."""
    log = git.text("log", "--walk-reflogs", "--date=unix", "--format=%H %gd %gs", "HEAD", "--")
    moves: list[tuple[str, str]] = []
    for commit, at, action in re.findall(r"^(\w+) \S*@\{(\d+)\} (.*)$", log, re.MULTILINE):
        if int(at) < int(span.started):
            return moves, commit if moves else None
        if int(at) == int(span.started) and commit == first:
            break
        if int(at) <= span.ended:
            moves.append((commit, action))
    return moves, None


def _made(
    git: Git, first: str | None, last: str, moves: list[tuple[str, str]], span: Span
) -> list[str]:
    ends = [last, f"^{first}" if first else ""]
    if not moves:  # the repository keeps no reflog, or HEAD never moved
        return [] if first in (None, last) else _reachable(git, ends)
    # The reflog counts whole seconds, so its newest moves may have come after the end.
    ids = [commit for commit, _ in moves]
    final = ids.index(last) if last in ids else len(ids) if last == first else 0
    made = {commit for commit, action in moves[final:] if _MADE.match(action)}
    if any(action.startswith("merge") for _, action in moves[final:]):
        made.update(gained(git, first, last, span))  # another worktree has a reflog of its own
    kept = _reachable(git, ends, "--branches") if made else []
    return [commit for commit in kept if commit in made]  # not those that were amended or undone


def _reachable(git: Git, ends: list[str], *more: str) -> list[str]:
    words = "rev-list", "--reverse", "--topo-order", "--ignore-missing", "--stdin", *more
    return git.text(*words, given=lines_of(ends)).split()


def _described(git: Git, ids: list[str]) -> list[Commit]:
    words = "log", "--no-walk=unsorted", "--format=%H %s", "-z", "--stdin"
    titles = git.text(*words, given=lines_of(ids)) if ids else ""
    parts = (line.partition(" ") for line in titles.split("\0") if line)
    return [Commit(commit, excerpt(subject, 200)) for commit, _, subject in parts]
