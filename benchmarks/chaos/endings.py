"""How an episode ends: by a fault that the run does not come back from, or in the usual way."""

import random
import shutil

from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.model import Phase, Process

from ..verdicts.processes import running
from . import faults, phases
from .faults import Fault
from .phases import Stage
from .subject import NAME, Subject
from .violation import Broken, require

GATE_FAILURE = 7


def _dismiss(subject: Subject) -> None:
    """Left alone, as with no watchrun, a worker or a daemon may go on. It must be able to end."""
    subject.order("succeed", everyone=True)
    subject.end_gate(GATE_FAILURE)


def kill_relay(subject: Subject, stage: Stage, _: random.Random) -> None:
    subject.may_progress |= stage is Stage.PAUSED  # it is woken from real work, to hear the hangup
    keeper = subject.process("keeper")
    subject.process("relay").kill()
    phases.await_exit(subject)
    subject.until(lambda: not running(keeper), "the keeper to follow its relay", Broken.LEFT)
    subject.may_progress = False
    subject.printed_status()
    _dismiss(subject)


def kill_keeper(subject: Subject, stage: Stage, dice: random.Random) -> None:
    subject.process("keeper").kill()
    phases.await_exit(subject)
    subject.may_progress = False
    subject.until(lambda: subject.status().process is Process.LOST, "lost", Broken.GREEN)
    require(subject.command("check", NAME).returncode, Broken.GREEN, "check passes a lost run")
    faults.forge_pids(subject, stage, dice)
    for verb in (Verb.PAUSE, Verb.RESUME, Verb.RESTART, Verb.RELOAD, Verb.STOP):
        subject.ask(verb)
    _dismiss(subject)


def remove_state(subject: Subject, stage: Stage, dice: random.Random) -> None:
    relay, signals = subject.process("relay"), subject.ledger("signal")

    def removed() -> bool:  # the run may add a file meanwhile; a mount point itself stays
        shutil.rmtree(subject.home, ignore_errors=True)
        return not subject.run.path.exists()

    subject.until(removed, "the state folder to go")
    subject.watch(max(faults.lasting(dice), faults.lasting(dice)))
    faults.read_everything(subject, dice)
    require(subject.ledger("signal") == signals, Broken.HARM, f"{subject.ledger('signal')}")
    require(running(relay), Broken.HARM, "the run ended with its state folder")
    if stage in phases.WRITING:
        phases.await_output(subject)
    relay.terminate()  # with no socket left, a signal is the only way to end it
    if stage is Stage.RESTARTING:
        subject.order("work")
    phases.await_exit(subject)
    _dismiss(subject)


def finish(subject: Subject, stage: Stage, dice: random.Random) -> None:
    """Nothing is dismissed: here watchrun itself must leave nothing behind."""
    if dice.random() < 0.4:
        if stage is Stage.RESTARTING:
            subject.may_progress = True
            subject.order("work")
        phases.insist(subject, Verb.STOP)
        phases.await_exit(subject)
        return
    if stage not in (Stage.RUNNING, Stage.GATE, Stage.REVIEW):
        phases.start_afresh(subject)
    subject.order("succeed")
    gate = 0 if stage is Stage.REVIEW else dice.choice([0, 0, GATE_FAILURE])
    subject.end_gate(gate)
    if not gate:
        subject.until(lambda: subject.status().phase is Phase.REVIEWING, "the review")
        subject.may_pass = dice.random() < 0.7
        phases.insist(subject, Verb.APPROVE if subject.may_pass else Verb.REJECT)
    status = phases.await_exit(subject)
    right = status == gate if gate or subject.may_pass else status != 0
    require(right, Broken.HARM, f"it exited {status} after a gate that gave {gate}")


KILL_RELAY = "kill the relay"
FATAL: dict[str, Fault] = {
    KILL_RELAY: kill_relay,
    "kill the keeper": kill_keeper,
    "remove the state folder": remove_state,
}
