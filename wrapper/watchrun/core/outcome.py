"""How a run ended. It is decided once; the exit status, the label and the attention follow."""

from enum import StrEnum, auto

from msgspec import Struct

from watchrun.core.exits import GAVE_UP


class Outcome(StrEnum):
    PASSED = auto()  # its gate or its review
    FINISHED = auto()  # it exited 0, with nothing to check its work
    UNPROVEN = auto()  # its gate passed, with a doubt
    FAILED = auto()
    GATE_FAILED = auto()
    REJECTED = auto()
    GAVE_UP = auto()
    OVER_BUDGET = auto()
    STOPPED = auto()
    NEEDS_REVIEW = auto()  # it waits for its review, or a signal has left that open
    ENDED = auto()  # an adopted process has exited, with a status that only its parent knows
    NOT_WATCHED = auto()  # an adopted process may still be running
    RUNNING = auto()  # these two are never stored, since only a reader can tell them apart
    LOST = auto()

    @property
    def awaits_decision(self) -> bool:
        return self in (Outcome.UNPROVEN, Outcome.NEEDS_REVIEW)

    @property
    def is_success(self) -> bool:
        return self in (Outcome.PASSED, Outcome.FINISHED)


class Ending(Struct, frozen=True):
    """`code` is the exit code that tells of a failure, negative for a signal."""

    outcome: Outcome
    why: str
    code: int = 0

    @property
    def status(self) -> int | None:
        """watchrun's own. It is 0 for a success and for nothing else."""
        if self.outcome in (Outcome.ENDED, Outcome.NOT_WATCHED):
            return None
        return 0 if self.outcome.is_success else self.code or GAVE_UP
