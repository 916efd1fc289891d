"""Playing one episode, and checking the promises after each fault and at the end."""

import contextlib
import random
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import psutil

from watchrun.runs.events import EventReader

from ..verdicts.processes import adopt_orphans, end_descendants, running
from . import endings, faults, machine, nights, output, phases
from .phases import Stage
from .plan import Episode
from .sabotage import SABOTAGE
from .subject import Subject
from .violation import Broken, Violation, require

LEAVING_TAKES = 15.0
_FAULTS = faults.SURVIVABLE | faults.SLOW | {name: each[0] for name, each in SABOTAGE.items()}


class Outcome(NamedTuple):
    """`done` lists the faults that were begun. A violation came at or after the last."""

    episode: Episode
    done: list[str]
    lines: int = 0
    broken: Broken | None = None
    detail: str = ""


def play(episode: Episode, keep: Path | None = None) -> Outcome:
    """It takes every descendant for the run's, so it needs a process to itself."""
    adopt_orphans()
    done: list[str] = []
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chaos-")))
        subject = Subject(root, episode.terminal)
        if faults.FULL_DISK in episode.faults:
            machine.mount_small_disk(subject.home)
            stack.callback(machine.unmount, subject.home)
        if faults.CLOCK in episode.faults:
            subject.fake_clock()
        dice = random.Random(f"{episode.seed}/{episode.number}")
        if episode.stage is Stage.NIGHT:
            subject.launch(nights.FLAGS, "agent.py", dice.choice(["raw", "lines"]))
        else:  # a working worker is restarted on a stall, so that a wrong verdict would do it harm
            subject.start("on-failure" if episode.stage is Stage.STALLED else "on-stall")
        stack.callback(subject.close)
        stack.callback(end_descendants)
        try:
            if episode.stage is Stage.NIGHT:
                nights.inflict(subject, episode.faults, dice, done)
                _check_the_end(subject)
                return Outcome(episode, done)
            _inflict(subject, episode, dice, done)
            _check_the_end(subject)
            return Outcome(episode, done, _verify_output(subject, endings.KILL_RELAY in done))
        except Violation as violation:
            if keep:
                _keep(subject, keep / f"{episode.seed}-{episode.number}")
            return Outcome(episode, done, 0, violation.broken, violation.detail)


def _inflict(subject: Subject, episode: Episode, dice: random.Random, done: list[str]) -> None:
    stage = episode.stage
    ending: faults.Fault = endings.finish
    subject.until(lambda: subject.attempt, "the first worker")
    phases.enter(subject, stage)
    for name in episode.faults:
        done.append(name)
        if name in endings.FATAL:
            ending = endings.FATAL[name]
            break
        before = _fate(subject)
        try:
            _FAULTS[name](subject, stage, dice)
            phases.await_stage(subject, stage)
        finally:  # harm is the graver finding, and may be why the run never came back
            _check_no_traceback(subject)
            after = _fate(subject)
            require(name == faults.RACE or after == before, Broken.HARM, f"{before}, then {after}")
        if stage in phases.WRITING:
            phases.await_output(subject)
    ending(subject, stage, dice)


def _fate(subject: Subject) -> dict[str, object]:
    """What has happened to the latest worker and its daemon."""
    attempt, *pids = subject.ledger("start")[-1]
    tree = [each for each in subject.processes() if str(each.pid) in pids]
    return {
        "attempt": attempt,
        "signals": [name for whose, name in subject.ledger("signal") if whose == attempt],
        "alive": len(tree),
        "stopped": sum(each.status() == psutil.STATUS_STOPPED for each in tree),
    }


def _check_no_traceback(subject: Subject) -> None:
    said = (subject.root / "stderr").read_bytes() + subject.output
    said += b"".join(each.read_bytes() for each in subject.run.path.glob("keeper.err"))
    start = said.find(b"Traceback")
    require(start < 0, Broken.CRASH, said[start : start + 2000].decode(errors="replace"))
    for event in EventReader(subject.run).read():
        crashed = event.kind == "supervisor_failed" and "exited" in event.message
        require(not crashed, Broken.CRASH, event.message)


def _check_the_end(subject: Subject) -> None:
    try:
        subject.until(lambda: not subject.processes(), "all to end", patience=LEAVING_TAKES)
    except Violation as violation:
        left = [each.as_dict(["cmdline", "status"]) for each in subject.processes()]
        raise (Violation(Broken.LEFT, str(left)) if left else violation) from None
    _check_no_traceback(subject)
    bystander, signals = subject.bystander, subject.ledger("stranger")
    require(not signals, Broken.STRANGER, f"it got {signals}")
    well = running(bystander) and bystander.status() != psutil.STATUS_STOPPED
    require(well, Broken.STRANGER, "it was killed or stopped")
    require(not subject.ledger("overlap"), Broken.LEFT, "an attempt began beside the one before")


def _verify_output(subject: Subject, relay_killed: bool) -> int:
    subject.until(lambda: not subject.reader.is_alive(), "the end of the output")
    # What a relay holds when it is killed dies with it, as with any process in a pipeline.
    written = None if relay_killed else {int(n): int(count) for n, count in subject.ledger("end")}
    return output.verify(bytes(subject.output), subject.terminal, written)


def _keep(subject: Subject, folder: Path) -> None:
    with contextlib.suppress(shutil.Error):  # sockets and pipes cannot be copied
        shutil.copytree(subject.root, folder, dirs_exist_ok=True)
    (folder / "output").write_bytes(subject.output)
