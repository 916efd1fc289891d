"""Reading a worker's last output, which it may have left too soon for any verdict."""

import os

import msgspec

from watchrun.core.model import Statement
from watchrun.keeper.helpers import Helpers, own_module
from watchrun.runs.handover import Handover
from watchrun.system.clock import now
from watchrun.system.debug import suppress
from watchrun.system.waiting import readable

TIME_LIMIT = 6.0  # less than a command waits for the keeper's answer


class Ending(msgspec.Struct, frozen=True):
    said: Statement | None = None
    cost: float | None = None


def read_ending(helpers: Helpers, handover: Handover) -> Ending | None:
    """None if it could not be read. The keeper waits, since what it does next depends on this."""
    source, sink = os.pipe()
    argv = [*own_module("watchrun.supervisor.ending"), str(handover.run.path)]
    pid, answer, deadline = None, b"", now() + TIME_LIMIT
    try:
        with suppress(OSError):
            stdio = None, sink, None
            pid = helpers.spawn(argv, handover.inherited.environment, lambda _: None, stdio)
        os.close(sink)
        while readable(source, max(0.0, deadline - now())):
            if not (data := os.read(source, 1 << 16)):
                break
            answer += data
    finally:
        os.close(source)
        helpers.kill_and_wait(pid)
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(answer, type=Ending)
    return None
