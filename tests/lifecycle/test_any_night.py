"""The promises of an unattended run, against a keeper whose inputs come in any order.

Safety: status 0 only with the outcome `passed` or `finished`, and only if that is true.
Liveness: with no person present, a run reaches an end, or an alert that says what it needs.
"""

import random
import signal

import pytest
from msgspec.structs import replace

from lifecycle.driver import AGENT, ASKING, MENU, PASSWORD, STALLED, WORKING, Driver
from watchrun.core.agent import SESSION
from watchrun.core.events import ALERTS, EventKind
from watchrun.core.lifecycle import (
    background,
    endings,
    episodes,
    gates,
    inputs,
    keyboard,
    machine,
    outages,
    rounds,
)
from watchrun.core.lifecycle.effects import (
    Action,
    Flow,
    KeepRound,
    Look,
    Note,
    Press,
    Refuse,
    Start,
)
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.model import Activity, Cue, Obstacle, Origin, Phase, Prompt, Reader
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Answer, Restart
from watchrun.core.statements import prevailing

ROUNDS, SEEDS = 3, 500
CUES = [Cue.DONE] * 10 + [Cue.LIMIT] * 3 + [Cue.WORKING, Cue.ASKS, Cue.ERROR, Cue.FATAL]
UNSAID = [WORKING, ASKING, STALLED, replace(STALLED, activity=Activity.LOOPING)]
OWN_READER, SHELL = Reader(frozenset({(7, "agent")})), Reader(shell="bash")
KNOWN = Prompt("known", "Overwrite it?")
TYPED = (EventKind.GATE_RETURNED, EventKind.ANSWERED, EventKind.NUDGED, EventKind.INTERRUPTED)
BUILD = inputs.Job(11, "make", cpu=1.0)
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGTSTP, signal.SIGUSR1)


