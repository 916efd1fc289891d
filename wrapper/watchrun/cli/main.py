"""The `watchrun` command: a launch if its options end in `--`, and otherwise a subcommand."""

import contextlib
import os
import signal
import sys
from typing import NoReturn

from watchrun.core.errors import UserError
from watchrun.core.exits import OWN_FAILURE
from watchrun.core.text import printable
from watchrun.system.startup import quick_imports


def main() -> NoReturn:
    words = sys.argv[1:]
    try:
        if "--" in words and words[0].startswith("-"):
            split = words.index("--")
            if not {"-h", "--help", "--version"} & set(words[:split]):
                with quick_imports():
                    from watchrun.cli.launch import launch
                launch(words[:split], tuple(words[split + 1 :]))
            words = words[:split]
        from watchrun.cli.commands import run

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
    sys.exit(status)


def _complain(what: object) -> None:
    with contextlib.suppress(OSError):
        os.write(2, f"watchrun: {printable(str(what))}\n".encode())
