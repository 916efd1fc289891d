"""Waiting for descriptors, however high their numbers are."""

import select
import selectors
from collections.abc import Sequence
from typing import Any


def wait(
    reading: Sequence[Any], writing: Sequence[Any] = (), timeout: float | None = None
) -> tuple[list[Any], list[Any]]:
    """Those that can be read, and those that can be written: descriptors, or objects with one.

    `select` comes first, as it is the one call that takes every terminal on macOS. It stops at
    descriptor 1023, and those that watchrun inherits can push its own past that.
    """
    try:
        return select.select(reading, writing, (), timeout)[:2]
    except ValueError:
        return _by_selector(reading, writing, timeout)


def readable(source: Any, timeout: float | None = None) -> bool:
    return bool(wait([source], (), timeout)[0])


def writable(sink: Any, timeout: float | None = None) -> bool:
    return bool(wait((), [sink], timeout)[1])


def _by_selector(
    reading: Sequence[Any], writing: Sequence[Any], timeout: float | None
) -> tuple[list[Any], list[Any]]:
    watched = dict.fromkeys(reading, selectors.EVENT_READ)
    for each in writing:
        watched[each] = watched.get(each, 0) | selectors.EVENT_WRITE
    found = []
    with selectors.DefaultSelector() as selector:
        for each, events in watched.items():
            try:
                selector.register(each, events)
            except OSError:  # a file or /dev/null, which is always ready
                found.append((each, events))
        found += [(key.fileobj, events) for key, events in selector.select(0 if found else timeout)]
    return (
        [each for each, events in found if events & selectors.EVENT_READ],
        [each for each, events in found if events & selectors.EVENT_WRITE],
    )
