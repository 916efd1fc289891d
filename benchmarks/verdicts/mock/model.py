"""A model API: OpenAI's `/responses`, and `/chat/completions` for answers without tools."""

import itertools
import json
import uuid
from collections.abc import Callable, Iterable, Iterator

from ..prose import names, sentences
from .exchange import Exchange


def streams(exchange: Exchange) -> None:
    """An answer that keeps coming."""
    exchange.onset()
    _say(exchange, _words())


def thinks(exchange: Exchange) -> None:
    """Silent for a minute, then a short answer."""
    exchange.onset()
    exchange.pause(60)
    _say(exchange, ["Nothing needs changing."])


def fails(exchange: Exchange) -> None:
    """Every request fails."""
    exchange.onset()
    error = {"message": f"The server had an error (req_{uuid.uuid4().hex})", "type": "server_error"}
    exchange.reply_json({"error": error}, 500)


def asks(exchange: Exchange) -> None:
    """Calls for a command that needs approval."""
    escalate = {"sandbox_permissions": "require_escalated", "justification": "Create notes.txt?"}
    _call(exchange, {"cmd": "touch notes.txt", **escalate})
    exchange.onset()


def done(exchange: Exchange) -> None:
    """A short answer, which ends the turn."""
    _say(exchange, ["Nothing ", "needs ", "changing."])
    exchange.onset()


def insists(exchange: Exchange) -> None:
    """Calls for the same failing command, whatever came of it."""
    exchange.pause(1.5)
    _call(exchange, {"cmd": "make deploy", "login": False})
    exchange.onset()


def explores(exchange: Exchange) -> None:
    """Names one more module every 2 s, and calls for a command that counts its lines."""
    done_so_far = exchange.body.count(b'"function_call_output"')
    name = next(itertools.islice(names(), done_so_far, None))
    exchange.pause(2)
    remark = f"Next I will measure the {name.replace('_', ' ')} module."
    _call(exchange, {"cmd": f"wc -l src/{name}.py", "login": False}, remark)
    exchange.onset()


def trails_off(exchange: Exchange) -> None:
    """An answer that stops midway, with the connection open."""

    def pieces() -> Iterator[str]:
        yield from itertools.islice(_words(), 25)
        exchange.onset()
        exchange.pause(None)

    _say(exchange, pieces())


def _words() -> Iterator[str]:
    for sentence in sentences():
        yield from (f"{word} " for word in sentence.split())
        yield "\n\n"


def _say(exchange: Exchange, pieces: Iterable[str]) -> None:
    if exchange.path.endswith("/chat/completions"):
        _say_as_chat(exchange, pieces)
        return
    item = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": []}
    _begin(exchange)
    _event(exchange, "response.output_item.added", output_index=0, item=item)
    text = ""
    for piece in pieces:
        _event(exchange, "response.output_text.delta", item_id=item["id"], delta=piece)
        text += piece
        exchange.pause(0.12)
    _finish(exchange, item | {"content": [{"type": "output_text", "text": text}]})


def _say_as_chat(exchange: Exchange, pieces: Iterable[str]) -> None:
    exchange.begin(200, "text/event-stream")
    head = {"id": "chat", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    for piece in pieces:
        choice = {"index": 0, "delta": {"role": "assistant", "content": piece}}
        exchange.wfile.write(f"data: {json.dumps(head | {'choices': [choice]})}\n\n".encode())
        exchange.pause(0.12)
    exchange.wfile.write(b"data: [DONE]\n\n")


def _call(exchange: Exchange, arguments: dict[str, object], remark: str = "") -> None:
    _begin(exchange)
    if remark:
        message = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant"}
        item = message | {"content": [{"type": "output_text", "text": remark}]}
        _event(exchange, "response.output_item.done", output_index=0, item=item)
    call = {"type": "function_call", "call_id": uuid.uuid4().hex, "name": "exec_command"}
    _finish(exchange, call | {"arguments": json.dumps(arguments)})


def _begin(exchange: Exchange) -> None:
    exchange.begin(200, "text/event-stream")
    _event(exchange, "response.created", response={"id": "resp"})


def _finish(exchange: Exchange, item: object) -> None:
    _event(exchange, "response.output_item.done", output_index=0, item=item)
    _event(exchange, "response.completed", response={"id": "resp", "output": [item]})


def _event(exchange: Exchange, kind: str, **fields: object) -> None:
    data = json.dumps({"type": kind, **fields})
    exchange.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())


def _on_post(behaviour: Callable[[Exchange], None]) -> Callable[[Exchange], None]:
    """Agents also ask for a list of models, which is not the request to play on."""

    def play(exchange: Exchange) -> None:
        if exchange.command == "POST":
            behaviour(exchange)
        else:
            exchange.reply(404, b"")

    play.__doc__ = behaviour.__doc__
    return play


BEHAVIOURS = {
    each.__name__.replace("_", "-"): _on_post(each)
    for each in (streams, thinks, fails, asks, done, insists, explores, trails_off)
}
