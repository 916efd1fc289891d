"""A command line is a launch if its options end in `--`, and otherwise a subcommand."""

import os
import signal
import sys
from typing import NoReturn

from watchrun.core.errors import UserError
from watchrun.core.exits import OWN_FAILURE
from watchrun.core.words.text import printable
from watchrun.system import locales
from watchrun.system.debug import suppress
from watchrun.system.startup import import_libraries, quick_imports

_LOOK_AT_RUNS = ("status", "why", "report", "top", "dashboard")


def dispatch(words: list[str]) -> NoReturn:
    try:
        locales.ensure_utf8()
        if len(words) > 1:  # as every launch has
            _hide_secrets(words)
        if "--" in words and words[0].startswith("-"):
            split = words.index("--")
            if not {"-h", "--help", "--version"} & set(words[:split]):
                with quick_imports():
                    from watchrun.cli.launch import launch
                launch(words[:split], tuple(words[split + 1 :]))
            words = words[:split]
        from watchrun.cli.commands import run

        locales.set_up_output()
        if words and words[0] in _LOOK_AT_RUNS:
            from watchrun.cli.resending import resend_if_due

            resend_if_due()
        status = run(words)
        sys.stdout.flush()
    except UserError as error:
        _complain(error)
        status = getattr(error, "status", OWN_FAILURE)
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        _complain(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        )
        os._exit(OWN_FAILURE)  # an ordinary exit would try to flush the same output again
    except MemoryError:
        _complain("out of memory; is there a limit on it (ulimit -v)?")
        os._exit(OWN_FAILURE)
    sys.exit(status)


def _hide_secrets(words: list[str]) -> None:
    """Any user can read a command line. The processes that this one forks inherit the title."""
    with quick_imports():
        import_libraries()
        from watchrun.cli.options import without_secrets

    if (shown := without_secrets(words)) != words:
        from watchrun.system.title import set_title

        set_title(printable(" ".join(["watchrun", *shown])), "watchrun")


def _complain(what: object) -> None:
    with suppress(OSError):
        os.write(2, f"watchrun: {printable(str(what))}\n".encode())
