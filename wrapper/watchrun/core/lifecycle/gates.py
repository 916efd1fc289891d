"""The gate: after an exit with 0, and with --gate-rounds at the end of each turn too.

At a turn's end the worker lives on, and so may go back to work or be typed into while the gate
runs. The result therefore counts only once a later verdict shows the same turn still over.
"""

from msgspec.structs import replace

from watchrun.core.exits import TIMED_OUT, describe_exit, shell_status
from watchrun.core.lifecycle import keyboard, moves, outages, restarts
from watchrun.core.lifecycle.moves import enter, fenced, then
from watchrun.core.lifecycle.state import (
    Action,
    Advice,
    Context,
    Effect,
    GateFinished,
    Intent,
    Lifecycle,
    Note,
    Phase,
    Step,
    Turn,
)
from watchrun.core.model import Cue, Gate, Statement, Verdict
from watchrun.core.text import quote
from watchrun.core.units import format_duration

LEFT_ALONE = 60.0  # a person who has typed since a turn ended has the worker for this long
TURN_SETTLES = 2.0  # for a worker to tidy up and exit, or to put up a menu
MENU_CLOSES = 6.0  # by then it shows whether an answer to a menu has set the worker going


def _started(life: Lifecycle, at: Context) -> list[Effect]:
    return [Action.RUN_GATE, Note("gate_started", f"running the gate{_round(life.rounds + 1, at)}")]


def _round(number: int, at: Context) -> str:
    most = at.guards.gate_rounds
    return f", round {number} of {max(number, most)}" if most else ""


def _describe(status: int) -> tuple[int, str]:
    verb = "could not run" if status in (126, 127) else "failed"
    return shell_status(status), f"{verb} ({describe_exit(status)})"


def _timed_out(at: Context) -> tuple[int, str]:
    return TIMED_OUT, f"timed out after {format_duration(at.guards.gate_timeout)}"


def _advice(life: Lifecycle, how: str, at: Context) -> Advice:
    check = f"The check {quote(at.guards.gate, 200)} {how}{_round(life.rounds, at)}"
    return Advice(f"{check}. Fix the cause, without weakening the check.", gate=True)


def _returned(life: Lifecycle, how: str, whither: str, at: Context) -> Note:
    return Note("gate_returned", f"the gate {how}{_round(life.rounds, at)}; {whither}")


def _to_next_attempt(life: Lifecycle, how: str, at: Context) -> Step:
    life = replace(fenced(life), intent=Intent.GATE, advice=_advice(life, how, at))
    note = _returned(life, how, "its output goes to the next attempt", at)
    return then([note], moves.terminate(replace(life, check=Gate.PENDING), at))


def _failed(life: Lifecycle, how: str, at: Context) -> Step:
    after = f" in the last of {life.rounds} rounds" if life.rounds > 1 else ""
    if life.rounds < at.guards.gate_rounds and not restarts.can_start_again(life, at.guards):
        after = ", and there is no further round, since the piped input cannot be read again"
    why = f"the gate {how}{after}"
    life = replace(life, check=Gate.FAILED, note=f"{moves.did_finish(life)}, but {why}")
    return life, [Note("gate_failed", why)]


def _passed(life: Lifecycle) -> Step:
    return replace(life, check=Gate.PASSED), [Note("gate_passed", "the gate passed")]


# After an exit.


def start(life: Lifecycle, at: Context) -> Step:
    gating = enter(life, Phase.GATING, at.now + at.guards.gate_timeout, check=Gate.RUNNING)
    return gating, _started(life, at)


def finished(life: Lifecycle, gate: GateFinished, at: Context) -> Step:
    return _settle(life, *_describe(gate.status), at)


def timed_out(life: Lifecycle, _: object, at: Context) -> Step:
    dropped = replace(life, gates_dropped=life.gates_dropped + 1)
    return then([Action.KILL_GATE], _settle(dropped, *_timed_out(at), at))


def _settle(life: Lifecycle, status: int, how: str, at: Context) -> Step:
    life = replace(life, rounds=life.rounds + 1)
    if status == 0:
        life, effects = _passed(life)
        return then(effects, moves.conclude(life))
    goes_on = restarts.can_start_again(life, at.guards) and not restarts.interrupted(life, at.now)
    if life.rounds < at.guards.gate_rounds and goes_on and not life.fatal:
        return _to_next_attempt(life, how, at)
    life, effects = _failed(life, how, at)
    if life.fatal:
        life, said = moves.give_up(life, f"{life.note}; {outages.dead_end(life.fatal)}")
        effects += said
    return then(effects, moves.end(life, status, life.note))


