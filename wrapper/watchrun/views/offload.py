"""Blocking work, kept off an event loop."""

import asyncio
import threading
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
