"""The promises, and what is raised when one is broken."""

from enum import StrEnum


class Broken(StrEnum):
    HARM = "worker harmed"
    OUTPUT = "output lost or repeated"
    GREEN = "false green"
    STRANGER = "stranger signalled"
    LEFT = "left running"
    FENCE = "stale command obeyed"
    TYPED = "keys lost or repeated"
    CRASH = "traceback"
    STUCK = "no recovery"


class Violation(Exception):
    def __init__(self, broken: Broken, detail: str) -> None:
        super().__init__(f"{broken}: {detail}")
        self.broken, self.detail = broken, detail


def require(holds: object, broken: Broken, detail: str) -> None:
    if not holds:
        raise Violation(broken, detail)
