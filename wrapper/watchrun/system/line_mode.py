"""Whether another process's terminal hands over whole lines, or each key as it comes."""

import os
import subprocess
import termios
from typing import NamedTuple

from watchrun.system import terminal
from watchrun.system.debug import suppress
from watchrun.system.platform import PLATFORM

LONGEST_LINE = 4095 if PLATFORM.has_linux_calls else 1023  # bytes; the kernel drops the rest


def terminal_of(pid: int) -> str:
    """Empty if it is not known. psutil knows only the terminals that existed at its first call."""
    with suppress(OSError):
        if PLATFORM.has_proc:
            device = os.readlink(f"/proc/{pid}/fd/0")
        else:
            listed = subprocess.run(["ps", "-o", "tty=", "-p", str(pid)], capture_output=True)
            device = f"/dev/{os.fsdecode(listed.stdout).strip()}"
        return device if device.startswith(("/dev/pts/", "/dev/tty")) else ""
    return ""


class Reading(NamedTuple):
    """`is_bare` means that no line editor has the terminal: each of those takes Enter as it is."""

    by_line: bool = False
    echoes: bool = False
    is_bare: bool = False


def reading_of(device: str) -> Reading:
    """All false if the terminal cannot be asked."""
    with suppress(OSError), terminal.opened(device) as fd:
        if (modes := terminal.modes(fd)) is not None:
            is_bare = bool(modes[0] & termios.ICRNL)
            return Reading(terminal.canonical(modes), terminal.echoes(modes), is_bare)
    return Reading()


def in_line_mode(device: str) -> bool:
    return reading_of(device).by_line


def is_given_back(device: str) -> bool:
    """Whether a program that read single keys has let go of the terminal, or its run has ended."""
    return in_line_mode(device) or (bool(device) and not os.path.exists(device))
