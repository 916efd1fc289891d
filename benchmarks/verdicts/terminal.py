"""The terminal that a worker's user would be sitting at."""

import contextlib
import fcntl
import os
import re
import select
import subprocess
import termios
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyte

ROWS, COLUMNS = 30, 100

_QUERY = re.compile(rb"\x1b\[(6n|0?c)")
# Stock pyte raises on some of these and prints the others.
_UNSUPPORTED = re.compile(rb"\x1b\[[<>=][0-9;?]*[a-zA-Z]|\x1b\[\?[0-9;]*[nmu]|\x1bP[^\x1b]*\x1b\\")


class Terminal:
    """Runs a command on a new PTY, reads all that it prints, and answers its queries."""

    def __init__(self, command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> None:
        self.received = 0
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLUMNS))
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def text(self) -> str:
        # `Screen.display` raises once half of a wide character has been overwritten.
        with self._lock:
            rows = [self._screen.buffer[y] for y in range(ROWS)]
            lines = ["".join(row[x].data for x in range(COLUMNS)).rstrip() for row in rows]
        return "\n".join(lines).rstrip()

    def close(self) -> None:
        self._closing.set()
        self._reader.join()
        os.close(self._master)

    def _read(self) -> None:
        # Linux reports the end of a PTY as EIO.
        with contextlib.suppress(OSError):
            while not self._closing.is_set():
                if select.select([self._master], [], [], 0.2)[0]:
                    if not (data := os.read(self._master, 65536)):
                        return
                    self._show(data)

    def _show(self, data: bytes) -> None:
        self.received += len(data)
        with self._lock, contextlib.suppress(Exception):
            self._stream.feed(_UNSUPPORTED.sub(b"", data))
        cursor = self._screen.cursor
        for query in _QUERY.findall(data):
            answer = f"{cursor.y + 1};{cursor.x + 1}R" if query == b"6n" else "?62;22c"
            os.write(self._master, f"\x1b[{answer}".encode())
