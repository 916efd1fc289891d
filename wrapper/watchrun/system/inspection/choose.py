"""This platform's inspector."""

import importlib

from watchrun.system.inspection.arguments import Ancestor, no_ancestor
from watchrun.system.inspection.look import Inspector
from watchrun.system.platform import PLATFORM


def inspector(
    keeper: int, marker: str, terminal: str, ancestor: Ancestor = no_ancestor
) -> Inspector:
    module = importlib.import_module(f"{__package__}.{PLATFORM.inspector}")
    chosen: Inspector = module.inspector(keeper, marker, terminal, ancestor)
    return chosen
