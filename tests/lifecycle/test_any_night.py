"""The promises of an unattended run, against a keeper whose inputs come in any order."""

import random
import signal

import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, ASKING, MENU, PASSWORD, STALLED, WORKING, Driver
from watchrun.core.lifecycle import gates, keyboard, state
from watchrun.core.lifecycle.state import Action, Phase, Press, Start, Verb
from watchrun.core.model import Activity, Cue, Gate
from watchrun.core.policy import Answer, Restart

ROUNDS = 3
CUES = [Cue.DONE] * 8 + [Cue.LIMIT] * 2 + [Cue.WORKING, Cue.ASKS, Cue.ERROR]
UNSAID = [WORKING, ASKING, STALLED, replace(STALLED, activity=Activity.LOOPING)]


class Night:
    """It knows of the worker and the gate only from the effects."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.run = Driver(
            gate="check", gate_rounds=ROUNDS, unattended=True, restart=Restart.ON_STALL,
            wait_for_limit=600.0, continue_keys=b"go\r", patience=3.0, described=AGENT,
            answers=(Answer(".", b"y"),), max_cost=9.0, max_memory=100, deadline=3000.0,
        )  # fmt: skip
        self.worker, self.gate, self.typed_at = True, None, -99.0
        self.found, self.late = WORKING, []
        self.last_gate = None  # its status, unless the worker has done anything since it began

    def deliver(self, event):
        run, before = self.run, self.run.life
        for effect in run.step(event):
            if isinstance(effect, Press):
                assert self.worker and before.phase is Phase.RUNNING, "typed to nobody"
                assert run.now - self.typed_at >= 10, "typed over a person"
                assert event.verdict.generation == before.generation, "typed on a stale verdict"
                assert event.verdict.assessment.prompt != PASSWORD, "typed at a password"
                assert not (effect.advice and event.verdict.assessment.prompt), "typed at a menu"
            elif isinstance(effect, Start):
                assert not self.worker and not self.gate, "an attempt overlaps the last"
                self.worker, self.found, self.last_gate = True, WORKING, None
                self.typed_at = -99.0
            elif effect is Action.RUN_GATE:
                assert not self.gate, "two gates overlap"
                self.last_gate = self.random.choice([0, 1, 1])
                life = run.life
                self.gate = state.GateFinished(life.attempt, self.last_gate, life.gates_dropped)
            elif effect is Action.KILL_GATE:
                self.late += [self.gate] * bool(self.gate)
                self.gate = None
            elif getattr(effect, "kind", "") == "gate_passed":
                assert self.last_gate == 0, "passed on a gate that had been overtaken"

    def worker_acts(self):
        run, pick = self.run, self.random.choice
        self.found = pick([run.said(pick(CUES), resets_in=pick([None, 5]))] * 8 + UNSAID)
        self.found = replace(self.found, prompt=pick([None] * 6 + [MENU, PASSWORD]))
        self.last_gate = None
        self.deliver(state.Heard(self.found.said or run.said(Cue.WORKING).said, session="s"))

    def happen(self):
        run, pick, roll = self.run, self.random.choice, self.random.random()
        at_work = self.worker and run.life.phase in (Phase.RUNNING, Phase.CONFIRMING)
        run.now += pick([0.1, 1, 1, 6])
        if roll < 0.45:
            self.deliver(run.verdict(self.found))
        elif roll < 0.55 and at_work:
            self.worker_acts()
        elif roll < 0.67 and self.gate:
            finished, self.gate = self.gate, None
            self.deliver(finished)
        elif roll < 0.70:
            self.late.append(run.verdict(self.found))
            self.deliver(self.late.pop(self.random.randrange(len(self.late))))
        elif roll < 0.71:
            self.typed_at = run.now
            self.deliver(state.Touched(run.now))
        elif roll < 0.74:
            self.deliver(state.Command(pick([Verb.PAUSE, Verb.RESUME, Verb.RESUME, Verb.RELOAD])))
        elif roll < 0.745:
            fatal = state.Heard(run.said(Cue.FATAL).said)
            rare = state.Command(Verb.STOP), state.Signalled(signal.SIGTERM), state.Tick(101)
            self.deliver(pick([*rare, fatal, state.Heard(cost=5.0)]))
        elif self.worker and (roll < 0.755 or run.life.phase is Phase.TERMINATING):
            self.worker = False
            self.deliver(state.Exited(pick([0, 1]), said=self.found.said))
        elif run.life.phase is Phase.TERMINATING:
            self.deliver(state.TreeGone())
        self.deliver(state.Tick())
        if run.life.deadline is not None and run.now >= run.life.deadline:
            self.deliver(state.Timer(run.life.generation))

    def play(self):
        while self.run.life.phase is not Phase.ENDED:
            assert self.run.now < 9000, "the deadline was missed"
            self.happen()
        life = self.run.life
        assert not self.worker and not self.gate, "something was left running"
        assert life.rounds <= ROUNDS
        assert life.status != 0 or life.check is Gate.PASSED, "success without the gate"
        return set(self.run.kinds())


def play_many():
    return set().union(*(Night(seed).play() for seed in range(400)))


def test_the_promises_hold_whatever_the_night_brings():
    assert play_many() >= {
        "gate_passed", "gate_returned", "gate_dropped", "gate_failed", "limit_wait", "continued",
        "answered", "nudged", "interrupted", "restarted", "gave_up", "over_budget",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("module", "name", "broken", "promise"),
    [
        (keyboard, "is_attended", lambda *_: False, "typed over a person"),
        (keyboard, "may_tell", keyboard.may_press, "typed at a menu"),
        (gates, "drop", lambda life, _: (life, []), "overlap|overtaken|left running"),
    ],
)
def test_they_fail_without_their_guards(monkeypatch, module, name, broken, promise):
    monkeypatch.setattr(module, name, broken)
    with pytest.raises(AssertionError, match=promise):
        play_many()
