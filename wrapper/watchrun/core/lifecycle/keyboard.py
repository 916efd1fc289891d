"""When it is safe to type, and which prompt can still be answered.

Verdicts lag behind the screen. So keys spend the prompt that waited when they were typed, and a
verdict that was begun before they could have had their effect is no ground for typing more.
"""

from msgspec.structs import replace

from watchrun.core.lifecycle.state import (
    Advice,
    Context,
    Lifecycle,
    Note,
    Phase,
    Press,
    Step,
    Touched,
    Turn,
    Withheld,
)
from watchrun.core.model import VERDICT_LIFETIME, Moment, Prompt, Statement, Verdict

PERSON_IS_TYPING = 10.0  # for so long after a key
KEYS_ARE_LOGGED = 0.3
OWN_KEYS_TAKE = 1.5  # with the pauses between them
OWN_EFFECT = 3.0  # what is drawn this soon after our keys is the program taking them
_AT_WORK = (Phase.RUNNING, Phase.CAPTURING, Phase.CONFIRMING)


def made_at(verdict: Verdict, at: Context) -> float:
    return at.now - (VERDICT_LIFETIME - at.moment.until(verdict.expires))


def progress_at(verdict: Verdict, at: Context) -> float:
    return made_at(verdict, at) - (verdict.assessment.progress_age or 0.0)


def waiting_prompt(life: Lifecycle, moment: Moment) -> Prompt | None:
    verdict = life.verdict
    if verdict and life.phase in _AT_WORK and moment.until(verdict.expires) > 0:
        return verdict.assessment.prompt
    return None


def _without_prompt(verdict: Verdict) -> Verdict:
    return replace(verdict, assessment=replace(verdict.assessment, prompt=None))


def _is_behind(life: Lifecycle, verdict: Verdict, at: Context) -> bool:
    return made_at(verdict, at) < life.keyboard.answered_at + KEYS_ARE_LOGGED


def screened(life: Lifecycle, verdict: Verdict, at: Context) -> Verdict:
    """The verdict, without a prompt that may have been answered."""
    prompt = verdict.assessment.prompt
    doubtful = prompt and (prompt.id == life.keyboard.spent or _is_behind(life, verdict, at))
    return _without_prompt(verdict) if doubtful else verdict


def _spend(life: Lifecycle, when: float, at: Context) -> Lifecycle:
    keyboard, verdict = replace(life.keyboard, answered_at=when), life.verdict
    if verdict and (prompt := verdict.assessment.prompt):
        if made_at(verdict, at) <= when:  # else it may be the next one, and is only in doubt
            keyboard = replace(keyboard, spent=prompt.id)
        verdict = _without_prompt(verdict)
    return replace(life, keyboard=keyboard, verdict=verdict)


def touched(life: Lifecycle, event: Touched, at: Context) -> Step:
    prompt = life.verdict and life.verdict.assessment.prompt
    draft = prompt.text if prompt else life.keyboard.draft
    life = replace(life, keyboard=replace(life.keyboard, person_at=event.at, draft=draft))
    return (_spend(life, event.at, at) if event.answer else life), []


def cut_short(life: Lifecycle, at: Context) -> Lifecycle:
    """A gate's output that may not have been typed whole leaves its turn to be gated again."""
    was_typing = at.now - life.turn.told_at < OWN_KEYS_TAKE
    return replace(life, turn=Turn()) if was_typing else life


def withheld(life: Lifecycle, event: Withheld, at: Context) -> Step:
    return cut_short(life, at), [Note("not_typed", f"held back its keys: {event.why}")]


def is_attended(life: Lifecycle, at: Context) -> bool:
    return at.now - life.keyboard.person_at < PERSON_IS_TYPING


def may_press(life: Lifecycle, verdict: Verdict, at: Context) -> bool:
    """`verdict` is as the supervisor sent it, with its prompt whether spent or not."""
    prompt = verdict.assessment.prompt
    if life.phase is not Phase.RUNNING or life.leaving or (prompt and prompt.secret):
        return False
    return not is_attended(life, at) and not _is_behind(life, verdict, at)


def may_tell(life: Lifecycle, verdict: Verdict, at: Context) -> bool:
    """A message ends with Enter, which in a menu would choose whatever is selected."""
    prompt = verdict.assessment.prompt
    return may_press(life, verdict, at) and not (prompt and prompt.choices)


def press(
    life: Lifecycle,
    keys: bytes,
    at: Context,
    advice: Advice | None = None,
    under_menu: Statement | None = None,
) -> Step:
    takes = OWN_KEYS_TAKE if advice or len(keys) > 2 else 0.0
    life = _spend(life, at.now + takes, at)
    keyboard = replace(life.keyboard, own_at=at.now, under_menu=under_menu)
    return replace(life, keyboard=keyboard), [Press(keys, advice)]


def tell(life: Lifecycle, advice: Advice, at: Context, interrupt: bool = False) -> Step:
    """The input box is emptied first, since an interrupt may put the last message back in it."""
    keys = at.guards.described.interrupt_keys if interrupt else b""
    return press(life, keys + at.guards.clear_keys, at, advice)
