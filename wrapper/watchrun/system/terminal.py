"""Terminal devices: their size, their modes, and who is in the foreground."""

import contextlib
import fcntl
import os
import struct
import termios
from collections.abc import Iterator
from typing import Any

from watchrun.system.debug import suppress

Modes = list[Any]
_IFLAG, _OFLAG, _CFLAG, _LFLAG, _CC = 0, 1, 2, 3, 6
# These two are states, not settings: macOS's kernel sets and clears them by itself.
_TRANSIENT = getattr(termios, "PENDIN", 0) | getattr(termios, "FLUSHO", 0)
_QUEUE_SIZE = 4095


@contextlib.contextmanager
def opened(device: str) -> Iterator[int]:
    fd = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        yield fd
    finally:
        os.close(fd)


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
        found = termios.tcgetattr(fd)
    except termios.error:
        return None
    found[_LFLAG] &= ~_TRANSIENT
    return found


def set_modes(fd: int, wanted: Modes) -> None:
    with suppress(termios.error):
        termios.tcsetattr(fd, termios.TCSANOW, wanted)


def _copy(found: Modes) -> Modes:
    return [*found[:_CC], list(found[_CC])]


def raw(cooked: Modes, verbatim: bool = False) -> Modes:
    """Every key passes, flow control too. Output gains returns, unless it is `verbatim`."""
    result = _copy(cooked)
    result[_IFLAG] &= ~(
        termios.BRKINT | termios.ICRNL | termios.IGNCR | termios.INLCR | termios.ISTRIP
        | termios.IXON | termios.PARMRK
    )  # fmt: skip
    result[_OFLAG] &= termios.ONLCR if verbatim else termios.ONLCR | termios.OPOST
    result[_LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
    result[_CC][termios.VMIN], result[_CC][termios.VTIME] = 1, 0
    return result


def same_input(one: Modes | None, other: Modes) -> bool:
    return one is not None and (one[_IFLAG], one[_LFLAG]) == (other[_IFLAG], other[_LFLAG])


def is_borrowed(found: Modes) -> bool:
    """As another run leaves it while it has the keyboard. `stty raw` also turns output raw."""
    return same_input(found, raw(found)) and adds_returns(found)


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


def foreground(fd: int) -> int:
    """The process group that its keys would signal, or 0."""
    with suppress(OSError):
        return os.tcgetpgrp(fd)
    return 0


def in_foreground(fd: int) -> bool:
    try:
        return os.tcgetpgrp(fd) == os.getpgrp()
    except OSError:  # not our controlling terminal, so job control does not apply
        return True


def can_push_input() -> bool:
    """Since 6.2, Linux can be set to let only root do so, and most distributions are."""
    with contextlib.suppress(OSError), open("/proc/sys/dev/tty/legacy_tiocsti") as setting:
        return setting.read(1) == "1" or os.geteuid() == 0
    return True


def take_input(fd: int) -> bytes:
    """All that has been typed and not read, an unfinished line included."""
    if not (before := modes(fd)):
        return b""
    at_once = _copy(before)
    at_once[_LFLAG] &= ~termios.ICANON
    at_once[_CC][termios.VMIN] = at_once[_CC][termios.VTIME] = 0
    set_modes(fd, at_once)
    keys = b""
    with suppress(OSError):
        keys = os.read(fd, _QUEUE_SIZE)
    set_modes(fd, before)
    # Linux keeps a Ctrl-D that waits in line mode as a NUL.
    return keys.replace(b"\0", key(before, termios.VEOF)) if canonical(before) else keys


def push_input(fd: int, keys: bytes) -> None:
    """As if typed, but with no second echo."""
    if not (before := modes(fd)):
        return
    silent = _copy(before)
    silent[_LFLAG] &= ~termios.ECHO
    set_modes(fd, silent)
    with suppress(OSError):
        for byte in keys[:_QUEUE_SIZE]:
            fcntl.ioctl(fd, termios.TIOCSTI, bytes([byte]))
    set_modes(fd, before)
