"""Tests that are kept from running by something outside them: a filter, or a named skip.

The test has only gained or lost a mark, a call, a word in its name or a folder. What that means is
written in the gate, in its settings or in another function.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import product

from watchrun.worktree.weakening.cases import SourceTest
from watchrun.worktree.weakening.outline import Outline
from watchrun.worktree.weakening.pairing import Pairs
from watchrun.worktree.weakening.reach import MAX_SCRIPT, GateReach, parents
from watchrun.worktree.weakening.rules import Filter, Language, Read, decoded, language_of

MAX_MODULES = 50_000  # paths that are tried, of which few exist


def filtered_out(pairs: Pairs, reach: GateReach, before: Read) -> set[SourceTest]:
    altered = {old: new for old, new in pairs.items() if _address(old) != _address(new)}
    return {
        old
        for rule, term in (set(_terms(reach, before)) if altered else ())
        for old, new in altered.items()
        if _matches(rule, term, old) == rule.selects != _matches(rule, term, new)
    }


def _address(test: SourceTest) -> object:
    return test.path, test.groups, test.name, test.labels


def _terms(reach: GateReach, before: Read) -> Iterator[tuple[Filter, str]]:
    for tool in (each for each in reach.tools() if each.filters):
        paths = [posixpath.normpath(f"{f}/{name}") for f in reach.folders for name in tool.read_in]
        settings = map(decoded, before(paths).values() if paths else ())
        for text in (*reach.commands, *settings):
            for rule in tool.filters:
                for listed in re.findall(rule.given, text[:MAX_SCRIPT], re.MULTILINE):
                    yield from ((rule, term) for term in re.findall(rule.term, listed) if term)


def _matches(rule: Filter, term: str, test: SourceTest) -> bool:
    match rule.on:
        case "label":
            return term in test.labels
        case "name":
            return term.lower() in " ".join((*test.groups, test.name, *test.labels)).lower()
    piece = re.escape(term.removeprefix("./").strip("/")).replace(r"\*", ".*")
    return bool(re.search(rf"(^|/){piece}(/|$)", test.path))


def skipped_by_name(pairs: Pairs, texts: dict[str, str], after: Read) -> set[SourceTest]:
    """The tests that have gained a mark or a call which the project itself defines as a skip."""
    gained = {old: names for old, new in pairs.items() if (names := _names(new) - _names(old))}
    paths = {pairs[old].path for old in gained}
    modules = sorted({module for path in paths for module in _imported(path, texts[path])})
    found = after(modules[:MAX_MODULES]) if modules else {}
    sources = {path: decoded(data[:MAX_SCRIPT]) for path, data in found.items()} | texts
    skips = {
        name
        for language in {language_of(path) for path in paths} - {None}
        for path, text in sources.items()
        if language and (path in found or language_of(path) is language)
        if re.search(language.skip_maker, text)
        for name in _defined_skips(Outline(text, language), language)
    }
    return {old for old, names in gained.items() if names & skips}


def _names(test: SourceTest) -> frozenset[str]:
    return test.labels.union(test.body.split())


def _imported(path: str, text: str) -> Iterator[str]:
    if language := language_of(path):
        for package, names in re.findall(language.imports, text, re.MULTILINE):
            for name in ("", *re.findall(r"[\w.]+", names)):
                module = f"{package}.{name}".replace(".", "/").strip("/")
                for folder, form in product(parents(path), language.module_paths):
                    yield posixpath.normpath(f"{folder}/{form.format(module)}")


def _defined_skips(outline: Outline, language: Language) -> Iterator[str]:
    yield from re.findall(language.skip_alias, outline.shape, re.MULTILINE)
    blocks = list(outline.top.inner)
    for block in blocks:
        blocks += block.inner
        own = "".join(outline.shape[start:end] for start, end in block.own_spans())
        is_test = re.search(language.test, outline.shape[block.head : block.body])
        if not is_test and re.search(language.skip_maker, own):
            yield block.name
