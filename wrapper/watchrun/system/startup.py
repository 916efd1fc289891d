"""Shortening the imports that a run's processes start with."""

import contextlib
import gc
import importlib
import sys
from collections.abc import Callable, Iterator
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


def import_pyte() -> None:
    """With wcwidth put off until it is called: it is slow to load, and ASCII needs none of it."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("wcwidth", stand_in := _Deferred("wcwidth"))
    importlib.import_module("pyte")
    if modules["wcwidth"] is stand_in:
        del modules["wcwidth"]


class _Deferred:
    """Stands in for a module of functions, and loads it when one is called."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *args: getattr(importlib.import_module(self._module), name)(*args)
