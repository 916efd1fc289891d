"""The guards on automatic restarts."""

import signal

from msgspec.structs import replace

from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.model import Assessment
from watchrun.core.policy import Guards
from watchrun.core.units import format_duration, plural

INTERRUPT_MEMORY = 60.0  # a failure this soon after Ctrl-C is the person's doing
# Ended from the keyboard, or because the reader of its output left.
_WISHED = {code for n in (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE) for code in (-n, 128 + n)}


def interrupted(life: Lifecycle, now: float) -> bool:
    return life.interrupted_at is not None and now - life.interrupted_at < INTERRUPT_MEMORY


def ended_by_person(life: Lifecycle, now: float) -> bool:
    return life.exit_code in _WISHED or interrupted(life, now)


def can_start_again(life: Lifecycle, guards: Guards) -> bool:
    """Piped input cannot be read twice, but a conversation that is resumed has it already."""
    return not life.stdin_spent or bool(guards.described.resuming(life.session))


def stall_allows_action(life: Lifecycle, assessment: Assessment, now: float) -> bool:
    return assessment.actionable and not life.leaving and not interrupted(life, now)


def _recent(life: Lifecycle, now: float, guards: Guards) -> tuple[float, ...]:
    return tuple(at for at in life.history if now - at < guards.restart_window)


def within_limit(life: Lifecycle, now: float, guards: Guards) -> bool:
    return len(_recent(life, now, guards)) < guards.max_restarts


def limit_reached(guards: Guards) -> str:
    if not guards.max_restarts:
        return "gave up, with no restart allowed"
    window = format_duration(guards.restart_window)
    return f"gave up after {plural(guards.max_restarts, 'restart')} in {window}"


def back_off(life: Lifecycle, now: float, guards: Guards) -> tuple[Lifecycle, float]:
    """Gives the delay until the next attempt."""
    streak = life.streak if now - life.launched_at < guards.restart_window else 0
    delay = min(guards.backoff * 2.0 ** min(streak, 64), guards.backoff_max)
    return replace(life, streak=streak + 1), delay


def charge(life: Lifecycle, now: float, guards: Guards) -> Lifecycle:
    """Count a restart as it happens, which can be long after it was due."""
    return replace(life, history=(*_recent(life, now, guards), now))
