"""The one arbiter of typing: every key of watchrun's own goes through `press`.

Verdicts lag behind the screen. So keys spend the prompt that waited when they were typed, and a
verdict that was begun before they could have had their effect is no ground for typing more. The
relay looks once more before each stroke, and says when the keys have arrived. Only then are they
logged, and only then does what they were for count as done.
"""

from msgspec.structs import replace

from watchrun.core.events import EventKind
from watchrun.core.lifecycle.draft import Draft
from watchrun.core.lifecycle.effects import Advice, Flow, Note, Press
from watchrun.core.lifecycle.inputs import Report, Touched
from watchrun.core.lifecycle.state import AT_WORK, HALTED, NEVER, Lifecycle, Purpose, Typing
from watchrun.core.model import Cue, Moment, Obstacle, Phase, Prompt, Reader, Statement, Verdict

PERSON_IS_TYPING = 10.0  # for so long after a key
KEYS_ARE_LOGGED = 0.3
OWN_EFFECT = 3.0  # what is drawn this soon after our keys is the program taking them
TRY_AGAIN_AFTER = 30.0  # keys that the relay held back
# To a worker that waits.
_REPLIES = frozenset(Purpose) - {Purpose.ANSWER, Purpose.NUDGE, Purpose.LOOP}
_SIGNAL_KEYS, _ERASE_LINE = frozenset(b"\x03\x1c"), b"\x15"
_IN_THE_WAY = {
    Obstacle.QUESTION: "it has asked something else since",
    Obstacle.DEAF: "it is not reading its terminal",
}


def press(
    run: Draft, report: Report, purpose: Purpose, keys: Press, note: Note, is_users: bool = False
) -> bool:
    """Type, if that is safe now. The user's own keys may be meant for a menu or a shell."""
    keyboard = run.keyboard
    if run.phase is not Phase.RUNNING or run.attempt.leaving or keyboard.typing:
        return False
    is_gating = run.life.gate.has_processes and purpose is not Purpose.ANSWER
    if is_gating or is_attended(run) or _is_behind(run, report.verdict):
        return False
    if why := _objection(run, report, purpose, is_users):
        keyboard.blocked = why
        return False
    keyboard.typing, keyboard.own_at = Typing(purpose, run.now, note), run.now
    if purpose in (Purpose.NUDGE, Purpose.LOOP) and not _SIGNAL_KEYS.isdisjoint(keys.keys):
        keyboard.signalled_at = run.now
    _spend(run, run.now)
    run.do(keys)
    return True


def message(run: Draft, advice: Advice, interrupt: bool = False) -> Press:
    """The input box is emptied first, of a draft, or of a message that an interrupt put back."""
    keys = run.guards.described.interrupt_keys if interrupt else b""
    clear = run.guards.clear_keys or _ERASE_LINE * (run.keyboard.person_at > NEVER)
    return Press(keys + clear, advice)


def _objection(run: Draft, report: Report, purpose: Purpose, is_users: bool) -> str:
    found, reader, keyboard = report.verdict.assessment, report.reader, run.keyboard
    if found.prompt and found.prompt.secret:
        return "it asks for a password"
    if run.now - keyboard.refused[0] < TRY_AGAIN_AFTER:
        return keyboard.refused[1]
    if purpose is Purpose.ANSWER:
        return ""
    if found.prompt and found.prompt.choices and not (is_users and purpose is Purpose.CONTINUE):
        return "it shows a menu, where Enter would choose"
    if reader and reader.shell and not (is_users and purpose is Purpose.NUDGE):
        return f"{reader.shell} has the keyboard, and would take the text for commands"
    if found.said and reader and keyboard.reader and not reader.is_still(keyboard.reader[1]):
        return "another program has taken the keyboard"
    is_deaf_and_hung = found.obstacle is Obstacle.DEAF and purpose not in _REPLIES
    return _IN_THE_WAY[found.obstacle] if found.obstacle and not is_deaf_and_hung else ""


