"""Starting watchrun's own Python processes."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """For the imports of a process that is just starting."""
    gc.disable()  # importing makes many objects and no garbage
    yield
    gc.freeze()  # so that a forked child's collector never dirties the pages that it shares
    gc.enable()


def import_msgspec() -> None:
    """Without typing_extensions, which it takes if it is there, and which is a tenth of a launch.

    Python 3.11 has all of it that we use. None in `sys.modules` makes an import fail.
    """
    modules: dict[str, object] = sys.modules  # type: ignore[assignment]
    modules.setdefault("typing_extensions", None)
    import msgspec  # noqa: F401

    if modules["typing_extensions"] is None:
        del modules["typing_extensions"]


def own_module(name: str) -> list[str]:
    """The command that runs one of our modules, out of reach of the worker's folder and settings.

    PYTHONPATH is ignored, unless it is how watchrun or its libraries were found.
    """
    import msgspec

    given = {os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    packages = (*sys.modules["watchrun"].__path__, *msgspec.__path__)
    needed = "PYTHONPATH" in os.environ and any(os.path.dirname(p) in given for p in packages)
    return [sys.executable, "-P" if needed else "-PE", "-X", "utf8", "-m", name]
