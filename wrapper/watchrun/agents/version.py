"""Asking an agent for its version. One that does not know a flag of ours would refuse to start."""

import contextlib
import os
import re
import signal
import subprocess

from watchrun.agents.description import Version, Words
from watchrun.system import debug

PATIENCE = 60.0  # `npx --yes` may have to fetch the package first
# With no terminal to ask at, npx would otherwise install a missing package without consent.
_NO_INSTALL = {"npm_config_yes": "false"}


def ask(program: Words, version: Version) -> str:
    """Empty if it gives none."""
    try:
        process = subprocess.Popen(
            (*program, *version.args), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, env=_NO_INSTALL | os.environ, start_new_session=True,
        )  # fmt: skip
    except OSError as error:
        debug.swallowed(error)
        return ""
    with process:
        try:
            output = process.communicate(timeout=PATIENCE)[0]
        except subprocess.TimeoutExpired:
            return ""
        finally:
            if process.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    found = re.search(version.pattern, output.decode(errors="replace"))
    return found[1] or "" if found and process.returncode == 0 else ""


def is_known(found: str, version: Version) -> bool:
    if not (numbers := _numbers(found)) or numbers < _numbers(version.since):
        return False
    return not version.before or numbers < _numbers(version.before)


def _numbers(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", text)]
