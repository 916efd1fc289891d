"""Server-sent events: the cards of all runs, and the detail of one."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator
from functools import partial

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from watchrun.runs.directory import Run
from watchrun.views.board import REFRESH, Board
from watchrun.views.cards import Card
from watchrun.views.detail import Inspector
from watchrun.views.offload import offload

MAX_STREAMS = 32
TIMELINE_CELLS = 240


class Update(msgspec.Struct):
    """The first of a stream holds every card. `now` lets the page expire them by our clock."""

    now: float
    changed: list[Card]
    gone: list[int]
    problems: tuple[str, ...]


class Streams:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._changed = asyncio.Event()
        self._closing = False
        self.open = 0

    def wake(self) -> None:
        """Something has just changed: push it without waiting for the next turn."""
        self._changed.set()
        self._changed = asyncio.Event()

    def close(self) -> None:
        self._closing = True
        self.wake()

    async def cards(self) -> AsyncGenerator[object]:
        sent: dict[int, Card] = {}
        woken = True
        while not self._closing:
            changed = self._changed
            reading = await offload(partial(self._board.read, 0.0 if woken else REFRESH / 2))
            news = [card for card in reading.cards.values() if sent.get(card.id) is not card]
            gone = [number for number in sent if number not in reading.cards]
            yield Update(time.time(), news, gone, reading.problems)
            sent, woken = reading.cards, await _next_turn(changed)

    async def detail(self, run: Run, span: float) -> AsyncGenerator[object]:
        """Each message holds the fields of `Detail` that differ from the last."""
        sent: dict[str, object] = {}
        with contextlib.closing(Inspector(run)) as inspector:
            while not self._closing:
                changed = self._changed
                detail = await offload(partial(inspector.read, span, TIMELINE_CELLS))
                fields = msgspec.structs.asdict(detail)
                yield {key: new for key, new in fields.items() if not sent or sent[key] != new}
                sent = fields
                await _next_turn(changed)


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, streams: Streams, messages: AsyncGenerator[object]) -> None:
        super().__init__(b"data: %b\n\n" % msgspec.json.encode(each) async for each in messages)
        self._streams, self._messages = streams, messages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._streams.open >= MAX_STREAMS:
            raise HTTPException(503, f"{MAX_STREAMS} streams are open already; close some tabs")
        self._streams.open += 1
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._streams.open -= 1
            await self._messages.aclose()


async def _next_turn(changed: asyncio.Event) -> bool:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(changed.wait(), REFRESH)
    return changed.is_set()
