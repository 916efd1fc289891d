"""The lifecycle against a model of its keeper, in which any message can be late."""

import signal

import pytest
from hypothesis import Phase as Stage
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from lifecycle.driver import ASKING, DOUBT, STALLED, WORKING, Driver
from watchrun.core.lifecycle import inputs, machine, restarts
from watchrun.core.lifecycle.effects import Action, Note, Press, Refuse, Start
from watchrun.core.lifecycle.inputs import Command, Verb
from watchrun.core.model import Phase
from watchrun.core.policy import Restart

WINDOW = 60.0
RUNS = settings(
    max_examples=300, stateful_step_count=60, phases=[Stage.generate], report_multiple_bugs=False
)
HARMLESS = {Action.FREEZE, Action.REPLACE_SUPERVISOR, Action.SUSPEND_RELAY}
WAKING_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class World(RuleBasedStateMachine):
    """It learns of processes only from the effects, and judges staleness by its own count."""

    @initialize(limit=st.integers(1, 3), gate=st.booleans(), review=st.booleans())
    def start(self, limit, gate, review):
        self.guards = {"gate": "check" * gate, "review": review, "max_restarts": limit}
        self.begin()

    def begin(self):
        self.run = Driver(restart=Restart.ON_STALL, restart_window=WINDOW, **self.guards)
        self.worker, self.leftovers, self.paused, self.asked = True, False, False, False
        self.fences, self.in_flight, self.automatic = 0, [], []

    def deliver(self, event):
        run, before = self.run, self.run.life
        effects = run.step(event)
        kinds = {each.kind for each in effects if isinstance(each, Note)}
        said = [each.message for each in effects if isinstance(each, Note)]
        assert len(said) == len(set(said)), "two events read the same"
        obeyed = isinstance(event, Command) and not any(isinstance(e, Refuse) for e in effects)
        verb = event.verb if obeyed else None
        if verb in (Verb.RESUME, Verb.STOP, Verb.RESTART):
            self.asked |= verb is Verb.RESTART or (self.paused and not self.worker)
            self.paused = False
        elif getattr(event, "number", None) in WAKING_SIGNALS:
            self.paused = False
        elif isinstance(event, inputs.Exited) and run.life.phase is not Phase.HELD:
            self.paused = False  # killed from outside, with no attempt to follow
        self.paused |= verb is Verb.PAUSE
        self.fences += bool(kinds & {"paused", "resumed", "stop_requested", "restart_requested"})
        self.fences += verb in (Verb.APPROVE, Verb.REJECT)
        self.fences += run.life.attempt != before.attempt
        if run.life.deadline not in (None, before.deadline):
            self.in_flight.append((self.fences, inputs.Timer(run.life.generation)))
        if self.paused:
            assert set(effects) & set(Action) <= HARMLESS, "a paused run was acted on"
            assert not any(isinstance(e, Start | Press) for e in effects)
        for effect in effects:
            self.perform(effect)
        if run.life.phase is Phase.ENDED:
            self.begin()

    def perform(self, effect):
        life, now = self.run.life, self.run.now
        if isinstance(effect, Start):
            assert not (self.worker or self.leftovers), "two workers overlap"
            self.automatic += [] if self.asked else [now]
            recent = [at for at in self.automatic if now - at < WINDOW]
            assert len(recent) <= self.guards["max_restarts"], "the rate limit was passed"
            self.worker, self.asked = True, False
        elif effect is Action.CAPTURE:
            self.in_flight.append((None, inputs.Captured(life.attempt)))
        elif effect is Action.RUN_GATE:
            self.in_flight.append((None, inputs.GateFinished(life.attempt % 2)))

    @rule(verb=st.sampled_from(Verb))
    def a_person_asks(self, verb):
        self.deliver(Command(verb))

    @rule(verb=st.sampled_from(Verb))
    def a_person_clicks(self, verb):
        self.in_flight.append((self.fences, Command(verb, self.run.life.generation)))

    @rule(
        found=st.sampled_from([STALLED, STALLED, STALLED, WORKING, ASKING, DOUBT]),
        late=st.booleans(),
    )
    def a_verdict_is_made(self, found, late):
        if late:
            self.in_flight.append((self.fences, self.run.verdict(found)))
        else:
            self.deliver(self.run.verdict(found))

    @precondition(lambda self: self.run.life.deadline is not None)
    @rule(delay=st.sampled_from([0, 0.5, 45]))
    def a_deadline_passes(self, delay):
        self.run.now = max(self.run.now, self.run.life.deadline) + delay
        self.deliver(inputs.Timer(self.run.life.generation))

    @precondition(lambda self: self.in_flight)
    @rule(place=st.integers(0, 20))
    def a_message_arrives(self, place):
        made, event = self.in_flight.pop(place % len(self.in_flight))
        early = isinstance(event, inputs.Timer) and self.run.now < (self.run.life.deadline or 0)
        if made in (None, self.fences) and not early:
            self.deliver(event)

    @precondition(lambda self: self.worker)
    @rule(first=st.sampled_from([None, Verb.PAUSE, Verb.RESUME]), confirmed=st.booleans())
    def it_stalls(self, first, confirmed):
        if first:
            self.deliver(Command(first))
        self.deliver(self.run.verdict(STALLED))
        self.deliver(inputs.Captured(self.run.life.attempt))
        self.deliver(self.run.verdict(STALLED if confirmed else WORKING))

    @precondition(lambda self: self.worker)
    @rule(code=st.sampled_from([1, 1, -9, 0]), leftovers=st.booleans())
    def the_worker_exits(self, code, leftovers):
        self.worker, self.leftovers = False, leftovers
        self.deliver(inputs.Exited(code, leftovers))

    @precondition(lambda self: not self.worker and self.run.life.phase is Phase.TERMINATING)
    @rule()
    def the_tree_is_gone(self):
        self.leftovers = False
        self.deliver(inputs.TreeGone())

    @precondition(lambda self: self.worker and self.run.life.phase is Phase.RUNNING)
    @rule(times=st.integers(1, 4), delay=st.sampled_from([0, 5, 45]))
    def it_crashes_again_and_again(self, times, delay):
        for _ in range(times):
            self.the_worker_exits(1, False)
            if self.run.life.phase is Phase.TERMINATING:
                self.the_tree_is_gone()
            if self.run.life.phase is Phase.BACKOFF:
                self.a_deadline_passes(delay)

    @rule(
        event=st.sampled_from(
            [inputs.SupervisorReplaced(), inputs.Suspended(), inputs.Continued(),
             inputs.Signalled(signal.SIGUSR1), inputs.Interrupted(signal.SIGTSTP),
             inputs.Interrupted(signal.SIGINT), inputs.Signalled(signal.SIGTERM)]
        )
    )  # fmt: skip
    def something_else_happens(self, event):
        self.deliver(event)

    @rule(seconds=st.sampled_from([0.1, 5, 20, 100]))
    def time_passes(self, seconds):
        self.run.now += seconds

    @invariant()
    def a_stale_request_would_have_no_effect_now(self):
        run = self.run
        for event in (event for made, event in self.in_flight if made not in (None, self.fences)):
            life, effects = machine.step(run.life, event, run.now, run.moment, run.guards)
            kinds = [getattr(e, "kind", e) for e in effects if not isinstance(e, Refuse)]
            assert (life, kinds) == (run.life, ["stale_dropped"]), "a stale request had an effect"

    @invariant()
    def a_paused_run_stays_paused(self):
        assert self.paused == (self.run.life.phase in (Phase.PAUSED, Phase.HELD))

    @invariant()
    def no_passing_phase_can_wait_for_ever(self):
        passing = (
            Phase.CAPTURING,
            Phase.CONFIRMING,
            Phase.TERMINATING,
            Phase.BACKOFF,
        )
        assert (self.run.life.deadline is not None) == (self.run.life.phase in passing)


