"""An unattended run, with faults at any moment of its gates, its hand-backs and its limit."""

import random
import signal

from watchrun.core.events import EventKind
from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.model import Phase
from watchrun.runs.events import EventReader

from . import faults, phases
from .faults import Fault
from .phases import Stage
from .subject import Subject
from .violation import Broken, require

HEARD = ["gate", "continue", "gate", "closing"]
# It notes its start, and its end however that comes, unless it is killed.
GATE = (
    "trap 'echo gate over >>../ledger' EXIT; trap 'exit 1' TERM; echo gate begun >>../ledger;"
    " sleep 1; echo not mended; test -e mended"
)
FLAGS = ("--unattended", "--no-notify", "--gate", GATE)


def pause(subject: Subject, _: Stage, dice: random.Random) -> None:
    phases.insist(subject, Verb.PAUSE)
    subject.watch(faults.lasting(dice))
    phases.insist(subject, Verb.RESUME)


def suspend(subject: Subject, _: Stage, dice: random.Random) -> None:
    relay = subject.process("relay")
    relay.send_signal(signal.SIGTSTP)
    subject.watch(faults.lasting(dice))
    relay.resume()
    subject.until(lambda: subject.status().phase is Phase.RUNNING, "the run to go on")


def late_notice(subject: Subject, _: Stage, dice: random.Random) -> None:
    for _each in range(dice.randint(1, 2)):
        subject.put("notice", f"Update {''.join(dice.choices('bdfgklmaeio', k=8))} is ready")
        subject.watch(0.6)


_SHARED = (
    "kill the supervisor", "stop the supervisor", "stop the keeper", "stop the relay",
    "stale commands", "junk to the control socket", "junk to the worker's socket",
)  # fmt: skip
OWN: dict[str, Fault] = {"pause": pause, "suspend": suspend, "a late notice": late_notice}
FAULTS = OWN | {name: faults.SURVIVABLE[name] for name in _SHARED}


def inflict(subject: Subject, names: tuple[str, ...], dice: random.Random, done: list[str]) -> None:
    subject.until(lambda: subject.attempt, "the agent")
    for name in names:
        subject.watch(dice.uniform(0.0, 4.0))
        done.append(name)
        FAULTS[name](subject, Stage.NIGHT, dice)
    subject.until(lambda: len(subject.ledger("heard")) >= HEARD.index("closing"), "the mending")
    subject.may_pass = True
    subject.order("succeed")
    require(phases.await_exit(subject) == 0, Broken.HARM, subject.status().verdict.reason)

    heard = [words[0] if words else "" for words in subject.ledger("heard")]
    require(heard == HEARD and subject.attempt == 1, Broken.TYPED, f"it heard {heard}")
    kinds = [event.kind for event in EventReader(subject.run).read()]
    logged = kinds.count(EventKind.GATE_RETURNED), kinds.count(EventKind.CONTINUED)
    require(logged == (2, 1), Broken.TYPED, f"the log has {logged} hand-backs and continues")
    gates = subject.ledger("gate")
    is_tidy = gates.count(["begun"]) <= gates.count(["over"])
    require(is_tidy, Broken.HARM, f"a gate was killed before it could tidy up: {gates}")
