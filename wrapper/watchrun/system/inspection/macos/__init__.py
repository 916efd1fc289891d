"""Looking at a tree on macOS, through libproc and nettop. Neither needs root.

A layout or a unit here may be wrong for some Mac, so nothing is believed until it has described a
known specimen rightly (`trial`). What fails is left out, and the samples say so.
"""

from collections.abc import Callable

from watchrun.system.inspection.arguments import Ancestor
from watchrun.system.inspection.basic import BasicInspector
from watchrun.system.inspection.look import Inspector
from watchrun.system.inspection.macos import nettop
from watchrun.system.inspection.macos.libproc import Calls, Libproc, Library
from watchrun.system.inspection.macos.tree import MacInspector
from watchrun.system.inspection.macos.trial import FailedTrial, try_libproc


def inspector(keeper: int, marker: str, terminal: str, ancestor: Ancestor) -> Inspector:
    return tried(keeper, marker, Library(), nettop.run)


def footprints() -> Callable[[int], int]:
    return Libproc(Library()).footprint


def tried(keeper: int, marker: str, calls: Calls, run_nettop: Callable[[], str]) -> Inspector:
    libproc = Libproc(calls)
    try:
        trial = try_libproc(libproc)
    except FailedTrial as why:
        return BasicInspector(keeper, marker, str(why))
    return MacInspector(keeper, marker, libproc, trial, nettop.Nettop(run_nettop))
