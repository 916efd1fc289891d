"""What the page is told as it happens: the cards of all runs, and the detail of one."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, AsyncIterator
from functools import partial

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from watchrun.runs.directory import Run
from watchrun.views.live.board import REFRESH, Board, BoardReading
from watchrun.views.live.cards import Card
from watchrun.views.live.detail import ECHO_EVERY, ECHO_FOR, DetailReader
from watchrun.views.live.offload import next_turn, offload

MAX_STREAMS = 64
TIMELINE_CELLS = 240
MOVING_SCREEN_EVERY = 0.25

Messages = AsyncGenerator[object]


class Update(msgspec.Struct):
    """The first of a stream holds every card. `now` lets the page expire them by our clock."""

    now: float
    changed: list[Card]
    gone: list[int]
    problems: tuple[str, ...]


class Feeds:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._changed = asyncio.Event()
        self._turn = asyncio.Lock()
        self._latest: tuple[asyncio.Event, float, BoardReading] | None = None
        self._typed_at: dict[int, float] = {}
        self._closing = False
        self._open = 0

    def wake(self, typed_into: int | None = None) -> None:
        """Something has just changed: push it without waiting for the next turn."""
        if typed_into is not None:
            self._typed_at[typed_into] = time.monotonic()
        self._changed.set()
        self._changed = asyncio.Event()

    def close(self) -> None:
        self._closing = True
        self.wake()

    @contextlib.asynccontextmanager
    async def counted(self, messages: Messages) -> AsyncIterator[None]:
        if self._open >= MAX_STREAMS:
            raise HTTPException(503, f"{MAX_STREAMS} streams are open already; close some tabs")
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1
            await messages.aclose()

    async def cards(self) -> Messages:
        sent: dict[int, Card] = {}
        while not self._closing:
            changed = self._changed
            reading = await self._reading()
            news = [card for card in reading.cards.values() if sent.get(card.id) is not card]
            gone = list(sent.keys() - reading.cards.keys())
            yield Update(time.time(), news, gone, reading.problems)
            sent = reading.cards
            await next_turn(changed, REFRESH)

    async def detail(self, run: Run, span: float) -> Messages:
        """Each message holds the fields of `Detail` that differ from the last."""
        sent: dict[str, object] = {}
        with contextlib.closing(DetailReader(run)) as inspector:
            while not self._closing:
                changed = self._changed
                detail = await offload(partial(inspector.read, span, TIMELINE_CELLS))
                fields = msgspec.structs.asdict(detail)
                news = {key: new for key, new in fields.items() if not sent or sent[key] != new}
                if news:
                    yield news
                sent = fields
                echoing = time.monotonic() - self._typed_at.get(run.id, -ECHO_FOR) < ECHO_FOR
                resting = MOVING_SCREEN_EVERY if "screen" in news else REFRESH
                await next_turn(changed, ECHO_EVERY if echoing else resting)

    async def _reading(self) -> BoardReading:
        """All tabs share one pass over the state folder."""
        async with self._turn:
            changed, now = self._changed, time.monotonic()
            latest = self._latest
            if not latest or latest[0] is not changed or now - latest[1] > REFRESH / 2:
                latest = self._latest = changed, now, await offload(self._board.read)
            return latest[2]


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, streams: Feeds, messages: Messages) -> None:
        super().__init__(b"data: %b\n\n" % msgspec.json.encode(each) async for each in messages)
        self._counted = streams.counted(messages)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._counted:
            await super().__call__(scope, receive, send)


async def push(socket: WebSocket, streams: Feeds, messages: Messages) -> None:
    """The same messages over a WebSocket, which is not one of a browser's six connections."""

    async def keep_sending() -> None:
        with contextlib.suppress(WebSocketDisconnect):
            async for message in messages:
                await socket.send_text(msgspec.json.encode(message).decode())

    async with streams.counted(messages):
        await socket.accept()
        # The page sends nothing, so whatever is received is the end.
        tasks = asyncio.create_task(keep_sending()), asyncio.create_task(socket.receive())
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
