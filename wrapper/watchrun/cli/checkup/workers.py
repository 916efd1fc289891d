"""Workers whose truth is known. Each runs as `python -I workers.py NAME PORT`, and never ends."""

import hashlib
import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator

THINK, STREAM = b"think", b"stream"  # what the server on PORT can be asked to do
WRITTEN = "results.txt"


def _ticks(period: float) -> Iterator[int]:
    for count in itertools.count(1):
        yield count
        time.sleep(period)


def _request(what: bytes) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", int(sys.argv[2])))
    connection.sendall(what)
    return connection


def _spin_aside() -> None:
    threading.Thread(target=spinner, daemon=True).start()


def specimen() -> None:
    """Something for every sensor: a request, a file, a child in a timed wait, and a prompt."""
    subprocess.Popen([sys.executable, "-I", __file__, "timer"])
    with _request(THINK), open(WRITTEN, "w", buffering=1) as file:
        print("the first of the results", file=file)
        input("Go on? ")


def counter() -> None:
    for count in _ticks(0.5):
        print(f"processed record {count}")


def writer() -> None:
    with open(WRITTEN, "w", buffering=1) as file:
        for count in _ticks(0.5):
            print(f"saved record {count}", file=file)


def download() -> None:
    with _request(STREAM) as connection:
        while connection.recv(1 << 16):
            pass


def thinking() -> None:
    _spin_aside()
    _request(THINK).recv(1)


def prompt() -> None:
    input("Overwrite config.yaml? [y/N] ")


def timer() -> None:
    threading.Event().wait(600)


def computing() -> None:
    os.nice(19)
    while True:
        hashlib.sha256(bytes(4096)).digest()


def spinner() -> None:
    frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
    for count in _ticks(0.1):
        os.write(1, f"\r{frames[count % len(frames)]} Working".encode())


def deadlock() -> None:
    _spin_aside()
    threading.Event().wait()


def failing() -> None:
    for _ in _ticks(0.5):
        print("Error: could not open the ledger: permission denied")


def pipe() -> None:
    _spin_aside()
    subprocess.Popen(["yes"], stdout=subprocess.PIPE).wait()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
