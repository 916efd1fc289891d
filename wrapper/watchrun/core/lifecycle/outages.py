"""A worker that says it cannot go on: for now, at a usage limit or an error, or for good.

A limit resets at a wall time, which passes while the machine sleeps. The patience that a worker
then gets, to go on by itself, runs on the monotonic clock and only while it is not paused.

After an error, the fault may lie in the process, whose connections or addresses are those of a
network that has gone. So one that was told to go on in vain is replaced, in the same conversation.

A limit that was only guessed from common wording makes a wait or an alert. It ends nothing, runs
no finished work again, and has no keys typed but those that the user gave for it.
"""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.lifecycle import budgets, endings, keyboard, overflows, restarts
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Note, Press
from watchrun.core.lifecycle.inputs import Report
from watchrun.core.lifecycle.state import HALTED, Intent, Outage, OutageStage, Purpose
from watchrun.core.model import Cue, Obstacle, Origin, Phase, Statement
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Restart
from watchrun.core.thresholds import AFTERMATH
from watchrun.core.words.keys import with_clearing
from watchrun.core.words.setbacks import blames_the_request, tells_of_an_outage
from watchrun.core.words.text import quote
from watchrun.core.words.units import format_duration, format_time

CONTINUE = b"continue\r"  # for an agent with no description, which is known to take messages
FIRST_RETRY, LONGEST_RETRY = 60.0, 900.0  # when no reset was named
FIRST_AFTER_ERROR, LONGEST_AFTER_ERROR = 30.0, 120.0
TOLD_AT_MOST, TOLD_FOR = 2, 120.0  # times and seconds, before a new process is tried
FREE_TRIES = 5  # of resets that were named, before the series as a whole is held to the limit
NEW_SERIES_AFTER = 120.0  # seconds without a limit
WORK_BETWEEN_ERRORS = 120.0  # seconds that part two series; time alone does not, as a try is slow
SAME_RESET = 60.0  # wordings of one reset differ in how they round it
JUST_SAID = 10.0
LAST_WORDS = 3.0  # for a worker to exit by itself, with its own status
TIME_TO_MEND = 300.0  # after the last key of a person who has seen the dead end


def describe(said: Statement | None) -> str:
    assert said
    what = "hit a usage limit" if said.cue is Cue.LIMIT else "had its turn cut short by an error"
    return f"{what} ({quote(said.text, 300)})" if said.text else what


def plan(run: Draft, said: Statement, chance: float = 0.0) -> str:
    """Begin the wait for this statement. Gives the reason why it cannot be sat out, if any."""
    wall, most, last = run.moment.wall, run.guards.wait_for_limit, run.life.outage
    is_error = said.cue is Cue.ERROR
    last_error = last.said if last.said and last.said.cue is Cue.ERROR else None
    if is_error and last_error:
        goes_on = last.worked < WORK_BETWEEN_ERRORS and run.keyboard.person_at < last_error.at
    else:
        goes_on = last.is_sat_out or run.now - last.changed_at < NEW_SERIES_AFTER
    since, tries = (last.since, last.tries) if goes_on else (wall, 0)
    told = last.told if goes_on and last_error else ()
    left, growth = since + most - wall, 2.0 ** min(tries, 16)
    is_stale = said.until is not None and said.until < wall - (run.now - said.at) - AFTERMATH
    if is_error:
        until = wall + min(FIRST_AFTER_ERROR * growth, LONGEST_AFTER_ERROR, left)
    elif said.until is None or is_stale:  # a reset that had passed already tells nothing
        until = wall + min(FIRST_RETRY * growth, LONGEST_RETRY, left)
    else:  # a reset that keeps proving wrong must not make a busy loop
        until = max(said.until, wall + min(growth / 4, LONGEST_RETRY))
    refusal = ""
    if said.until is not None and said.until - wall > most:
        when = format_time(said.until, wall)
        refusal = f"it resets at {when}, past the {format_duration(most)} that it may wait"
    elif left <= 0 and (said.until is None or tries >= FREE_TRIES):
        refusal = f"that has not lifted in {format_duration(wall - since)}"
    stage = OutageStage.ABANDONED if refusal else OutageStage.WAITING
    run.life.outage = Outage(stage, run.now, said, since, until, tries, chance, told)
    return refusal and f"{describe(said)}; {refusal}"


def announce_wait(run: Draft, has_keys: bool = False) -> None:
    """Each time that it names is when something happens."""
    outage, wall = run.life.outage, run.moment.wall

    def when(time: float) -> str:
        return f"{format_time(time, wall)}, in {format_duration(round(time - wall))}"

    if outage.said and outage.said.until:
        then = f"; told to go on at {when(outage.until + outage.chance)}, unless it does by itself"
        what = f"waiting until {when(outage.until)}{then * (has_keys and bool(outage.chance))}"
    elif outage.chance:
        what = f"waiting for it to go on by itself until {when(outage.until + outage.chance)}"
    else:
        what = f"trying again at {when(outage.until)}"
    run.note(EventKind.LIMIT_WAIT, f"{describe(outage.said)}; {what}")


