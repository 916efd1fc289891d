"""Bringing a run into each phase, and seeing it back there after a fault."""

import threading
import time
from enum import StrEnum, auto

import psutil

from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.model import VERDICT_LIFETIME, Phase, State

from .subject import Subject
from .violation import Broken, require


class Stage(StrEnum):
    RUNNING = auto()
    STALLED = auto()
    PAUSED = auto()
    RESTARTING = auto()
    BACKOFF = auto()
    GATE = auto()
    REVIEW = auto()
    NIGHT = auto()  # an unattended run, which goes through its phases by itself


_PHASES = {
    Stage.RUNNING: Phase.RUNNING,
    Stage.STALLED: Phase.RUNNING,
    Stage.PAUSED: Phase.PAUSED,
    Stage.RESTARTING: Phase.TERMINATING,
    Stage.BACKOFF: Phase.BACKOFF,
    Stage.GATE: Phase.GATING,
    Stage.REVIEW: Phase.REVIEWING,
}
_VERDICTS = {Stage.RUNNING: State.PROGRESSING, Stage.STALLED: State.STALLED}
WRITING = (Stage.RUNNING, Stage.STALLED, Stage.RESTARTING)


def enter(subject: Subject, stage: Stage) -> None:
    """From a worker at work."""
    match stage:
        case Stage.STALLED:
            subject.order("spin")
        case Stage.PAUSED:
            insist(subject, Verb.PAUSE)
            worker = subject.process("worker")
            subject.until(lambda: worker.status() == psutil.STATUS_STOPPED, "the worker to stop")
        case Stage.RESTARTING:
            subject.order("linger")
            told = [str(subject.attempt), "SIGTERM"]
            threading.Thread(target=subject.ask, args=[Verb.RESTART], daemon=True).start()
            subject.until(lambda: told in subject.ledger("signal"), "the worker's TERM")
        case Stage.BACKOFF:
            subject.order("fail")
        case Stage.GATE | Stage.REVIEW:
            subject.order("succeed")
    if stage is Stage.REVIEW:
        subject.end_gate(0)
    await_stage(subject, stage)
    subject.may_progress = stage is Stage.RUNNING


def await_stage(subject: Subject, stage: Stage) -> None:
    """Until it is in the stage; where sensors decide that, by a verdict made from now on."""
    since = time.monotonic()

    def is_there() -> bool:
        run = subject.status()
        if run.phase is not _PHASES[stage] or not run.live or not run.pids.supervisor:
            return False
        age = VERDICT_LIFETIME - subject.expires_in(run)
        fresh = age < time.monotonic() - since
        return stage not in _VERDICTS or (fresh and run.verdict.state is _VERDICTS[stage])

    subject.until(is_there, f"the run to be seen as {stage}")


def start_afresh(subject: Subject) -> None:
    """From any phase, to a new worker at work."""
    subject.may_progress = True
    if subject.status().phase is Phase.TERMINATING:
        subject.order("work")
    insist(subject, Verb.RESTART)
    subject.until(lambda: subject.attempt == subject.status().attempt, "the new worker")


def insist(subject: Subject, verb: Verb) -> None:
    subject.until(lambda: subject.ask(verb) is None, f"{verb} to be accepted")


def await_output(subject: Subject) -> None:
    size = len(subject.output)
    subject.until(lambda: len(subject.output) > size, "more output", Broken.HARM)


def await_exit(subject: Subject) -> int:
    status = int(subject.until(lambda: subject.ledger("status"), "watchrun to exit")[0][0])
    require(status or subject.may_pass, Broken.GREEN, "it exited 0, and its gate had not passed")
    return status
