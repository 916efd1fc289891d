"""What comes of a result of the gate: a failure goes back to the worker, and a pass is confirmed.

Done is a fixed point: a green gate, and then a turn, in answer to the closing question, that leaves
the files alone. Nothing here reads from an agent's words whether it has finished.
"""

import math

from msgspec.structs import replace

from watchrun.core.doubts import DoubtKind, PassDoubt
from watchrun.core.events import EventKind
from watchrun.core.lifecycle import budgets, endings, keyboard, restarts
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Advice, KeepRound, Note
from watchrun.core.lifecycle.inputs import Report
from watchrun.core.lifecycle.state import GateRun, GateStage, Intent, Purpose
from watchrun.core.model import Gate, Obstacle
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.words import closing
from watchrun.core.words.text import quote

MAX_QUESTIONS, MAX_REMARKS = 20, 20
MAX_IDLE = 2  # turns in a row that answer a failure and change nothing
ASKED_WITHIN = 8.0  # for a menu to be dismissed, before the pass stands without the question


def this_round(run: Draft) -> str:
    number, most = run.life.rounds + 1, run.guards.gate_rounds
    if most and (free := run.life.proof.free):
        return f", round {number} (try {min(number - free, most)} of {most})"
    return f", round {number} of {max(number, most)}" if most else ""


def remark(run: Draft, text: str) -> None:
    remarks = tuple(dict.fromkeys((*run.life.proof.remarks, text)))[-MAX_REMARKS:]
    run.life.proof = replace(run.life.proof, remarks=remarks)


def settle(run: Draft, report: Report | None = None) -> None:
    """`report` is the verdict that shows the worker still waiting, if it lives."""
    (_failed if run.life.gate.status else _passed)(run, report)


def returned(run: Draft) -> None:
    """The worker has read the gate's output, or its next attempt is to."""
    _count(run, is_free=_is_idle(run))
    run.life.gate = GateRun()


def asked(run: Draft) -> None:
    """The same for the closing question."""
    run.life.gate, run.life.before_closing = GateRun(), run.life.gate.message
    run.life.proof = replace(run.life.proof, asked=run.life.proof.asked + 1, is_owed=False)


def _is_idle(run: Draft) -> bool:
    """Whether an agent has answered a failure and changed nothing."""
    life, wait = run.life, run.attempt.background
    is_same = life.rounds > 0 and not life.proof.is_green and _is_same(life.gate)
    is_excused = DoubtKind.UNCHANGED in run.guards.accept or bool(wait and wait.unfinished)
    return is_same and life.is_agent and not is_excused


def _is_same(gate: GateRun) -> bool:
    return bool(gate.files.tree) and not gate.files.moved


def _count(run: Draft, is_free: bool) -> None:
    life, gate, proof = run.life, run.life.gate, run.life.proof
    is_green, idle = not gate.status, proof.idle + 1 if _is_idle(run) else 0
    if is_green and life.rounds and not proof.is_green and _is_same(gate):
        remark(run, f"the gate failed in round {life.rounds}, and then passed on the same files")
    if gate.files.moved and life.question != life.message:
        life.question = ""  # it has gone on without an answer
    life.rounds += 1
    life.proof = replace(
        life.proof,
        tree=gate.after.tree,
        is_green=is_green,
        failed_with_no_work=proof.failed_with_no_work or bool(gate.status and gate.files.no_work),
        is_owed=is_green and (proof.is_owed or not proof.is_green or bool(gate.after.moved)),
        free=proof.free + is_free,
        idle=idle,
        redone=0,
        asleep_since=math.inf,
        doubts=(),
        findings=(*gate.files.weakened, *gate.files.remarks),
    )
    run.do(KeepRound(life.rounds, gate.status, gate.how, gate.files.tree))


def _failed(run: Draft, report: Report | None) -> None:
    life, gate, guards = run.life, run.life.gate, run.guards
    is_idle, failure = _is_idle(run), f"{gate.how}{this_round(run)}"
    text = closing.hand_back(guards.gate, failure, is_idle, bool(life.question), _was_cut(run))
    advice, last = Advice(text, gate=True), _why_last(run, is_idle)
    if report and last is None and guards.converses and not _never_reads(run, report):
        note = Note(EventKind.GATE_RETURNED, f"the gate {failure}; typed its output to the worker")
        if not _type(run, report, Purpose.HAND_BACK, advice, note) and run.keyboard.blocked:
            run.attempt.check = Gate.FAILED
            run.keyboard.blocked += f", though the gate {gate.how}"
        return
    if last is None and not restarts.can_start_again(run):
        last = ", and there is no further round, since the piped input cannot be read again"
    if last is None and not restarts.interrupted(run):
        returned(run)
        told = f"the gate {failure}; its output goes to the next attempt"
        return _relaunch(run, advice, Note(EventKind.GATE_RETURNED, told))
    _count(run, is_free=False)
    run.note(EventKind.GATE_FAILED, why := f"the gate {gate.how}{last or ''}")
    why = f"{endings.did_finish(run)}, but {why}"
    _finish(run, report, Ending(Outcome.GATE_FAILED, why, gate.status))


def _why_last(run: Draft, is_idle: bool) -> str | None:
    """Words to follow the failure, or None if it may be handed back."""
    life = run.life
    if life.gate.broken:
        return f": {quote(life.gate.broken, 300)}"
    if is_idle and life.proof.idle + 1 >= MAX_IDLE:
        return f", and its last {MAX_IDLE} turns changed no file"
    if life.rounds + 1 >= run.guards.gate_rounds + life.proof.free or not run.guards.gate_rounds:
        return f" in the last of {life.rounds + 1} rounds" if life.rounds else ""
    return None


