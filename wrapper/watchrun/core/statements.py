"""Which of two things that a worker has said counts. Nothing else arbitrates between statements.

One event is often told twice: a hook says that a turn failed, and the screen says why. So a new
statement does not always replace the one that is held. The statement sensor feeds `prevailing`, and
decides when a statement has lapsed. The keeper only acts on the result.
"""

from msgspec.structs import replace

from watchrun.core.model import Cue, Origin, Statement
from watchrun.core.thresholds import AFTERMATH
from watchrun.core.words.setbacks import tells_of_a_full_context

GRAVEST_FIRST = (Cue.FATAL, Cue.LIMIT, Cue.ERROR, Cue.ASKS, Cue.DONE, Cue.IDLE, Cue.WORKING)
_TURN_ENDS = (Cue.DONE, Cue.IDLE, Cue.ERROR)


def prevailing(held: Statement | None, new: Statement) -> Statement:
    if new.cue is Cue.LIMIT and tells_of_a_full_context(new.text):  # which never resets
        new = replace(new, cue=Cue.ERROR, until=None)
    if held is None or held.cue is Cue.WORKING:
        return new
    if new.cue is Cue.WORKING and new.at < held.at:  # a message travels slower than output
        return held
    if new.cue is held.cue is Cue.LIMIT:
        return _joined(replace(new, until=new.until or _reset_of(held, new)), held)
    if new.cue is held.cue is Cue.ERROR and abs(new.at - held.at) <= AFTERMATH:
        text = held.text or new.text  # a status says only that there was an error
        held, new = replace(held, text=text), replace(new, text=new.text or text)
    if _adds_nothing(held, new):
        return held if new.is_printed or new.lasting else _joined(held, new)
    return _joined(new, held) if held.cue is Cue.ERROR and new.cue is Cue.LIMIT else new


def _reset_of(held: Statement, new: Statement) -> float | None:
    """A limit is often stated by a hook and by the screen, and only once with its time."""
    return held.until if held.is_printed or new.at - held.at <= AFTERMATH else None


def _joined(kept: Statement, other: Statement) -> Statement:
    """Two statements of one event. It is as late as the later, and as sure as the surer."""
    origin = min(kept.origin, other.origin, key=list(Origin).index)
    return replace(kept, at=max(kept.at, other.at), origin=origin)


def _adds_nothing(held: Statement, new: Statement) -> bool:
    is_graver = GRAVEST_FIRST.index(new.cue) < GRAVEST_FIRST.index(held.cue)
    at_once = new.at - held.at <= AFTERMATH
    if new.is_printed and not held.is_printed and at_once:
        # The screen shows what a message has just said. After a good end it only quotes an error.
        return not is_graver or (held.cue is Cue.DONE and not held.lasting)
    if is_graver or new.cue is held.cue is not Cue.DONE:
        return False
    if new.is_message and new.cue is Cue.DONE and held.is_printed:
        return False  # a turn that ends well has only mentioned its trouble
    if held.cue in (Cue.FATAL, Cue.LIMIT) or (held.cue is Cue.ERROR and new.is_printed):
        # The end of a turn follows whatever cut it short. A later message ends another turn.
        is_same_turn = at_once or not (new.is_message and held.is_message) or held.cue is Cue.FATAL
        return new.is_printed or (new.cue in _TURN_ENDS and is_same_turn)
    # A status knows less than a message: neither the last words, nor what goes on.
    is_told = held.is_message and held.cue in (Cue.DONE, Cue.ASKS)
    return is_told and new.lasting and new.cue in (Cue.DONE, Cue.IDLE)
