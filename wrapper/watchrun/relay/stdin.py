"""Typing the relay's own stdin into the PTY, for `--pty` where that is a pipe or a file."""

import os
import threading

from watchrun.core.lifecycle.inputs import StdinSpent
from watchrun.relay.inbox import Inbox
from watchrun.relay.link import KeeperLink
from watchrun.relay.pump import CHUNK
from watchrun.system import waiting
from watchrun.system.debug import suppress


def start_copying(keeper: KeeperLink, inbox: Inbox) -> None:
    threading.Thread(target=_copy, args=(keeper, inbox), daemon=True, name="stdin").start()


def _copy(keeper: KeeperLink, inbox: Inbox) -> None:
    last = b""
    with suppress(OSError):
        while waiting.readable(0) and (data := os.read(0, CHUNK)):
            if not last:
                keeper.send(StdinSpent())
            last = data[-1:]
            inbox.put_and_wait(data)
    if last not in (b"", b"\n"):
        inbox.put_end()  # this one only ends the unfinished line
    inbox.put_end()