class Night:
    """It knows of the worker, the gate and the keys only from the effects."""

    def __init__(self, seed):
        self.random = dice = random.Random(seed)
        typed_resume = replace(AGENT, resume=("agent", "--resume", SESSION))
        self.run = Driver(
            obliging=False, gate=dice.choice(["check"] * 3 + [""]), review=dice.random() < 0.3,
            unattended=True, restart=Restart.ON_STALL, wait_for_limit=600.0, patience=3.0,
            described=replace(dice.choice([AGENT, typed_resume]), continue_keys=b"go\r"),
            confirm_done=dice.random() < 0.7, background=60.0, quiet_background=20.0,
            answers=(Answer("^Overwrite", b"y"),), max_cost=9.0, max_memory=100,
            gate_timeout=40.0, no_restart_on=(78,), deadline=dice.choice([0, 0, 1200.0]),
        )  # fmt: skip
        self.run.guards = replace(self.run.guards, gate_rounds=ROUNDS * bool(self.run.guards.gate))
        self.gate, self.keys, self.flow, self.late, self.sent = None, None, Flow.GO, [], set()
        self.look, self.run.files, self.edits, self.failures = None, "launch", 0, 0
        self.gated = self.last_gate = None  # the files that the gate last saw, and its status
        self.begin()

    def begin(self):
        self.worker, self.found, self.told, self.typed_at = True, WORKING, None, -99.0
        self.run.reader, self.exit, self.approved = OWN_READER, None, False
        self.is_guess = False

    def deliver(self, event):
        run, before = self.run, self.run.life
        self.sent.add(event.verb if isinstance(event, Command) else type(event))
        effects = run.step(event)
        if isinstance(event, Command) and not any(isinstance(e, Refuse) for e in effects):
            self.approved = {Verb.APPROVE: True, Verb.REJECT: False}.get(event.verb, self.approved)
        for effect in effects:
            if isinstance(effect, Press):
                self.check_keys(effect, event, before)
                self.keys, self.flow = run.now, Flow.GO
            elif isinstance(effect, Flow):
                self.flow = effect
            elif isinstance(effect, Start):
                assert not self.worker and self.gate is None, "an attempt overlaps the last"
                is_rerun = self.exit == 0 and before.intent == "limit"
                assert not (is_rerun and self.is_guess), "finished work was run again on a guess"
                self.begin()
            elif effect is Action.RUN_GATE:
                assert self.gate is None, "two gates overlap"
                self.gate = self.last_gate = self.random.choice([0, 0, 1, 1, 1])
                self.gated = run.files
            elif isinstance(effect, Look):
                self.look = effect
            elif isinstance(effect, KeepRound):
                self.failures += bool(effect.status)
            elif effect is Action.END_GATE:
                self.last_gate = None
            elif effect is Action.CAPTURE:
                self.late.append(inputs.Captured(run.life.attempt))
            elif (
                isinstance(effect, Note)
                and effect.kind in TYPED
                and "attempt" not in effect.message
            ):
                assert isinstance(event, inputs.Struck), "keys were logged before they arrived"

    def check_keys(self, press, event, before):
        found, is_answer = event.verdict.assessment, press.keys == b"y"
        assert self.worker and before.phase is Phase.RUNNING, "typed to nobody"
        assert self.gate is None or is_answer, "typed while a gate was at work"
        assert self.run.now - self.typed_at >= 10, "typed over a person"
        assert event.verdict.generation == before.generation, "typed on a stale verdict"
        assert found.prompt != PASSWORD, "typed at a password"
        if not is_answer:
            assert found.prompt != MENU, "typed at a menu"
            assert not event.reader.shell, "typed into a shell"
            assert found.obstacle is not Obstacle.QUESTION, "typed at a later question"
            assert not found.said or found.said.origin is not Origin.GUESSED, "typed on a guess"

    def says(self, cue, origin=Origin.DECLARED, **details):
        self.found = self.run.said(cue, origin=origin, **details)
        if origin is Origin.DECLARED:
            self.told = prevailing(self.told, self.found.said)
            self.found = replace(self.found, said=self.told)
            self.deliver(inputs.Heard(self.told, session="s"))
        if cue is Cue.WORKING:
            self.found = WORKING
        if self.random.random() < 0.3:  # any word of the worker's follows some work
            self.edits += 1
            self.run.files = f"edit {self.edits}"
            self.run.weakened = ("a test is gone",) * (self.random.random() < 0.2)

    def worker_acts(self):
        pick, cue = self.random.choice, self.random.choice(CUES)
        if self.random.random() < 0.25:
            self.says(Cue.WORKING)
            self.found = pick(UNSAID)
        elif cue is Cue.LIMIT:
            self.says(cue, pick(list(Origin)), resets_in=pick([None, 5, 5, 9000]))
        elif cue is Cue.ERROR:
            self.says(cue, text=pick(["", "connection refused", "prompt is too long"]))
        else:
            self.says(cue, background=pick([0, 0, 0, 1]), wakes=pick([False] * 9 + [True]))
        prompt, obstacle = (
            pick([None] * 8 + [MENU, PASSWORD, KNOWN]),
            pick([None] * 9 + [*Obstacle]),
        )
        self.found = replace(self.found, prompt=prompt, obstacle=self.found.said and obstacle)
        self.run.reader = pick([OWN_READER] * 12 + [SHELL])

    def worker_exits(self, code):
        said = self.found.said
        self.worker, self.exit, self.is_guess = False, code, said and said.origin is Origin.GUESSED
        self.deliver(inputs.Exited(code, self.random.random() < 0.2, said))

    def keys_arrive(self, withheld=False):
        at, self.keys = self.keys, None
        if withheld or self.flow is Flow.DROP or not self.worker:
            return self.deliver(inputs.Withheld(at, "of something that it saw"))
        self.deliver(inputs.Struck(at))
        self.says(Cue.WORKING)

    def files_are_seen(self):
        look, self.look = self.look, None
        self.deliver(self.run.looked(look))

    def gate_finishes(self):
        status, self.gate = self.gate, None
        self.deliver(inputs.GateFinished(status))

    def time_passes(self, seconds):
        run = self.run
        run.now += seconds
        self.deliver(inputs.Tick())
        if run.life.deadline is not None and run.now >= run.life.deadline:
            self.deliver(inputs.Timer(run.life.generation))

    def tree_ends(self):
        if self.worker:
            self.worker_exits(self.random.choice([0, -15]))
        elif self.gate is None:
            self.deliver(inputs.TreeGone())

    def something_rare(self):
        pick = self.random.choice
        signals = [kind(pick(SIGNALS)) for kind in (inputs.Signalled, inputs.Interrupted)]
        others = inputs.Tick(101), inputs.Heard(cost=5.0), inputs.StdinSpent(), inputs.Prompted("a")
        self.deliver(pick([*map(Command, Verb), *signals, *others, inputs.SupervisorReplaced()]))

    def anything_happens(self):
        run, pick, roll = self.run, self.random.choice, self.random.random()
        if self.look and roll < 0.3:
            self.files_are_seen()
        elif roll < 0.03:
            self.deliver(inputs.Surveyed(pick([(), (BUILD,)]), stirred=pick([True, False])))
        elif roll < 0.42:
            self.deliver(run.verdict(self.found))
        elif roll < 0.52 and self.worker and run.life.phase in (Phase.RUNNING, Phase.CONFIRMING):
            self.worker_acts()
        elif roll < 0.62 and self.gate is not None:
            self.gate_finishes()
        elif roll < 0.70 and self.keys and self.flow is not Flow.HOLD:
            self.keys_arrive(withheld=self.random.random() < 0.2)
        elif 0.70 < roll < 0.74:
            self.late.append(run.verdict(self.found))
            self.deliver(self.late.pop(self.random.randrange(len(self.late))))
        elif 0.74 < roll < 0.75:
            self.typed_at = run.now
            self.deliver(inputs.Touched(run.now))
        elif 0.75 < roll < 0.81:
            halts = [Command(Verb.PAUSE), *[inputs.Suspended()] * self.worker]
            self.deliver(pick([*halts, *[Command(Verb.RESUME), inputs.Continued()] * 3]))
        elif 0.81 < roll < 0.835:
            self.something_rare()
        elif 0.835 < roll < 0.85 and self.worker:
            self.worker_exits(pick([0, 0, 1, 78]))
        elif run.life.phase is Phase.TERMINATING:
            self.tree_ends()
        self.time_passes(pick([0.1, 1, 1, 6]))

    def nobody_is_there(self):
        """Every part now does its own job, and the worker finishes any turn that it is given."""
        run = self.run
        if run.life.phase is Phase.TERMINATING:
            self.tree_ends()
        if self.look:
            self.files_are_seen()
        if self.gate is not None:
            self.gate_finishes()
        if self.keys:
            self.keys_arrive()
        if self.worker and self.found.state is WORKING.state and run.now % 20 < 5:
            self.says(Cue.DONE)
        self.deliver(run.verdict(self.found))
        self.time_passes(5)

    def needs_a_person(self):
        said, found = self.found.said, self.found
        is_blocked = found.prompt or found.obstacle or self.run.reader.shell
        is_guess = said and said.origin is Origin.GUESSED
        is_gated = self.run.guards.gate and said and said.cue is Cue.DONE
        is_limit = said and said.cue in (Cue.LIMIT, Cue.ERROR) and (said.until or 0) < 9000
        is_told_to_go = self.run.life.current.leaving
        return is_blocked or is_guess or is_told_to_go or not (is_gated or is_limit)

    def check_safety(self):
        run, ending = self.run, self.run.life.ending
        assert not self.worker and self.gate is None, "something was left running"
        assert self.failures <= 2 * ROUNDS  # each may be followed by one on the same files
        is_success = ending.outcome in (Outcome.PASSED, Outcome.FINISHED)
        assert (run.status == 0) == is_success, "the status belies the outcome"
        if is_success:
            assert not run.guards.gate or self.last_gate == 0, "success without the gate"
            assert not run.guards.review or self.approved, "success without the review"
            if run.guards.gate:
                assert self.gated == run.files, "success on files that the gate never saw"
                is_doubtful = run.weakened or (run.files == "launch" and not self.failures)
                assert self.approved or not is_doubtful, "success with a doubt"
            assert self.exit == 0 or run.guards.gate, "success without an exit 0"
            is_fatal = self.told and self.told.cue is Cue.FATAL
            assert not is_fatal, "success at a dead end"

    def check_liveness(self):
        alerts = [kind for kind in self.run.kinds(*ALERTS) if kind != "cost_unknown"]
        assert alerts and alerts[-1] != "recovered", "stranded, and nobody was told"
        assert self.run.life.phase is Phase.REVIEWING or self.needs_a_person(), "stranded"

    def play(self):
        run = self.run
        for _ in range(self.random.choice([10, 40, 200])):
            if not run.outcome:
                self.anything_happens()
        self.deliver(inputs.Continued()), self.deliver(Command(Verb.RESUME))
        until = run.now + 1800
        while not run.outcome and run.now < until:
            self.nobody_is_there()
        self.check_safety() if run.outcome else self.check_liveness()
        return self