def move(run: Draft, stage: OutageStage, tried: bool = False) -> None:
    outage = run.life.outage
    run.life.outage = replace(outage, stage=stage, changed_at=run.now, tries=outage.tries + tried)


def continued(run: Draft) -> None:
    """The keys to go on have arrived."""
    move(run, OutageStage.CLEAR, tried=True)
    run.life.outage = replace(run.life.outage, told=(*run.life.outage.told[:1], run.now))


def relaunched(run: Draft) -> None:
    if run.life.outage.stage is not OutageStage.CLEAR:
        move(run, OutageStage.CLEAR, tried=True)
    run.life.outage = replace(run.life.outage, told=())


def credit(run: Draft, worked: float) -> None:
    if run.life.outage.stage is OutageStage.ABANDONED:
        move(run, OutageStage.CLEAR)
    run.life.outage = replace(run.life.outage, worked=run.life.outage.worked + worked)


def turn_finished(run: Draft) -> None:
    """The model has answered, so the next error begins a new series."""
    credit(run, WORK_BETWEEN_ERRORS)


def advance(run: Draft) -> None:
    """Whatever has become due. It is called after every input."""
    outage = run.life.outage
    if run.phase is Phase.BACKOFF and run.life.intent is Intent.LIMIT:  # the machine may have slept
        run.enter(Phase.BACKOFF, outage.until - run.moment.wall)
    elif outage.stage is OutageStage.RESET and run.phase in HALTED:
        move(run, OutageStage.WAITING)
    elif run.phase is Phase.RUNNING:
        if outage.stage is OutageStage.WAITING and run.moment.wall >= outage.until:
            move(run, OutageStage.RESET)
        _stop_at_dead_end(run)


def is_patient(run: Draft) -> bool:
    """Whether it is still too early to tell the worker to go on."""
    outage = run.life.outage
    has_chance = run.now - outage.changed_at < outage.chance
    return outage.stage is OutageStage.WAITING or (outage.stage is OutageStage.RESET and has_chance)


def on_verdict(run: Draft, report: Report) -> None:
    said, outage, guards = keyboard.unanswered(run, report), run.life.outage, run.guards
    keys = _keys_to_continue(run, said)
    cues = (Cue.LIMIT, Cue.ERROR) if keys else (Cue.LIMIT,)
    if not guards.wait_for_limit or not said or said.cue not in cues or overflows.is_full(said):
        if outage.is_sat_out and outage.said:
            taken_over = run.keyboard.person_at > outage.said.at
            move(run, OutageStage.CLEAR)
            why = "a person has taken over" if taken_over else "went on by itself"
            run.note(EventKind.LIMIT_OVER, why)
    elif not _is_known(outage, said):
        _begin(run, said, report, bool(keys))
    elif not is_patient(run):
        _go_on(run, report, keys)


def _keys_to_continue(run: Draft, said: Statement | None) -> bytes:
    guards = run.guards
    usual = guards.described.continue_keys or CONTINUE * (guards.unattended & run.attempt.has_turns)
    is_guess = said is not None and said.origin is Origin.GUESSED
    return (guards.continue_keys or usual * (not is_guess)) * guards.converses


def _is_known(outage: Outage, said: Statement) -> bool:
    """Whether this is the limit that is being sat out, though perhaps in other words."""
    named = outage.said.until if outage.said else None
    is_same = said.until is None or (named is not None and abs(said.until - named) < SAME_RESET)
    return outage.is_sat_out and is_same


def _begin(run: Draft, said: Statement, report: Report, has_keys: bool) -> None:
    was_abandoned = run.life.outage.stage is OutageStage.ABANDONED
    chance = run.guards.patience * (said.until is not None or not has_keys)
    if not (refusal := plan(run, said, chance)):
        told, asks = run.life.outage.told, report.verdict.assessment.obstacle is Obstacle.QUESTION
        is_vain = len(told) >= TOLD_AT_MOST or (bool(told) and run.now - told[0] >= TOLD_FOR)
        if said.cue is Cue.ERROR and is_vain and not asks and _can_renew(run):
            return _renew(run, f"{describe(said)}, though it was told to go on")
        return announce_wait(run, has_keys)
    run.keyboard.replied_at = said.at
    is_guess = said.origin is Origin.GUESSED
    if run.guards.unattended and not is_guess and not keyboard.is_attended(run):
        endings.wind_up(run, Ending(Outcome.GAVE_UP, refusal))
    elif is_guess and report.verdict.assessment.obstacle is Obstacle.DEAF:
        move(run, OutageStage.CLEAR)  # it waits for no keys, so it may be working on
    elif not was_abandoned:
        endings.leave_alone(run, refusal)


