"""Running the gate: after an exit with 0, and with --gate-rounds at the end of each turn too.

At a turn's end the worker lives on, and so may go back to work or be typed into while the gate
runs. The result therefore counts only once a later verdict shows the same turn still over. Where
files are compared, they are looked at before the gate and after it. Nothing follows a gate until
its processes are gone, since one that is ended may have files to put back.
"""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.exits import TIMED_OUT, describe_exit, shell_status
from watchrun.core.lifecycle import background, endings, keyboard, rounds
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Action, Look
from watchrun.core.lifecycle.inputs import GateFinished, Looked, Report
from watchrun.core.lifecycle.state import GateRun, GateStage
from watchrun.core.model import Activity, Assessment, Cue, Gate, Hitch, Phase, Statement
from watchrun.core.words.units import format_duration

LEFT_ALONE = 60.0  # a person who has typed since a turn ended has the worker for this long
TURN_SETTLES = 2.0  # for a worker to tidy up and exit, or to put up a menu
TURN_STARTS_WITHIN = 20.0  # of a message of ours, unless --stall-after is less
QUIET_WITHIN = 30.0  # of the gate's end, or else the output was no notice
MAX_REDONE, SPANS_KEPT = 2, 50  # runs of the gate that are repeated in a row; that wrote files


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
    if run.phase not in (Phase.RUNNING, Phase.GATING):
        background.forget(run, f"the run is {run.phase}")
    elif run.phase is Phase.GATING and life.gate.stage is GateStage.JUDGED:
        rounds.settle(run)
    elif run.phase is Phase.GATING and life.gate.stage is GateStage.IDLE:
        if life.ending:
            endings.end(run, life.ending)
        elif not (life.is_agent and run.guards.gate_rounds and background.holds(run, None)):
            _begin(run, None)


def on_verdict(run: Draft, report: Report) -> None:
    gate, keys, done = run.life.gate, run.keyboard, _turn_end(run, report)
    if gate.stage is GateStage.IDLE:
        stays = not run.guards.described.is_fed or (done and done.background)
        is_wanted = run.guards.gate_rounds and stays
        is_busy = run.attempt.leaving or run.attempt.needs_telling
        touched_at = max(keys.person_at, run.attempt.interrupted_at)
        is_free = done and (touched_at < done.at or run.now - touched_at >= LEFT_ALONE)
        if not (done and is_wanted and is_free and not is_busy):
            background.forget(run, "the worker has gone on")
            if is_wanted:
                _alert_if_never_quiet(run, report)
        elif not background.holds(run, done, report):
            _begin(run, done.at)
    elif not done or done.at != gate.turn:
        if done or not _may_be_a_notice(run, report):
            _drop(run, "the worker has gone on")
    elif gate.stage is GateStage.JUDGED and not keyboard.is_attended(run):
        still_for = run.made_at(report.verdict) - max(done.at, keys.own_at)
        if still_for >= TURN_SETTLES:
            rounds.settle(run, report)


def _declared_end(run: Draft, report: Report) -> float | None:
    """When an agent that reports its turns said that the last was over, if only output follows."""
    told, keys = run.attempt.told, run.keyboard
    if not told or report.verdict.assessment.said or not run.life.is_agent:
        return None
    is_open = told.cue is Cue.DONE and told.at > max(keys.replied_at, keys.person_at)
    return told.at if is_open else None


def _may_be_a_notice(run: Draft, report: Report) -> bool:
    """The gate itself may cause output, as from a server of the worker's that its tests call.

    So it runs on, unless the output may be a new turn: that of a worker that does not report them,
    the first time. Its result waits for the same turn to be seen over again.
    """
    gate = run.life.gate
    is_overdue = gate.stage is GateStage.JUDGED and run.now - gate.since > QUIET_WITHIN
    is_known = gate.turn in (run.attempt.dropped_turn, _declared_end(run, report))
    return is_known and not is_overdue and not report.verdict.assessment.said


def _alert_if_never_quiet(run: Draft, report: Report) -> None:
    ended_at = _declared_end(run, report)
    if ended_at is not None and run.now - ended_at > run.guards.background:
        run.keyboard.blocked = "its turn ended long ago, and its output has not stopped"


def _turn_end(run: Draft, report: Report) -> Statement | None:
    """A worker that starts no turn on a message that it may ignore is still at the last one."""
    if said := keyboard.unanswered(run, report):
        return said if said.cue is Cue.DONE else None
    found, keys = report.verdict.assessment, run.keyboard
    if _has_fallen_silent(run, found):
        return Statement(Cue.DONE, run.attempt.launched_at)
    is_asking = found.prompt and (found.prompt.choices or found.prompt.secret)
    still_for = min(run.now - keys.own_at, found.progress_age or 0.0)
    is_still = still_for >= min(run.guards.patience, TURN_STARTS_WITHIN)
    waits = found.activity is Activity.WAITING_INPUT and not is_asking
    return (
        Statement(Cue.DONE, keys.own_at) if run.attempt.owes_a_turn and waits and is_still else None
    )


