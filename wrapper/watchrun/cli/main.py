"""The `watchrun` command's entry point. It imports nothing until the module path is safe."""

import os
import sys


def main() -> None:
    # PYTHONPATH and the current folder are the worker's, and may hold a `select.py` of its own.
    # They go behind the standard library and the installed packages.
    library = os.path.dirname(os.__file__)
    first = sys.path.index(library) if library in sys.path else 0
    sys.path[:] = sys.path[first:] + sys.path[:first]

    from watchrun.cli.dispatch import dispatch

    dispatch(sys.argv[1:])
