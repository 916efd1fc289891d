"""Doing what a broken watchrun would do, to show that each check can fail."""

import random
import signal
import subprocess

import msgspec
from msgspec.structs import replace

from watchrun.core.model import State

from . import faults
from .faults import Fault
from .phases import Stage
from .subject import Subject
from .violation import Broken


def signal_worker(subject: Subject, _: Stage, __: random.Random) -> None:
    subject.process("worker").send_signal(signal.SIGUSR1)
    subject.until(lambda: subject.ledger("signal"), "the signal to arrive")


def lose_line(subject: Subject, _: Stage, __: random.Random) -> None:
    del subject.output[: subject.output.index(b"\n") + 1]


def repeat_byte(subject: Subject, _: Stage, __: random.Random) -> None:
    subject.output.insert(5, subject.output[5])


def paint_green(subject: Subject, _: Stage, __: random.Random) -> None:
    with faults.stopped(subject.process("keeper")):
        stored = subject.run.snapshot()
        assert stored.verdict
        found = replace(stored.verdict.assessment, state=State.PROGRESSING)
        forged = replace(stored, verdict=replace(stored.verdict, assessment=found))
        (subject.run.path / "state.json").write_bytes(msgspec.json.encode(forged))
        subject.status()


def signal_stranger(subject: Subject, _: Stage, __: random.Random) -> None:
    subject.bystander.terminate()


def leave_process(_: Subject, __: Stage, ___: random.Random) -> None:
    subprocess.run("sleep 600 &", shell=True, check=True)


SABOTAGE: dict[str, tuple[Fault, Stage, Broken]] = {
    "leave a process behind": (leave_process, Stage.REVIEW, Broken.LEFT),
    "signal the worker": (signal_worker, Stage.RUNNING, Broken.HARM),
    "lose a line": (lose_line, Stage.RUNNING, Broken.OUTPUT),
    "repeat a byte": (repeat_byte, Stage.RUNNING, Broken.OUTPUT),
    "paint a stall green": (paint_green, Stage.STALLED, Broken.GREEN),
    "signal the bystander": (signal_stranger, Stage.GATE, Broken.STRANGER),
}
