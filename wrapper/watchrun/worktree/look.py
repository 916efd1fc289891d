"""A short-lived process that snapshots the files around a gate, and says what they show.

Its arguments are the run's folder and the gate. It reads a `Look`, and prints the `Looked`.
"""

import contextlib
import functools
import os
import re
import sys
from pathlib import Path

import msgspec
import psutil

from watchrun.core.doubts import DoubtKind
from watchrun.core.lifecycle.effects import Look
from watchrun.core.lifecycle.inputs import Looked
from watchrun.core.words import closing
from watchrun.core.words.text import excerpt
from watchrun.runs.directory import Run
from watchrun.runs.rounds import read_rounds
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.listing import folder_of
from watchrun.worktree.origins import FirstFiles
from watchrun.worktree.record import FileStatus, named
from watchrun.worktree.store import Store
from watchrun.worktree.trees import ids_in
from watchrun.worktree.uncommitted import in_conflict, is_note, uncommitted, under_way
from watchrun.worktree.weakening import examine, is_litter

MOST_RECORDS = 8  # a change of more files than this is work, whatever they hold
_RECORD = re.compile(
    r"\.(log(\.\d+)?|pid)$|(^|/)((junit|coverage)[^/]*\.xml$|logs?/.*\.(jsonl?|ndjson|txt)$)"
)


class _Comparison:
    def __init__(self, run: Run, look: Look) -> None:
        self._run, self._look, self._store = run, look, Store(run)
        self._tree = self._store.take()

    def _changed(self, old: str, new: str) -> set[str]:
        return {path for path in self._store.changed(old, new) if not is_litter(path)}

    def _work_in(self, paths: set[str]) -> set[str]:
        """Without the run's own records, which grow with every turn whatever is done in it.

        Those are logs, reports, files that are open for writing, and those that quote our messages.
        """
        paths = {path for path in paths if not _RECORD.search(path) and not is_litter(path)}
        if not 0 < len(paths) <= MOST_RECORDS:
            return paths
        contents, top = self._store.read(self._tree, sorted(paths)), self._store.top
        paths -= {path for path, data in contents.items() if closing.is_quoted_in(data)}
        being_written = _being_written() if paths else set()
        return {path for path in paths if os.path.join(top, path) not in being_written}

    def before_gate(self, gate: str) -> Looked:
        look, store, tree = self._look, self._store, self._tree
        since = self._changed(look.checked, tree) if look.checked else None
        is_same, moved = since == set(), "files" if since is None else _named(self._work_in(since))
        if not look.examines:
            return Looked(look.at, tree, is_same=is_same, moved=moved)
        start, origin = store.start(), FirstFiles(self._run, store)
        edges = [start, *(edge for span in look.spans for edge in span), tree]
        by_worker = set(origin.inherited).union(*map(self._changed, edges[::2], edges[1::2]))
        changed = (self._changed(start, tree) | set(origin.inherited)) - origin.as_ever(tree)
        folder = os.path.relpath(os.path.realpath(folder_of(self._run)), store.top)
        folder, now = "" if folder == os.curdir else folder, functools.partial(store.read, tree)
        found = examine(changed, origin.read, now, gate, folder, store.top)
        work = self._work_in(changed & by_worker)
        aside = _in_other_work_trees(store.top, work, gate)
        work -= aside
        failed = [each.tree for each in read_rounds(self._run) if each.status and each.tree][-1:]
        no_work, remarks = self._why_no_work(work, aside, failed)
        before = [it for each in origin.runs[1:2] for it in each.snapshot().doubts]
        was_no_work = any(it.kind is DoubtKind.UNCHANGED for it in before)
        if was_no_work and not self._work_in(self._changed(start, tree) & work):
            no_work = "no file has changed since the last run, which was unproven too"
        for old in failed if not no_work else ():
            its_own = self._changed(old, tree) & self._changed(start, old)
            then = functools.partial(store.read, old)
            lost = examine(its_own, then, now, gate, folder, store.top).weakened
            remarks += [f"since the gate failed, {it}" for it in lost if it not in found.weakened]
        left_out, told = self._left_out(origin.runs[-1], work), (*found.remarks, *remarks)
        return Looked(look.at, tree, "", is_same, moved, no_work, left_out, found.weakened, told)

    def _why_no_work(
        self, work: set[str], aside: set[str], failed: list[str]
    ) -> tuple[str, list[str]]:
        """A clause, or else remarks. A reset or a stash leaves new files, which nothing uses."""
        if not work:
            elsewhere = aside and f"it has changed only another work tree, with {_named(aside)}"
            return elsewhere or "no file has changed since the launch", []
        first = self._store.ids(start := self._store.start())
        undone, is_tracked = self._undone(work, first)
        clause = f"undone what was not committed in {_named(undone)}"
        if undone == work and is_tracked:  # or else its task may be to tidy up
            return f"it has only {clause}", []
        remarks = [f"it has {clause}"] * bool(undone)
        since = self._work_in(self._changed(failed[0], self._tree)) if failed else set()
        since = {path for path in since if not is_note(path)}
        if not since or not since <= first.keys() - self._changed(start, self._tree):
            return "", remarks
        clause = f"it has only thrown away its changes to {_named(since)} since the gate failed"
        is_all = all(path not in first or is_note(path) for path in work)
        return (clause, remarks) if is_all else ("", [*remarks, clause])

    def _left_out(self, first: Run, work: set[str]) -> str:
        """A clause, if what a push would send differs from the files that the gate sees."""
        top = self._store.top
        if paths := in_conflict(top, work):
            return f"it has left a conflict unresolved in {_named(paths)}"
        if operation := under_way(first, top):
            return f"it has left a {operation} unfinished"
        of_gate = set[str]().union(*(self._changed(*span) for span in self._look.spans))
        names = _named(self._work_in(uncommitted(first, work, of_gate)))
        return names and f"its commits lack the changes in {names}, which the gate has seen"

    def _undone(self, work: set[str], first: dict[str, bytes]) -> tuple[set[str], bool]:
        """Those that are back at the launch's commit, as after a reset, and if that has any."""
        head, store, committed = self._run.snapshot().account.first_head, self._store, {}
        with contextlib.suppress(NotKnown):
            committed = ids_in(Git(store.top), head) if head and work else {}
        now = store.ids(self._tree) if committed else {}
        back = (path for path in work if committed and now.get(path) == committed.get(path))
        undone = {path for path in back if now.get(path) != first.get(path)}
        return undone, not undone.isdisjoint(committed)

    def after_gate(self) -> Looked:
        """A file that the gate rewrites anyway is no work, though the worker has written it too."""
        look, tree = self._look, self._tree
        written = self._changed(look.before, tree)
        since = self._changed(look.checked, look.before) if look.checked else set()
        moved = _named(self._work_in(since - written))
        for span in look.spans if written else ():
            written -= self._changed(*span)
        written = self._work_in(written)
        old = self._store.differences(look.before, tree) if written else ()
        altered = written & {os.fsdecode(d.path) for d in old if d.status is not FileStatus.ADDED}
        first = excerpt(min(altered or written, default=""), 200)
        return Looked(look.at, tree, moved=moved, written=first, altered=bool(altered))