def take_in(run: Draft, report: Report) -> None:
    """Keep the verdict, without a prompt that may have been answered, and note who reads."""
    verdict, prompt = report.verdict, report.verdict.assessment.prompt
    doubtful = prompt and (prompt.id == run.keyboard.spent or _is_behind(run, verdict))
    run.attempt.verdict = _without_prompt(verdict) if doubtful else verdict
    note_reader(run, verdict.assessment.said, report.reader)


def note_reader(run: Draft, said: Statement | None, reader: Reader | None) -> None:
    if said and reader and (not run.keyboard.reader or run.keyboard.reader[0] < said.at):
        run.keyboard.reader = said.at, reader


def unanswered(run: Draft, report: Report) -> Statement | None:
    """The verdict's statement, unless it has been dealt with or a later message overtakes it."""
    said, told = report.verdict.assessment.said, run.attempt.told
    is_latest = said and (not told or told.at <= said.at)
    return said if said and is_latest and said.at > run.keyboard.replied_at else None


def arrived(run: Draft, at: float, read: bool) -> Purpose | None:
    """Gives what the keys were for. A hung worker may never read its nudge."""
    keyboard, typing = run.keyboard, run.keyboard.typing
    if not typing or typing.at != at or not (read or typing.purpose is Purpose.NUDGE):
        return None
    keyboard.typing, keyboard.own_at, keyboard.answered_at = None, run.now, run.now
    if typing.purpose is not Purpose.ANSWER:
        keyboard.replied_at, told = typing.at, run.attempt.told
        may_ignore = typing.purpose in (Purpose.CLOSE, Purpose.WAKE)
        run.attempt.owes_a_turn = may_ignore and not (told and told.at > typing.at)
    run.do(typing.note)
    return typing.purpose


def withheld(run: Draft, at: float, why: str) -> None:
    keyboard, typing = run.keyboard, run.keyboard.typing
    if typing and typing.at == at:
        keyboard.typing = None
        if typing.flow is not Flow.DROP and not is_attended(run):
            keyboard.refused = run.now, why
    run.note(EventKind.NOT_TYPED, f"held back its keys: {why}")


def steer(run: Draft) -> None:
    """Half a message would spoil the next, so keys that a pause holds up are finished later."""
    if not (typing := run.keyboard.typing) or typing.flow is Flow.DROP:
        return
    flow = Flow.HOLD if run.phase in HALTED else Flow.GO
    told, is_reply = run.attempt.told, typing.purpose in _REPLIES
    has_moved = told and told.at > typing.at and (is_reply or told.cue is Cue.ASKS)
    if has_moved or run.attempt.leaving or run.phase not in (Phase.RUNNING, *HALTED):
        flow = Flow.DROP
    if flow is not typing.flow:
        run.keyboard.typing = replace(typing, flow=flow)
        run.do(flow)


def touched(run: Draft, event: Touched) -> None:
    verdict = run.attempt.verdict
    if verdict and verdict.assessment.prompt:
        run.keyboard.draft = verdict.assessment.prompt.text
    run.keyboard.person_at = event.at
    if event.answer:
        run.life.question, run.attempt.owes_a_turn = "", False
        _spend(run, event.at)


def is_attended(run: Draft) -> bool:
    return run.now - run.keyboard.person_at < PERSON_IS_TYPING


def waiting_prompt(life: Lifecycle, moment: Moment) -> Prompt | None:
    verdict = life.current.verdict
    if verdict and life.phase in AT_WORK and moment.until(verdict.expires) > 0:
        return verdict.assessment.prompt
    return None


def _without_prompt(verdict: Verdict) -> Verdict:
    return replace(verdict, assessment=replace(verdict.assessment, prompt=None))


def _is_behind(run: Draft, verdict: Verdict) -> bool:
    return run.made_at(verdict) < run.keyboard.answered_at + KEYS_ARE_LOGGED


def _spend(run: Draft, when: float) -> None:
    run.keyboard.answered_at, verdict = when, run.attempt.verdict
    if verdict and (prompt := verdict.assessment.prompt):
        if run.made_at(verdict) <= when:  # else it may be the next one, and is only in doubt
            run.keyboard.spent = prompt.id
        run.attempt.verdict = _without_prompt(verdict)
