"""What is done about a stall that has been proven: a nudge, then a restart, then giving up.

An agent that is interrupted keeps its conversation. So a long stall of an agent gets the nudge even
without proof, and so does a call of its that has shown no sign of work for long. An agent that no
keys can interrupt is resumed in a new process instead.

A loop has a ladder of its own, which outlives an attempt: the agent is interrupted and told what
it repeats, then restarted and told again, and then given up on.
"""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.lifecycle import endings, keyboard, outages, overflows, restarts
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Advice, Note, Press
from watchrun.core.lifecycle.inputs import Report
from watchrun.core.lifecycle.state import Intent, Ladder, OutageStage, Purpose, Remedy, Rung
from watchrun.core.model import Activity, Assessment, Cue, Hitch, Phase, State, Verdict
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Guards, Restart
from watchrun.core.words.keys import with_clearing
from watchrun.core.words.text import excerpt, quote
from watchrun.core.words.units import format_duration

MAX_NUDGES = 3
NUDGES_FORGOTTEN, LOOP_FORGOTTEN = 60.0, 600.0  # seconds of real work
LONGEST_CREDIT = 3.0  # for one verdict that has new progress


def _progress_at(run: Draft, verdict: Verdict) -> float:
    return run.made_at(verdict) - (verdict.assessment.progress_age or 0.0)


def is_real_work(run: Draft, verdict: Verdict) -> bool:
    """Progress, other than the program drawing the keys that we typed."""
    is_later = _progress_at(run, verdict) >= run.keyboard.own_at + keyboard.OWN_EFFECT
    return verdict.assessment.state is State.PROGRESSING and is_later


def credit_work(run: Draft, verdict: Verdict) -> None:
    """A little work earns another nudge. Only a stretch of it wipes the count."""
    ladder, progress_at = run.life.ladder, _progress_at(run, verdict)
    credit = min(max(0.0, progress_at - ladder.counted_at), LONGEST_CREDIT)
    worked = ladder.worked + credit
    rung = ladder.rung if worked < LOOP_FORGOTTEN else Rung.NONE
    nudges = ladder.nudges if worked < NUDGES_FORGOTTEN else 0
    run.life.ladder = Ladder(
        Remedy.NONE, rung, nudges, worked, progress_at, ladder.broke_a_call and nudges > 0
    )
    run.keyboard.answers = ()
    outages.credit(run, credit)
    overflows.credit(run, credit)


def give_time(run: Draft) -> None:
    """Keys have been typed to set it going, so it gets one window before anything more is done."""
    run.life.ladder = replace(run.life.ladder, remedy=Remedy.NUDGED)


def _is_open_to_help(run: Draft) -> bool:
    return not run.attempt.leaving and not restarts.interrupted(run)


def _is_suspect(run: Draft, found: Assessment) -> bool:
    """A call that runs is held to the longer `undecided` timeout, and may show work in any way."""
    is_agent = bool(run.guards.described.name) or run.attempt.has_turns
    is_stuck = found.state is State.STALLED and found.activity is not Activity.WAITING_INPUT
    lasted = found.timeout.used if found.timeout else 0.0
    is_long = is_stuck and lasted > run.guards.suspicion
    is_hung = found.hitch is Hitch.STUCK or _hangs_after_its_turn(run, found)
    return is_agent and (is_hung or (is_long and not _is_in_a_call(found)))


def _is_in_a_call(found: Assessment) -> bool:
    return bool(found.call) and found.activity is not Activity.LOOPING


def _hangs_after_its_turn(run: Draft, found: Assessment) -> bool:
    """A hook of the user's may send a headless agent back to its model. A gate would see to it."""
    guards, agent, said = run.guards, run.guards.described, found.said
    is_alone = not (agent.interactive or agent.is_fed or guards.gate_rounds)
    is_late = (
        said and said.cue is Cue.DONE and run.now - said.at > guards.suspicion + guards.patience
    )
    return is_alone and bool(is_late) and found.hitch is Hitch.AWAITS_REPLY


def _needs_resuming(run: Draft, found: Assessment) -> bool:
    """Whether its call is stuck, and only a new process in the same conversation can end it.

    Keys may not reach the call at all, as when a subagent in the background has made it. Hooks
    tell of every call, so an agent that has them and names none is stuck in a wait of its own.
    """
    guards, agent = run.guards, run.guards.described
    has_keys = guards.converses and (agent.interrupt_keys or guards.nudge)
    is_past_keys = run.life.ladder.broke_a_call if has_keys else bool(found.call) or agent.hooked
    is_hung = (found.hitch is Hitch.STUCK and is_past_keys) or _hangs_after_its_turn(run, found)
    return is_hung and bool(agent.resuming(run.life.session))


def _is_on_ladder(found: Assessment, guards: Guards) -> bool:
    return found.activity is Activity.LOOPING and guards.looks_after


def _repeated(found: Assessment) -> str:
    return excerpt(found.repeats, 400) or "itself"


def _loop_advice(found: Assessment) -> Advice:
    # The brackets make it a syntax error in any shell, before the worker's own text begins.
    what = f"Your work (as seen from outside) keeps repeating {_repeated(found)}."
    return Advice(f"{what} Doing it again will not help. Work out why, and try another way.")


def _stuck_call(found: Assessment) -> str:
    """Empty unless a call may be what holds it up."""
    if _is_in_a_call(found):
        return f"call {quote(found.call, 300)}"
    return "last tool call" * (found.hitch is Hitch.STUCK and found.state is State.UNKNOWN)


