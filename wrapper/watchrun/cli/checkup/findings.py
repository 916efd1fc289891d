"""One line of `doctor`'s report."""

from msgspec import Struct

OK, LIMITED, BROKEN = "ok", "limited", "broken"


class Finding(Struct, frozen=True):
    name: str
    state: str
    detail: str


def finding(name: str, works: object, detail: str, otherwise: str, state: str = LIMITED) -> Finding:
    return Finding(name, OK, detail) if works else Finding(name, state, otherwise)
