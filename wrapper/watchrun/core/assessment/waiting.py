"""What a worker is waiting for, if anything: a person, a reply, or what it has declared."""

from typing import NamedTuple

from watchrun.core import thresholds
from watchrun.core.assessment.case import Case
from watchrun.core.model import Activity
from watchrun.core.observations import Call, Reply, Stage
from watchrun.core.policy import HUMAN_CONFIRM, M2M_EXTERNAL, REMOTE, is_human
from watchrun.core.samples import On
from watchrun.core.text import quote
from watchrun.core.units import format_duration, format_size

EXTENSION = "extension"


class Waiting(NamedTuple):
    """`what` completes "waits for ...". A wait with no `limit` never times out."""

    what: str
    kind: str
    used: float
    limit: float | None
    confidence: float
    activity: Activity
    restartable: bool = False


def declared(case: Case) -> Waiting | None:
    seen = case.seen
    if seen.extension and case.age(seen.extension[0]) <= seen.extension[1]:
        since, length = seen.extension
        what = "the extra time that it asked for"
        return Waiting(what, EXTENSION, case.age(since), length, 0.9, Activity.QUIET, True)
    if not seen.phase:
        return None
    kind, used = seen.phase.kind, case.age(seen.phase.since)
    activity = Activity.WAITING_INPUT if is_human(kind) else Activity.WAITING_REMOTE
    undefined = (
        "" if kind in case.policy.timeouts else f", which has no timeout and gets {REMOTE}'s"
    )
    what = f"the end of its declared phase {kind}{undefined}"
    return Waiting(what, kind, used, case.policy.timeout(kind), 0.95, activity, True)


def _person(case: Case, what: str, since: float, confidence: float, text: str = "") -> Waiting:
    """The person's time starts anew with each key, and with each thing shown to them."""
    since = max(since, case.progress_at, case.seen.input_at or since)
    question = text or case.seen.screen.question
    return Waiting(
        f"{what}: {quote(question)}" if question else what, HUMAN_CONFIRM, case.age(since),
        case.policy.timeout(HUMAN_CONFIRM), confidence, Activity.WAITING_INPUT,
    )  # fmt: skip


def evident_prompt(case: Case) -> Waiting | None:
    """The program has said so, or the kernel has."""
    seen, screen = case.seen, case.seen.screen
    summons = screen.summons
    if summons and summons.call is not Call.BELL and not case.works_on_after(summons.at):
        if summons.call is Call.DONE:
            return _person(case, "its next task", summons.at, 0.9, summons.text)._replace(
                limit=None
            )
        if summons.call is Call.BLOCKED:
            return _person(case, "a person", summons.at, 0.95, summons.text)
        if summons.call is Call.TITLE or not case.animated:
            return _person(case, "a person", summons.at, 0.85, screen.question or summons.text)

    since = seen.processes.reading_since
    reader = case.waits_on(On.TERMINAL, main=True)
    # A thread that only listens for a cancel key reads the terminal too, under a spinner.
    asked = reader or not case.shows_busy or screen.offers_choice
    secret = seen.tty is not None and seen.tty.canonical and not seen.tty.echo
    if since is not None and asked and case.age(since) >= thresholds.PROMPT_SETTLES:
        if case.works_on_after(since) or case.progress_age < thresholds.PROMPT_SETTLES:
            return None
        who = f" to {reader.name}" if reader and seen.processes.count > 1 else ""
        what = ("a password" if secret else "input") + who
        return _person(case, what, since, 0.95 if reader else 0.75)
    if secret and screen.prompting and not case.animated and case.may_listen():
        return _person(case, "a password", case.progress_at, 0.85)
    return None


