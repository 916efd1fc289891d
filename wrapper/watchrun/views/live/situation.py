"""What a person saw when they chose an action, and what has happened to the run since."""

from msgspec import Struct

from watchrun.core.model import Gate, Process
from watchrun.core.report import RunReport
from watchrun.views.wording import state_word


class Situation(Struct, frozen=True):
    """The grounds for an action. A generation alone does not cover a run that recovered."""

    attempt: int
    live: bool
    paused: bool
    review: Gate
    attention: str | None
    prompt: str


def situation_of(run: RunReport) -> Situation:
    prompt = run.prompt.id if run.prompt else ""
    paused = run.process is Process.PAUSED
    attention = None if run.is_unseen else run.attention  # opening a run must not outdate it
    return Situation(run.attempt, run.live, paused, run.review, attention, prompt)


def what_changed(seen: Situation, run: RunReport) -> str:
    """Words to follow the run's name, or "" if the grounds still hold.

    New trouble is no change: it is never a reason not to stop or restart.
    """
    now = situation_of(run)
    if now.attempt != seen.attempt:
        return f"was restarted meanwhile, and is on attempt {now.attempt}"
    if now.review is not seen.review:
        return f"was {'approved' if now.review is Gate.PASSED else 'rejected'} meanwhile"
    if seen.live and not now.live:
        return f"ended meanwhile: {run.verdict.reason}"
    if now.paused != seen.paused:
        return f"was {'paused' if now.paused else 'resumed'} meanwhile"
    if seen.prompt and now.prompt != seen.prompt:
        return "was answered meanwhile" + ", and now asks something else" * bool(now.prompt)
    if seen.attention and now.attention != seen.attention:
        return f"has gone from {seen.attention} to {now.attention or state_word(run)} meanwhile"
    return ""
