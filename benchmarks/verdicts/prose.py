"""Endless text that does not repeat, for workers and mocks with something new to say."""

import random
from collections.abc import Iterator

_SUBJECTS = "parser scheduler cache importer router ledger indexer renderer tokenizer gateway"
_VERBS = "validates rewrites skips merges buffers rejects sorts exports signs compresses"
_KINDS = "stale nested empty signed partial remote duplicate optional legacy hidden"
_OBJECTS = "headers invoices tokens branches locales cursors fixtures quotas sessions manifests"
_ENDINGS = "at_start-up on_demand before_saving in_batches twice when_idle per_tenant lazily"


def sentences() -> Iterator[str]:
    choose = random.Random(7).choice
    while True:
        words = (choose(part.split()) for part in (_SUBJECTS, _VERBS, _KINDS, _OBJECTS, _ENDINGS))
        yield f"The {' '.join(words)}.".replace("_", " ")


def names() -> Iterator[str]:
    """A thousand different identifiers."""
    every = [
        f"{subject}_{kind}_{thing}"
        for subject in _SUBJECTS.split()
        for kind in _KINDS.split()
        for thing in _OBJECTS.split()
    ]
    random.Random(7).shuffle(every)
    return iter(every)
