"""Which of a gate's own scripts, recipes and settings differ from the launch."""

import posixpath
import re
from collections.abc import Iterator

from watchrun.core.words.text import excerpt
from watchrun.worktree.weakening import excerpts
from watchrun.worktree.weakening.cases import plain
from watchrun.worktree.weakening.reach import GateReach, parents
from watchrun.worktree.weakening.rules import SettingsFile, tools


def settings_files(paths: list[str], reach: GateReach) -> Iterator[tuple[str, SettingsFile]]:
    for tool in reach.tools():
        for rule in tool.settings:
            is_it = re.compile(rule.file).fullmatch
            yield from ((path, rule) for path in paths if is_it(posixpath.basename(path)))


def edited_parts(
    reach: GateReach, old: dict[str, str], new: dict[str, str], with_tests: set[str]
) -> Iterator[str]:
    for (path, label), part in reach.parts.items():
        if "\0" in old.get(path, ""):
            continue  # a compiled program, which the work rebuilds
        was, now = part(old.get(path, "")), part(new.get(path, ""))
        if path in with_tests:  # its tests are judged as tests, so that one may be added
            was, now = (excerpts.passages(tools().entry, text) for text in (was, now))
        if was.strip() and was.split() != now.split():
            what = f"{excerpt(label)} in {shown(path)}" if label else shown(path)
            yield f"{what}, which the gate runs, was {'edited' if path in new else 'deleted'}"


def edited_settings(
    rules: list[tuple[str, SettingsFile]],
    reach: GateReach,
    old: dict[str, str],
    new: dict[str, str],
) -> Iterator[str]:
    near = {each for path in reach.folders | reach.paths for each in parents(f"{path}/")}
    for path, rule in rules:
        counts = {"no": False, "edited": path in old and path in new, "any": True}[rule.below]
        if (posixpath.dirname(path) or ".") in near or (
            counts and not reach.folders.isdisjoint(parents(path))
        ):
            was, now = (excerpts.settings(rule, path, side.get(path, "")) for side in (old, new))
            has_grown = rule.may_grow and set(was.split('"')[1::2]) <= set(now.split('"')[1::2])
            if plain(was) != plain(now) and not has_grown:
                yield f"the gate's settings in {shown(path)} were {'edited' if was else 'added'}"


def shown(path: str) -> str:
    return excerpt(path if len(path) <= 120 else f"…{path[-119:]}", 120)
