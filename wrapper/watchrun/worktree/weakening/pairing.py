"""Which test of now is which test of the launch, wherever it has moved."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from watchrun.worktree.weakening.cases import SourceTest

# The surest likeness comes first, and each test is paired once. An empty key pairs nothing.
_LIKENESSES: tuple[Callable[[SourceTest], Hashable], ...] = (
    lambda test: (test.path, test.groups, test.name, test.body),
    lambda test: (test.path, test.groups, test.name),
    lambda test: (test.name, test.body),
    lambda test: test.body,
    lambda test: (test.groups, test.name),
    lambda test: test.name,
    lambda test: test.assertions,
)


def successors(old: list[SourceTest], new: list[SourceTest]) -> dict[SourceTest, SourceTest]:
    pairs: dict[SourceTest, SourceTest] = {}
    for likeness in _LIKENESSES:
        taken = set(pairs.values())
        free: dict[Hashable, deque[SourceTest]] = defaultdict(deque)
        for test in new:
            if test not in taken and (key := likeness(test)):
                free[key].append(test)
        for test in old:
            if test not in pairs and (alike := free.get(likeness(test))):
                pairs[test] = alike.popleft()
    return pairs
