"""A short-lived process that snapshots the files around a gate, and says what they show.

Its arguments are the run's folder and the gate. It reads a `Look`, and prints the `Looked`.
"""

import functools
import os
import sys
from pathlib import Path

import msgspec

from watchrun.core.doubts import DoubtKind
from watchrun.core.lifecycle.effects import Look
from watchrun.core.lifecycle.inputs import Looked
from watchrun.core.words.text import excerpt
from watchrun.runs.directory import Run
from watchrun.runs.rounds import read_rounds
from watchrun.worktree.comparison import Comparison, in_words
from watchrun.worktree.earlier import fate_of
from watchrun.worktree.git import NotKnown
from watchrun.worktree.listing import folder_of
from watchrun.worktree.no_work import in_other_work_trees, why_no_work
from watchrun.worktree.origins import FirstFiles
from watchrun.worktree.record import FileStatus, named
from watchrun.worktree.uncommitted import in_conflict, in_stashes, uncommitted, under_way
from watchrun.worktree.weakening import examine

MOST_NAMED = 40  # files, to a fresh conversation


def before_gate(files: Comparison, look: Look, gate: str) -> Looked:
    run, store, tree = files.run, files.store, files.now
    since = files.changed(look.checked) if look.checked else None
    is_same, moved = since == set(), "files" if since is None else in_words(files.work_in(since))
    if not look.examines:
        names = named(map(os.fsencode, files.work_in(files.changed(store.start()))), MOST_NAMED)
        return Looked(look.at, tree, is_same=is_same, moved=moved, since_launch=names)
    start, origin = store.start(), FirstFiles(run, store)
    edges = [start, *(edge for span in look.spans for edge in span), tree]
    by_worker = set(origin.inherited).union(*map(files.changed, edges[::2], edges[1::2]))
    changed = (files.changed(start) | set(origin.inherited)) - origin.as_ever(tree)
    folder = os.path.relpath(os.path.realpath(folder_of(run)), store.top)
    folder, now = "" if folder == os.curdir else folder, functools.partial(store.read, tree)
    found = examine(changed, origin.read, now, gate, folder, store.top)
    work = files.work_in(changed & by_worker)
    aside = in_other_work_trees(store.top, work, gate)
    work -= aside
    failed = next((it.tree for it in reversed(read_rounds(run)) if it.status and it.tree), "")
    no_work, remarks = why_no_work(files, work, aside, failed)
    before = [it for each in origin.runs[1:2] for it in each.snapshot().doubts]
    was_no_work = any(it.kind is DoubtKind.UNCHANGED for it in before)
    if was_no_work and not files.work_in(files.changed(start) & work):
        no_work = "no file has changed since the last run, which was unproven too"
    if failed and not no_work:
        its_own = files.changed(failed) & files.changed(start, failed)
        then = functools.partial(store.read, failed)
        lost = examine(its_own, then, now, gate, folder, store.top).weakened
        remarks += [f"since the gate failed, {it}" for it in lost if it not in found.weakened]
    fate = fate_of(origin.runs[-1], work, now)
    alone, edited = in_stashes(origin.runs[-1], store, tree) if work else (set(), set())
    stashed = files.work_in(alone) | edited & fate.gone
    for clause, paths in (
        ("its commits hold what you had not committed in {}", files.work_in(fate.swept_in)),
        ("the lines that you had not committed are gone from {}", fate.gone),
        ("it has left earlier changes to {} in a stash", edited - stashed),
    ):
        remarks += [clause.format(in_words(paths))] if paths else []
    left_out = _left_out(files, look, origin.runs[-1], work, stashed)
    told = (*found.remarks, *remarks)
    return Looked(look.at, tree, "", is_same, moved, no_work, left_out, found.weakened, told)


def _left_out(files: Comparison, look: Look, first: Run, work: set[str], stashed: set[str]) -> str:
    """A clause, if some of the work is not both in the gate's files and in what a push sends."""
    top = files.store.top
    if paths := in_conflict(top, work):
        return f"it has left a conflict unresolved in {in_words(paths)}"
    if operation := under_way(first, top):
        return f"it has left a {operation} unfinished"
    if stashed:
        return f"it has left the changes to {in_words(stashed)} in a stash"
    of_gate = set[str]().union(*(files.changed(*span) for span in look.spans))
    names = in_words(files.work_in(uncommitted(first, work, of_gate)))
    return names and f"its commits lack the changes in {names}, which the gate has seen"


def after_gate(files: Comparison, look: Look) -> Looked:
    """What changed around a run of the gate.

    A file that the gate itself rewrites does not count as work, even if the worker wrote it too.
    """
    written = files.changed(look.before)
    since = files.changed(look.checked, look.before) if look.checked else set()
    moved = in_words(files.work_in(since - written))
    for span in look.spans if written else ():
        written -= files.changed(*span)
    written = files.work_in(written)
    old = files.store.differences(look.before, files.now) if written else ()
    altered = written & {os.fsdecode(d.path) for d in old if d.status is not FileStatus.ADDED}
    first = excerpt(min(altered or written, default=""), 200)
    return Looked(look.at, files.now, moved=moved, written=first, altered=bool(altered))


def answer(run: Run, look: Look, gate: str) -> Looked:
    try:
        files = Comparison(run)
        return after_gate(files, look) if look.before else before_gate(files, look, gate)
    except NotKnown as error:
        return Looked(look.at, unknown=excerpt(str(error), 300))


if __name__ == "__main__":
    asked = msgspec.json.decode(sys.stdin.buffer.read(), type=Look)
    sys.stdout.buffer.write(msgspec.json.encode(answer(Run(Path(sys.argv[1])), asked, sys.argv[2])))