def _never_reads(run: Draft, report: Report) -> bool:
    is_deaf = report.verdict.assessment.obstacle is Obstacle.DEAF
    return is_deaf and run.now - run.life.gate.since >= run.guards.patience


def _was_cut(run: Draft) -> bool:
    """Whether it has exited while it still waited for work of its own."""
    told = run.attempt.told
    return run.attempt.exit_code is not None and bool(told and (told.background or told.wakes))


def _passed(run: Draft, report: Report | None) -> None:
    life, guards = run.life, run.guards
    if not life.gate.is_counted:
        _count(run, is_free=True)
        life.gate = replace(life.gate, is_counted=True)
        run.note(EventKind.GATE_PASSED, "the gate passed")
    if _was_cut(run):
        remark(run, "it exited while it still waited for work of its own, which may have been lost")
    _doubt(run)  # a commit changes no file, and yet may raise a doubt or settle it
    is_due = life.proof.is_owed and guards.confirm_done and life.is_agent
    if is_due and life.proof.asked >= MAX_QUESTIONS:
        what = life.gate.files.moved or "files"
        _doubt(run, f"it was still changing {what} after {MAX_QUESTIONS} closing questions")
    elif is_due and _ask(run, report):
        return
    if (wait := run.attempt.background) and wait.unfinished:
        remark(run, f"the gate waited no longer for {wait.unfinished}")
    _finish(run, report, None)


def _doubt(run: Draft, unfinished: str = "") -> None:
    """A doubt that does not count, since it is accepted or a person is there, is still named."""
    life, files, hidden = run.life, run.life.gate.files, run.life.proof.hidden
    belied = [f"the gate exited 0, though its tests say {quote(hidden, 200)}"] * bool(hidden)
    found = {
        DoubtKind.UNCHANGED: "" if life.proof.failed_with_no_work else files.no_work,
        DoubtKind.WEAKENED: "; ".join((*files.weakened, *belied)),
        DoubtKind.UNFINISHED: unfinished or files.uncommitted,
    }
    counted = [kind for kind in found if run.guards.unattended and kind not in run.guards.accept]
    doubts = tuple(PassDoubt(kind, found[kind]) for kind in counted if found[kind])
    others = (text for kind, text in found.items() if text and kind not in counted)
    unknown = [f"its changes could not be examined: {files.unknown}"] * bool(files.unknown)
    if life.is_agent:
        findings, is_repeat = (*others, *files.remarks, *unknown), not life.gate.how
        is_owed = life.proof.is_owed or bool(doubts and not life.proof.doubts and is_repeat)
        life.proof = replace(life.proof, doubts=doubts, findings=findings, is_owed=is_owed)
    elif run.guards.unattended and run.attempt.has_turns:
        remark(run, "its work was not examined, since it never reported the start of a turn")


def _ask(run: Draft, report: Report | None) -> bool:
    """False if the closing question cannot be put."""
    life = run.life
    life.gate = replace(life.gate, message=life.message)
    advice = Advice(closing.question(life.proof.doubts, _was_cut(run)))
    doubts = "".join(f"; {doubt.message}" for doubt in life.proof.doubts)
    note = Note(EventKind.CLOSING_ASKED, f"asked whether it has finished{doubts}")
    if report and run.guards.converses:
        _type(run, report, Purpose.CLOSE, advice, note)
        blocked, run.keyboard.blocked = run.keyboard.blocked, ""
        if not blocked or run.now - life.gate.since < ASKED_WITHIN:
            return True
    elif not _can_resume(run):
        blocked = "it has no conversation that can be resumed"
    elif restarts.interrupted(run):
        blocked = "it was interrupted"
    elif why := budgets.nothing_left(run):
        blocked = f"it {why}"
    else:
        asked(run)
        _relaunch(run, advice, note)
        return True
    remark(run, f"it was not asked whether it had finished, since {blocked}")
    return False


def _can_resume(run: Draft) -> bool:
    """A worker that is no known agent says that it can, by naming its conversation."""
    agent, session = run.guards.described, run.life.session
    if agent.name:
        return not agent.interactive and bool(agent.resuming(session))
    return bool(session) and run.attempt.exit_code is not None and restarts.can_start_again(run)


def _type(run: Draft, report: Report, purpose: Purpose, advice: Advice, note: Note) -> bool:
    if typed := keyboard.press(run, report, purpose, keyboard.message(run, advice), note):
        run.life.gate = replace(run.life.gate, stage=GateStage.RETURNING)
        run.life.advice, run.attempt.check = advice, Gate.PENDING
    return typed


def _relaunch(run: Draft, advice: Advice, note: Note) -> None:
    run.do(note)
    run.life.advice, run.attempt.check = advice, Gate.PENDING
    run.fence()
    endings.terminate(run, Intent.GATE)


def _finish(run: Draft, report: Report | None, failure: Ending | None) -> None:
    run.life.gate, run.attempt.check = GateRun(), Gate.FAILED if failure else Gate.PASSED
    if report:
        run.life.ending = failure
        run.fence()
        endings.terminate(run, None if failure else Intent.FINISH)
    else:
        endings.end(run, failure) if failure else endings.conclude(run)
