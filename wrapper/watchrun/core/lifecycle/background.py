"""A turn is over when its work is: the gate waits for what the worker has left going on.

Nothing tells a build that is quiet from a helper that idles for ever, so every wait has a limit.
Work that the agent has named gets the longest. Any other may be quiet for as long as it has worked.
"""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.lifecycle import keyboard
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Advice, Note
from watchrun.core.lifecycle.inputs import Job, Report, Surveyed
from watchrun.core.lifecycle.state import Background, Purpose
from watchrun.core.model import Hitch, Statement
from watchrun.core.words.units import format_duration

SIGNS_WITHIN = 2.5  # a job that works shows it this often
SLEEP_WITHIN = 15.0  # for a job that nobody named, to wake from a sleep
WAKES_WITHIN = 5.0  # for an agent to notice by itself that its job has ended
NOTED_AFTER = 3.0
BUSY, BUSY_SERVER = 0.05, 0.4  # of a core; a server may poll for changes
MAX_WAKINGS = 100
_NAMED = "the background work that it named"
# The brackets make it a syntax error in any shell.
WAKE = Advice("Your work in the background has ended (an automatic message). Go on with the task.")


def surveyed(run: Draft, survey: Surveyed) -> None:
    before, run.attempt.jobs = run.attempt.jobs, survey.jobs
    if survey.stirred:
        run.life.gate = replace(run.life.gate, stirred=True)
    if not (wait := run.attempt.background):
        return
    pids, working = {job.pid for job in survey.jobs}, set()
    for job in survey.jobs:
        is_chatter = job.serves and run.now - wait.since >= run.guards.quiet_background
        if job.cpu >= (BUSY_SERVER if job.serves else BUSY) or (job.moved and not is_chatter):
            working.add(job.pid)
    run.attempt.background = replace(
        wait,
        worked_at=run.now if working else wait.worked_at,
        workers=wait.workers & pids | working,
        ended=wait.ended + sum(job.lasts and job.pid not in pids for job in before),
    )


def holds(run: Draft, done: Statement | None, report: Report | None = None) -> bool:
    """Whether the gate must still wait. After an exit there is no `done`, and no `report`."""
    turn, wait = done.at if done else None, run.attempt.background
    if not wait or wait.turn != turn:
        forget(run, "the worker has gone on")
        wait = run.attempt.background = Background(turn, run.now, run.now, run.now)
    if wait.is_over:
        return False
    what, waited = _awaited(run, wait, done), run.now - wait.since
    if not what and done and report and _may_yet_exit(run, done, report, waited):
        run.attempt.background = replace(wait, held_at=run.now)
        return True
    if what and waited < run.guards.background:
        is_noted = wait.is_noted or waited >= NOTED_AFTER
        if is_noted and not wait.is_noted:
            run.note(
                EventKind.BACKGROUND_WAIT, f"its turn has ended, and the gate waits for {what}"
            )
        run.attempt.background = replace(wait, held_at=run.now, is_noted=is_noted)
        return True
    has_ended = not what and bool(wait.ended) and (wait.is_noted or bool(done and done.background))
    if (run.attempt.jobs and waited < SIGNS_WITHIN) or (has_ended and _wake(run, wait, report)):
        return True
    left = what or _NAMED * bool(done and (done.wakes or _named(run, wait, done) > 0))
    why = f"waited no longer for {left}, after {format_duration(waited)}"
    forget(run, why if left else "nothing in the background holds the gate any more")
    run.attempt.background = replace(wait, is_over=True, is_noted=False, unfinished=left)
    return False


def _may_yet_exit(run: Draft, done: Statement, report: Report, waited: float) -> bool:
    """A headless agent may be tidying up, or a hook of the user's may have sent it back to work."""
    if run.guards.described.interactive or done.background:
        return False
    found = report.verdict.assessment
    may_work = found.hitch is Hitch.AWAITS_REPLY or bool(found.call)
    return waited < (run.guards.suspicion if may_work else 0.0) + run.guards.patience


def forget(run: Draft, why: str) -> None:
    wait, run.attempt.background = run.attempt.background, None
    if wait and wait.is_noted:
        run.note(EventKind.BACKGROUND_OVER, why)


def woken(run: Draft) -> None:
    """The worker has read that its work has ended."""
    run.life.wakings += 1
    forget(run, "its work in the background has ended")


def _named(run: Draft, wait: Background, done: Statement | None) -> int:
    """How many of the commands that it named have neither ended nor turned out to be servers."""
    servers = sum(job.serves for job in run.attempt.jobs)
    return (done.background if done else 0) - wait.ended - servers


def _awaited(run: Draft, wait: Background, done: Statement | None) -> str:
    quiet, longest = run.now - wait.worked_at, run.guards.quiet_background

    def may_go_on(job: Job) -> bool:
        has_worked = job.pid in wait.workers
        earned = wait.worked_at - wait.since if has_worked else 0.0
        lull = 0.0 if job.serves else min(max(earned, SLEEP_WITHIN * job.sleeps), longest)
        return quiet < max(lull, SIGNS_WITHIN * has_worked)

    if names := [job.name for job in run.attempt.jobs if may_go_on(job)]:
        return f"{', '.join(list(dict.fromkeys(names))[:3])} in the background"
    if _named(run, wait, done) > 0 and quiet < longest:
        return _NAMED
    if not done or not done.wakes:
        return ""
    since = min(run.life.proof.asleep_since, run.now)  # each wake-up may set the next
    run.life.proof = replace(run.life.proof, asleep_since=since)
    return "the wake-up that it has set" if run.now - since < run.guards.background else ""


def _wake(run: Draft, wait: Background, report: Report | None) -> bool:
    """False if it cannot be told. What the gate finds then tells it."""
    if report and run.now - wait.held_at < WAKES_WITHIN:
        return True
    if not report or not run.guards.converses or run.life.wakings >= MAX_WAKINGS:
        return False
    note = Note(EventKind.CONTINUED, "told the worker that its background work has ended")
    keyboard.press(run, report, Purpose.WAKE, keyboard.message(run, WAKE), note)
    blocked, run.keyboard.blocked = run.keyboard.blocked, ""
    return not blocked
