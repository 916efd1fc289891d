"""News of the worker: its verdicts, its messages, and that our keys have reached it."""

from watchrun.core.declared import asks_something
from watchrun.core.events import EventKind
from watchrun.core.lifecycle import (
    answers,
    background,
    budgets,
    episodes,
    gates,
    keyboard,
    outages,
    overflows,
    rounds,
    stalls,
)
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.inputs import Heard, Report, Struck
from watchrun.core.lifecycle.state import GateStage, Lifecycle, Purpose, Remedy
from watchrun.core.model import Activity, Assessment, Cue, Obstacle, Phase, State, Statement

STARTS_WITHIN = 30.0  # seconds for which an agent may stand still before its first turn
# In this order, so that a known menu is out of the way before any message is typed.
_RESPONSES = (
    answers.answer, overflows.on_verdict, answers.tell_resumed, outages.on_verdict,
    gates.on_verdict,
)  # fmt: skip


def remember(run: Draft, said: Statement | None) -> None:
    if said and said.at > run.keyboard.replied_at:
        run.attempt.owes_a_turn = False
    if said and said.cue is Cue.DONE and said.at > run.keyboard.replied_at:
        overflows.turn_finished(run)
        outages.turn_finished(run)
    if said and said.cue in (Cue.WORKING, Cue.DONE, Cue.ASKS):
        run.attempt.has_turns = True
        run.life.is_agent |= said.cue is Cue.WORKING
        if said.text and said.cue is not Cue.WORKING:
            run.life.message = said.text
        if said.cue is Cue.DONE and said.at > run.keyboard.person_at and asks_something(said.text):
            run.life.question = said.text


def heard(run: Draft, news: Heard) -> None:
    if news.is_answered is not None:
        run.attempt.is_answered = news.is_answered
    budgets.heard(run, news)
    run.life.session = news.session or run.life.session
    run.life.task = run.life.task or news.task * (run.life.attempt == 1)
    if news.denied:
        run.note(EventKind.DENIED, news.denied)
    keyboard.note_reader(run, run.attempt.told, news.reader)
    if said := news.said:
        run.attempt.told = said
        remember(run, said)
        if said.cue is Cue.WORKING:  # a turn has started, so any message has been delivered
            run.life.advice, run.attempt.needs_telling = None, False


def struck(run: Draft, event: Struck) -> None:
    match keyboard.arrived(run, event.at, event.read):
        case Purpose.HAND_BACK:
            rounds.returned(run)
        case Purpose.CLOSE:
            rounds.asked(run)
        case Purpose.WAKE:
            background.woken(run)
        case Purpose.CONTINUE:
            outages.continued(run)
            stalls.give_time(run)
        case Purpose.COMPACT:
            overflows.compacted(run)
        case Purpose.RESUME:
            run.attempt.needs_telling = False


def is_in_hand(life: Lifecycle, wall: float) -> bool:
    """Whether the worker waits for something that the keeper is about to do, and can do."""
    if life.outage.is_sat_out and wall < life.outage.until:
        return True
    found = life.current.verdict.assessment if life.current.verdict else None
    asks = found and _asks(found)
    may_be_gated = found and life.current.owes_a_turn and found.activity is Activity.WAITING_INPUT
    return bool(_has_plans(life) or may_be_gated) and not asks and not life.current.keyboard.blocked


def _asks(found: Assessment) -> bool:
    is_menu = found.prompt and (found.prompt.choices or found.prompt.secret)
    return bool(is_menu) or found.obstacle is Obstacle.QUESTION


def _has_plans(life: Lifecycle) -> bool:
    attempt = life.current
    is_gating = life.gate.stage is not GateStage.IDLE or attempt.background is not None
    return attempt.keyboard.typing is not None or life.outage.is_sat_out or is_gating


def _may_be_starting(run: Draft, found: Assessment) -> bool:
    """An agent shows its idle input box, or nothing, before it takes up the task it was given."""
    cue = found.said.cue if found.said else None
    is_idle = cue is Cue.IDLE or (cue is None and bool(run.guards.described.name))
    waits = found.activity is Activity.WAITING_INPUT and not _asks(found)
    is_early = not run.attempt.has_turns and (found.progress_age or 0.0) < STARTS_WITHIN
    return is_idle and waits and is_early and found.state is State.IDLE


def _may_be_retrying(run: Draft, found: Assessment) -> bool:
    """A headless agent that has printed an error waits for nobody."""
    is_error = found.said and found.said.cue is Cue.ERROR and not run.guards.described.interactive
    return bool(is_error and found.said and run.now - found.said.at < run.guards.patience)


def judged(run: Draft, report: Report) -> None:
    life, verdict, found = run.life, report.verdict, report.verdict.assessment
    old = run.attempt.verdict.assessment if run.attempt.verdict else None
    start = len(run.effects)
    keyboard.take_in(run, report)
    budgets.charge(run, found.cost)
    remember(run, found.said)
    works = stalls.is_real_work(run, verdict)
    if works:
        stalls.credit_work(run, verdict)
        life.advice = life.advice if run.attempt.needs_telling else None
    budgets.enforce(run)
    run.keyboard.blocked, is_fatal = "", outages.dead_end(run, found.said) is not None
    for respond in _RESPONSES:
        if run.phase is Phase.RUNNING and not is_fatal and not run.keyboard.typing:
            respond(run, report)

    is_ending = (is_fatal and not run.guards.adopted) or run.phase is Phase.TERMINATING
    is_ending |= life.ending is not None
    just_typed = run.now - run.keyboard.own_at < keyboard.OWN_EFFECT
    is_waiting = outages.is_patient(run) or is_in_hand(life, run.moment.wall)
    is_waiting |= overflows.is_in_hand(run, report) or _may_be_retrying(run, found)
    is_echo = found.state is State.PROGRESSING and not works and life.ladder.remedy is Remedy.NUDGED
    told_at = run.attempt.told.at if run.attempt.told else 0.0
    is_overtaken = bool(found.said and found.said.at < told_at > run.now - keyboard.OWN_EFFECT)
    quiet = is_ending or just_typed or is_waiting or is_overtaken or _may_be_starting(run, found)
    run.effects[start:start] = episodes.follow(life, old, found, quiet, is_echo)

    if run.phase is Phase.CONFIRMING:
        stalls.confirm(run, found)
    elif run.phase is Phase.RUNNING and not is_fatal and not _has_plans(life):
        stalls.on_verdict(run, report)
