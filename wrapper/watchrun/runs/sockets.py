"""A run's three sockets. They live in its directory, or in /tmp when that path is too long."""

import os
import socket
from pathlib import Path
from typing import NamedTuple

from watchrun.runs.directory import Run
from watchrun.system import family, paths
from watchrun.system.debug import suppress

CONTROL, ATTACH, NOTIFY = "control", "attach", "notify"
INNER = "inner."  # how the links that inner runs leave there begin


class Listeners(NamedTuple):
    folder: str
    control: socket.socket
    notify: socket.socket
    attach: socket.socket | None


def listen(run: Run, attachable: bool) -> Listeners:
    folder = str(run.path)
    if len(os.fsencode(run.socket(CONTROL))) > paths.SOCKET_PATH_LIMIT:
        folder = f"{paths.SHORT_TEMP}/watchrun-{os.urandom(8).hex()}"
        os.mkdir(folder, 0o700)
        os.symlink(folder, run.path / "sockets")

    def bound(name: str, kind: int) -> socket.socket:
        listener = socket.socket(socket.AF_UNIX, kind)
        listener.bind(f"{folder}/{name}")
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen(64)
        return listener

    attach = bound(ATTACH, socket.SOCK_STREAM) if attachable else None
    return Listeners(
        folder, bound(CONTROL, socket.SOCK_STREAM), bound(NOTIFY, socket.SOCK_DGRAM), attach
    )


def remove(run: Run, folder: str) -> None:
    with suppress(OSError):
        for name in os.listdir(folder):
            if name in (CONTROL, ATTACH, NOTIFY) or name.startswith((INNER, family.SEEN)):
                Path(folder, name).unlink(missing_ok=True)
    if folder != str(run.path):
        with suppress(OSError):
            os.rmdir(folder)
        with suppress(OSError):  # the name in /tmp is now anybody's to take
            os.unlink(run.path / "sockets")
