"""The verdict rules. The first that applies decides."""

from collections.abc import Callable
from typing import NamedTuple

from watchrun.core import thresholds
from watchrun.core.assessment import evidence, waiting
from watchrun.core.assessment.case import Case
from watchrun.core.assessment.waiting import Waiting
from watchrun.core.model import Activity, Assessment, Source, State, Timeout, Transport
from watchrun.core.observations import Observations, Ticking
from watchrun.core.policy import REMOTE, Policy
from watchrun.core.samples import On
from watchrun.core.text import quote
from watchrun.core.units import format_duration, plural

STALL_AFTER = "stall_after"
_INDISPENSABLE = (Source.SCREEN, Source.PID)


class Finding(NamedTuple):
    state: State
    confidence: float
    activity: Activity
    reason: str
    timeout: Timeout | None = None
    restartable: bool = False


def assess(seen: Observations, policy: Policy, now: float) -> Assessment:
    case = Case(seen, policy, now)
    found = _tempered(case, next(found for rule in RULES if (found := rule(case))))
    transport = _transport(case, found)
    return Assessment(
        found.state, round(found.confidence, 2), found.reason, found.activity, transport,
        evidence.gather(case, transport), round(case.progress_age, 1), found.timeout,
        found.restartable and found.state is State.STALLED and round(found.confidence, 2) >= 0.8,
    )  # fmt: skip


def _held(case: Case) -> Finding | None:
    if case.seen.held:
        return Finding(State.IDLE, 0.95, Activity.QUIET, f"{case.seen.held}; no timeout runs")
    return None


def _just_woke(case: Case) -> Finding | None:
    woke = case.seen.woke_at
    grace = min(thresholds.WAKE_GRACE, case.window)
    if woke is not None and case.within(woke, grace) and case.progress_at <= woke:
        return _unknown("the machine has just woken, or nothing watched it for a while")
    return None


def _declared(case: Case) -> Finding | None:
    wait = waiting.declared(case)
    if wait and wait.limit and wait.used <= wait.limit:
        return None if case.works_on_after(case.now - wait.used) else _waiting(case, wait)
    return _waiting(case, wait)


def _evident_prompt(case: Case) -> Finding | None:
    wait = waiting.evident_prompt(case)
    return _at_prompt(case, wait) if wait and wait.limit is None else _waiting(case, wait)


def _failing_again_and_again(case: Case) -> Finding | None:
    """Each turn of such a loop waits for a reply or sleeps, and that excuses none of them."""
    loop = case.loop
    if not loop or not loop.failing or case.progress_age <= case.window:
        return None
    one_request = case.seen.network.requests < thresholds.LOOP_REPEATS
    return None if one_request and waiting.reply(case, certain=True) else _stalled(case)


def _certain_reply(case: Case) -> Finding | None:
    return _waiting(case, waiting.reply(case, certain=True))


def _likely_prompt(case: Case) -> Finding | None:
    return _at_prompt(case, waiting.likely_prompt(case))


def _at_prompt(case: Case, wait: Waiting | None) -> Finding | None:
    """An agent that has failed its way back to its input box has not finished its turn."""
    loop = case.past_loop
    if wait and loop and loop.failing and case.progress_age > case.window:
        reason = f"gave up after {quote(loop.line)}, {plural(loop.count, 'time')}; waits for input"
        return Finding(State.STALLED, 0.75, Activity.WAITING_INPUT, reason, _stall_timeout(case))
    return _waiting(case, wait)


def _possible_reply(case: Case) -> Finding | None:
    return _waiting(case, waiting.reply(case, certain=False))


def _progressing(case: Case) -> Finding | None:
    latest = case.progress
    if not latest or case.progress_age > case.window:
        return None
    fresh = [sign for sign in case.seen.signs.values() if case.within(sign.at, case.window / 2)]
    support = (0.87 if any(s.sure for s in fresh) else 0.72) + 0.05 * min(2, max(0, len(fresh) - 1))
    beats = case.seen.beats
    rhythm = (beats[-1] - beats[0]) / (len(beats) - 1) if len(beats) > 2 else 0.0
    late = max(0.0, case.progress_age - max(1.0, 1.5 * rhythm))  # past when the next was due
    confidence = max(0.5, support - min(0.1, late / 10) - 0.3 * late / case.window)
    if len(beats) < 2:
        confidence = min(confidence, 0.75)
    reason = f"{latest.detail}, {evidence.ago(case, latest.at)}"
    return Finding(State.PROGRESSING, confidence, Activity.BUSY, reason, _stall_timeout(case))


