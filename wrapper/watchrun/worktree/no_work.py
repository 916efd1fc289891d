"""The ways in which files can differ from the launch's, and yet hold no work."""

import contextlib

from watchrun.worktree.comparison import Comparison, in_words
from watchrun.worktree.git import Git, NotKnown
from watchrun.worktree.trees import ids_in
from watchrun.worktree.uncommitted import is_note, off_head


def why_no_work(
    files: Comparison, work: set[str], aside: set[str], failed: str
) -> tuple[str, list[str]]:
    """A clause that says why the changes hold no work, which is empty if they do, and remarks.

    `failed` is the tree on which the gate last failed, if any. New files and notes do not count
    once the other changes are gone, since a reset or a stash leaves them behind.
    """
    elsewhere = off_head(files.run)
    if elsewhere and all(map(is_note, work)):
        return f"no work is here, and {elsewhere}", []
    if not work:
        other = aside and f"it has changed only another work tree, with {in_words(aside)}"
        return other or "no file has changed since the launch", []
    first = files.store.ids(start := files.store.start())
    undone, is_tracked = _undone(files, work, first)
    clause = f"undone what was not committed in {in_words(undone)}"
    if undone == work and is_tracked:  # or else its task may be to tidy up
        return f"it has only {clause}", []
    remarks = [elsewhere] * bool(elsewhere) + [f"it has {clause}"] * bool(undone)
    since = files.work_in(files.changed(failed)) if failed else set()
    since = {path for path in since if not is_note(path)}
    if not since or not since <= first.keys() - files.changed(start):
        return "", remarks
    clause = f"it has only thrown away its changes to {in_words(since)} since the gate failed"
    is_all = all(path not in first or is_note(path) for path in work)
    return (clause, remarks) if is_all else ("", [*remarks, clause])


def in_other_work_trees(top: str, paths: set[str], gate: str) -> set[str]:
    """The paths that lie in a linked work tree inside this one, unless the gate names that tree."""
    try:
        rows = Git(top).text("worktree", "list", "--porcelain").split("\n") if paths else []
    except NotKnown:
        return set()
    inside = [row.removeprefix(f"worktree {top}/") for row in rows if f" {top}/" in row]
    folders = tuple(f"{folder}/" for folder in inside if folder not in gate)
    return {path for path in paths if path.startswith(folders)}


def _undone(files: Comparison, work: set[str], first: dict[str, bytes]) -> tuple[set[str], bool]:
    """The paths that are back at the launch's commit, and whether that commit tracks any."""
    head, store, committed = files.run.snapshot().account.first_head, files.store, {}
    with contextlib.suppress(NotKnown):
        committed = ids_in(Git(store.top), head) if head else {}
    now = store.ids(files.now) if committed else {}
    back = (path for path in work if committed and now.get(path) == committed.get(path))
    undone = {path for path in back if now.get(path) != first.get(path)}
    return undone, not undone.isdisjoint(committed)
