"""Bringing the state that an earlier format stored up to date, as it is read."""

import signal

import msgspec
from msgspec.structs import replace

from watchrun.core.model import Gate, Phase, combined_gate
from watchrun.core.outcome import Outcome
from watchrun.core.stored.files import Snapshot

_ASKED_TO_END = {
    code for n in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM) for code in (-n, 128 + n)
}


class _Flags(msgspec.Struct):
    """Formats 1 and 2 had these in state.json, in place of `outcome`."""

    gave_up: bool = False
    stopped: bool = False
    over_budget: bool = False
    released: bool = False


def read_state(data: bytes) -> Snapshot:
    stored = msgspec.json.decode(data, type=Snapshot)
    if stored.phase is not Phase.ENDED or stored.outcome:
        return stored
    flags, gate = msgspec.json.decode(data, type=_Flags), combined_gate(stored.check, stored.review)
    is_done = stored.exit_code == 0 or stored.check is Gate.PASSED
    was_stopped = flags.stopped or stored.note.startswith("was stopped")
    worst_first = (
        (Outcome.NOT_WATCHED, flags.released),
        (Outcome.NEEDS_REVIEW, is_done and gate is stored.review is Gate.PENDING),
        (Outcome.OVER_BUDGET, flags.over_budget),
        (Outcome.STOPPED, was_stopped),
        (Outcome.REJECTED, stored.review is Gate.FAILED),
        (Outcome.GAVE_UP, flags.gave_up and stored.status != 0),
        (Outcome.STOPPED, stored.status in _ASKED_TO_END and "but the gate" not in stored.note),
        (Outcome.GATE_FAILED, stored.check is Gate.FAILED),
        (Outcome.ENDED, stored.status is None),
        (Outcome.FAILED, stored.status != 0),
        (Outcome.PASSED, gate is Gate.PASSED),
    )
    outcome = next((outcome for outcome, holds in worst_first if holds), Outcome.FINISHED)
    return replace(stored, outcome=outcome)
