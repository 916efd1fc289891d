"""Starting watchrun's own Python processes."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from types import ModuleType

# Python 3.11 has all the typing that we use; we make no archives, and no UUIDs from the time.
_OPTIONAL = ("typing_extensions", "bz2", "lzma", "_uuid")
_RARELY_USED = ("linecache", "textwrap", "tokenize", "msgspec.inspect")
_WRAPPING = ("wcwidth.textwrap", "wcwidth.linebreak", "wcwidth.table_linebreak")


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """For the imports of a process that is just starting."""
    gc.disable()  # importing makes many objects and no garbage
    yield
    gc.freeze()  # so that a forked child's collector never dirties the pages that it shares
    gc.enable()


def import_libraries() -> None:
    """Without what they import and a launch never calls, which is a sixth of its time.

    None in `sys.modules` makes an import fail. Afterwards all of it can be imported as usual.
    """
    stand_ins = dict.fromkeys(_OPTIONAL) | {name: _on_first_use(name) for name in _RARELY_USED}
    modules: dict[str, object] = sys.modules  # type: ignore[assignment]
    modules.update({name: each for name, each in stand_ins.items() if name not in modules})
    for name in ("msgspec", "shutil", "traceback"):
        __import__(name)
    for name, each in stand_ins.items():
        if modules.setdefault(name, each) is each:
            del modules[name]


def _on_first_use(name: str) -> ModuleType:
    def attribute(wanted: str) -> object:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        __import__(name)
        return getattr(sys.modules[name], wanted)

    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = attribute
    return stand_in


def import_emulator() -> None:
    """For a supervisor. wcwidth is left until some text is not ASCII.

    It then loads without its text wrapping, which brings in OpenSSL and would cost 6 MB.
    """
    if "wcwidth" in sys.modules:
        return
    for name in _WRAPPING:
        stand_in = sys.modules[name] = ModuleType(name)
        vars(stand_in)["__getattr__"] = _nothing
    sys.modules["wcwidth"] = ModuleType("wcwidth")
    vars(sys.modules["wcwidth"])["wcwidth"] = lambda text: __import__("wcwidth").wcwidth(text)
    __import__("pyte")
    del sys.modules["wcwidth"]


def _nothing(name: str) -> None:
    if name.startswith("__"):
        raise AttributeError(name)


def own_module(name: str) -> list[str]:
    """The command that runs one of our modules, out of reach of the worker's folder and settings.

    PYTHONPATH is ignored, unless it is how watchrun or its libraries were found.
    """
    import msgspec

    given = {os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    packages = (*sys.modules["watchrun"].__path__, *msgspec.__path__)
    needed = "PYTHONPATH" in os.environ and any(os.path.dirname(p) in given for p in packages)
    return [sys.executable, "-P" if needed else "-PE", "-X", "utf8", "-m", name]
