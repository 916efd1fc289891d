"""Whether a check has been made weaker: tests that are gone or skipped, or a gate that was edited.

Only the files that changed are compared. A test that is lost from one of them may turn up in any
other, so moving and renaming are no doubt. docs/doubts.md has the rule and its limits.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from watchrun.core.words.text import excerpt, quote
from watchrun.worktree.weakening import excerpts
from watchrun.worktree.weakening.cases import Obstacle, SourceTest, plain, tests_in
from watchrun.worktree.weakening.pairing import successors
from watchrun.worktree.weakening.reach import GateReach
from watchrun.worktree.weakening.rules import Read, SettingsFile, decoded, language_of, tools

__all__ = ["Findings", "Read", "examine", "is_litter"]

MAX_FILES, MAX_FILE_BYTES, MAX_BYTES, MAX_CLAUSES, MAX_NAMES = 5000, 2 << 20, 30 << 20, 10, 3
_GONE, _EDITED = "{is} gone", "{has} an assertion edited or removed"
_UNCOLLECTED = "{is} no longer where the runner looks"
_VERDICTS = {
    Obstacle.SKIPPED: "{is} now skipped",
    Obstacle.ALWAYS_SKIPPED: "{is} now skipped",
    Obstacle.OTHERS_FOCUSED: "{is} now skipped, as another test is marked to run alone",
    Obstacle.UNCOLLECTED: _UNCOLLECTED,
    Obstacle.EMPTY: "{has} been emptied",
    Obstacle.RETURNS: "{has} been made to return early",
}


class Findings(NamedTuple):
    """Short clauses that name their file. Only `weakened` is a doubt."""

    weakened: tuple[str, ...]
    remarks: tuple[str, ...]


def is_litter(path: str) -> bool:
    """Whether tests, builds and agents leave this behind by themselves."""
    return bool(re.search(tools().litter, path))


def examine(
    changed: Collection[str], before: Read, after: Read, gate: str, folder: str, top: str = ""
) -> Findings:
    """Paths and `folder` are relative to the work tree, and `top` is its absolute path."""
    paths = sorted(path for path in changed if not is_litter(path))
    if not paths:
        return Findings((), ())
    reach = GateReach(gate, folder, top, before)
    rules = list(_settings_files(paths, reach))
    of_gate = {path for path, _ in (*reach.parts, *rules)}.intersection(paths)
    wanted = [*sorted(of_gate), *(p for p in paths if p not in of_gate and language_of(p))]
    old, new, unread = _texts(wanted, before, after)
    old_tests, new_tests = _tests(old), _tests(new)
    verdicts = list(_verdicts(old_tests, new_tests, reach))
    # A gate's script that holds tests is judged by them, so that one may be added.
    scripts = {test.path for test in old_tests}
    weakened = [
        *_edited_parts(reach, old, new, scripts),
        *_edited_settings(rules, reach, old, new),
        *_grouped(each for each in verdicts if each[1] != _EDITED),
    ]
    remarks = [
        *(f"{_shown(path)} was not examined: past the limits of size" for path in unread[:1]),
        *[f"{len(unread) - 1} more files were not examined"] * (len(unread) > 1),
        *["the gate calls more scripts than were examined"] * (not reach.is_whole),
        *_grouped(each for each in verdicts if each[1] == _EDITED),
        *_edited_expectations(paths, before),
    ]
    return Findings(_bounded(weakened), _bounded(remarks))


def _texts(
    paths: list[str], before: Read, after: Read
) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """Both sides of the files that are within the limits, and the paths of the others."""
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
    old: list[SourceTest], new: list[SourceTest], reach: GateReach
) -> Iterator[tuple[SourceTest, str]]:
    pairs = successors(old, new)
    for test in old:
        if (now := pairs.get(test)) is None:
            yield test, _GONE
        elif gained := [o for o in Obstacle if now.obstacles[o] > max(test.obstacles[o], 0)]:
            yield test, _VERDICTS[gained[0]]
        elif _is_named(test.path, reach) and not _is_named(now.path, reach):
            yield test, _UNCOLLECTED
        elif test.assertions - now.assertions:
            yield test, _EDITED


def _is_named(path: str, reach: GateReach) -> bool:
    return not reach.paths.isdisjoint((path, *_parents(path)))


def _parents(path: str) -> list[str]:
    return [".", *(path[: found.start()] for found in re.finditer("/", path))]


def _settings_files(paths: list[str], reach: GateReach) -> Iterator[tuple[str, SettingsFile]]:
    words = set(reach.words)
    for tool in tools().tools:
        if any(re.fullmatch(tool.programs, word) for word in reach.words):
            words.update(tool.runs)
    for tool in tools().tools:
        if any(re.fullmatch(tool.programs, word) for word in words):
            for rule in tool.settings:
                is_it = re.compile(rule.file).fullmatch
                yield from ((path, rule) for path in paths if is_it(posixpath.basename(path)))


def _edited_parts(
    reach: GateReach, old: dict[str, str], new: dict[str, str], with_tests: set[str]
) -> Iterator[str]:
    for (path, label), part in reach.parts.items():
        was, now = part(old.get(path, "")), part(new.get(path, ""))
        if was.strip() and was.split() != now.split() and path not in with_tests:
            what = f"{excerpt(label)} in {_shown(path)}" if label else _shown(path)
            yield f"{what}, which the gate runs, was {'edited' if path in new else 'deleted'}"


def _edited_settings(
    rules: list[tuple[str, SettingsFile]],
    reach: GateReach,
    old: dict[str, str],
    new: dict[str, str],
) -> Iterator[str]:
    near = {each for path in reach.folders | reach.paths for each in _parents(f"{path}/")}
    for path, rule in rules:
        counts = {"no": False, "edited": path in old and path in new, "any": True}[rule.below]
        if (posixpath.dirname(path) or ".") in near or (
            counts and not reach.folders.isdisjoint(_parents(path))
        ):
            was, now = (excerpts.settings(rule, path, side.get(path, "")) for side in (old, new))
            if plain(was) != plain(now):
                yield f"the gate's settings in {_shown(path)} were {'edited' if was else 'added'}"


def _edited_expectations(paths: list[str], before: Read) -> list[str]:
    expected = [path for path in paths if re.search(tools().expected, path)][:100]
    existed = before(expected) if expected else {}
    return [f"the expected output in {_shown(path)} was changed" for path in existed]


def _grouped(verdicts: Iterable[tuple[SourceTest, str]]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for test, verdict in verdicts:
        groups[test.path, verdict].append(test.name)
    for (path, verdict), names in groups.items():
        shown = [excerpt(n, 60) if n.isidentifier() else quote(n, 60) for n in names[:MAX_NAMES]]
        more = f" and {len(names) - MAX_NAMES} more" * (len(names) > MAX_NAMES)
        verbs = {"is": "is", "has": "has"} if len(names) == 1 else {"is": "are", "has": "have"}
        yield f"{', '.join(shown)}{more} in {_shown(path)} {verdict.format_map(verbs)}"


def _shown(path: str) -> str:
    return excerpt(path if len(path) <= 120 else f"…{path[-119:]}", 120)


def _bounded(clauses: list[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(clauses))
    more = len(distinct) - MAX_CLAUSES
    return (*distinct[:MAX_CLAUSES], *[f"and {more} more like these"] * (more > 0))
