"""The reason, and the other words for a decision. Nothing here can change one."""

from watchrun.core.model import Activity, State, Timeout, Transport
from watchrun.core.policy import UNDECIDED, Policy
from watchrun.core.thresholds import REPLY_SETTLES
from watchrun.core.verdict.decide import Clause, Decision
from watchrun.core.verdict.doubts import spared_by
from watchrun.core.verdict.facts import Doubt, Facts, Repetition, Wait
from watchrun.core.words.labels import span
from watchrun.core.words.text import quote
from watchrun.core.words.units import format_duration, plural

STALL_AFTER = "stall_after"


def progress_age(decision: Decision, facts: Facts) -> float:
    """A loop dates from its start, though the talk in it passed for progress at the time."""
    about = decision.about
    return facts.now - about.since if isinstance(about, Repetition) else facts.progress_age


def reason(decision: Decision, facts: Facts) -> str:
    """A call that runs is named wherever it may be why nothing happens."""
    text, about = _grounds(decision, facts), decision.about
    is_beside = decision.rule in (Clause.HELD, Clause.WOKE, Clause.PROGRESS)
    is_beside |= isinstance(about, Repetition) and about.circles
    is_beside |= isinstance(about, Wait) and about.for_person
    if not facts.call or is_beside:
        return text
    action, since = facts.call
    return f"{span(facts.now - since)} into its call {quote(action, 60)}: {text}"


def _grounds(decision: Decision, facts: Facts) -> str:
    about, release, progress = decision.about, facts.release, facts.progress
    age = span(progress_age(decision, facts))
    if isinstance(about, Wait):
        return _waiting(about, facts)
    if isinstance(about, Doubt) and (release or decision.rule is Clause.DOUBT):
        seen = "".join(f", and {cause.detail}" for cause in facts.causes if cause.basis)
        return f"no progress seen for {age}{seen}, but {about.detail}"
    match decision.rule:
        case Clause.HELD:
            return f"{facts.held}; no timeout runs"
        case Clause.WOKE:
            return "the machine has just woken, or nothing watched it for a while"
        case Clause.PROGRESS if progress:
            caveat = progress.caveat and f"; {progress.caveat}"
            return f"{progress.detail}, {age} ago{caveat}"
        case Clause.RESUMING | Clause.TOO_SOON if release:
            return f"{release.detail} {span(facts.quiet_for)} ago; no progress since"
        case Clause.TOO_SOON:
            return f"started {age} ago, and shows no progress yet"
        case Clause.GAVE_UP if about and isinstance(about, Repetition):
            return f"gave up after {about.what}, {plural(about.count, 'time')}; waits for input"
    clauses = [cause.detail for cause in facts.causes if cause.basis or not about]
    if isinstance(about, Repetition):
        under = about.under and f", under {about.under}"
        clauses.insert(0, f"it has repeated {about.what} {plural(about.count, 'time')}{under}")
    doubt = spared_by(facts, decision.case)
    text = f"no progress for {age}" + (f": {', and '.join(clauses)}" if clauses else "")
    return text + (f"; but {doubt.detail}" if doubt else "")


def _waiting(wait: Wait, facts: Facts) -> str:
    text = f"waiting {span(wait.used)} for {wait.what}"
    if (earlier := wait.used - (facts.now - wait.since)) >= REPLY_SETTLES:
        text += f" ({span(earlier)} of it on earlier waits)"
    if wait.limit and wait.overdue:
        return f"past its timeout of {format_duration(wait.limit)}, {text}"
    return text


def activity(decision: Decision, facts: Facts) -> Activity:
    if isinstance(decision.about, Wait):
        return decision.about.activity
    fixed = {
        Clause.HELD: Activity.QUIET,
        Clause.WOKE: Activity.UNKNOWN,
        Clause.GAVE_UP: Activity.WAITING_INPUT,
        Clause.LOOP: Activity.LOOPING,
        Clause.PROGRESS: Activity.BUSY,
        Clause.SILENCE: Activity.QUIET,
    }
    return fixed.get(decision.rule, Activity.BUSY if facts.busy else Activity.QUIET)


def timeout(decision: Decision, facts: Facts, policy: Policy) -> Timeout | None:
    about, window = decision.about, policy.stall_after
    if isinstance(about, Wait):
        if about.limit is None:
            return None
        limit = about.limit if about.left is None else min(about.limit, about.used + about.left)
        return Timeout(about.kind, round(about.used, 1), round(limit, 1))
    if decision.state is State.UNKNOWN and facts.unexplained_for > window:
        used = facts.unexplained_for - window
        return Timeout(UNDECIDED, round(used, 1), policy.timeout(UNDECIDED))
    if decision.rule in (Clause.HELD, Clause.WOKE):
        return None
    used = facts.now - about.since if isinstance(about, Repetition) else facts.quiet_for
    return Timeout(STALL_AFTER, round(used, 1), window)


def transport(facts: Facts, doing: Activity) -> Transport:
    """At a prompt, neither a connection nor a heartbeat is depended on."""
    severed = doing is not Activity.WAITING_INPUT and any(each.severs for each in facts.causes)
    dead = severed and facts.transport is not Transport.BLOCKED
    return Transport.DEAD if dead else facts.transport
