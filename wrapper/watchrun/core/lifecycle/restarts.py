"""The guards on automatic restarts."""

import signal

from watchrun.core.lifecycle.draft import Draft
from watchrun.core.words.units import format_duration, plural

INTERRUPT_MEMORY = 60.0  # a failure this soon after Ctrl-C is the person's doing
NUDGE_MEMORY = 5.0  # an exit this soon after a Ctrl-C of ours is our doing
# Ended from the keyboard, or because the reader of its output left.
_WISHED = {code for n in (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE) for code in (-n, 128 + n)}


def interrupted(run: Draft) -> bool:
    return run.now - run.attempt.interrupted_at < INTERRUPT_MEMORY


def ended_by_person(run: Draft) -> bool:
    return (run.attempt.exit_code in _WISHED and not ended_by_nudge(run)) or interrupted(run)


def ended_by_nudge(run: Draft) -> bool:
    return run.now - run.keyboard.signalled_at < NUDGE_MEMORY


def can_start_again(run: Draft) -> bool:
    """Piped input cannot be read twice, but a conversation that is resumed has it already."""
    agent = run.guards.described
    resumes = agent.resuming(run.life.session) and run.attempt.exit_code not in agent.lost_statuses
    return not run.life.stdin_spent or bool(resumes)


def _recent(run: Draft) -> tuple[float, ...]:
    return tuple(at for at in run.life.history if run.now - at < run.guards.restart_window)


def refusal(run: Draft) -> str:
    """Why the rate limit allows no restart now, if it does not."""
    most, window = run.guards.max_restarts, format_duration(run.guards.restart_window)
    if len(_recent(run)) < most:
        return ""
    if not most:
        return "gave up, with no restart allowed"
    return f"gave up after {plural(most, 'restart')} in {window}"


def back_off(run: Draft) -> float:
    """Gives the delay until the next attempt."""
    guards = run.guards
    streak = run.life.streak if run.now - run.attempt.launched_at < guards.restart_window else 0
    run.life.streak = streak + 1
    return min(guards.backoff * 2.0 ** min(streak, 64), guards.backoff_max)


def charge(run: Draft) -> None:
    """Count a restart as it happens, which can be long after it was due."""
    run.life.history = (*_recent(run), run.now)
