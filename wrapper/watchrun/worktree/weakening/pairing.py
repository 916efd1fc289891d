"""Which test of now is which test of the launch, wherever it has moved."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from itertools import pairwise

from watchrun.worktree.weakening.cases import SourceTest

MAX_COMPARED, MAX_WORDS, SAME_BODY, SAME_NAME = 200, 1000, 0.7, 0.5
# The surest likeness comes first, and each test is paired once. An empty key pairs nothing.
_LIKENESSES: tuple[Callable[[SourceTest], Hashable], ...] = (
    lambda test: (test.path, test.groups, test.name, test.body),
    lambda test: (test.path, test.groups, test.name),
    lambda test: (test.name, test.body),
    lambda test: test.body,
    lambda test: (test.groups, test.name),
    lambda test: test.name,
    lambda test: test.skeleton,
)
Pairs = dict[SourceTest, SourceTest]


def successors(old: list[SourceTest], new: list[SourceTest]) -> Pairs:
    pairs: Pairs = {}
    for likeness in _LIKENESSES:
        free: dict[Hashable, deque[SourceTest]] = defaultdict(deque)
        for test in _unpaired(new, pairs):
            if key := likeness(test):
                free[key].append(test)
        for test in old:
            if test not in pairs and (alike := free.get(likeness(test))):
                pairs[test] = alike.popleft()
    lost = [test for test in old if test not in pairs]
    return pairs | _renamed_and_edited(lost[:MAX_COMPARED], _unpaired(new, pairs)[:MAX_COMPARED])


def _unpaired(new: list[SourceTest], pairs: Pairs) -> list[SourceTest]:
    taken = set(pairs.values())
    return [test for test in new if test not in taken]


def _renamed_and_edited(lost: list[SourceTest], fresh: list[SourceTest]) -> Pairs:
    """Pair the tests whose names and bodies have both changed.

    Neighbouring tests share most of their set-up, so a similar body also needs a similar name,
    unless it contains the whole of the old body.
    """
    pairs: Pairs = {}
    free = {test: _traits(test) for test in fresh}
    for test in lost:
        name, body = _traits(test)
        scores = {
            other: _overlap(body, its_body)
            for other, (its_name, its_body) in free.items()
            if (body and body <= its_body)
            or (_overlap(name, its_name) >= SAME_NAME and _overlap(body, its_body) >= SAME_BODY)
        }
        if scores:
            pairs[test] = max(scores, key=scores.__getitem__)
            del free[pairs[test]]
    return pairs


def _traits(test: SourceTest) -> tuple[set[str], set[str]]:
    name = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|\d+", test.name[:MAX_WORDS])}
    words = test.body.split(" ", MAX_WORDS)
    return name - {"test", "should"}, set(map(" ".join, pairwise(words)))


def _overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
