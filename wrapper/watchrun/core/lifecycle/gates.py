"""The gate: after an exit with 0, and with --gate-rounds at the end of each turn too.

At a turn's end the worker lives on, and so may go back to work or be typed into while the gate
runs. The result therefore counts only once a later verdict shows the same turn still over. Nothing
follows a gate until its processes are gone, since one that is ended may have files to put back.
"""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.exits import TIMED_OUT, describe_exit, shell_status
from watchrun.core.lifecycle import endings, keyboard, restarts
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Action, Advice, Note
from watchrun.core.lifecycle.inputs import GateFinished, Report
from watchrun.core.lifecycle.state import GateRun, GateStage, Intent, Purpose
from watchrun.core.model import Cue, Gate, Obstacle, Phase
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.words.text import quote
from watchrun.core.words.units import format_duration

LEFT_ALONE = 60.0  # a person who has typed since a turn ended has the worker for this long
TURN_SETTLES = 2.0  # for a worker to tidy up and exit, or to put up a menu


def advance(run: Draft) -> None:
    """Whatever has become due. It is called after every input."""
    life, gate = run.life, run.life.gate
    if gate.stage is GateStage.RETURNING and not run.keyboard.typing:
        life.gate = GateRun()  # the keys were held back, so the turn is still to be gated
    elif why := _overtaken(run):
        _drop(run, why)
    elif gate.stage is GateStage.RUNNING and run.now >= gate.since + run.guards.gate_timeout:
        life.gate = replace(gate, stage=GateStage.OVERDUE)
        run.do(Action.END_GATE)
    if run.phase is Phase.GATING and life.gate.stage is GateStage.JUDGED:
        _settle(run)
    elif run.phase is Phase.GATING and life.gate.stage is GateStage.IDLE:
        endings.end(run, life.ending) if life.ending else _start(run, None)


def on_verdict(run: Draft, report: Report) -> None:
    gate, keys, said = run.life.gate, run.keyboard, keyboard.unanswered(run, report)
    done = said if said and said.cue is Cue.DONE else None
    if gate.stage is GateStage.IDLE:
        is_wanted = run.guards.gate_rounds and run.guards.described.interactive
        is_busy = run.attempt.leaving or run.attempt.needs_telling
        touched_at = max(keys.person_at, run.attempt.interrupted_at)
        is_free = done and (touched_at < done.at or run.now - touched_at >= LEFT_ALONE)
        if done and is_wanted and is_free and not is_busy:
            _start(run, done.at)
    elif not done or done.at != gate.turn:
        _drop(run, "the worker has gone on")
    elif gate.stage is GateStage.JUDGED and not keyboard.is_attended(run):
        still_for = run.made_at(report.verdict) - max(done.at, keys.own_at)
        if still_for >= TURN_SETTLES:
            _settle(run, report)


def finished(run: Draft, event: GateFinished) -> None:
    gate = run.life.gate
    if gate.stage is GateStage.DROPPED:
        run.life.gate = GateRun()
    elif gate.has_processes:
        # The brackets also make a message that holds these words a syntax error in any shell.
        verb = "could not run" if event.status in (126, 127) else "failed"
        status, how = shell_status(event.status), f"{verb} ({describe_exit(event.status)})"
        if gate.stage is GateStage.OVERDUE:
            status = TIMED_OUT
            how = f"failed (timed out after {format_duration(run.guards.gate_timeout)})"
        run.life.gate = GateRun(GateStage.JUDGED, run.now, gate.turn, status, how)
        if gate.turn is not None:
            run.fence()  # no verdict that was begun before now can settle it


def returned(run: Draft) -> None:
    """The worker has read the gate's output."""
    run.life.gate = GateRun()
    run.life.rounds += 1


def _round(run: Draft) -> str:
    most = run.guards.gate_rounds
    return f", round {run.life.rounds + 1} of {max(run.life.rounds + 1, most)}" if most else ""


def _start(run: Draft, turn: float | None) -> None:
    run.life.gate, run.attempt.check = GateRun(GateStage.RUNNING, run.now, turn), Gate.RUNNING
    run.do(Action.RUN_GATE)
    run.note(EventKind.GATE_STARTED, f"running the gate{_round(run)}")


