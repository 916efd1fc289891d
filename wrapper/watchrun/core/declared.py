"""What a worker has said of itself on $WATCHRUN_SOCKET, in sd_notify's format."""

import math
import re

from msgspec import Struct
from msgspec.structs import replace

from watchrun.core.calls import Calls
from watchrun.core.model import Cue, Statement
from watchrun.core.statements import prevailing
from watchrun.core.steps import Step, read_step
from watchrun.core.thresholds import AFTERMATH
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import MAX_DURATION, MAX_WALL_TIME, currency_in

MAX_MESSAGE = 4096  # systemd's own limit
QUESTION_WITHIN = 400  # characters, which leaves room for the options that follow it
STEPS_KEPT = 16  # the supervisor is told five times a second
SUBAGENTS_KEPT, SUBAGENT_LOST_AFTER = 32, 900.0  # one that fails may never report its end
LATEST_NEWS = 3600.0  # seconds by which a message may say that it is late
_TURNS = {"start": Cue.WORKING, "done": Cue.DONE, "blocked": Cue.ASKS, "error": Cue.ERROR}


class Declared(Struct, frozen=True, omit_defaults=True):
    """The latest of each message, with when it came on the monotonic clock.

    A worker that `reports_starts` has sent `TURN=start`, and so will say when it goes back to work.
    One that `is_answered` has had an answer from its model since its last step.
    """

    heartbeat_at: float | None = None
    progress: str = ""
    progress_at: float | None = None
    phase: str = ""
    phase_at: float | None = None
    extension: float = 0.0
    extension_at: float | None = None
    status: str = ""
    progress_digest: int = 0
    steps: tuple[Step, ...] = ()
    said: Statement | None = None
    cost: float | None = None
    session: str = ""
    reports_starts: bool = False
    task: str = ""  # the first that it was given
    denied: tuple[float, str] = (0.0, "")
    subagents: dict[str, float] = {}  # those at work, and when each was last heard
    rests: Statement | None = None  # the end of its own turn, until the next starts
    calls: Calls = Calls()
    tokens: int | None = None
    is_answered: bool = False
    requests: int = 0
    currency: str = ""  # the sign that its cost came with, if any


def hear(declared: Declared, datagram: bytes, now: float) -> Declared:
    """Fold in one datagram. Unknown keys and bad values are ignored, as systemd ignores them."""
    if len(datagram) > MAX_MESSAGE:
        return declared
    lines = (line.partition("=") for line in datagram.decode("utf-8-sig", "replace").split("\n"))
    pairs = [(key.strip().upper(), value.strip()) for key, equals, value in lines if equals]
    if (name := dict(pairs).get("ID")) and (action := declared.calls.action_of(name)):
        pairs = [(k, action if k == "STEP" or (k, v) == ("DENIED", "") else v) for k, v in pairs]
    fields = dict(pairs)
    for key, value in pairs:
        declared = _apply(declared, key, value, fields, now)
    return declared


def asks_something(message: str) -> bool:
    """Near its end. Markup, a quote or a bracket may close it, and scripts have their own marks."""
    return bool(re.search(r"\S ?\?[*_`'\")\]]*(?!\S)|[\uff1f\u061f]", message[-QUESTION_WITHIN:]))


def read_cost(text: str) -> float | None:
    """As programs print one: `$25.50.`, `1,204.50`, `0,75 €`, `1.204,50` or `4e-05`."""
    if not (found := re.search(r"(-?[.,]?\d(?:[\d.,]|[ '\xa0](?=\d{3}))*)([eE][-+]?\d+)?", text)):
        return None
    digits = re.sub(r"[ '\xa0]", "", found[1]).rstrip(".,")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+|[1-9]\d{0,2}(\.\d{3}){2,}", digits):
        digits += "."  # its marks only group thousands
    plain = re.sub(r"[.,](?=.*[.,])", "", digits).replace(",", ".")
    return _amount(plain + (found[2] or ""))


def read_tokens(text: str) -> int | None:
    """A whole number, whose thousands may be grouped. Some languages print one as `1200.0`."""
    if re.fullmatch(r"\d{1,3}([,_ ]\d{3}){1,4}", text, re.ASCII):
        text = re.sub(r"\D", "", text)
    return int(found[1]) if (found := re.fullmatch(r"([0-9]{1,15})(\.0)?", text)) else None


def _saying(declared: Declared, new: Statement) -> Declared:
    starts = declared.reports_starts or new.cue is Cue.WORKING
    calls = declared.calls.cleared(new.at) if new.cue in (Cue.LIMIT, Cue.FATAL) else declared.calls
    return replace(
        declared, said=prevailing(declared.said, new), reports_starts=starts, calls=calls
    )


