"""This platform's inspector."""

import functools
import importlib
from collections.abc import Callable

from watchrun.system.inspection.arguments import Ancestor, no_ancestor
from watchrun.system.inspection.look import Inspector
from watchrun.system.platform import PLATFORM


def inspector(
    keeper: int, marker: str, terminal: str, ancestor: Ancestor = no_ancestor
) -> Inspector:
    module = importlib.import_module(f"{__package__}.{PLATFORM.inspector}")
    chosen: Inspector = module.inspector(keeper, marker, terminal, ancestor)
    return chosen


@functools.cache
def footprints() -> Callable[[int], int] | None:
    """Gives the memory that the system charges to a pid, where it keeps such an account."""
    if not PLATFORM.has_footprints:
        return None
    module = importlib.import_module(f"{__package__}.{PLATFORM.inspector}")
    reader: Callable[[int], int] = module.footprints()
    return reader
