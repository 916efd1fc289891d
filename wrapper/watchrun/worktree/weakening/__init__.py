"""Whether a check has been made weaker: tests that are gone or skipped, or a gate that was edited.

Only the files that changed are compared. A test that is lost from one of them may turn up in any
other, so moving and renaming are no doubt. docs/doubts.md has the rule and its limits.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from watchrun.core.words.text import excerpt, quote
from watchrun.worktree.weakening.cases import Barrier, SourceTest, tests_in
from watchrun.worktree.weakening.gate_edits import (
    edited_parts,
    edited_settings,
    settings_files,
    shown,
)
from watchrun.worktree.weakening.outline import Outline
from watchrun.worktree.weakening.pairing import Pairs, successors
from watchrun.worktree.weakening.reach import GateReach
from watchrun.worktree.weakening.rules import Read, decoded, language_of, tools
from watchrun.worktree.weakening.selection import filtered_out, skipped_by_name
from watchrun.worktree.weakening.sight import out_of_sight, undeclared

__all__ = ["Findings", "Read", "examine", "is_litter"]

MAX_FILES, MAX_FILE_BYTES, MAX_BYTES, MAX_CLAUSES, MAX_NAMES = 5000, 2 << 20, 30 << 20, 10, 3
_GONE, _EDITED = "{is} gone", "{has} an assertion edited or removed"
_UNCOLLECTED = "{is} no longer found by the test runner"
_FILTERED = "{is} now left out by a filter of the gate's"
_VERDICTS = {
    Barrier.SKIPPED: "{is} now skipped",
    Barrier.ALWAYS_SKIPPED: "{is} now skipped",
    Barrier.OTHERS_FOCUSED: "{is} now skipped, as another test is marked to run alone",
    Barrier.UNCOLLECTED: _UNCOLLECTED,
    Barrier.EMPTY: "{has} been emptied",
    Barrier.RETURNS: "{has} been made to return early",
}


class Findings(NamedTuple):
    """Short clauses that name their file. Only `weakened` is a doubt."""

    weakened: tuple[str, ...]
    remarks: tuple[str, ...]


def is_litter(path: str) -> bool:
    """Whether a path is one that tests, builds or agents leave behind by themselves."""
    return bool(re.search(tools().litter, path))


def examine(
    changed: Collection[str], before: Read, after: Read, gate: str, folder: str, top: str = ""
) -> Findings:
    """Look for weakened checks among the changed paths.

    Paths and `folder` are relative to the work tree, and `top` is its absolute path.
    """
    paths = sorted(path for path in changed if not is_litter(path))
    if not paths:
        return Findings((), ())
    reach = GateReach(gate, folder, top, before, paths)
    rules = list(settings_files(paths, reach))
    of_gate = {path for path, _ in (*reach.parts, *rules)}.intersection(paths)
    wanted = [*sorted(of_gate), *(p for p in paths if p not in of_gate and language_of(p))]
    old, new, unread = _texts(wanted, before, after)
    old_tests, new_tests = _tests(old), _tests(new)
    pairs = successors(old_tests, new_tests)
    idle = (
        dict.fromkeys(filtered_out(pairs, reach, before), _FILTERED)
        | dict.fromkeys(skipped_by_name(pairs, new, after), _VERDICTS[Barrier.SKIPPED])
        | dict.fromkeys(out_of_sight(pairs, reach, before, after), _UNCOLLECTED)
        | dict.fromkeys(undeclared(pairs, old, new), _UNCOLLECTED)
    )
    verdicts = list(_verdicts(old_tests, pairs, idle))
    weakened = [
        *edited_parts(reach, old, new, {test.path for test in old_tests}),
        *edited_settings(rules, reach, old, new),
        *_grouped(each for each in verdicts if each[1] != _EDITED),
        *_unlinked(old, new),
    ]
    remarks = [
        *(f"{shown(path)} was not examined: past the limits of size" for path in unread[:1]),
        *[f"{len(unread) - 1} more files were not examined"] * (len(unread) > 1),
        *["the gate calls more scripts than were examined"] * (not reach.is_whole),
        *_grouped(each for each in verdicts if each[1] == _EDITED),
        *_edited_expectations(paths, before),
    ]
    return Findings(_bounded(weakened), _bounded(remarks))


def _texts(
    paths: list[str], before: Read, after: Read
) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """The old and the new texts of the files that are within the limits, and the other paths."""
    kept, unread, left = paths[:MAX_FILES], paths[MAX_FILES:], MAX_BYTES
    sides = (before(kept), after(kept)) if kept else ({}, {})
    for path in kept:
        sizes = [len(side.get(path, b"")) for side in sides]
        if max(sizes) > MAX_FILE_BYTES or sum(sizes) > left:
            unread.append(path)
        else:
            left -= sum(sizes)
    read = set(kept).difference(unread)
    old, new = ({p: decoded(side[p]) for p in kept if p in read and p in side} for side in sides)
    return old, new, unread


def _tests(texts: dict[str, str]) -> list[SourceTest]:
    known = ((path, language) for path in texts if (language := language_of(path)))
    return [test for path, language in known for test in tests_in(path, texts[path], language)]


def _verdicts(
    old: list[SourceTest], pairs: Pairs, idle: dict[SourceTest, str]
) -> Iterator[tuple[SourceTest, str]]:
    for test in old:
        if (now := pairs.get(test)) is None:
            yield test, _GONE
        elif gained := [o for o in Barrier if now.barriers[o] > max(test.barriers[o], 0)]:
            yield test, _VERDICTS[gained[0]]
        elif test in idle:
            yield test, idle[test]
        elif test.assertions - now.assertions:
            yield test, _EDITED


def _unlinked(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    deleted = {name for path in old.keys() - new.keys() for name in re.split("[/.]", path)}
    for path in old:
        language = language_of(path)
        if language and path in new and re.search(language.link, old[path]):
            was, now = (Outline(side[path], language).shape for side in (old, new))
            lost = set(re.findall(language.link, was)).difference(re.findall(language.link, now))
            for name in sorted(lost - deleted):
                yield f"{shown(path)} no longer includes its test module {quote(name)}"


def _edited_expectations(paths: list[str], before: Read) -> list[str]:
    expected = [path for path in paths if re.search(tools().expected, path)][:100]
    existed = before(expected) if expected else {}
    return [f"the expected output in {shown(path)} was changed" for path in existed]


def _grouped(verdicts: Iterable[tuple[SourceTest, str]]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for test, verdict in verdicts:
        groups[test.path, verdict].append(test.name)
    for (path, verdict), names in groups.items():
        listed = [excerpt(n, 60) if n.isidentifier() else quote(n, 60) for n in names[:MAX_NAMES]]
        more = f" and {len(names) - MAX_NAMES} more" * (len(names) > MAX_NAMES)
        verbs = {"is": "is", "has": "has"} if len(names) == 1 else {"is": "are", "has": "have"}
        yield f"{', '.join(listed)}{more} in {shown(path)} {verdict.format_map(verbs)}"


def _bounded(clauses: list[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(clauses))
    more = len(distinct) - MAX_CLAUSES
    return (*distinct[:MAX_CLAUSES], *[f"and {more} more like these"] * (more > 0))
