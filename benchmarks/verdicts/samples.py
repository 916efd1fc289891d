"""What is kept from one execution."""

from dataclasses import dataclass, field

from .corpus import STALL_AFTER, Worker

WATCHRUN = "watchrun"
SETTLED_AFTER = 2 * STALL_AFTER
WATCHED_FOR = 3 * STALL_AFTER


@dataclass(frozen=True)
class Verdict:
    state: str
    confidence: float
    reason: str = ""


@dataclass(frozen=True)
class Sample:
    age: float  # seconds since the onset
    verdicts: dict[str, Verdict]  # by judge


@dataclass
class Result:
    worker: Worker
    samples: list[Sample] = field(default_factory=list)
    screen: str = ""
    onset: float = 0.0  # on the wall clock
    failure: str | None = None  # why the execution did not show the worker's truth
