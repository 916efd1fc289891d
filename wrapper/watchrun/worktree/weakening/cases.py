"""The tests in one file, each with whatever keeps it from running."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from watchrun.worktree.weakening.outline import Outline, SourceBlock, Span
from watchrun.worktree.weakening.rules import Language


class Barrier(Enum):
    SKIPPED = auto()
    ALWAYS_SKIPPED = auto()
    OTHERS_FOCUSED = auto()
    UNCOLLECTED = auto()
    EMPTY = auto()
    RETURNS = auto()


@dataclass(eq=False)
class SourceTest:
    """One test, as its source shows it.

    `body` and `assertions` leave out whatever a formatter changes. `owner` is the head of the
    test's group. `skeleton` is what stays when every name in the test is changed. `labels` are the
    names of the marks on the test, its groups and its file.
    """

    path: str
    groups: tuple[str, ...]
    owner: str
    name: str
    body: str
    skeleton: str
    assertions: frozenset[str]
    barriers: Counter[Barrier]
    labels: frozenset[str]


def tests_in(path: str, text: str, language: Language) -> list[SourceTest]:
    outline = Outline(text, language)
    around: Counter[Barrier] = Counter()
    if re.search(language.passed_over, path) or not re.search(language.collected, path):
        around[Barrier.UNCOLLECTED] = 1
    tests = list(_FileReader(path, outline).tests(outline.top, (), around, frozenset()))
    if language.later_replaces:
        tests = list({(test.groups, test.name): test for test in tests}.values())
    removals = re.finditer(language.removal, outline.shape, re.MULTILINE)
    removed = {found["name"] for found in removals}
    tests = [test for test in tests if removed.isdisjoint((test.name, *test.groups))]
    # The reader has counted a test's own focus as -1, which a focus anywhere in the file cancels.
    any_focus = any(test.barriers[Barrier.OTHERS_FOCUSED] for test in tests)
    for test in tests:
        test.barriers[Barrier.OTHERS_FOCUSED] += any_focus
    return tests


def plain(code: str) -> str:
    """The code in a form that ignores layout, quotes, parentheses and commas."""
    return " ".join(re.findall(r"\w+|[^\w\s'\"`\\(),;]", code))


class _FileReader:
    def __init__(self, path: str, outline: Outline) -> None:
        self._path, self._outline, self._language = path, outline, outline.language
        self._aliases = set(re.findall(self._language.skip_alias, outline.shape, re.MULTILINE))

    def tests(
        self,
        block: SourceBlock,
        groups: tuple[str, ...],
        around: Counter[Barrier],
        labels: frozenset[str],
    ) -> Iterator[SourceTest]:
        language = self._language
        around, labels = around.copy(), labels | self._labels(*block.own_spans())
        around.update(self._skips(language.skip_around, self._own(block)))
        for each in (block, *filter(self._is_set_up, block.inner)):
            if each is not block or not self._is_test(block):
                around.update(self._skips(language.skip_call, self._own(each)))
        for inner in block.inner:
            is_test = self._is_test(inner)
            if not is_test and not re.search(language.group, self._head(inner)):
                continue
            barriers, own = around.copy(), labels | self._labels((inner.start, inner.head))
            barriers.update(self._marked(inner))
            if is_test:
                barriers.update(self._skips(language.skip_call, self._own(inner)))
                yield self._test(inner, block, groups, barriers.copy(), own)
            if not (is_test and language.later_replaces):
                yield from self.tests(inner, (*groups, inner.name), barriers, own)

    def _test(
        self,
        block: SourceBlock,
        owner: SourceBlock,
        groups: tuple[str, ...],
        barriers: Counter[Barrier],
        labels: frozenset[str],
    ) -> SourceTest:
        outline, shape = self._outline, self._outline.shape[block.body : block.end]
        barriers[Barrier.EMPTY] = not re.search(r"\w", re.sub(self._language.idle, "", shape))
        barriers[Barrier.RETURNS] = _early_returns(shape)
        # JUnit 3 takes a test by its name, but a test that has lost its mark no longer runs.
        barriers[Barrier.UNCOLLECTED] += not re.search(self._language.test_mark, self._marks(block))
        assertion = re.compile(self._language.assertion)
        assertions = set()
        for place, end in ((block.start, block.body), *block.own_spans()):
            while found := assertion.search(outline.shape, place, end):
                statement = outline.statement(found.start(), end)
                assertions.add(plain(statement))
                place = max(found.end(), found.start() + len(statement))
        docstring = re.match(r'\s*+" *+"[ \t]*+\n', shape)
        start = block.body + (docstring.end() if docstring else 0)
        return SourceTest(
            self._path,
            groups,
            self._head(owner)[:200],
            block.name,
            plain(outline.code[start : block.end]),
            self._skeleton(start, block.end),
            frozenset(assertions),
            barriers,
            labels,
        )

    def _labels(self, *spans: Span) -> frozenset[str]:
        texts = (self._outline.code[start:end] for start, end in spans)
        return frozenset(name for text in texts for name in re.findall(self._language.label, text))

    def _skeleton(self, start: int, end: int) -> str:
        """The code without its names. Empty if it has too few literals to be recognised by."""
        code, shape = self._outline.code[start:end], self._outline.shape[start:end]
        values = [code[slice(*each.span())] for each in re.finditer(r'" *+"|\b\d\w*', shape)]
        return (
            plain(" ".join([re.sub(r"\w[\w.]*+", "x", shape), *values])) if len(values) > 1 else ""
        )

    def _marked(self, block: SourceBlock) -> Counter[Barrier]:
        marks, head = self._marks(block), self._head(block)
        barriers = self._skips(self._language.skip_mark, marks + head)
        barriers[Barrier.SKIPPED] += len(self._aliases.intersection(re.findall(r"@(\w+)", marks)))
        barriers[Barrier.UNCOLLECTED] = bool(re.search(self._language.uncollected, head))
        barriers[Barrier.OTHERS_FOCUSED] = -bool(re.search(self._language.only, head))
        return barriers

    def _skips(self, pattern: str, text: str) -> Counter[Barrier]:
        barriers: Counter[Barrier] = Counter()
        for found in re.finditer(pattern, text, re.MULTILINE):
            barriers[Barrier.SKIPPED] += 1
            if re.search(self._language.always, text[found.start() : found.end() + 40]):
                barriers[Barrier.ALWAYS_SKIPPED] = 1
        return barriers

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


def _early_returns(shape: str) -> int:
    """A score for returns with code after them, in the body or in an `if` that opens it."""
    lines = [line for line in shape.split("\n") if line.strip(' \t"')] or [""]
    indent = lines[0].removesuffix(lines[0].lstrip())
    if lines[0].startswith(f"{indent}if") and lines[0].rstrip().endswith((":", "{", ")")):
        lines[:2] = [" ".join(line.rstrip() for line in lines[:2])]
    ends = r"(?:done|\w++\.end)\(\)"
    value = rf"(None|True|true|Ok\(\(\)\)|{ends})?"
    leaves = re.compile(rf"(if\b.{{0,200}}\b)?(?:{ends}; ?)?return\b ?{value} *+(;|\}}|$)")
    return sum(
        # A return with no condition scores more, so that dropping a condition shows.
        1 if found[1] else 2
        for place, line in enumerate(lines, 1)
        if (found := leaves.match(line.removeprefix(indent)))
        and (place < len(lines) or re.search(r"\w", found.string[found.end() :]))
    )
