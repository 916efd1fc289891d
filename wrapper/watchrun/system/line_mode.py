"""Whether another process's terminal hands over whole lines, or each key as it comes."""

import os
import subprocess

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


def in_line_mode(device: str) -> bool:
    """False too if the terminal cannot be asked."""
    with suppress(OSError):
        fd = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            modes = terminal.modes(fd)
        finally:
            os.close(fd)
        return modes is not None and terminal.canonical(modes)
    return False
