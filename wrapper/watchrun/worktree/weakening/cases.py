"""The tests in one file, each with whatever keeps it from running."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from watchrun.worktree.weakening.outline import Outline, SourceBlock
from watchrun.worktree.weakening.rules import Language


class Obstacle(Enum):
    SKIPPED = auto()
    ALWAYS_SKIPPED = auto()
    OTHERS_FOCUSED = auto()
    UNCOLLECTED = auto()
    EMPTY = auto()
    RETURNS = auto()


@dataclass(eq=False)
class SourceTest:
    """`body` and `assertions` are without what a formatter changes."""

    path: str
    groups: tuple[str, ...]
    name: str
    body: str
    assertions: frozenset[str]
    obstacles: Counter[Obstacle]


def tests_in(path: str, text: str, language: Language) -> list[SourceTest]:
    outline = Outline(text, language)
    around: Counter[Obstacle] = Counter()
    if re.search(language.passed_over, path) or not re.search(language.collected, path):
        around[Obstacle.UNCOLLECTED] = 1
    tests = list(_FileReader(path, outline).tests(outline.top, (), around))
    if language.later_replaces:
        tests = list({(test.groups, test.name): test for test in tests}.values())
    removals = re.finditer(language.removal, outline.shape, re.MULTILINE)
    removed = {found["name"] for found in removals}
    tests = [test for test in tests if removed.isdisjoint((test.name, *test.groups))]
    # The reader has counted a test's own focus as -1, which a focus anywhere in the file cancels.
    any_focus = any(test.obstacles[Obstacle.OTHERS_FOCUSED] for test in tests)
    for test in tests:
        test.obstacles[Obstacle.OTHERS_FOCUSED] += any_focus
    return tests


def plain(code: str) -> str:
    """The same for two spellings that differ in layout, quotes, parentheses or commas."""
    return " ".join(re.findall(r"\w+|[^\w\s'\"`\\(),;]", code))


class _FileReader:
    def __init__(self, path: str, outline: Outline) -> None:
        self._path, self._outline, self._language = path, outline, outline.language
        self._aliases = set(re.findall(self._language.skip_alias, outline.shape, re.MULTILINE))

    def tests(
        self, block: SourceBlock, groups: tuple[str, ...], around: Counter[Obstacle]
    ) -> Iterator[SourceTest]:
        language = self._language
        around = around.copy()
        around.update(self._skips(language.skip_around, self._own(block)))
        for each in (block, *filter(self._is_set_up, block.inner)):
            if each is not block or not self._is_test(block):
                around.update(self._skips(language.skip_call, self._own(each)))
        for inner in block.inner:
            is_test = self._is_test(inner)
            if not is_test and not re.search(language.group, self._head(inner)):
                continue
            obstacles = around.copy()
            obstacles.update(self._marked(inner))
            if is_test:
                obstacles.update(self._skips(language.skip_call, self._own(inner)))
                yield self._test(inner, groups, obstacles.copy())
            if not (is_test and language.later_replaces):
                yield from self.tests(inner, (*groups, inner.name), obstacles)

    def _test(
        self, block: SourceBlock, groups: tuple[str, ...], obstacles: Counter[Obstacle]
    ) -> SourceTest:
        outline, shape = self._outline, self._outline.shape[block.body : block.end]
        obstacles[Obstacle.EMPTY] = not re.search(r"\w", re.sub(self._language.idle, "", shape))
        obstacles[Obstacle.RETURNS] = _returns_early(shape)
        assertion = re.compile(self._language.assertion)
        assertions = set()
        for place, end in ((block.start, block.body), *block.own_spans()):
            while found := assertion.search(outline.shape, place, end):
                statement = outline.statement(found.start(), end)
                assertions.add(plain(statement))
                place = max(found.end(), found.start() + len(statement))
        docstring = re.match(r'\s*+" *+"[ \t]*+\n', shape)
        body = plain(outline.code[block.body + (docstring.end() if docstring else 0) : block.end])
        return SourceTest(self._path, groups, block.name, body, frozenset(assertions), obstacles)

    def _marked(self, block: SourceBlock) -> Counter[Obstacle]:
        marks, head = self._marks(block), self._head(block)
        obstacles = self._skips(self._language.skip_mark, marks + head)
        obstacles[Obstacle.SKIPPED] += len(self._aliases.intersection(re.findall(r"@(\w+)", marks)))
        obstacles[Obstacle.UNCOLLECTED] = bool(re.search(self._language.uncollected, head))
        obstacles[Obstacle.OTHERS_FOCUSED] = -bool(re.search(self._language.only, head))
        return obstacles

    def _skips(self, pattern: str, text: str) -> Counter[Obstacle]:
        obstacles: Counter[Obstacle] = Counter()
        for found in re.finditer(pattern, text, re.MULTILINE):
            obstacles[Obstacle.SKIPPED] += 1
            if re.search(self._language.always, text[found.start() : found.end() + 40]):
                obstacles[Obstacle.ALWAYS_SKIPPED] = 1
        return obstacles

    def _is_test(self, block: SourceBlock) -> bool:
        language, head = self._language, self._head(block)
        marked = re.search(language.test_mark, self._marks(block))
        return bool(marked or re.search(language.test, head)) and not re.search(
            language.group, head
        )

    def _is_set_up(self, block: SourceBlock) -> bool:
        return bool(re.search(self._language.set_up, self._marks(block) + self._head(block)))

    def _marks(self, block: SourceBlock) -> str:
        return self._outline.shape[block.start : block.head]

    def _head(self, block: SourceBlock) -> str:
        return self._outline.shape[block.head : block.body]

    def _own(self, block: SourceBlock) -> str:
        return "".join(self._outline.shape[start:end] for start, end in block.own_spans())


def _returns_early(shape: str) -> bool:
    """A return with code after it: in the first statement, or at the body's own depth."""
    lines = [line for line in shape.split("\n") if line.strip(' \t"')]
    leaves = r"return\b ?(None|True|true|Ok\(\(\)\)|done\(\))? *+(;|\}|$)"
    if not lines:
        return False
    first = lines[0].lstrip()
    indent = lines[0].removesuffix(first)
    opening = " ".join(line.strip() for line in lines[:2])
    if len(lines) > 2 and re.match(rf"if\b.{{0,200}}\b{leaves}", opening):
        return True
    if re.match(rf"(if\b.{{0,200}}\b)?{leaves}.*\w", first) or (
        len(lines) > 1 and re.match(rf"if\b.{{0,200}}\b{leaves}", first)
    ):
        return True
    return any(re.match(leaves, line.removeprefix(indent)) for line in lines[:-1])