def _too_soon(case: Case) -> Finding | None:
    if case.quiet_for > case.window:
        return None
    timeout, activity = _stall_timeout(case), Activity.BUSY if case.heavy else Activity.QUIET
    if case.released and case.released.sure:
        reason = f"{case.released.detail} {evidence.ago(case, case.released.at)}; no progress since"
        return Finding(State.IDLE, thresholds.GUESS, activity, reason, timeout)
    if case.released:
        return _undecidable(case) or _unknown(
            f"{case.released.detail}; no progress since", activity
        )
    reason = f"started {evidence.ago(case, case.seen.started)}, and shows no progress yet"
    return _unknown(reason, activity)._replace(timeout=timeout)


def _undecidable(case: Case) -> Finding | None:
    """Work and a hang look the same from outside. A promised heartbeat that stops tells."""
    why = None if case.heartbeat_missed else _room_for_doubt(case)
    if why is None:
        return None
    reason = f"no progress seen for {format_duration(case.progress_age)}, but {why}"
    return _unknown(reason, Activity.BUSY if case.heavy else Activity.QUIET)


def _room_for_doubt(case: Case) -> str | None:
    seen, network = case.seen, case.seen.network
    if case.heavy:
        return f"it uses the CPU ({seen.processes.cpu:.0%}): a long computation or an endless loop"
    for doubt in seen.doubts.values():
        polling = doubt.source is Source.NETWORK and case.loop
        if case.within(doubt.at, case.window) and not polling:
            return doubt.detail
    for sleep in seen.processes.sleeps:
        from_the_start = sleep.since <= case.progress_at + thresholds.AFTERMATH
        long = case.age(sleep.since) >= case.window * thresholds.LONG_SLEEP_SHARE
        behind_a_lock = not sleep.main and case.policy.heartbeat  # that would be its heartbeat
        if (from_the_start or (long and sleep.main)) and not behind_a_lock:
            return f"{sleep.name} is in a timed sleep, and has not said what for"
    if seen.screen.ticking is Ticking.COUNTDOWN and not case.loop:
        return f"it counts down to something: {quote(seen.screen.moving_line, 50)}"
    serving = case.waits_on(On.POLL, On.ACCEPT) or seen.processes.opaque
    if serving and not case.animated and not case.waits_on(On.LOCK, main=True):
        if network.listening:
            return f"it listens on {network.listening[0]}, and a server may rightly have no callers"
        if seen.processes.watches_files and not case.loop:
            return "it watches files, which may rightly stay as they are"
    if case.progress_age <= case.policy.timeout(REMOTE):
        if network.uncounted:
            return (
                f"it may be waiting for {network.uncounted[0]}, whose bytes cannot be counted here"
            )
        if network.services and case.waits_on(On.POLL):
            return f"it is connected to {network.services[0]}, where the work may be going on"
    return None


def _stalled(case: Case) -> Finding:
    seen, loop, wait = case.seen, case.loop, evidence.most_telling(case)
    clauses = []
    if loop:
        clauses.append(f"it has repeated {quote(loop.line)} {plural(loop.count, 'time')}")
    elif case.animated:
        clauses.append(f"only a spinner or a clock moves ({quote(seen.screen.moving_line, 50)})")
    if seen.network.closed_by:
        clauses.append(f"{seen.network.closed_by} has closed the connection")
    if case.heartbeat_missed:
        clauses.append("its heartbeats have stopped")
    elif case.within(seen.heartbeat_at, case.window):
        clauses.append("only its heartbeat goes on")
    cause = wait is not None and evidence.is_cause(case, wait)
    if wait and (cause or not (loop or seen.network.closed_by)):
        clauses.append(evidence.describe(case, wait))
    age = case.progress_age if loop else case.quiet_for
    confidence = 0.68 + 0.1 * bool(cause or loop) + 0.04 * len(clauses) + _overdue(age, case.window)
    told = (loop and loop.failing) or case.heartbeat_missed
    if seen.processes.opaque and not told and age <= case.policy.timeout(REMOTE):
        confidence = min(confidence, thresholds.GUESS)  # it may be asleep, or at a prompt
    asleep = any(s.main and case.age(s.since) > thresholds.AFTERMATH for s in seen.processes.sleeps)
    if (case.heavy or (asleep and not told)) and not case.heartbeat_missed:
        confidence = min(confidence, thresholds.BELOW_ACTING)
    reason = f"no progress for {format_duration(case.progress_age)}"
    return Finding(
        State.STALLED, confidence, Activity.LOOPING if loop else Activity.QUIET,
        f"{reason}: {', and '.join(clauses)}" if clauses else reason,
        Timeout(STALL_AFTER, round(age, 1), case.window), not (wait and wait.foreign),
    )  # fmt: skip


