"""Small parts that many workers share."""

import itertools
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path


def every(seconds: float, action: Callable[[], object]) -> None:
    """Repeat an action on a background thread."""

    def repeat() -> None:
        while True:
            action()
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()


def spin(label: str, glyphs: str = "◜◠◝◞◡◟") -> None:
    """Draw a spinner and a clock from a background thread."""
    frames, started = itertools.cycle(glyphs), time.monotonic()

    def draw() -> None:
        print(f"\r{next(frames)} {label} ({time.monotonic() - started:.0f}s)", end="", flush=True)

    every(0.15, draw)


def notify(message: str) -> None:
    """Send to $WATCHRUN_SOCKET, if there is one."""
    if path := os.environ.get("WATCHRUN_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(), path)


def append(path: str, line: str) -> None:
    with Path(path).open("a") as file:
        print(line, file=file)


def refusing_port() -> int:
    """A port that refuses connections, and stays bound so that no other worker's mock takes it."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    holder.set_inheritable(True)
    port = int(holder.getsockname()[1])
    holder.detach()
    return port
