"""A worker that says it cannot go on: for now, at a usage limit or an error, or for good.

A limit resets at a wall time, which passes while the machine sleeps. The patience that a worker
then gets, to go on by itself, runs on the monotonic clock and only while it is not paused.

A limit that was only guessed from common wording makes a wait or an alert. It ends nothing, runs
no finished work again, and has no keys typed but those that the user gave for it.
"""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.lifecycle import endings, keyboard
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Note, Press
from watchrun.core.lifecycle.inputs import Report
from watchrun.core.lifecycle.state import HALTED, Intent, Outage, OutageStage, Purpose
from watchrun.core.model import Cue, Obstacle, Origin, Phase, Statement
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.words.keys import with_clearing
from watchrun.core.words.text import quote
from watchrun.core.words.units import format_duration, format_time

CONTINUE = b"continue\r"  # for an agent with no description, which is known to take messages
FIRST_RETRY, LONGEST_RETRY = 60.0, 900.0  # when no reset was named
FREE_TRIES = 5  # of resets that were named, before the series as a whole is held to the limit
NEW_SERIES_AFTER = 120.0  # without a limit
SAME_RESET = 60.0  # wordings of one reset differ in how they round it
JUST_SAID = 10.0
LAST_WORDS = 3.0  # for a worker to exit by itself, with its own status
TIME_TO_MEND = 300.0  # after the last key of a person who has seen the dead end


def describe(said: Statement | None) -> str:
    assert said
    what = "hit a usage limit" if said.cue is Cue.LIMIT else "had its turn cut short by an error"
    return f"{what} ({quote(said.text, 300)})" if said.text else what


def plan(run: Draft, said: Statement) -> str:
    """Begin the wait for this statement. Gives the reason why it cannot be sat out, if any."""
    wall, most, last = run.moment.wall, run.guards.wait_for_limit, run.life.outage
    goes_on = last.is_sat_out or run.now - last.changed_at < NEW_SERIES_AFTER
    since, tries = (last.since, last.tries) if goes_on else (wall, 0)
    left, growth = since + most - wall, 2.0 ** min(tries, 16)
    if said.until is None:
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
    run.life.outage = Outage(stage, run.now, said, since, until, tries)
    return refusal and f"{describe(said)}; {refusal}"


def announce_wait(run: Draft) -> None:
    outage, wall = run.life.outage, run.moment.wall
    verb = "waiting until" if outage.said and outage.said.until else "trying again at"
    when = f"{format_time(outage.until, wall)}, in {format_duration(outage.until - wall)}"
    run.note(EventKind.LIMIT_WAIT, f"{describe(outage.said)}; {verb} {when}")


def move(run: Draft, stage: OutageStage, tried: bool = False) -> None:
    outage = run.life.outage
    run.life.outage = replace(outage, stage=stage, changed_at=run.now, tries=outage.tries + tried)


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
    has_chance = run.now - outage.changed_at < run.guards.patience
    return outage.stage is OutageStage.WAITING or (outage.stage is OutageStage.RESET and has_chance)


def on_verdict(run: Draft, report: Report) -> None:
    said, outage, guards = keyboard.unanswered(run, report), run.life.outage, run.guards
    keys = _keys_to_continue(run, said)
    cues = (Cue.LIMIT, Cue.ERROR) if keys else (Cue.LIMIT,)
    if not guards.wait_for_limit or not said or said.cue not in cues:
        if outage.is_sat_out and outage.said:
            taken_over = run.keyboard.person_at > outage.said.at
            move(run, OutageStage.CLEAR)
            why = "a person has taken over" if taken_over else "went on by itself"
            run.note(EventKind.LIMIT_OVER, why)
    elif not _is_known(outage, said):
        _begin(run, said, report)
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


def _begin(run: Draft, said: Statement, report: Report) -> None:
    was_abandoned = run.life.outage.stage is OutageStage.ABANDONED
    if not (refusal := plan(run, said)):
        return announce_wait(run)
    run.keyboard.replied_at = said.at
    is_guess = said.origin is Origin.GUESSED
    if run.guards.unattended and not is_guess and not keyboard.is_attended(run):
        endings.wind_up(run, Ending(Outcome.GAVE_UP, refusal))
    elif is_guess and report.verdict.assessment.obstacle is Obstacle.DEAF:
        move(run, OutageStage.CLEAR)  # it waits for no keys, so it may be working on
    elif not was_abandoned:
        run.note(EventKind.GAVE_UP, f"{refusal}, so it is left as it is")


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
        endings.wind_up(run, Ending(Outcome.GAVE_UP, no_restart_helps(fatal)))
