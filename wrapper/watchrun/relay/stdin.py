"""Copying the relay's own stdin to the worker, where the worker cannot read it directly."""

import contextlib
import os
import select
import threading

from watchrun.core.lifecycle.state import StdinSpent
from watchrun.relay.inbox import Inbox
from watchrun.relay.link import KeeperLink
from watchrun.relay.pump import CHUNK, write_all
from watchrun.relay.wiring import Wiring
from watchrun.runs.handover import ON_PTY


def start_copying(wiring: Wiring, keeper: KeeperLink, inbox: Inbox) -> None:
    if wiring.feed is not None:
        arguments = wiring.feed, keeper, inbox
        threading.Thread(target=_copy, args=arguments, daemon=True, name="stdin").start()
    elif wiring.stdin_is_stream:
        keeper.send(StdinSpent())


def _copy(sink: int, keeper: KeeperLink, inbox: Inbox) -> None:
    last = b""
    with contextlib.suppress(OSError):
        while select.select([0], (), ()) and (data := os.read(0, CHUNK)):
            if not last:
                keeper.send(StdinSpent())
            last = data[-1:]
            if sink == ON_PTY:
                inbox.put_and_wait(data)
            else:
                write_all(sink, data)
    if sink != ON_PTY:
        return os.close(sink)
    if last not in (b"", b"\n"):
        inbox.put_end()  # this one only ends the unfinished line
    inbox.put_end()