def _can_renew(run: Draft) -> bool:
    """A known agent that could not resume would lose its conversation."""
    agent, is_allowed = run.guards.described, run.guards.restart is not Restart.NO
    keeps = agent.resuming(run.life.session) if agent.name else restarts.can_start_again(run)
    return is_allowed and bool(keeps) and not keyboard.is_attended(run) and not run.attempt.leaving


def _renew(run: Draft, why: str) -> None:
    run.note(EventKind.RENEWING, f"{why}; trying a new process")
    endings.clear_tree(run, Intent.RENEW, keeps_evidence=False)


def retries_in_vain(run: Draft, lasted: float) -> None:
    """For an agent that has tried to reach its model for `lasted` seconds, and would for ever."""
    if not (run.guards.wait_for_limit and _can_renew(run)):
        return
    refusal = plan(run, Statement(Cue.ERROR, run.now, "it gets nothing from its model"))
    outage = run.life.outage
    run.life.outage = replace(outage, since=min(outage.since, run.moment.wall - lasted))
    if not refusal:
        _renew(run, f"has had nothing from its model for {format_duration(round(lasted))}")
    else:
        endings.give_up(run, refusal)


def _go_on(run: Draft, report: Report, keys: bytes) -> None:
    found, guards = report.verdict.assessment, run.guards
    if keys and found.obstacle is not Obstacle.DEAF:
        note = Note(EventKind.CONTINUED, "had not gone on by itself, so typed the keys to continue")
        is_users = keys not in (CONTINUE, guards.described.continue_keys)
        press = Press(with_clearing(keys, guards.clear_keys))
        keyboard.press(run, report, Purpose.CONTINUE, press, note, is_users)
        return
    run.keyboard.replied_at = run.now
    move(run, OutageStage.CLEAR, tried=True)
    why = "it is not reading its terminal" if keys else "no --continue was given"
    run.note(EventKind.LIMIT_OVER, f"has not gone on since the limit reset, and {why}")


def exited_on_a_limit(run: Draft, said: Statement | None) -> bool:
    """Work that exits 0 is run again only if a limit that is no guess was its very last word."""
    if not run.guards.wait_for_limit or not said or said.cue is not Cue.LIMIT:
        return False
    recent, holds = run.now - said.at < JUST_SAID, (said.until or 0.0) > run.moment.wall
    if run.attempt.exit_code:
        return holds or recent or said.until is None
    is_sure = said.origin is not Origin.GUESSED and not said.followed
    return is_sure and (holds or (recent and said.until is None))


def exited_in_an_outage(run: Draft, error: Statement) -> bool:
    """Only an agent's errors are about its model. As at a limit, a guess runs no work again."""
    if not (run.guards.wait_for_limit and run.life.is_agent):
        return False
    is_sure = is_last_word(run, error) or bool(run.attempt.exit_code)
    return (is_sure and tells_of_an_outage(error.text)) or _has_lost_its_model(run, error)


def _has_lost_its_model(run: Draft, error: Statement) -> bool:
    """Whatever the words, a model that has answered earlier attempts gave this one nothing."""
    is_unanswered = bool(run.life.earlier_tokens) and not run.attempt.tokens
    return is_unanswered and is_last_word(run, error) and not blames_the_request(error.text)


def is_last_word(run: Draft, error: Statement) -> bool:
    return error.origin is not Origin.GUESSED and run.now - error.at < JUST_SAID


def dead_end(run: Draft, said: Statement | None) -> Statement | None:
    """One that was declared stands until a turn starts, whatever the worker prints."""
    return next((s for s in (run.attempt.told, said) if s and s.cue is Cue.FATAL), None)


def no_restart_helps(fatal: Statement) -> str:
    return f"gave up, since no restart can help: {quote(fatal.text, 300)}"


def _stop_at_dead_end(run: Draft) -> None:
    """A person at the keyboard may be logging in again."""
    verdict, person_at = run.attempt.verdict, run.keyboard.person_at
    is_current = verdict and verdict.generation == run.life.generation
    fatal = dead_end(run, verdict.assessment.said if verdict and is_current else None)
    if not fatal or run.now - fatal.at < LAST_WORDS or keyboard.is_attended(run):
        return
    if not fatal.at < person_at > run.now - TIME_TO_MEND:
        met = budgets.own_cap_met(run, fatal)
        outcome = Outcome.OVER_BUDGET if met else Outcome.GAVE_UP
        endings.wind_up(run, Ending(outcome, met or no_restart_helps(fatal)))
