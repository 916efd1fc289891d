"""Taking in the worker's messages, for the lifecycle at once and for the supervisor at a pace."""

import contextlib
import re
import socket
import sys
import time

from msgspec.structs import replace

from watchrun.core.declared import MAX_MESSAGE, Declared, hear
from watchrun.core.lifecycle.inputs import Heard, Prompted
from watchrun.runs import nesting
from watchrun.system.clock import now

TELL_EVERY = 0.2  # however fast a worker talks
LOOK_AFTER = 0.2  # a statement's sender has gone by then, and its prompt's reader has come
AT_ONCE = 256
LONGEST_LAG = 5.0  # a message that seems older has met a change of the wall clock


class Hearing:
    """`due_at` is when `told` will next have news, and `look_at` when to see who reads."""

    def __init__(self, source: socket.socket, tells_outer_run: bool = False) -> None:
        self.source, self._tells_outer_run = source, tells_outer_run
        self.forget()

    def forget(self) -> None:
        self.declared = self._told = Declared()
        self._parts: list[bytes] = []
        self.due_at: float | None = None
        self.look_at: float | None = None

    def listen(self) -> list[Heard | Prompted]:
        news: list[Heard | Prompted] = []
        with contextlib.suppress(OSError):  # there is no more
            for _ in range(AT_ONCE):
                datagram, stamps, _, _ = self.source.recvmsg(MAX_MESSAGE + 1, socket.CMSG_SPACE(16))
                news += self.take([datagram], _lag(stamps))
        return news

    def take(self, datagrams: list[bytes], lag: float = 0.0) -> list[Heard | Prompted]:
        news: list[Heard | Prompted] = []
        for datagram in datagrams:
            if part := re.match(rb"PROMPT=(\d{1,3})/(\d{1,3}) (.*)", datagram, re.DOTALL):
                news += self._prompt(int(part[1]), int(part[2]), part[3])
                continue
            old = self.declared
            self.declared = new = hear(old, datagram, now())
            if self._tells_outer_run:
                nesting.pass_up(datagram)
            if new != old and self.due_at is None:
                self.due_at = now() + TELL_EVERY
            said = new.said if new.said != old.said else None
            denied = new.denied[1] * (new.denied != old.denied)
            self.look_at = now() - lag + LOOK_AFTER if said else self.look_at
            if said or denied or _facts(new) != _facts(old):
                news.append(replace(_facts(new), said=said, denied=denied))
        return news

    def _prompt(self, number: int, count: int, data: bytes) -> list[Prompted]:
        """A hook sends each prompt in parts, with NUL for a newline. One may be lost."""
        self._parts = [*self._parts[: number - 1], data]
        news = [Prompted()] * (number == 1)
        if number == count == len(self._parts):
            news.append(
                Prompted(b"".join(self._parts).replace(b"\0", b"\n").decode(errors="replace"))
            )
        return news

    def told(self) -> Declared:
        if self.due_at is not None and now() >= self.due_at:
            self.due_at, self._told = None, self.declared
        return self._told


def _lag(stamps: list[tuple[int, int, bytes]]) -> float:
    """How long a message has waited for a busy keeper, where the kernel has stamped it."""
    for _, _, stamp in stamps[:1]:
        parts = stamp[: len(stamp) // 2], stamp[len(stamp) // 2 :]
        seconds, micros = (int.from_bytes(part, sys.byteorder) for part in parts)
        if 0 < (lag := time.time() - seconds - micros / 1e6) < LONGEST_LAG:
            return lag
    return 0.0


def _facts(declared: Declared) -> Heard:
    return Heard(
        cost=declared.cost, session=declared.session, task=declared.task, tokens=declared.tokens,
        requests=declared.requests, currency=declared.currency, is_answered=declared.is_answered,
    )  # fmt: skip
