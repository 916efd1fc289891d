"""For an event loop: blocking work kept off it, and the wait between two readings."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def offload(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, whose pool would make quitting wait for a slow stop or disk."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def carry_out() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=carry_out, daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def next_turn(sooner: asyncio.Event, every: float) -> None:
    """Turns fall on multiples of `every`, so that readers wake together and share their work."""
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(sooner.wait(), every - time.monotonic() % every + 0.002)