def _turn(declared: Declared, new: Statement, subagent: str) -> Declared:
    """A subagent's work is the background of a turn that has ended, and starts no other."""
    heard = list(declared.subagents.items())[-SUBAGENTS_KEPT:]
    others = {it: at for it, at in heard if it != subagent and new.at - at < SUBAGENT_LOST_AFTER}
    if not subagent:
        rests = new if new.cue is Cue.DONE else declared.rests if new.cue is Cue.ASKS else None
        declared = replace(declared, subagents=others, rests=rests)
        if new.cue in (Cue.DONE, Cue.ERROR):
            declared = replace(declared, calls=declared.calls.cleared(new.at))
    else:
        works = new.cue in (Cue.WORKING, Cue.ASKS)
        declared = replace(declared, subagents=others | {subagent: new.at} if works else others)
        if not works and not declared.rests:
            return declared
    if (rests := declared.rests) and new.cue is not Cue.ASKS:
        new = replace(rests, at=new.at, background=rests.background + len(declared.subagents))
    return _saying(declared, new)


def _past_its_limit(declared: Declared, now: float) -> Declared:
    """A worker that reports work has got past the limit that it declared."""
    said = declared.said
    is_past = said and said.cue is Cue.LIMIT and now - said.at > AFTERMATH
    return replace(declared, said=Statement(Cue.WORKING, now)) if is_past else declared


def _amount(text: str, limit: float = math.inf) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if 0 <= value < limit else None


def _when(fields: dict[str, str], now: float) -> float:
    """A call that was read from a file is heard of late, even after the end of its turn."""
    return now - (_amount(fields.get("AGO", ""), LATEST_NEWS) or 0.0)


def _step(declared: Declared, fields: dict[str, str], at: float) -> Declared:
    name, last = fields.get("ID", ""), declared.steps[-1] if declared.steps else None
    if declared.calls.has_counted(name) or (name and not fields["STEP"]):
        return declared
    is_read = "AGO" in fields and not fields.get("SUBAGENT")
    if is_read and declared.rests and at > declared.rests.at:
        return declared  # a command that its turn left running has ended, which starts no turn
    step = (
        read_step(fields, last.number + 1, max(at, last.at)) if last else read_step(fields, 1, at)
    )
    steps, calls = (*declared.steps, step)[-STEPS_KEPT:], declared.calls.ended(name, as_step=True)
    return replace(_past_its_limit(declared, at), steps=steps, calls=calls, is_answered=False)


def _call(calls: Calls, action: str, name: str | None, at: float) -> Calls:
    if action:
        return calls.begun(name or "", action, at)
    return calls.cleared(at) if name is None else calls.ended(name)


def _apply(
    declared: Declared, key: str, value: str, fields: dict[str, str], now: float
) -> Declared:
    """`fields` has the whole datagram, for the keys that go together."""
    match key:
        case "STEP":
            return _step(declared, fields | {key: value}, _when(fields, now))
        case "CALL":
            calls = _call(declared.calls, value, fields.get("ID"), _when(fields, now))
            return replace(declared, calls=calls)
        case "TURN" if cue := _TURNS.get(value.lower()):
            said = Statement(
                cue, now, excerpt(fields.get("MESSAGE", ""), MAX_MESSAGE),
                background=len(list(filter(str.strip, fields.get("BACKGROUND", "").split(";")))),
                wakes=bool(fields.get("WAKES")),
            )  # fmt: skip
            return _turn(declared, said, excerpt(fields.get("SUBAGENT", ""), 64))
        case "TASK":
            return replace(declared, task=declared.task or excerpt(value, 300))
        case "DENIED" if value:
            return replace(declared, denied=(now, excerpt(value, 300)))
        case "LIMIT":
            resets = _amount(fields.get("RESETS", ""), MAX_WALL_TIME)
            return _saying(declared, Statement(Cue.LIMIT, now, excerpt(value, 300), resets))
        case "FATAL":
            return _saying(declared, Statement(Cue.FATAL, now, excerpt(value, 300)))
        case "COST" if (total := read_cost(value)) is not None:
            return replace(declared, cost=total, currency=currency_in(value) or declared.currency)
        case "REQUESTS" if (count := read_tokens(value)) is not None:
            return replace(declared, requests=max(count, declared.requests))
        case "TOKENS" if (count := read_tokens(value)) is not None:
            return replace(declared, tokens=max(count, declared.tokens or 0))
        case "ANSWERED":
            return replace(_past_its_limit(declared, _when(fields, now)), is_answered=True)
        case "SESSION":
            return replace(declared, session=excerpt(value, 200))
        case "WATCHDOG" | "READY" if value == "1":
            return replace(declared, heartbeat_at=now)
        case "STATUS":
            return replace(declared, status=excerpt(value, 200))
        case "PHASE":
            return replace(declared, phase=excerpt(value, 64).lower(), phase_at=now)
        case "PROGRESS":
            digest = hash(value) & 0xFFFFFFFF | 1 << 32  # the change may lie past the excerpt
            declared = replace(declared, heartbeat_at=now)
            if digest != declared.progress_digest:
                declared, shown = _past_its_limit(declared, now), excerpt(value)
                return replace(declared, progress=shown, progress_at=now, progress_digest=digest)
        case "EXTEND_TIMEOUT_USEC" if value.isascii() and value.isdigit() and len(value) <= 20:
            seconds = min(int(value) / 1e6, MAX_DURATION)
            return replace(declared, extension=seconds, extension_at=now)
    return declared
