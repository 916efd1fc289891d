"""`diff` and `restore`."""

import os
import shlex
import shutil
import sys
from argparse import Namespace

from watchrun.core.errors import UserError
from watchrun.core.model import Phase
from watchrun.core.words.text import printable
from watchrun.core.words.units import plural
from watchrun.runs.copies import surviving_worker
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.worktree import restoring
from watchrun.worktree.changes import UNRECORDED
from watchrun.worktree.git import NotKnown
from watchrun.worktree.neighbours import in_words, reaching
from watchrun.worktree.patches import DIFF, left_out
from watchrun.worktree.points import points_of, tree_at
from watchrun.worktree.record import named
from watchrun.worktree.store import END, START, Store

FAILURES_SHOWN = 20


def diff(found: Namespace) -> int:
    run = Home().find(found.name)
    store, points = Store(run), (found.old or START, found.new or END)
    # A person has no use for the bytes of a binary file, which `git apply` needs.
    words = ["--patch"] if sys.stdout.isatty() else ["--patch", "--binary"]
    if found.stat:
        words = [f"--stat={shutil.get_terminal_size().columns}", "--summary"]
    try:
        old, new = (tree_at(run, point) for point in points)
        gap = left_out(store.differences(old, new))
        with store.git.started(*DIFF, *words, old, new) as process:
            assert process.stdout
            for line in process.stdout:
                sys.stdout.buffer.write(_harmless(line) if sys.stdout.isatty() else line)
            if process.wait():
                raise NotKnown("its snapshots are damaged")
    except NotKnown as error:
        raise UserError(f"the changes are not known: {error}") from error
    sys.stdout.flush()
    if gap:
        _warn(gap)
    if END in points and END not in points_of(run) and not run.is_held():
        _warn(UNRECORDED)
    return 0


def restore(found: Namespace) -> int:
    home = Home()
    store = Store(run := home.find(found.name))
    _refuse_while_at_work(run, *reaching(store.top, home.runs()))
    if found.point == END and END not in points_of(run):
        raise UserError(f'the end of "{run.name}" was not kept; it has {", ".join(points_of(run))}')
    target = tree_at(run, found.point)
    try:
        os.makedirs(store.top, exist_ok=True)
        undo, present = store.take_before(target)
        differences = store.differences(present, target)
    except NotKnown as error:
        raise UserError(f"nothing was restored, as the present cannot be kept: {error}") from error
    # By its id, since a name means its newest run. It comes first, in case we are killed.
    word = str(run.id) if str(run.id) not in home.names() else shlex.quote(run.name)
    print(f"kept the present; to go back: watchrun restore {word} --to {undo}", flush=True)
    try:
        done = restoring.restore(store, differences)
    except NotKnown as error:
        raise UserError(f"only some files were restored: {error}") from error
    did = f"wrote {plural(done.written, 'file')} and deleted {done.deleted}"
    print(f"{did} in {printable(store.top)}; git's HEAD and index were not touched")
    if gap := left_out(differences):
        _warn(f"{gap}, so nothing was done there")
    if done.ignored:
        _warn(f"{named(done.ignored)} stayed, having been ignored when a snapshot was taken")
    for path, why in list(done.failed.items())[:FAILURES_SHOWN]:
        _warn(f"{os.fsdecode(path)} was not restored: {why}")
    if len(done.failed) > FAILURES_SHOWN:
        _warn(f"{len(done.failed) - FAILURES_SHOWN:,} more were not restored")
    return 1 if done.failed else 0


def _refuse_while_at_work(*runs: Run) -> None:
    for run in runs:
        held, state = run.is_held(), run.snapshot()
        if held and state.phase is not Phase.ENDED:
            raise UserError(
                f"{in_words(run)} is still running in that work tree;"
                f" `watchrun stop {run.id}` ends it"
            )
        if state.phase is not Phase.ENDED and (pid := surviving_worker(run.meta(), state)):
            raise UserError(
                f"the worker of {in_words(run)} is still running, as pid {pid}; end it first"
            )


def _harmless(line: bytes) -> bytes:
    cells = line.removesuffix(b"\n").decode("utf-8", "replace").split("\t")
    return "\t".join(map(printable, cells)).encode() + b"\n"


def _warn(text: str) -> None:
    print(f"watchrun: warning: {printable(text)}", file=sys.stderr)
