"""Deciding which changes to files and to HEAD were this run's.

The kernel does not say who wrote a file. It does count the bytes that the tree writes. What is
left of those after its output and its open files is credit, and a change that the credit cannot
pay for is somebody else's.
"""

import os
import re
import stat
import time
from collections import deque
from collections.abc import Collection

from watchrun.core.model import Source
from watchrun.core.stored.samples import Change, Grade
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import format_size
from watchrun.sensors.files.contents import Contents, Edit
from watchrun.sensors.files.git import Head
from watchrun.sensors.files.reading import Reading
from watchrun.sensors.files.scanner import CLOCK_SLACK, Found, Scanner
from watchrun.system.debug import suppress
from watchrun.system.inspection.look import Look

IDLE_BUDGET = 0.001
EAGER_BUDGET = 0.04
JUDGED_A_TICK = 12
OPEN_FILES = 128
A_MESSAGE = 400
A_FEW_BLOCKS = 16 << 10  # a PID file or a lock costs this much
OUTPUT_BLOCKS = 256 << 10
BULK_WRITE = 1 << 20
NAME_WIDTH = 60
COMMIT_BYTES = 80  # a ref and its log line, at the very least
_LOG_OR_DATABASE = re.compile(r"\.(?:log|jsonl|sqlite3?|db)(?:-wal|-shm|-journal)?$")
_RANK = list(Grade)