def test_the_promises_hold_in_any_order():
    run_state_machine_as_test(World, settings=RUNS)


def fails_with(message):
    with pytest.raises(AssertionError, match=message):
        run_state_machine_as_test(World, settings=RUNS)


@pytest.mark.parametrize("unchecked", [Command, inputs.Report, inputs.Timer])
def test_they_fail_without_the_generation_check(monkeypatch, unchecked):
    checked = machine.staleness

    def staleness(life, event, moment):
        return "" if isinstance(event, unchecked) else checked(life, event, moment)

    monkeypatch.setattr(machine, "staleness", staleness)
    fails_with("a stale request had an effect")


def test_they_fail_without_the_rate_limit(monkeypatch):
    monkeypatch.setattr(restarts, "refusal", lambda *_: "")
    fails_with("the rate limit was passed")


def test_they_fail_if_a_restart_does_not_wait_for_the_tree(monkeypatch):
    monkeypatch.setitem(
        machine.TABLE[inputs.Timer],
        Phase.TERMINATING,
        machine.TABLE[inputs.TreeGone][Phase.TERMINATING],
    )
    fails_with("two workers overlap")


def test_they_fail_if_a_verdict_can_act_on_a_paused_run(monkeypatch):
    row = machine.TABLE[inputs.Report]

    def as_if_running(run, report):
        run.enter(Phase.RUNNING), row[Phase.RUNNING](run, report), run.enter(Phase.PAUSED)

    monkeypatch.setitem(row, Phase.PAUSED, as_if_running)
    fails_with("a paused run was acted on")