def _call_advice(found: Assessment) -> Advice:
    idle = format_duration(round(found.progress_age or 0.0))
    return Advice(
        f"You were interrupted (an automatic message), since your {_stuck_call(found)} had made no"
        f" progress for {idle}. Do not wait for it again. Start whatever never ends, such as a"
        " server or a watcher, in the background, and go on with the task."
    )


def _nudge_keys(run: Draft) -> bytes:
    guards = run.guards
    agent, keys = guards.described, guards.nudge
    if not keys and guards.looks_after and guards.converses and agent.interrupt_keys:
        keys = agent.interrupt_keys + (guards.continue_keys or agent.continue_keys)
    return with_clearing(keys, guards.clear_keys) if run.life.ladder.nudges < MAX_NUDGES else b""


def _first_aid(run: Draft, report: Report) -> bool:
    """False if there is nothing left to type."""
    found, guards, ladder = report.verdict.assessment, run.guards, run.life.ladder
    looping, keys = _is_on_ladder(found, guards), _nudge_keys(run)
    listens = guards.converses and (guards.described.interrupt_keys or run.attempt.has_turns)
    if ladder.remedy is not Remedy.NONE or (looping and ladder.rung is not Rung.NONE):
        return False
    waiting = f"waiting {format_duration(guards.patience)}"
    if looping and listens and not guards.nudge:
        told = f"told the worker that its work keeps repeating {_repeated(found)}; {waiting}"
        press = keyboard.message(run, _loop_advice(found), interrupt=True)
        typed = keyboard.press(run, report, Purpose.LOOP, press, Note(EventKind.INTERRUPTED, told))
    elif keys and guards.takes_input and not guards.nudge and (call := _stuck_call(found)):
        press = keyboard.message(run, _call_advice(found), interrupt=True)
        note = Note(EventKind.INTERRUPTED, f"interrupted its {call}, and told it why; {waiting}")
        typed = keyboard.press(run, report, Purpose.NUDGE, press, note)
    elif keys and guards.takes_input:
        again = f" again ({ladder.nudges + 1} of {MAX_NUDGES})" if ladder.nudges else ""
        note = Note(EventKind.NUDGED, f"typed the nudge{again}; {waiting}")
        typed = keyboard.press(run, report, Purpose.NUDGE, Press(keys), note, bool(guards.nudge))
    else:
        return False
    if typed:
        rung = Rung.TOLD if looping else ladder.rung
        broke = ladder.broke_a_call or (found.hitch is Hitch.STUCK and bool(found.call))
        run.life.ladder = Ladder(Remedy.NUDGED, rung, ladder.nudges + 1, broke_a_call=broke)
    return typed or not run.keyboard.blocked


def _is_nudging(run: Draft) -> bool:
    is_recent = run.now - run.keyboard.own_at < run.guards.patience
    return run.life.ladder.remedy is Remedy.NUDGED and is_recent


def on_verdict(run: Draft, report: Report) -> None:
    guards, remedy, found = run.guards, run.life.ladder.remedy, report.verdict.assessment
    is_left = remedy is Remedy.ABANDONED or run.life.outage.stage is OutageStage.ABANDONED
    if is_left or not _is_open_to_help(run) or not (found.actionable or _is_suspect(run, found)):
        return
    is_retrying = found.hitch is Hitch.RETRIES and not found.actionable
    if not (is_retrying and run.life.ladder.nudges) and _first_aid(run, report):
        return
    if is_retrying and found.timeout and not _is_nudging(run):
        return outages.retries_in_vain(run, found.timeout.used)
    if not (found.actionable or _needs_resuming(run, found)):
        return
    is_own_wait = not (found.actionable or found.call or found.said or guards.converses)
    if is_own_wait and guards.wait_for_limit:  # as when it sleeps through a long Retry-After
        return outages.retries_in_vain(run, found.progress_age or 0.0)
    if guards.restart is not Restart.ON_STALL or _is_nudging(run):
        return
    if restarts.can_start_again(run):
        return endings.capture(run, Intent.STALL)
    run.life.ladder = replace(run.life.ladder, remedy=Remedy.ABANDONED)
    run.note(EventKind.GAVE_UP, "stalled, and left running: its piped input cannot be read again")


def call_off(run: Draft, why: str) -> None:
    run.life.intent = None
    run.enter(Phase.RUNNING)
    run.note(EventKind.RESTART_CANCELLED, why)


def confirm(run: Draft, found: Assessment) -> None:
    is_due = found.actionable or _needs_resuming(run, found)
    if not (is_due and _is_open_to_help(run) and restarts.can_start_again(run)):
        return call_off(run, f"checked again before acting: {found.reason}")
    looping, refusal = _is_on_ladder(found, run.guards), restarts.refusal(run)
    if looping and run.life.ladder.rung is Rung.RESTARTED:
        refusal = "gave up on a loop that a restart did not break"
    run.fence()
    if refusal:
        endings.decide(run, Ending(Outcome.GAVE_UP, f"{refusal}: {found.reason}"))
        return endings.terminate(run, None)
    if looping:
        run.life.ladder, run.life.advice = Ladder(rung=Rung.RESTARTED), _loop_advice(found)
    elif run.life.is_agent and _is_in_a_call(found):
        run.life.advice = _call_advice(found)
    run.note(EventKind.RESTARTING, f"checked again, and still stalled: {found.reason}")
    endings.terminate(run, Intent.STALL)
