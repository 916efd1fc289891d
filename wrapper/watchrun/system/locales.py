"""Working in UTF-8 whatever the locale is. The worker's locale is left as it was."""

import io
import os
import sys


def ensure_utf8() -> None:
    """Python fixes the encoding of paths and arguments as it starts, so it may have to restart."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def set_up_output() -> None:
    """Programs get UTF-8, and so does a terminal unless its locale names another encoding."""
    import codecs
    import locale

    named = codecs.lookup(locale.getencoding()).name
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            legacy = named != "ascii" and stream.isatty()
            stream.reconfigure(encoding=named if legacy else "utf-8", errors="replace")


def as_typed(word: str) -> str:
    """An argument that is not UTF-8, read in the locale's encoding."""
    import locale

    try:
        return os.fsencode(word).decode()
    except UnicodeError:
        return os.fsencode(word).decode(locale.getencoding(), "surrogateescape")
