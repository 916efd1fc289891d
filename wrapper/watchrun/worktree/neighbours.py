"""The other runs in a work tree."""

import os
from collections.abc import Iterable, Iterator

from watchrun.core.errors import UserError
from watchrun.core.words.text import printable
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.system.debug import suppress
from watchrun.worktree.glance import work_tree_of


def in_tree(folder: str, runs: Iterable[Run]) -> Iterator[Run]:
    """The runs that were started in the folder's work tree, and not in a repository inside it."""
    tree = work_tree_of(printable(folder))
    for run, theirs in _with_trees(runs):
        if theirs == tree or (_holds(tree, theirs) and not os.path.lexists(f"{theirs}/.git")):
            yield run


def reaching(top: str, runs: Iterable[Run]) -> Iterator[Run]:
    """The runs that a restore could disturb: those in this work tree or a repository inside it."""
    tree = work_tree_of(printable(top)) if os.path.isdir(top) else printable(top)
    return (run for run, theirs in _with_trees(runs) if _holds(tree, theirs))


def _with_trees(runs: Iterable[Run]) -> Iterator[tuple[Run, str]]:
    for run in runs:
        with suppress(UserError):  # a run in a newer format cannot be read
            yield run, work_tree_of(run.meta().cwd)


def _holds(folder: str, other: str) -> bool:
    return f"{other}/".startswith(f"{folder}/")


def in_words(run: Run) -> str:
    return f'"{printable(run.name)}" (run {run.id})'


def warn_of_other_agents(home: Home) -> None:
    with suppress(OSError):
        for run in in_tree(os.getcwd(), filter(Run.is_held, home.runs())):
            if (terms := run.meta().terms).agent or terms.implied or terms.gate_rounds:
                warning = (
                    f"watchrun: warning: {in_words(run)} is at work in this work tree too, so each"
                    " may undo or test the other's changes; `git worktree add` gives each its own\n"
                )
                os.write(2, warning.encode())
                return
