"""A run's diff for the live views: file by file, of a bounded size, and safe to print."""

import os
import re

from msgspec import Struct

from watchrun.core.errors import UserError
from watchrun.core.words.text import printable
from watchrun.core.words.units import plural
from watchrun.runs.directory import Run
from watchrun.worktree.changes import changes_of
from watchrun.worktree.patches import patch_text

MAX_BYTES, MAX_LINES, MAX_FILE_LINES, MAX_WIDTH = 4 << 20, 10_000, 1000, 1000
_HEADER = re.compile(r"^diff --git ", re.MULTILINE)
# What the title says already. The header's other lines tell of a mode, or of a binary file.
_IMPLIED = re.compile(r"index |--- |\+\+\+ |rename |similarity |(new|deleted) file mode 100644")


class FilePatch(Struct, frozen=True):
    title: str
    size: str
    lines: list[str]


class Patch(Struct, frozen=True):
    """`note` says how large it is and what is missing, or why there is none."""

    files: list[FilePatch]
    note: str


def read_patch(run: Run) -> Patch:
    try:
        text, was_cut = patch_text(run, MAX_BYTES)
    except UserError as error:
        return Patch([], f"There is no diff: {printable(str(error))}.")
    patch, changes = split_patch(text, was_cut, f"watchrun diff {run.id}"), changes_of(run)
    shared = [f"the author is not known: {changes.shared}"] if changes.shared else []
    notes = (f"Note: {printable(clause)}." for clause in (*shared, *changes.gaps))
    return Patch(patch.files, " ".join([patch.note, *notes]))


def split_patch(text: str, was_cut: bool, command: str) -> Patch:
    parts, room = _HEADER.split(text)[1:], MAX_LINES
    files: list[FilePatch] = []
    for part in parts:
        if room <= 0:
            break
        files.append(_file(part, command))
        room -= len(files[-1].lines) + 10  # a file with no lines takes room too
    if was_cut or len(files) < len(parts):
        return Patch(files, f"Cut short after {plural(len(files), 'file')}; {command} has all.")
    return Patch(files, f"{plural(len(files), 'file')}." if files else "The diff is empty.")


def _file(part: str, command: str) -> FilePatch:
    head, mark, hunks = part.removesuffix("\n").partition("\n@@")
    names, *header = head.split("\n")
    body = f"@@{hunks}".split("\n") if mark else []
    added, removed = (sum(line.startswith(sign) for line in body) for sign in "+-")
    lines = [line for line in header if not _IMPLIED.match(line)] + body
    shown = [printable(line[:MAX_WIDTH].expandtabs(4)) + "…" * (len(line) > MAX_WIDTH)
             for line in lines[:MAX_FILE_LINES]]  # fmt: skip
    if len(lines) > MAX_FILE_LINES:
        shown.append(f"… {len(lines) - MAX_FILE_LINES:,} more lines; {command} has all")
    return FilePatch(printable(_title(names, head)), f"+{added} -{removed}" if body else "", shown)


def _title(names: str, head: str) -> str:
    if moved := re.search(r"^rename from (.*)\nrename to (.*)", head, re.MULTILINE):
        return f"{_unquoted(moved[2])} (renamed from {_unquoted(moved[1])})"
    path = _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")  # it is "a/NAME b/NAME"
    fate = re.search(r"^(new|deleted) file mode", head, re.MULTILINE)
    return f"{path} ({fate[1]})" if fate else path


def _unquoted(name: str) -> str:
    """git writes an unusual name as a string of C's."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    raw = name[1:-1].encode(errors="replace").decode("unicode_escape", "replace")
    return os.fsdecode(raw.encode("latin-1", "replace"))
