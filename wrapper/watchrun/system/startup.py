"""Shortening the imports that a run's processes start with."""

import contextlib
import gc
import importlib
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """For the imports of a process that is just starting."""
    gc.disable()  # importing makes many objects and no garbage
    _import_without("msgspec", optional="typing_extensions")
    yield
    gc.freeze()  # and so a forked child's collector never dirties the pages it shares
    gc.enable()


def _import_without(name: str, optional: str) -> None:
    """msgspec takes typing_extensions if it is there, though Python 3.11 has all that we use."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault(optional, None)
    importlib.import_module(name)
    if modules[optional] is None:
        del modules[optional]
