"""A conversation that is too long for the model. No wait and no resuming can mend that.

The agent is told to compact it. If it cannot, or that fails, a fresh conversation is begun with the
task, the names of the files that have changed and the gate's last output. If that one is full too,
before it has done any real work, the run is given up on.
"""

from msgspec.structs import replace

from watchrun.core.agent import CARRY_ON
from watchrun.core.events import EventKind
from watchrun.core.lifecycle import endings, keyboard
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Advice, Look, Note, Press
from watchrun.core.lifecycle.inputs import Looked, Prompted, Report
from watchrun.core.lifecycle.state import Intent, Overflow, OverflowStage, Purpose
from watchrun.core.model import Cue, Hitch, Origin, Phase, Statement
from watchrun.core.policy import Restart
from watchrun.core.words.handover import handover
from watchrun.core.words.setbacks import tells_of_a_full_context
from watchrun.core.words.text import quote

FORGOTTEN_AFTER = 120.0  # seconds of real work
SETTLES, LOOK_WITHIN = 4.0, 30.0
MAX_FRESH = 10  # conversations in a run
MAX_PROMPTS = 95_000  # bytes


def is_full(said: Statement | None) -> bool:
    return bool(said and said.cue is Cue.ERROR and tells_of_a_full_context(said.text))


def _describe(said: Statement) -> str:
    return f"its context is full ({quote(said.text, 200)})"


def note_prompt(run: Draft, event: Prompted) -> None:
    """Keep what a fresh conversation could not get from the command line."""
    life, keys = run.life, run.keyboard
    if event.text and keys.is_prompt_wanted:
        if len("".join((*life.prompts, event.text)).encode()) <= MAX_PROMPTS:
            life.prompts = (*life.prompts[:-1], event.text)
    elif not event.text:
        is_piped = life.attempt == 1 and not run.guards.takes_input and not life.prompts
        keys.is_prompt_wanted = all(life.prompts) and (is_piped or keys.person_at > keys.own_at)
        life.prompts += ("",) * keys.is_prompt_wanted


def credit(run: Draft, worked: float) -> None:
    """A conversation that has got somewhere may fill up again, and that is a new overflow."""
    overflow = run.life.overflow
    if overflow.stage in (OverflowStage.COMPACTED, OverflowStage.FRESH):
        worked += overflow.worked
        stage = overflow.stage if worked < FORGOTTEN_AFTER else OverflowStage.NONE
        run.life.overflow = replace(overflow, stage=stage, worked=worked)


def turn_finished(run: Draft) -> None:
    if not run.attempt.needs_telling:  # or else only a compaction has ended
        credit(run, FORGOTTEN_AFTER)


def _move(run: Draft, stage: OverflowStage) -> None:
    fresh = run.life.overflow.fresh + (stage is OverflowStage.LEFT)
    run.life.overflow = Overflow(stage, fresh)


def _unanswered(run: Draft, report: Report) -> Statement | None:
    """What a hook has said stands whatever is printed, as by an agent that compacts for ever."""
    told, keys = run.attempt.told, run.keyboard
    stands = told and run.guards.described.hooked and told.at > max(keys.replied_at, keys.person_at)
    return keyboard.unanswered(run, report) or (told if stands else None)


def is_in_hand(run: Draft, report: Report) -> bool:
    """Whether the context is full, and something is yet to be done about that."""
    is_ours = run.guards.looks_after and run.life.is_agent
    return is_ours and is_full(_unanswered(run, report)) and not run.keyboard.blocked


def on_verdict(run: Draft, report: Report) -> None:
    said, guards = _unanswered(run, report), run.guards
    if not (said and is_in_hand(run, report)):
        return
    is_asking = report.verdict.assessment.hitch is Hitch.AWAITS_REPLY
    if run.now - said.at < (guards.suspicion if is_asking else SETTLES):
        return  # it may be compacting by itself
    keys = guards.described.compact_keys * guards.converses
    if keys and run.life.overflow.stage is OverflowStage.NONE:
        note = Note(EventKind.COMPACTED, f"{_describe(said)}, so told it to compact")
        keyboard.press(run, report, Purpose.COMPACT, Press(guards.clear_keys + keys), note)
    elif keyboard.is_attended(run) or run.attempt.leaving:
        return
    elif not (why := refusal(run, said)):
        leave(run, said)
        endings.clear_tree(run, Intent.FRESH, keeps_evidence=False)
    else:
        run.keyboard.replied_at = said.at
        endings.give_up(run, why)


def compacted(run: Draft) -> None:
    """The keys have arrived. Compacting starts no turn, so it must be told to go on afterwards."""
    _move(run, OverflowStage.COMPACTED)
    run.life.advice, run.attempt.needs_telling = run.life.advice or Advice(CARRY_ON), True


def is_believed(run: Draft, said: Statement) -> bool:
    """A conversation is not left on a guess. It is resumed once, and may then say so again."""
    if said.origin is Origin.GUESSED and run.life.overflow.stage is OverflowStage.NONE:
        _move(run, OverflowStage.COMPACTED)
        return False
    return True


def refusal(run: Draft, said: Statement) -> str:
    """Why no fresh conversation can follow, if none can."""
    life, agent = run.life, run.guards.described
    if life.overflow.stage is OverflowStage.FRESH:
        return f"{_describe(said)}, in a fresh conversation too"
    needs_prompts = life.stdin_spent or (agent.name and agent.interactive and not agent.has_task)
    if life.overflow.fresh >= MAX_FRESH:
        why = f"it has had {MAX_FRESH} of them"
    elif run.guards.restart is Restart.NO:
        why = "no restart is allowed"
    elif agent.name and not agent.anew:
        why = "its command resumes an old one or makes a new work tree"
    elif (needs_prompts and not life.prompts) or (life.stdin_spent and not agent.name):
        why = "its task is not known"
    elif not all(life.prompts) and (life.stdin_spent or run.guards.takes_input):
        why = f"what it was asked is not known in full, or is over {MAX_PROMPTS // 1000} KB"
    else:
        return ""
    return f"{_describe(said)}, and no fresh conversation can follow, since {why}"


def leave(run: Draft, said: Statement) -> None:
    _move(run, OverflowStage.LEFT)
    run.note(EventKind.FRESH_START, f"{_describe(said)}, so a fresh conversation follows")


def prepare(run: Draft) -> None:
    """Once the tree is gone. The next attempt waits to be told which files have changed."""
    run.enter(Phase.BACKOFF, LOOK_WITHIN * run.guards.compares_files)
    if run.guards.compares_files:
        run.life.overflow = replace(run.life.overflow, looked_at=run.now)
        run.do(Look(run.now, "", (), "", examines=False))


def looked(run: Draft, files: Looked) -> None:
    if files.at == run.life.overflow.looked_at:
        changed = files.since_launch if files.tree else None
        run.life.overflow = replace(run.life.overflow, changed=changed)
        if run.phase is Phase.BACKOFF and run.life.intent is Intent.FRESH:
            run.enter(Phase.BACKOFF, 0.0)


def begin_afresh(run: Draft) -> Advice:
    """For the launch of the fresh conversation. Gives what it is told beside its command line."""
    life, agent = run.life, run.guards.described
    prompts = life.prompts if life.stdin_spent or run.guards.takes_input else ()
    has_failed = life.rounds > 0 and not life.proof.is_green
    text = handover(life.overflow.changed, run.guards.gate, has_failed)
    _move(run, OverflowStage.FRESH)
    life.session = agent.new_session()
    return Advice(text, has_failed, prompts)
