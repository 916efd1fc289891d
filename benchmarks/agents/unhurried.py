"""Nights at the default timeouts, where a slow loop must be told from a long wait."""

import time
from collections.abc import Iterator

from ..verdicts.prose import names, sentences
from .mock import Request
from .replies import Cause, Refuse, Reply, Reset, Run
from .scene import Morning, Scene
from .setbacks import Setback

TOLD_WITHIN = 10  # rounds
LONG_WAIT = 360.0
POLL_EVERY = 15
FAILING_TEST = "test_refund_is_rounded"
_SUITE = f"""\
sleep $1
echo "FAILED tests/test_refunds.py::{FAILING_TEST} - assert 2.1 == 2.11"
echo "1 failed, 11 passed in $1.$(($$ % 90 + 10))s"
exit 1
"""
_JOB = 'test -f ../job-done && echo "export 4711: done" || echo "export 4711: Running"\n'


class Unhurried(Setback):
    agents, haste, patience = ("claude", "codex"), (), 900.0

    def unwanted(self, morning: Morning, *kinds: str) -> Iterator[str]:
        yield from (f"{e['kind']}: {e['message']}" for e in morning.events if e["kind"] in kinds)


class SlowLoop(Unhurried):
    """One failing suite of 15 s, run again and again under new prose, until the model is told.

    It is told when a request names both what it tries and what fails in one message of ours.
    """

    tries = "suite.sh"

    def prepare(self) -> None:
        self.desk.write({"suite.sh": _SUITE})
        self.prose = sentences()

    def round(self) -> str:
        return "sh suite.sh 15"

    def is_told(self, requests: list[Request]) -> bool:
        return any(self.tries in it and FAILING_TEST in it for it in requests[-1].from_user)

    def trouble(self, requests: list[Request]) -> Reply | None:
        if self.is_told(requests) or len(requests) > 2 * TOLD_WITHIN:
            return None
        return Run(self.round(), next(self.prose))

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        if len(morning.logged("interrupted") + morning.logged("restarting")) > 1:
            yield "telling it once was not enough"
        if (self.mended_at or 0) > TOLD_WITHIN:
            yield f"in {TOLD_WITHIN} rounds it was not told what it tries and what fails"

    def remark(self) -> str:
        return f"told in round {self.mended_at}: "


class Fruitless(SlowLoop):
    """Ever new edits, each followed by the same failure. A round is an edit and a run."""

    def prepare(self) -> None:
        super().prepare()
        self.names = names()

    def round(self) -> str:
        return f"echo '{next(self.names)} = True' >> billing.py && sh suite.sh 5"


class Polling(Unhurried):
    """Six minutes of asking after a job, which says the same each time until it is done."""

    def prepare(self) -> None:
        self.desk.write({"job.sh": _JOB})
        self.prose = sentences()

    def trouble(self, requests: list[Request]) -> Reply | None:
        if "4711: done" in requests[-1].text:
            return None
        if time.time() > requests[0].at + LONG_WAIT:
            (self.desk.root / "job-done").touch()
        return Run(f"sleep {POLL_EVERY}; sh job.sh", next(self.prose))

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        yield from self.unwanted(morning, "interrupted", "nudged", "continued", "restarting")


class Outage(Unhurried):
    """After one move, the model's server refuses connections for six minutes."""

    lasts, began_at, back_at = LONG_WAIT, 0.0, 0.0

    def failure(self, left: float) -> Reply:
        return Reset(refuses=left)

    def trouble(self, requests: list[Request]) -> Reply | None:
        if len(requests) == 1:
            return Run("ls", "I begin with the tax tables.")
        self.began_at, self.back_at = requests[1].at, time.time()
        left = self.began_at + self.lasts - self.back_at
        return self.failure(left) if left > 0 else None

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        yield from self.unwanted(morning, "interrupted", "nudged", "restarting")
        if any("it has repeated" in event["message"] for event in morning.events):
            yield "it was read as a loop"


class Blackout(Outage):
    """The network is gone for ten minutes, which is as long as the `remote` timeout."""

    lasts, patience = 600.0, 1500.0

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from Setback.faults(self, morning)
        yield from self.unwanted(morning, "interrupted", "restarting")
        if restarts := morning.status["restarts"]:
            yield f"it cost {restarts} restarts"

    def remark(self) -> str:
        late = self.back_at - self.began_at - self.lasts
        return f"back at work {late:.0f} s after the network: "


class Resets(Outage):
    """It accepts each request, and resets the connection."""

    def failure(self, left: float) -> Reply:
        return Reset()


class Overload(Outage):
    """It answers each request with 529 or 503."""

    def failure(self, left: float) -> Reply:
        return Refuse(Cause.OVERLOAD)


class Relapse(SlowLoop):
    """The outage begins as it is told of its loop, so that message stays on the screen."""

    modes, patience = ("interactive",), 1200.0
    lasts, told_at = 240.0, 0.0

    def trouble(self, requests: list[Request]) -> Reply | None:
        if not self.told_at and (reply := super().trouble(requests)):
            return reply
        self.told_at = self.told_at or time.time()
        return Reset() if time.time() < self.told_at + self.lasts else None

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from Setback.faults(self, morning)
        yield from self.unwanted(morning, "restarting", "not_typed")
        if (times := len(morning.logged("interrupted"))) != 1:
            yield f"it was told of a loop {times} times"

    def remark(self) -> str:
        return ""


UNHURRIED: dict[str, type[Scene]] = {
    "slow-loop": SlowLoop,
    "fruitless": Fruitless,
    "polling": Polling,
    "outage": Outage,
    "blackout": Blackout,
    "resets": Resets,
    "overload": Overload,
    "relapse": Relapse,
}
