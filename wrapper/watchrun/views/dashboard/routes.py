"""What the server answers, once a request is past the guard."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from prometheus_client.exposition import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.registry import CollectorRegistry
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from watchrun.core.errors import UserError
from watchrun.core.lifecycle.state import Verb
from watchrun.runs.directory import Run
from watchrun.runs.home import NoSuchRun
from watchrun.views.actions import DONE, MAX_REASON, Outcome, perform
from watchrun.views.board import Board
from watchrun.views.dashboard.guard import ASSETS
from watchrun.views.dashboard.metrics import RunCollector
from watchrun.views.dashboard.streams import EventStream, Streams
from watchrun.views.detail import SPANS
from watchrun.views.fleet import read_report
from watchrun.views.offload import offload

MAX_BODY = 4096
STATIC = Path(__file__).with_name("static")


class Order(msgspec.Struct, forbid_unknown_fields=True):
    """The body of an action. The generation is required: a view acts only on what it showed."""

    generation: Annotated[int, msgspec.Meta(ge=0, le=2**53)]
    reason: Annotated[str, msgspec.Meta(max_length=MAX_REASON)] = ""


def application(board: Board, streams: Streams, token: str) -> Starlette:
    assets = ASSETS + token
    html = (STATIC / "index.html").read_text("utf-8").replace("{assets}", assets)

    async def find(request: Request) -> Run:
        number = request.path_params["id"]
        if not number.isdecimal() or len(number) > 18:
            raise HTTPException(404, "a run's id is a number")
        return await offload(partial(board.home.by_id, int(number)))

    async def page(_: Request) -> Response:
        return HTMLResponse(html)

    async def runs(_: Request) -> Response:
        return _json(await offload(board.reports))

    async def one_run(request: Request) -> Response:
        return _json(await offload(partial(read_report, await find(request))))

    async def cards(_: Request) -> Response:
        return EventStream(streams, streams.cards())

    async def detail(request: Request) -> Response:
        span = SPANS.get(request.query_params.get("span", "5m"))
        if span is None:
            raise HTTPException(400, f"span is one of {', '.join(SPANS)}")
        return EventStream(streams, streams.detail(await find(request), span))

    async def act(request: Request) -> Response:
        verb = request.path_params["verb"]
        if verb not in DONE:
            raise HTTPException(404, f"an action is one of {', '.join(DONE)}")
        order, run = await _read_order(request), await find(request)
        outcome = await offload(
            partial(perform, board.home, run.id, Verb(verb), order.generation, order.reason)
        )
        streams.wake()
        return _json(outcome, 200 if outcome.done else 409)

    async def metrics(_: Request) -> Response:
        return Response(await offload(partial(_exposition, board)), media_type=CONTENT_TYPE_LATEST)

    return Starlette(
        routes=[
            Route("/", page),
            Route("/api/runs", runs),
            Route("/api/runs/{id}", one_run),
            Route("/api/runs/{id}/stream", detail),
            Route("/api/runs/{id}/{verb}", act, methods=["POST"]),
            Route("/api/stream", cards),
            Route("/metrics", metrics),
            Mount(assets, StaticFiles(directory=STATIC)),
        ],
        exception_handlers={HTTPException: _failure, UserError: _failure},
    )


def _exposition(board: Board) -> bytes:
    registry = CollectorRegistry()
    registry.register(RunCollector(board.reports(), time.time()))
    return generate_latest(registry)


async def _read_order(request: Request) -> Order:
    body = b""
    try:
        async for piece in request.stream():
            if len(body := body + piece) > MAX_BODY:
                raise HTTPException(413, f"a request body may have {MAX_BODY} bytes at most")
        return msgspec.json.decode(body, type=Order)
    except (msgspec.DecodeError, UnicodeError, ClientDisconnect) as error:
        raise HTTPException(400, f'the body must be like {{"generation": 3}}: {error}') from None


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


async def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = _json(Outcome(False, error.detail), error.status_code)
        response.headers.update(error.headers or {})
        return response
    return _json(Outcome(False, str(error)), 404 if isinstance(error, NoSuchRun) else 500)
