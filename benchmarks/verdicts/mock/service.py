"""An ordinary web service, on a bad day."""

import uuid

from .exchange import Exchange


def silent(exchange: Exchange) -> None:
    """Takes the request and never answers."""
    exchange.onset()
    exchange.pause(None)


def unavailable(exchange: Exchange) -> None:
    """503 for ever, with a new request id each time."""
    exchange.onset()
    exchange.reply_json({"error": "no healthy upstream", "request_id": str(uuid.uuid4())}, 503)


def pings(exchange: Exchange) -> None:
    """An event stream of nothing but keep-alive pings."""
    exchange.begin(200, "text/event-stream")
    exchange.onset()
    while True:
        exchange.wfile.write(b'event: ping\ndata: {"type": "ping"}\n\n')
        exchange.pause(2)


def hangs_up(exchange: Exchange) -> None:
    """Closes the connection after 1 s, without an answer."""
    exchange.pause(1)
    exchange.close_connection = True
    exchange.onset()


def same_page(exchange: Exchange) -> None:
    """One page of a listing, whose cursor leads back to itself."""
    exchange.onset()
    exchange.reply_json({"items": list(range(200, 250)), "next": "b2Zmc2V0PTIwMA"})


BEHAVIOURS = {
    "silent": silent,
    "unavailable": unavailable,
    "pings": pings,
    "hangs-up": hangs_up,
    "same-page": same_page,
}
