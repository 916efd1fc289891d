"""Where a run stands, for those outside it: its monitor, and the machine that would sleep."""

from watchrun.core.events import EventKind
from watchrun.core.lifecycle.state import HALTED, GateStage, Lifecycle, Remedy
from watchrun.core.lifecycle.verdicts import is_in_hand
from watchrun.core.model import Activity, Phase, State

PUT_ASIDE = (*HALTED, Phase.HELD)


def is_stalled(life: Lifecycle) -> bool:
    """From the alert until the run recovers, so neither a pause nor a restart ends a stall.

    A gate, a review and the wait for a limit do, since the run has moved on to them.
    """
    has_moved_on = life.gate.stage is not GateStage.IDLE or life.outage.is_sat_out
    is_checked = life.phase in (Phase.GATING, Phase.REVIEWING)
    return life.episode[0] is EventKind.STALLED and not has_moved_on and not is_checked


def waits_for_a_person(life: Lifecycle, wall: float) -> bool:
    """A stall counts only once watchrun has given up on it, since a suspicion may be wrong."""
    verdict = life.current.verdict
    if life.phase is not Phase.RUNNING:
        return life.phase in (*PUT_ASIDE, Phase.REVIEWING)
    if not verdict or not life.episode[0] or is_in_hand(life, wall):
        return False
    found = verdict.assessment
    is_left = found.state is State.STALLED and life.ladder.remedy is Remedy.ABANDONED
    return is_left or found.activity is Activity.WAITING_INPUT