def likely_prompt(case: Case) -> Waiting | None:
    """An event loop hides what it waits for. The terminal's modes and a still screen tell."""
    seen, screen = case.seen, case.seen.screen
    deaf = not case.waits_on(On.POLL, On.TERMINAL) and not seen.processes.opaque
    raw = seen.tty is not None and not seen.tty.canonical
    polls_keys = raw and screen.offers_choice and case.may_listen()
    if seen.tty is None or (deaf and not polls_keys) or case.heavy:
        return None
    if case.progress_age < thresholds.STILL_AFTER:
        return None
    if screen.offers_choice and (raw or not case.animated):
        return _person(case, "an answer", case.progress_at, 0.75 if case.animated else 0.85)
    if screen.prompted and case.animated and seen.processes.opaque and seen.processes.count > 1:
        return _person(case, "input, perhaps", case.progress_at, thresholds.GUESS)
    if case.shows_busy and not (raw and screen.ticking and not screen.claims_working):
        return None
    if screen.prompting:
        return _person(case, "input", case.progress_at, 0.85 if raw else 0.7)
    for_keys = any(wait.for_keys for wait in seen.processes.waits)
    if (raw or for_keys or screen.summons) and not case.animated:
        return _person(case, "keys, with its screen still", case.progress_at, 0.7)
    return None


def reply(case: Case, certain: bool) -> Waiting | None:
    """`certain` leaves out a connection whose answer may already be complete."""
    settles = min(thresholds.REPLY_SETTLES, case.window * 0.8)
    for found in case.seen.network.replies:
        if certain and not _is_certain(case, found):
            continue
        moved_on = found.stage is Stage.PARTLY_ANSWERED and _progress_followed(case, found)
        young = case.age(found.since) < settles and not _breaks_a_silence(case, found)
        if young or case.works_on_after(found.since) or moved_on:
            continue
        if case.may_listen(found.pid):
            return _awaiting(case, found)
    since, outside = case.seen.processes.outside_since, case.waits_on(On.OUTSIDE, main=True)
    if outside and since is not None and case.age(since) >= settles:
        used = min(case.age(since), case.progress_age)
        if used >= settles and not case.works_on_after(since):
            limit, what = case.policy.timeout(REMOTE), f"data from {outside.detail}"
            return Waiting(what, REMOTE, used, limit, 0.8, Activity.WAITING_REMOTE)
    return None


def _is_certain(case: Case, found: Reply) -> bool:
    if found.stage in (Stage.CONNECTING, Stage.UNANSWERED):
        return True
    reads = any(w.on is On.SOCKET and w.pid == found.pid for w in case.seen.processes.waits)
    return reads or case.shows_busy


def _breaks_a_silence(case: Case, found: Reply) -> bool:
    """A first request after a long silence explains it at once. One more poll does not."""
    first = case.seen.network.requests < thresholds.LOOP_REPEATS and not case.loop
    asked = found.stage in (Stage.CONNECTING, Stage.UNANSWERED)
    return asked and first and case.quiet_for > case.window


def _progress_followed(case: Case, found: Reply) -> bool:
    return sum(beat > found.since + thresholds.AFTERMATH for beat in case.seen.beats) > 1


def _awaiting(case: Case, found: Reply) -> Waiting:
    what, confidence = {
        Stage.CONNECTING: (f"{found.peer} to accept a connection", 0.85),
        Stage.UNANSWERED: (f"a reply from {found.peer}", 0.9),
        Stage.KEPT_ALIVE: (f"a reply from {found.peer}, which sends only keep-alives", 0.8),
        Stage.PARTLY_ANSWERED: (f"more from {found.peer}", 0.65),
        Stage.STREAM_STOPPED: (
            f"more from {found.peer}, which stopped after {format_size(found.received)}",
            0.8,
        ),
    }[found.stage]
    kind = M2M_EXTERNAL if found.stage is Stage.STREAM_STOPPED and found.bulk else REMOTE
    used = min(case.age(found.since) + case.seen.network.waited, case.progress_age)
    if (earlier := used - case.age(found.since)) >= thresholds.REPLY_SETTLES:
        what += f" ({format_duration(round(earlier))} of it on earlier requests)"
    limit = case.policy.timeout(kind)
    return Waiting(what, kind, used, limit, confidence, Activity.WAITING_REMOTE, True)