def _named(paths: set[str]) -> str:
    return named(map(os.fsencode, paths))


def _in_other_work_trees(top: str, paths: set[str], gate: str) -> set[str]:
    """Those in a linked work tree inside this one, which the gate does not name."""
    try:
        rows = Git(top).text("worktree", "list", "--porcelain").split("\n") if paths else []
    except NotKnown:
        return set()
    inside = [row.removeprefix(f"worktree {top}/") for row in rows if f" {top}/" in row]
    folders = tuple(f"{folder}/" for folder in inside if folder not in gate)
    return {path for path in paths if path.startswith(folders)}


def _being_written() -> set[str]:
    """macOS does not say how a file was opened."""
    paths: set[str] = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            paths.update(it.path for it in process.open_files() if getattr(it, "mode", "") != "r")
    return paths


def answer(run: Run, look: Look, gate: str) -> Looked:
    try:
        comparison = _Comparison(run, look)
        return comparison.after_gate() if look.before else comparison.before_gate(gate)
    except NotKnown as error:
        return Looked(look.at, unknown=excerpt(str(error), 300))


if __name__ == "__main__":
    asked = msgspec.json.decode(sys.stdin.buffer.read(), type=Look)
    sys.stdout.buffer.write(msgspec.json.encode(answer(Run(Path(sys.argv[1])), asked, sys.argv[2])))