# At the end of a turn.


def on_verdict(life: Lifecycle, verdict: Verdict, at: Context) -> Step:
    said, turn = verdict.assessment.said, life.turn
    done = said if said and said.cue is Cue.DONE else None
    if turn.began is None:
        if not done or not _is_due(life, done, at):
            return life, []
        turn = Turn(done.at, at.now, at.now + at.guards.gate_timeout)
        return replace(life, turn=turn, check=Gate.RUNNING), _started(life, at)
    if not done or done.at != turn.ended_at:
        return drop(life, "the worker has gone on")
    just_answered = life.keyboard.under_menu and at.now - life.keyboard.own_at < MENU_CLOSES
    if turn.due is not None or keyboard.is_attended(life, at) or just_answered:
        return life, []
    if keyboard.made_at(verdict, at) - done.at < TURN_SETTLES:
        return life, []
    return _settle_turn(life, verdict, at)


def _is_due(life: Lifecycle, done: Statement, at: Context) -> bool:
    guards, keys = at.guards, life.keyboard
    if not guards.gate_rounds or not guards.described.interactive or life.leaving or life.untold:
        return False
    is_latest = not life.said or life.said.at <= done.at
    is_free = keys.person_at < done.at or at.now - keys.person_at >= LEFT_ALONE
    return done.at > max(life.turn.ended_at, life.turn.told_at) and is_latest and is_free


def turn_finished(life: Lifecycle, gate: GateFinished, _: Context) -> Step:
    return _await_verdict(life, *_describe(gate.status)), []


def on_tick(life: Lifecycle, at: Context) -> Step:
    if life.turn.due is None or at.now < life.turn.due:
        return life, []
    dropped = replace(life, gates_dropped=life.gates_dropped + 1)
    return _await_verdict(dropped, *_timed_out(at)), [Action.KILL_GATE]


def _await_verdict(life: Lifecycle, status: int, how: str) -> Lifecycle:
    """The new generation shuts out any verdict that was begun before the gate had ended."""
    if life.turn.due is None:
        return life
    return replace(fenced(life), turn=replace(life.turn, due=None, status=status, how=how))


def _settle_turn(life: Lifecycle, verdict: Verdict, at: Context) -> Step:
    status, how = life.turn.status, life.turn.how
    counted = replace(life, rounds=life.rounds + 1, turn=Turn(life.turn.ended_at))
    if status and counted.rounds < at.guards.gate_rounds:
        if at.guards.converses:
            if not keyboard.may_tell(life, verdict, at):
                return life, []
            counted = replace(counted, check=Gate.PENDING, turn=Turn(told_at=at.now))
            life, effects = keyboard.tell(counted, _advice(counted, how, at), at)
            return life, [*effects, _returned(life, how, "typed its output to the worker", at)]
        if restarts.can_start_again(life, at.guards):
            return _to_next_attempt(counted, how, at)
    life = replace(fenced(counted), intent=Intent.FINISH, ending=status)
    life, effects = _failed(life, how, at) if status else _passed(life)
    return then(effects, moves.terminate(life, at))


def drop(life: Lifecycle, why: str) -> Step:
    """The round does not count, and the same turn may be gated again."""
    if life.turn.began is None:
        return life, []
    kill: list[Effect] = [Action.KILL_GATE] if life.turn.due is not None else []
    dropped = replace(life, turn=Turn(), check=Gate.PENDING, gates_dropped=life.gates_dropped + 1)
    return dropped, [*kill, Note("gate_dropped", f"this run of the gate does not count: {why}")]


def drop_if_overtaken(life: Lifecycle) -> Step:
    turn = life.turn
    if turn.began is None:
        return life, []
    if life.phase is not Phase.RUNNING or life.leaving:
        return drop(life, f"the run is {'ending' if life.leaving else life.phase}")
    if life.keyboard.person_at > turn.began:
        return drop(life, "a person has typed")
    if life.said and life.said.at > turn.ended_at:
        return drop(life, "the worker has gone on")
    return life, []