def _overtaken(run: Draft) -> str:
    gate, attempt = run.life.gate, run.attempt
    if run.life.ending or attempt.leaving:
        return "the run is ending"
    if gate.turn is not None and attempt.exit_code is not None:
        return "the worker has exited"
    if run.phase is not (Phase.GATING if gate.turn is None else Phase.RUNNING):
        return f"the run is {run.phase}"
    if gate.turn is not None and attempt.keyboard.person_at > gate.since:
        return "a person has typed"
    if attempt.interrupted_at > gate.since:
        return "it was interrupted"
    has_spoken = gate.turn is not None and attempt.told and attempt.told.at > gate.turn
    return "the worker has gone on" if has_spoken else ""


def _drop(run: Draft, why: str) -> None:
    """The round does not count, and the same turn may be gated again."""
    gate = run.life.gate
    if gate.stage not in (GateStage.RUNNING, GateStage.OVERDUE, GateStage.JUDGED):
        return
    if gate.stage is GateStage.RUNNING:
        run.do(Action.END_GATE)
    run.life.gate = GateRun(GateStage.DROPPED if gate.has_processes else GateStage.IDLE)
    run.attempt.check = Gate.PENDING
    run.note(EventKind.GATE_DROPPED, f"this run of the gate does not count: {why}")


def _settle(run: Draft, report: Report | None = None) -> None:
    """`report` is the verdict that shows the worker still waiting, if it lives."""
    life, gate, guards = run.life, run.life.gate, run.guards
    has_rounds = gate.status != 0 and life.rounds + 1 < guards.gate_rounds
    check = f"The check {quote(guards.gate, 200)} {gate.how}{_round(run)}"
    advice = Advice(f"{check}. Fix the cause, without weakening the check.", gate=True)
    returning = f"the gate {gate.how}{_round(run)}"
    if report and has_rounds and guards.converses and not _never_reads(run, report):
        note = Note(EventKind.GATE_RETURNED, f"{returning}; typed its output to the worker")
        if keyboard.press(run, report, Purpose.HAND_BACK, keyboard.message(run, advice), note):
            life.gate, life.advice = replace(gate, stage=GateStage.RETURNING), advice
            run.attempt.check = Gate.PENDING
        elif run.keyboard.blocked:
            run.attempt.check = Gate.FAILED
            run.keyboard.blocked += f", though the gate {gate.how}"
        return
    life.gate, life.rounds = GateRun(), life.rounds + 1
    if has_rounds and restarts.can_start_again(run) and not restarts.interrupted(run):
        run.note(EventKind.GATE_RETURNED, f"{returning}; its output goes to the next attempt")
        life.advice, run.attempt.check = advice, Gate.PENDING
        run.fence()
        return endings.terminate(run, Intent.GATE)
    run.attempt.check = Gate.FAILED if gate.status else Gate.PASSED
    ending = _failure(run, gate, has_rounds) if gate.status else None
    if not ending:
        run.note(EventKind.GATE_PASSED, "the gate passed")
    if report:
        life.ending = ending
        run.fence()
        endings.terminate(run, None if ending else Intent.FINISH)
    else:
        endings.end(run, ending) if ending else endings.conclude(run)


def _never_reads(run: Draft, report: Report) -> bool:
    is_deaf = report.verdict.assessment.obstacle is Obstacle.DEAF
    return is_deaf and run.now - run.life.gate.since >= run.guards.patience


def _failure(run: Draft, gate: GateRun, has_rounds: bool) -> Ending:
    after = f" in the last of {run.life.rounds} rounds" if run.life.rounds > 1 else ""
    if has_rounds and not restarts.can_start_again(run):
        after = ", and there is no further round, since the piped input cannot be read again"
    run.note(EventKind.GATE_FAILED, why := f"the gate {gate.how}{after}")
    return Ending(Outcome.GATE_FAILED, f"{endings.did_finish(run)}, but {why}", gate.status)
