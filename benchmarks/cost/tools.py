"""The contenders, each set to record to a file where it can."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

WATCHRUN = str(Path(sys.executable).with_name("watchrun"))
RIVALS = {"script": "--version", "tmux": "-V", "asciinema": "--version"}
BARE = "no prefix"


def installed() -> list[str]:
    return ["watchrun", *filter(shutil.which, RIVALS)]


def version(tool: str) -> str:
    argv = [WATCHRUN, "--version"] if tool == "watchrun" else [tool, RIVALS[tool]]
    return subprocess.run(argv, capture_output=True, text=True).stdout.strip()


def prefixed(tool: str, command: Sequence[str], file: str, flags: Sequence[str] = ()) -> list[str]:
    """`file` is the tool's own: a recording, or a socket. `flags` are watchrun's."""
    shell = f"exec {shlex.join(command)}"
    return {
        BARE: [*command],
        "watchrun": [WATCHRUN, *flags, "--", *command],
        "script": ["script", "--quiet", "--command", shell, file],
        "tmux": ["tmux", "-S", file, "-f", "/dev/null", "new-session", shell],
        "asciinema": ["asciinema", "rec", "--quiet", "--command", shell, file],
    }[tool]
