"""Downloads."""

import random

from .exchange import Exchange

_SIZE = 6_000_000
_RATE = 80_000


def steady(exchange: Exchange) -> None:
    """A download that takes over a minute."""
    exchange.begin(200, "application/octet-stream", _SIZE)
    exchange.onset()
    exchange.trickle(random.randbytes(_SIZE), _RATE)


def freezes(exchange: Exchange) -> None:
    """A download that stops after 2 s, with the connection open."""
    exchange.begin(200, "application/octet-stream", _SIZE)
    exchange.trickle(random.randbytes(2 * _RATE), _RATE)
    exchange.onset()
    exchange.pause(None)


BEHAVIOURS = {"steady": steady, "freezes": freezes}
