"""A run's three sockets. They live in its directory, or in /tmp when that path is too long."""

import os
import re
import socket
import stat
from pathlib import Path
from typing import NamedTuple

from watchrun.runs.directory import Run
from watchrun.system import family, paths
from watchrun.system.debug import suppress
from watchrun.system.platform import PLATFORM

CONTROL, ATTACH, NOTIFY = "control", "attach", "notify"
INNER = "inner."  # how the links that inner runs leave there begin
_OWN_FILE = rf"{CONTROL}|{ATTACH}|{NOTIFY}|{re.escape(INNER)}\d+|{family.SEEN}(\.\d+)?"
_SO_TIMESTAMP = 29  # Python has no name for it
QUEUE = 512 << 10  # macOS would keep 4 kB of messages, and refuse the rest
_SHORT_FOLDER = f"{paths.SHORT_TEMP}/watchrun-"


class Listeners(NamedTuple):
    folder: str
    control: socket.socket
    notify: socket.socket
    attach: socket.socket | None


def listen(run: Run, attachable: bool) -> Listeners:
    folder = str(run.path)
    if len(os.fsencode(run.socket(CONTROL))) > paths.SOCKET_PATH_LIMIT:
        folder = _SHORT_FOLDER + os.urandom(8).hex()
        os.mkdir(folder, 0o700)
        os.symlink(folder, run.path / "sockets")

    def bound(name: str, kind: int) -> socket.socket:
        listener = socket.socket(socket.AF_UNIX, kind)
        listener.bind(f"{folder}/{name}")
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen(64)
        else:
            option = (_SO_TIMESTAMP, 1) if PLATFORM.has_linux_calls else (socket.SO_RCVBUF, QUEUE)
            with suppress(OSError):
                listener.setsockopt(socket.SOL_SOCKET, *option)
        return listener

    attach = bound(ATTACH, socket.SOCK_STREAM) if attachable else None
    return Listeners(
        folder, bound(CONTROL, socket.SOCK_STREAM), bound(NOTIFY, socket.SOCK_DGRAM), attach
    )


def remove(run: Run, folder: str) -> None:
    """`folder` is where `listen` put the sockets."""
    beside = folder == str(run.path)
    if beside or _is_our_short_folder(folder):
        with suppress(OSError):
            for name in os.listdir(folder):
                if re.fullmatch(_OWN_FILE, name):
                    Path(folder, name).unlink(missing_ok=True)
            if not beside:
                os.rmdir(folder)
    if not beside:
        with suppress(OSError):  # the name in /tmp is now anybody's to take
            os.unlink(run.path / "sockets")


def _is_our_short_folder(folder: str) -> bool:
    """After a reboot has emptied /tmp, anybody may have put something else at a stored path."""
    with suppress(OSError):
        found = os.lstat(folder)
        is_own = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()
        return is_own and bool(re.fullmatch(f"{_SHORT_FOLDER}[0-9a-f]{{16}}", folder))
    return False