def _has_fallen_silent(run: Draft, found: Assessment) -> bool:
    """A headless agent without hooks tells of its turn's end only by exiting, which may hang.

    One whose last step has had no answer is not done: it may be waiting to ask its model again.
    """
    agent = run.guards.described
    is_untold = not (agent.interactive or agent.hooked) and bool(agent.resuming(run.life.session))
    is_idle = found.hitch is Hitch.STUCK and not found.call
    has_no_request = found.activity is not Activity.WAITING_REMOTE
    return is_untold and is_idle and has_no_request and run.attempt.is_answered


def _begin(run: Draft, turn: float | None) -> None:
    run.life.gate, run.attempt.check = GateRun(GateStage.LOOKING, run.now, turn), Gate.RUNNING
    _look(run) if run.guards.compares_files else _start(run)


def _look(run: Draft) -> None:
    life, gate = run.life, run.life.gate
    is_after = gate.stage is GateStage.WEIGHING
    before, examines = gate.files.tree * is_after, life.is_agent and not is_after
    run.do(Look(gate.since, life.proof.tree, life.proof.spans, before, examines))


def _start(run: Draft) -> None:
    run.life.gate = replace(run.life.gate, stage=GateStage.RUNNING, since=run.now, stirred=False)
    run.do(Action.RUN_GATE)
    run.note(EventKind.GATE_STARTED, f"running the gate{rounds.this_round(run)}")


def finished(run: Draft, event: GateFinished) -> None:
    gate = run.life.gate
    if gate.stage is GateStage.DROPPED:
        run.life.gate = GateRun()
    elif gate.has_processes:
        # The brackets also make a message that holds these words a syntax error in any shell.
        status, broken = shell_status(event.status), event.broken
        how = f"{'could not run' if broken else 'failed'} ({describe_exit(event.status)})"
        if gate.stage is GateStage.OVERDUE:
            status, broken = TIMED_OUT, ""
            how = f"failed (timed out after {format_duration(run.guards.gate_timeout)})"
        run.life.proof = replace(run.life.proof, hidden=event.hidden)
        run.life.gate = replace(
            gate, stage=GateStage.WEIGHING, since=run.now, status=status,
            how=how if status else "passed", broken=broken,
        )  # fmt: skip
        _look(run) if gate.files.tree else _judge(run)


def looked(run: Draft, files: Looked) -> None:
    life, gate, proof = run.life, run.life.gate, run.life.proof
    if files.at != gate.since:
        return
    if gate.stage is GateStage.LOOKING:
        is_repeat = proof.is_green and files.is_same
        life.gate = replace(gate, files=files, is_counted=is_repeat)
        _judge(run) if is_repeat else _start(run)
    elif gate.stage is GateStage.WEIGHING:
        life.gate = replace(gate, after=files)
        if files.tree not in ("", gate.files.tree):
            spans = (*proof.spans, (gate.files.tree, files.tree))[-SPANS_KEPT:]
            life.proof = replace(proof, spans=spans)
        _weigh(run, files)


def _weigh(run: Draft, after: Looked) -> None:
    """Nobody knows who wrote a file while the gate ran. One that changes again is the gate's."""
    life, gate = run.life, run.life.gate
    in_doubt = (after.written and gate.stirred) or (after.altered and not gate.status)
    if not in_doubt or not (life.is_agent or gate.turn is not None):
        _judge(run)
    elif life.proof.redone < MAX_REDONE:
        life.proof = replace(life.proof, redone=life.proof.redone + 1)
        _drop(run, f"{after.written} changed while it ran")
    else:
        rounds.remark(run, f"{after.written} changed while the gate ran")
        _judge(run)


def _judge(run: Draft) -> None:
    run.life.gate = replace(run.life.gate, stage=GateStage.JUDGED, since=run.now)
    if run.life.gate.turn is not None:
        run.fence()  # no verdict that was begun before now can settle it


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
    if gate.stage in (GateStage.IDLE, GateStage.DROPPED, GateStage.RETURNING):
        return
    if gate.stage is GateStage.RUNNING:
        run.do(Action.END_GATE)
    run.life.gate = GateRun(GateStage.DROPPED if gate.has_processes else GateStage.IDLE)
    run.attempt.check, run.attempt.background = Gate.PENDING, None
    run.attempt.dropped_turn = gate.turn
    if gate.stage is not GateStage.LOOKING and not gate.is_counted:
        run.note(EventKind.GATE_DROPPED, f"this run of the gate does not count: {why}")
