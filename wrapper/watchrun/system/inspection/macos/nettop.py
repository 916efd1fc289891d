"""Bytes on each socket, which macOS gives to an ordinary user only through `nettop`.

It is run for one reading at a time, on a thread, since its first run can take seconds.
"""

import os
import re
import subprocess
import threading
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from watchrun.system import clock
from watchrun.system.inspection.macos.trial import loopback

COMMAND = ("/usr/bin/nettop", "-L", "1", "-n", "-x", "-J", "bytes_in,bytes_out")
EVERY, LIMIT, RETRY_AFTER = 1.5, 15.0, 60.0
ASKED, ANSWERED = 3000, 700  # by the specimen
_SLACK = 200  # in case a header or a SYN is counted
# Such as `tcp4 10.0.0.2:50147<->192.0.2.1:443` and `udp6 fe80::1%en0.5353<->*.*`.
_FLOW = re.compile(r"(tcp|udp|quic)\d* \S*[:.](\d+|\*)<->\S*[:.](\d+|\*)")

Ports = tuple[int, int]  # the local one, then the peer's


class Counts(NamedTuple):
    sent: int
    received: int


class NettopReading(NamedTuple):
    tcp: dict[Ports, Counts]
    udp: Counter[int]  # both directions together, by local port


def run(command: tuple[str, ...] = COMMAND) -> str:
    """nettop spins once its input is at an end, so it is given a pipe that stays open."""
    source, sink = os.pipe()
    with open(source, "rb"), open(sink, "wb"):
        done = subprocess.run(command, stdin=source, capture_output=True, timeout=LIMIT, check=True)
    return done.stdout.decode("utf-8", "replace")


def parse(text: str) -> NettopReading:
    """After the header, each process has a row, and then each of its sockets."""
    header, *rows = (line.split(",") for line in text.splitlines())
    name, sent, received = map(header.index, ("", "bytes_out", "bytes_in"))
    reading = NettopReading({}, Counter())
    for row in rows:
        if len(row) == len(header) and (flow := _FLOW.fullmatch(row[name].strip())):
            port, peer = (0 if each == "*" else int(each) for each in flow.groups()[1:])
            counts = Counts(int(row[sent] or 0), int(row[received] or 0))
            if flow[1] == "tcp":
                reading.tcp[port, peer] = counts
            else:
                reading.udp[port] += sum(counts)
    return reading


class Nettop:
    """`latest` is None until the first reading, and after a `failure`."""

    def __init__(self, run: Callable[[], str]) -> None:
        self._run = run
        self.latest: NettopReading | None = None
        self.failure = ""
        self._trusted = self._stale = False
        self._next_at = 0.0
        self._thread: threading.Thread | None = None

    def refresh(self, changed: bool) -> None:
        """Start a reading if one is due. `changed` says that the counts may have moved."""
        self._stale |= changed or self.latest is None
        busy = self._thread is not None and self._thread.is_alive()
        if self._stale and not busy and clock.now() >= self._next_at:
            self._stale, self._next_at = False, clock.now() + EVERY
            self._thread = threading.Thread(target=self._read, daemon=True)
            self._thread.start()

    def _read(self) -> None:
        try:
            self.latest = parse(self._run()) if self._trusted else self._with_a_specimen()
            self.failure = ""
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            self.latest, self.failure = None, f"nettop gives no byte counts ({error})"
            self._next_at = clock.now() + RETRY_AFTER

    def _with_a_specimen(self) -> NettopReading:
        with loopback() as (near, far):
            for writer, reader, size in ((near, far, ASKED), (far, near, ANSWERED)):
                writer.sendall(bytes(size))
                with reader.makefile("rb") as stream:
                    stream.read(size)
            reading = parse(self._run())
            found = reading.tcp.get((near.getsockname()[1], near.getpeername()[1]), Counts(0, 0))
        if not (0 <= found.sent - ASKED <= _SLACK and 0 <= found.received - ANSWERED <= _SLACK):
            raise ValueError(f"it counts {tuple(found)} for a specimen's {ASKED, ANSWERED}")
        self._trusted = True
        return reading
