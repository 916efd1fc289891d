"""Whether the gate's runner still finds a test that has moved, or has changed its form."""

import posixpath
import re

from watchrun.worktree.weakening.cases import SourceTest
from watchrun.worktree.weakening.pairing import Pairs
from watchrun.worktree.weakening.reach import GateReach, parents
from watchrun.worktree.weakening.rules import CheckTool, Read, decoded, language_of

_WILD = re.compile(r"\*\*/?|\*|\{[^}]*\}|[^*{]+|\{")


def out_of_sight(pairs: Pairs, reach: GateReach, before: Read, after: Read) -> set[SourceTest]:
    moved = {old: new for old, new in pairs.items() if _place(old) != _place(new)}
    if not moved:
        return set()
    runners = [tool for tool in reach.tools() if tool.collects]
    roots = reach.test_paths | _configured_roots(runners, reach, before)
    markers = {
        posixpath.join(posixpath.dirname(new.path), tool.package_file)
        for new in moved.values()
        for tool in runners
        if tool.package_file
    }
    packages = set(map(posixpath.dirname, after(sorted(markers)))) if markers else set()

    def collects(tool: CheckTool, test: SourceTest, beside: SourceTest) -> bool:
        folder = posixpath.dirname(test.path)
        is_entered = (
            not tool.package_file
            or folder == posixpath.dirname(beside.path)
            or folder in packages
            or not (roots | reach.folders).isdisjoint((folder or ".", test.path))
        )
        return is_entered and bool(re.search(tool.collects, _place(test)))

    is_flat = any(_stays_on_top(tool, reach, before) for tool in reach.tools())

    def has_sunk(old: SourceTest, new: SourceTest) -> bool:
        was, now = posixpath.dirname(old.path), posixpath.dirname(new.path)
        return now.startswith(f"{was}/") and not _is_in(new, roots - set(parents(now)))

    return {
        old
        for old, new in moved.items()
        if any(_is_in(old, tops) and not _is_in(new, tops) for tops in (roots, reach.folders))
        or (is_flat and has_sunk(old, new))
        or (
            any(collects(tool, old, old) for tool in runners)
            and not any(collects(tool, new, old) for tool in runners)
        )
    }


def _place(test: SourceTest) -> str:
    return f"{test.path}::{test.owner}"


def _is_in(test: SourceTest, tops: set[str]) -> bool:
    paths, globs = (test.path, *parents(test.path)), [top for top in tops if "*" in top]
    matches = (re.fullmatch(_WILD.sub(_as_pattern, glob), it) for glob in globs for it in paths)
    return not tops.isdisjoint(paths) or any(matches)


def _as_pattern(piece: re.Match[str]) -> str:
    if piece[0].startswith("**"):
        return ".*"
    return "[^/]*" if piece[0] == "*" or piece[0].endswith("}") else re.escape(piece[0])


def _stays_on_top(tool: CheckTool, reach: GateReach, before: Read) -> bool:
    """Whether the runner looks into no folder below those that it is given."""
    if not tool.descends:
        return False
    texts = [*reach.paths, *map(decoded, _settings_of(tool, reach, before).values())]
    return not any(re.search(tool.descends, text) for text in texts)


def _settings_of(tool: CheckTool, reach: GateReach, before: Read) -> dict[str, bytes]:
    paths = [posixpath.normpath(f"{f}/{name}") for f in reach.folders for name in tool.read_in]
    return before(paths) if paths else {}


def _configured_roots(runners: list[CheckTool], reach: GateReach, before: Read) -> set[str]:
    roots: set[str] = set()
    for tool in runners:
        for path, data in _settings_of(tool, reach, before).items():
            for listed in re.findall(tool.roots, decoded(data), re.MULTILINE):
                names = re.findall(r"[\w./-]+", listed)
                roots.update(posixpath.normpath(f"{path}/../{name}") for name in names)
    return roots


def undeclared(pairs: Pairs, old: dict[str, str], new: dict[str, str]) -> set[SourceTest]:
    """The tests that have moved into a new module which nothing declares, as Rust requires."""
    moved = {was: now.path for was, now in pairs.items() if now.path not in old}
    lost = {path for path in set(moved.values()) if not _is_declared(path, new)}
    return {
        was for was, path in moved.items() if path in lost and _module(path) != _module(was.path)
    }


def _module(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix("/mod")


def _is_declared(path: str, texts: dict[str, str]) -> bool:
    language, name = language_of(path), re.escape(posixpath.basename(_module(path)))
    if not language or re.search(language.entry, path):
        return True
    return any(re.search(language.declares.format(name), text) for text in texts.values())
