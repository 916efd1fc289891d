"""What the server answers, once a request is past the guard."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from prometheus_client.exposition import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.registry import CollectorRegistry
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from watchrun.core.errors import UserError
from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.words.gate_output import without_escapes
from watchrun.runs.directory import Run
from watchrun.runs.home import NoSuchRun
from watchrun.views.dashboard.guard import ASSETS
from watchrun.views.dashboard.metrics import RunCollector
from watchrun.views.dashboard.streams import EventStream, Feeds, Messages, push
from watchrun.views.fleet import read_report
from watchrun.views.live.actions import DONE, MAX_REASON, ActionResult, Generation, perform, see
from watchrun.views.live.board import Board
from watchrun.views.live.detail import SPANS
from watchrun.views.live.offload import offload
from watchrun.views.live.search import STATUS_WORDS
from watchrun.views.live.situation import Situation
from watchrun.views.live.typing_in import AnswerRequest, send
from watchrun.views.report.outline import outline
from watchrun.views.report.patch import read_patch
from watchrun.views.report.summary import summarise

MAX_BODY = 4096
MAX_ANSWER_BODY = 256 << 10
STATIC = Path(__file__).with_name("static")
Body = TypeVar("Body")


class Order(msgspec.Struct, forbid_unknown_fields=True):
    """The body of an action. The generation is required: a view acts only on what it showed."""

    generation: Generation
    reason: Annotated[str, msgspec.Meta(max_length=MAX_REASON)] = ""
    seen: Situation | None = None


def application(board: Board, streams: Feeds, token: str) -> Starlette:
    assets = ASSETS + token
    html = (STATIC / "index.html").read_text("utf-8").replace("{assets}", f".{assets}")
    html = html.replace("{status_words}", STATUS_WORDS)

    async def find(request: HTTPConnection) -> Run:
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

    async def summary(request: Request) -> Response:
        return _json(await offload(partial(summarise, await find(request))))

    async def report(request: Request) -> Response:
        return _json(await offload(partial(outline, await find(request))))

    async def diff(request: Request) -> Response:
        return _json(await offload(partial(read_patch, await find(request))))

    async def gate(request: Request) -> Response:
        output = await offload((await find(request)).gate_output)
        return PlainTextResponse("\n".join([*without_escapes(output), ""]))

    async def seen(request: Request) -> Response:
        outcome = await offload(partial(see, board.home, (await find(request)).id))
        streams.wake()
        return _json(outcome, 200 if outcome.done else 409)

    async def cards(_: HTTPConnection) -> Messages:
        return streams.cards()

    async def detail(request: HTTPConnection) -> Messages:
        span = SPANS.get(request.query_params.get("span", "5m"))
        if span is None:
            raise HTTPException(400, f"span is one of {', '.join(SPANS)}")
        return streams.detail(await find(request), span)

    def streaming(
        path: str, source: Callable[[HTTPConnection], Awaitable[Messages]]
    ) -> tuple[BaseRoute, BaseRoute]:
        async def as_events(request: Request) -> Response:
            return EventStream(streams, await source(request))

        async def as_socket(socket: WebSocket) -> None:
            try:
                await push(socket, streams, await source(socket))
            except (HTTPException, UserError):  # a browser shows no reason, so the page asks anew
                await socket.close()

        return Route(path, as_events), WebSocketRoute(path, as_socket)

    async def act(request: Request) -> Response:
        verb = request.path_params["verb"]
        if verb not in DONE:
            raise HTTPException(404, f"an action is one of {', '.join(DONE)} or send")
        order = await _read(request, Order, MAX_BODY, '{"generation": 3}')
        run, given = await find(request), (order.generation, order.reason, order.seen)
        outcome = await offload(partial(perform, board.home, run.id, Verb(verb), *given))
        streams.wake()
        return _json(outcome, 200 if outcome.done else 409)

    async def answer(request: Request) -> Response:
        given = await _read(
            request, AnswerRequest, MAX_ANSWER_BODY, '{"generation": 3, "text": "y"}'
        )
        run = await find(request)
        outcome = await offload(partial(send, board.home, run.id, given))
        streams.wake(typed_into=run.id)
        return _json(outcome, 200 if outcome.done else 409)

    async def metrics(_: Request) -> Response:
        return Response(await offload(partial(_exposition, board)), media_type=CONTENT_TYPE_LATEST)

    return Starlette(
        routes=[
            Route("/", page),
            Route("/api/runs", runs),
            Route("/api/runs/{id}", one_run),
            *streaming("/api/runs/{id}/stream", detail),
            Route("/api/runs/{id}/report", summary),
            Route("/api/runs/{id}/outline", report),
            Route("/api/runs/{id}/diff", diff),
            Route("/api/runs/{id}/gate", gate),
            Route("/api/runs/{id}/seen", seen, methods=["POST"]),
            Route("/api/runs/{id}/send", answer, methods=["POST"]),
            Route("/api/runs/{id}/{verb}", act, methods=["POST"]),
            *streaming("/api/stream", cards),
            Route("/metrics", metrics),
            Mount(assets, StaticFiles(directory=STATIC)),
        ],
        exception_handlers={HTTPException: _failure, UserError: _failure},
    )


def _exposition(board: Board) -> bytes:
    registry = CollectorRegistry()
    registry.register(RunCollector(board.reports(), time.time()))
    return generate_latest(registry)


async def _read(request: Request, kind: type[Body], limit: int, example: str) -> Body:
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > limit:
                raise HTTPException(413, f"a request body may have {limit} bytes at most")
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeError, ClientDisconnect) as error:
        raise HTTPException(400, f"the body must be like {example}: {error}") from None


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


async def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = _json(ActionResult(False, error.detail), error.status_code)
        response.headers.update(error.headers or {})
        return response
    return _json(ActionResult(False, str(error)), 404 if isinstance(error, NoSuchRun) else 500)