def play_many():
    return [Night(seed).play() for seed in range(SEEDS)]


def test_the_promises_hold_whatever_the_night_brings():
    nights = play_many()
    # Only an adopted process vanishes, and its watcher acts on nothing.
    assert set().union(*(night.sent for night in nights)) == set(machine.TABLE) - {inputs.Vanished}
    assert {night.run.outcome for night in nights} >= {
        "passed", "finished", "gate_failed", "rejected", "gave_up", "over_budget",
        "stopped", "unproven", None,
    }  # fmt: skip
    assert set().union(*(night.run.kinds() for night in nights)) >= {
        "gate_returned", "gate_dropped", "limit_wait", "continued", "answered", "nudged",
        "interrupted", "not_typed", "restarted", "needs_review", "needs_input",
        "closing_asked", "background_wait",
    }  # fmt: skip


def any_limit(run, said):
    return said is not None and said.cue is Cue.LIMIT


def unreviewed(run):
    endings.end(run, Ending(Outcome.PASSED, "done"))


def gated_only_once(run, why, drop=gates._drop):
    if run.life.gate.turn is not None:
        run.keyboard.replied_at = run.now
    drop(run, why)


@pytest.mark.parametrize(
    ("module", "name", "broken", "promise"),
    [
        (keyboard, "is_attended", lambda *_: False, "typed over a person"),
        (keyboard, "_objection", lambda *_: "", "typed (at|into) a"),
        (gates, "_drop", lambda *_: None, "without the gate|never saw|stranded"),
        (rounds, "_doubt", lambda *_: None, "success with a doubt"),
        (background, "holds", lambda *_: True, "stranded"),
        (gates, "_drop", gated_only_once, "stranded"),
        (outages, "exited_on_a_limit", any_limit, "run again on a guess"),
        (outages, "dead_end", lambda *_: None, "success at a dead end|stranded"),
        (endings, "conclude", unreviewed, "without the review|with a doubt"),
        (episodes, "follow", lambda *_: [], "nobody was told"),
        (Ending, "status", property(lambda ending: ending.code), "belies"),
    ],
)
def test_they_fail_without_their_guards(monkeypatch, module, name, broken, promise):
    monkeypatch.setattr(module, name, broken)
    with pytest.raises(AssertionError, match=promise):
        play_many()
