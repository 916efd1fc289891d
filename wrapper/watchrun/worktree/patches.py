"""The difference between two snapshots, as text."""

from watchrun.core.errors import UserError
from watchrun.runs.directory import Run
from watchrun.worktree.git import NotKnown
from watchrun.worktree.points import tree_at
from watchrun.worktree.record import named
from watchrun.worktree.store import END, START, Difference, Store
from watchrun.worktree.trees import MAX_FILE

# The files that were not copied are stored as submodules, and no patch can have them.
DIFF = ("diff-tree", "-r", "--find-renames", "--ignore-submodules=all")


def left_out(differences: list[Difference]) -> str:
    """A clause that names the changed files of which no copy was kept, or an empty string."""
    paths = [each.path for each in differences if not each.is_copied]
    why = f"over {MAX_FILE >> 20} MB or not readable"
    return f"no copy was kept of {named(paths)} ({why})" if paths else ""


def patch_text(run: Run, limit: int) -> tuple[str, bool]:
    """The run's whole patch, cut at a line's end within `limit` bytes, and whether it was cut."""
    try:
        trees = tree_at(run, START), tree_at(run, END)
        with Store(run).git.started(*DIFF, "--patch", *trees) as process:
            assert process.stdout
            patch = process.stdout.read(limit + 1)
            if not (is_cut := len(patch) > limit) and process.wait():
                raise NotKnown("its snapshots are damaged")
    except NotKnown as error:
        raise UserError(f"the changes are not known: {error}") from error
    kept = patch[: patch.rfind(b"\n", 0, limit) + 1] if is_cut else patch
    return kept.decode("utf-8", "replace"), is_cut