RULES: tuple[Callable[[Case], Finding | None], ...] = (
    _held,
    _just_woke,
    _declared,
    _evident_prompt,
    _failing_again_and_again,
    _certain_reply,
    _likely_prompt,
    _possible_reply,
    _progressing,
    _too_soon,
    _undecidable,
    _stalled,
)


def _unknown(reason: str, activity: Activity = Activity.UNKNOWN) -> Finding:
    return Finding(State.UNKNOWN, 0.5, activity, reason)


def _stall_timeout(case: Case) -> Timeout:
    return Timeout(STALL_AFTER, round(case.quiet_for, 1), case.window)


def _overdue(used: float, limit: float) -> float:
    return 0.15 * min(1.0, max(0.0, used - limit) / limit)


def _waiting(case: Case, wait: Waiting | None) -> Finding | None:
    if wait is None:
        return None
    used = format_duration(round(wait.used))
    timeout = Timeout(wait.kind, round(wait.used, 1), wait.limit) if wait.limit else None
    if not wait.limit or wait.used <= wait.limit:
        reason = f"waiting {used} for {wait.what}"
        return Finding(State.IDLE, wait.confidence, wait.activity, reason, timeout)
    reason = f"past its {wait.kind} timeout of {format_duration(wait.limit)}, waiting {used} for "
    confidence = wait.confidence - 0.08 + _overdue(wait.used, wait.limit)
    if wait.activity is Activity.WAITING_INPUT and wait.confidence < thresholds.ACTING:
        confidence = thresholds.GUESS  # an editor left open is in no trouble
    working = case.progress_age < min(wait.limit, case.window)
    restartable = wait.restartable and not working
    return Finding(
        State.STALLED, confidence, wait.activity, reason + wait.what, timeout, restartable
    )


def _tempered(case: Case, found: Finding) -> Finding:
    """A sensor that could not be read is not a sensor that saw nothing."""
    seen = case.seen
    if found.state is not State.STALLED:
        return found
    if blind := next((source for source in _INDISPENSABLE if source in seen.failed), None):
        return _unknown(f"no progress seen, but the {blind} sensor failed: {seen.failed[blind]}")
    if Source.NETWORK in seen.failed and case.may_listen() and found.activity is Activity.QUIET:
        return _unknown(
            f"no progress seen, but it may await a reply: {seen.failed[Source.NETWORK]}"
        )
    partial = seen.failed or seen.relay_silent or case.within(seen.screen.skipped_at, case.window)
    return found._replace(
        confidence=min(found.confidence, thresholds.BELOW_ACTING if partial else 0.97),
        restartable=found.restartable and not case.within(seen.input_at, case.window),
    )


def _transport(case: Case, found: Finding) -> Transport:
    seen, network = case.seen, case.seen.network
    if seen.blocked:
        return Transport.BLOCKED
    needed = found.activity is not Activity.WAITING_INPUT  # at a prompt, neither is depended on
    hung_up = network.closed_by and not case.works_on_after(network.closed_at)
    lost = needed and hung_up and case.age(network.closed_at) > thresholds.AFTERMATH
    if seen.closed or lost or (needed and case.heartbeat_missed):
        return Transport.DEAD
    return Transport.UNKNOWN if seen.relay_silent else Transport.HEALTHY