class FileSensor:
    """Finds the changes to files and to HEAD, and decides which of them the run made.

    Call `scan` before looking at the process tree, so that the bytes of a change are counted by the
    time it is found. `late` says that an earlier supervisor has judged the worker's past.
    """

    def __init__(self, cwd: str, state_folder: str, started_ns: int, late: bool = False) -> None:
        self._late = late
        self._cwd, self._state_folder, self._started = cwd, state_folder, started_ns
        self._scanner = Scanner(cwd, state_folder, started_ns)
        self._contents = Contents()
        self._head = Head(cwd)
        self._commit = self._head.read()
        self._commits = deque([self._commit], 64)
        self._found: Found = {}
        self._reading = Reading()
        self._folders: frozenset[str] = frozenset()
        self._writing: frozenset[str] = frozenset()
        self._mark: int | None = None
        self._stored: int | None = None
        self._written = self._credit = self._old_credit = self._passes = 0
        self._recent = deque([0], 3)
        self._unexplained = self._fruitless = 0
        self._output: int | None = 0
        self._stirred = True
        self._drawing = self._recently_sized = self.wrote_nothing = False

    @property
    def repository(self) -> str | None:
        return self._commit and excerpt(self._commit[:8])

    def scan(self, progressing: bool) -> None:
        eager = not progressing and (self._unexplained or self._credit or self._mark is None)
        budget = max(IDLE_BUDGET, EAGER_BUDGET / 2 ** min(self._fruitless, 8) * bool(eager))
        self._found = self._scanner.scan(budget) if self._stirred else {}
        self._commit = self._head.read() if self._stirred else self._commit

    def changes(
        self, look: Look, output: int | None, at: float, streams: Collection[tuple[int, int]] = ()
    ) -> tuple[Change, ...]:
        """The run's most telling change to a file since the last call, and any change of HEAD.

        `output` is the tree's total output in bytes, or None if some went uncounted. `streams` has
        the device and inode of each file that receives the output. Those files are skipped here.
        """
        before, mark = self._output, self._mark
        stored = self._account(look, output)
        self.wrote_nothing = (
            mark is not None and mark == self._mark and not (stored or look.spawned)
        )
        if streams:
            stored = self._beside_output(stored, before, output)
        self._scanner.suggest(look.folders - self._folders)
        self._folders = look.folders
        own = self._open_files(look)
        found = {
            path: status
            for path, status in (self._found | own).items()
            if (status.st_dev, status.st_ino) not in streams
        }
        edits = [edit for path in found if (edit := self._contents.edit(path, found[path]))]
        if self._late:  # after the clock was set back, old files are dated ahead of it
            ahead = time.time_ns() + CLOCK_SLACK
            edits = [e for e in edits if not (e.first and found[e.path].st_ctime_ns > ahead)]
        mine = [edit for edit in edits if edit.path in own]
        others = [edit for edit in edits if edit.path not in own]
        for edit in mine:
            self._spend(edit.written if edit.written > 1 else self._credit + self._old_credit)
        changes = [self._judged(edit, at) for edit in mine[:JUDGED_A_TICK]]
        changes += self._attribute(others, look, bool(mine), at)
        changes += self._reading.changes(look.offsets)
        self._unexplained = 0 if changes else self._unexplained + stored
        if stored and not changes:
            detail = f"it writes to the disk ({format_size(self._unexplained)}), somewhere unseen"
            is_own = stored <= A_FEW_BLOCKS
            changes.append(
                Change(Source.FILE_CHANGE, Grade.DOUBTFUL, detail, is_own, unseen=stored)
            )
        elif self._writes_unseen() and not changes:
            detail = "it keeps writing to something unseen, such as brief connections"
            changes.append(Change(Source.FILE_CHANGE, Grade.DOUBTFUL, detail, own=True))
        self._close_pass(look, fruitful=bool(others))
        chosen = (
            [min(changes, key=lambda each: (_RANK.index(each.grade), each.own, -each.returns))]
            if changes
            else []
        )
        return (*chosen, *self._commit_change(look))

    def _account(self, look: Look, output: int | None) -> int:
        """Add newly written bytes to the credit, and return how many went to a disk.

        The kernel counts output a little before we read it. So the surplus of written bytes over
        output earns credit only when it reaches a new high.
        """
        self._drawing, self._output = output is None or output != self._output, output
        before, self._stored = self._stored, look.stored
        stored = 0 if before is None or look.stored is None else max(0, look.stored - before)
        if look.written is None:
            self._mark = None
            return stored
        surplus, earned = look.written - (output or 0), 0
        if output is None or look.written < self._written:
            self._mark = None if output is None else surplus
        elif self._mark is not None:
            earned, self._mark = max(0, surplus - self._mark), max(self._mark, surplus)
        else:
            earned, self._mark = max(0, surplus) * (not self._written and not self._late), surplus
        self._written = max(1, look.written)
        self._credit += earned
        self._recent.append(earned)
        return stored

    def _beside_output(self, stored: int, before: int | None, output: int | None) -> int:
        """The part of the `stored` bytes that output to a file does not explain.

        The kernel counts whole blocks, and counts them again after each flush, so output explains
        more than its own size. Nothing is taken off while the tree is seen to write something else.
        """
        if before is None or output is None:
            return 0
        grown = max(0, output - before)
        if self._recent[-1] >= max(A_MESSAGE, grown):
            return stored
        return max(0, stored - 2 * grown - OUTPUT_BLOCKS)

    def _writes_unseen(self) -> bool:
        """Whether the tree writes bytes that no file explains. Drawing hides that."""
        return not self._drawing and self._recent[-1] >= A_MESSAGE and self._credit >= A_MESSAGE

    def _spend(self, count: int) -> None:
        older = min(count, self._old_credit)
        self._old_credit -= older
        self._credit = max(0, self._credit - (count - older))

    def _close_pass(self, look: Look, fruitful: bool) -> None:
        """Age the credit when a walk ends. Credit lasts for one whole walk after it was earned."""
        finished = self._scanner.passes != self._passes
        if finished:
            self._passes, self._old_credit, self._credit = self._scanner.passes, self._credit, 0
            self._fruitless = 0 if self._unexplained else self._fruitless + bool(self._old_credit)
        if fruitful:
            self._fruitless = 0
        self._stirred = look.ran or bool(self._old_credit) or (self._stirred and not finished)

    def _open_files(self, look: Look) -> Found:
        """The files that are open for writing, or were at the last look."""
        paths, self._writing = look.writing | self._writing, look.writing
        found = {}
        for path in sorted(paths)[:OPEN_FILES] if look.ran else ():
            with suppress(OSError):
                status = os.stat(path)
                touched = stat.S_ISREG(status.st_mode) and status.st_mtime_ns >= self._started
                if touched and not path.startswith(self._state_folder + os.sep):
                    found[path] = status
        return found

    def _attribute(self, edits: list[Edit], look: Look, writes: bool, at: float) -> list[Change]:
        for edit in edits:
            self._scanner.changed(edit.path, os.path.isdir(edit.path))
        sized = [edit for edit in edits if edit.written]
        empty = [edit for edit in edits if not edit.written and edit.altered]
        awake = look.spawned or (look.ran and not self._drawing)  # and not just to draw a spinner
        changes = []
        credit = self._credit + self._old_credit
        for edit in sorted(sized, key=lambda each: abs(credit - each.written))[:JUDGED_A_TICK]:
            credit = self._credit + self._old_credit
            if credit >= edit.written:
                self._spend(edit.written)
                changes.append(self._judged(edit, at))
            elif self._mark is None or edit.moved or (edit.first and 2 * credit >= edit.written):
                changes.append(self._unproven(self._judged(edit, at), awake))
            else:
                detail = f"{self._name(edit)} changed, but not by this run"
                changes.append(Change(Source.FILE_CHANGE, Grade.MOTION, detail))
        # Saving a file often changes its folder too, and the two may be found a tick apart.
        if empty and look.ran and not (sized or writes or self._recently_sized):
            files = [edit for edit in empty if not os.path.isdir(edit.path)]
            detail = f"files came or went at {self._name((files or empty)[0])}"
            new = any(edit.first for edit in files)
            change = Change(Source.FILE_CHANGE, Grade.LIKELY if new else Grade.DOUBTFUL, detail)
            changes.append(self._unproven(change, awake))
        self._recently_sized = bool(sized) or writes
        return changes

    @staticmethod
    def _unproven(change: Change, awake: bool) -> Change:
        if change.grade in (Grade.MOTION, Grade.DOUBTFUL):
            return change
        if awake:
            return Change(change.source, Grade.LIKELY, change.detail)
        return Change(change.source, Grade.DOUBTFUL, f"{change.detail}, perhaps by someone else")

    def _name(self, edit: Edit) -> str:
        name = edit.path.removeprefix(self._cwd + os.sep)
        return excerpt(name if len(name) <= NAME_WIDTH else f"…{name[1 - NAME_WIDTH :]}")

    def _is_bookkeeping(self, edit: Edit) -> bool:
        """Whether an edit is to a hidden log or state, which grows even in a stuck program."""
        shared = os.path.commonpath([self._cwd or os.sep, edit.path])
        parts = edit.path[len(shared) :].split(os.sep)
        hidden = any(part.startswith(".") or part == "Library" for part in parts)
        added_to = not edit.first and edit.written < BULK_WRITE
        return hidden and (added_to or bool(_LOG_OR_DATABASE.search(edit.path)))

    def _judged(self, edit: Edit, at: float) -> Change:
        grade, name = self._contents.grade(edit, at), self._name(edit)
        if grade is not Grade.MOTION and self._is_bookkeeping(edit):
            return Change(
                Source.FILE_CHANGE, Grade.DOUBTFUL, f"it adds to its own {name}", own=True
            )
        if edit.returns:
            detail = f"an edit of {name} that brings back what it held before"
            return Change(Source.FILE_CHANGE, grade, detail, returns=edit.returns)
        detail = {
            Grade.MOTION: f"{name} changed, with nothing new in it",
            Grade.DOUBTFUL: f"{name} changes, perhaps with nothing new in it",
        }.get(grade, f"new content in {name}")
        return Change(Source.FILE_CHANGE, grade, detail, own=self._is_bookkeeping(edit))

    def _commit_change(self, look: Look) -> list[Change]:
        if not self._commit or self._commit in self._commits:
            return []
        self._commits.append(self._commit)
        detail = f"HEAD moved to {self.repository}"
        if self._mark is None:
            return [
                self._unproven(Change(Source.GIT_HEAD, Grade.LIKELY, detail), not self._drawing)
            ]
        if sum(self._recent) >= COMMIT_BYTES:
            return [Change(Source.GIT_HEAD, Grade.CONTENT, detail)]
        return [Change(Source.GIT_HEAD, Grade.MOTION, f"{detail}, but not by this run")]
