"""Terminal devices: their size, their modes, and who is in the foreground."""

import contextlib
import fcntl
import os
import struct
import termios
from typing import Any

Modes = list[Any]
_IFLAG, _OFLAG, _CFLAG, _LFLAG, _CC = 0, 1, 2, 3, 6


def window(fd: int) -> bytes:
    """Rows, columns and pixels, as the kernel packs them."""
    return fcntl.ioctl(fd, termios.TIOCGWINSZ, bytes(8))


def set_window(fd: int, packed: bytes) -> None:
    fcntl.ioctl(fd, termios.TIOCSWINSZ, packed)


def pack_window(rows: int, columns: int) -> bytes:
    return struct.pack("HHHH", rows, columns, 0, 0)


def unpack_window(packed: bytes) -> tuple[int, int]:
    rows, columns = struct.unpack_from("HH", packed)
    return rows, columns


def modes(fd: int) -> Modes | None:
    """None once the terminal has hung up."""
    try:
        return termios.tcgetattr(fd)
    except termios.error:
        return None


def set_modes(fd: int, wanted: Modes) -> None:
    with contextlib.suppress(termios.error):
        termios.tcsetattr(fd, termios.TCSANOW, wanted)


def raw(cooked: Modes) -> Modes:
    """Every byte passes, both ways. Flow control too is left to the inner terminal."""
    result: Modes = [*cooked[:_CC], list(cooked[_CC])]
    result[_IFLAG] &= ~(
        termios.BRKINT | termios.ICRNL | termios.IGNCR | termios.INLCR | termios.ISTRIP
        | termios.IXON | termios.PARMRK
    )  # fmt: skip
    result[_OFLAG] &= ~termios.OPOST
    result[_LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
    result[_CC][termios.VMIN], result[_CC][termios.VTIME] = 1, 0
    return result


def canonical(found: Modes) -> bool:
    return bool(found[_LFLAG] & termios.ICANON)


def echoes(found: Modes) -> bool:
    return bool(found[_LFLAG] & termios.ECHO)


def line_by_line(found: Modes | None) -> bool:
    """As a shell leaves it: no program has asked for single keys or for a password."""
    return found is not None and canonical(found) and echoes(found)


def adds_returns(found: Modes) -> bool:
    return bool(found[_OFLAG] & termios.OPOST and found[_OFLAG] & termios.ONLCR)


def key(found: Modes, which: int) -> bytes:
    """The byte for `termios.VINTR` and the like; empty if it is disabled."""
    byte = found[_CC][which]
    return byte if isinstance(byte, bytes) and byte not in (b"\0", b"\xff") else b""


def sends_signals(found: Modes) -> bool:
    return bool(found[_LFLAG] & termios.ISIG)


def in_foreground(fd: int) -> bool:
    try:
        return os.tcgetpgrp(fd) == os.getpgrp()
    except OSError:  # not our controlling terminal, so job control does not apply
        return True


def give_up_control(fd: int) -> None:
    """Leave the controlling terminal, so that /dev/tty fails here as it would have outside."""
    with contextlib.suppress(OSError):  # macOS does not let a session leader do so
        fcntl.ioctl(fd, termios.TIOCNOTTY)
