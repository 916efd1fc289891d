"""The real judge and the real lifecycle together, since a night is stranded between the two."""

import random

import pytest

from lifecycle.driver import Driver
from scene import COOKED, NOON, RAW, Scene, word
from watchrun.core.lifecycle import inputs
from watchrun.core.lifecycle.effects import Action, Press
from watchrun.core.model import Phase
from watchrun.core.policy import Answer, Restart
from watchrun.core.stored.records import OWN_ASIDE, OWN_MESSAGE, Kind, Record
from watchrun.core.stored.samples import On

SCRIPT = ("done", "limit", "done", "error", "done")  # how its turns end; the third gate passes


class Night:
    """An agent that does its turns, while all that should not matter goes on around it."""

    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.scene, self.reports_starts = Scene(), dice.random() < 0.5
        self.scene.tty = dice.choice([COOKED, RAW])
        self.run = Driver(
            gate="check", gate_rounds=3, unattended=True, restart=Restart.ON_STALL, patience=10.0,
            wait_for_limit=3600.0, answers=(Answer("usage data", b"n\r"),),
        )  # fmt: skip
        self.run.now, self.run.slept = 0.0, NOON
        self.turns, self.heard, self.seen, self.gate_ends = iter(SCRIPT), [], 0, None
        self.is_asking = False
        self.work()

    def say(self, message):
        self.run.step(inputs.Heard(self.scene.say(message).declared.said))

    def work(self):
        if self.reports_starts:
            self.say("TURN=start")
        self.scene.blocked_on(On.SLEEP)
        for _ in range(self.dice.choice([0, 3])):
            self.scene.write(f"{word(self.dice.random())}\n")
            self.second()
        self.scene.blocked_on(On.TERMINAL).write("> ")
        ending = next(self.turns)
        self.say(
            f"LIMIT=no more\nRESETS={NOON + self.scene.time + 90}"
            if ending == "limit"
            else f"TURN={ending}"
        )

    def second(self):
        self.scene.wait(1)
        self.run.now = self.scene.time
        self.run.report(self.scene.verdict), self.run.step(inputs.Tick())

    def obey(self):
        effects, self.seen = self.run.effects[self.seen :], len(self.run.effects)
        for effect in effects:
            if effect is Action.RUN_GATE:
                self.gate_ends = self.scene.time + self.dice.choice([1, 5, 15])
            elif effect is Action.END_GATE:
                self.gate_ends = None
            elif isinstance(effect, Press):
                assert self.is_asking == (effect.keys == b"n\r"), "typed at the wrong prompt"
                whose = OWN_ASIDE if self.is_asking else OWN_MESSAGE
                self.scene.observer.record(Record(Kind.INPUT, self.scene.time, whose))
                self.scene.wait(0.1).write("n\n> " if self.is_asking else "\n")
                if not self.is_asking:
                    self.heard.append("gate" if effect.advice else "continue")
                    self.work()
                self.is_asking = False

    def disturb(self):
        scene, run, roll = self.scene, self.run, self.dice.random()
        outage = run.life.outage
        has_reset = outage.said and outage.said.until and outage.said.until < NOON + scene.time + 30
        if roll < 0.02 and not self.is_asking and not (outage.is_sat_out and has_reset):
            for _ in range(self.dice.choice([1, 2, 3])):
                scene.write(f"\r\x1b[KNotice: {word(self.dice.random())} is available\n> ")
                self.second()
        elif 0.02 < roll < 0.04:
            halt = self.dice.choice([inputs.Command(inputs.Verb.PAUSE), inputs.Suspended()])
            run.step(halt)
            scene.sample = {"held": "paused"}
            scene.wait(self.dice.choice([1, 20])).sample = {}
            run.now = scene.time
            run.step(inputs.Continued()), run.ask("resume")
        elif 0.04 < roll < 0.05 and not self.is_asking and run.life.gate.stage == "running":
            self.is_asking = True
            scene.write("\nSend usage data? ")

    def play(self):
        while self.run.life.phase is Phase.RUNNING:
            assert self.scene.time < 3000, f"stranded: {self.scene.verdict.reason}"
            self.second(), self.obey(), self.disturb(), self.obey()
            if self.gate_ends and self.scene.time >= self.gate_ends:
                self.gate_ends = None
                self.run.step(inputs.GateFinished(int(len(self.heard) < 4)))
        self.run.crash(code=-15)


@pytest.mark.parametrize("seed", range(24))
def test_notices_pauses_and_known_prompts_leave_the_night_going(seed):
    night = Night(seed)
    night.play()
    assert night.heard == ["gate", "continue", "gate", "continue"]
    assert (night.run.outcome, len(night.run.kinds("gate_returned"))) == ("passed", 2)
