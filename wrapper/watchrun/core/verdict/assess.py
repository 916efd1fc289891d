"""One verdict from the facts."""

from watchrun.core.model import Activity, Assessment, Hitch, State
from watchrun.core.policy import UNDECIDED, Policy
from watchrun.core.verdict import explain
from watchrun.core.verdict.action import is_proof
from watchrun.core.verdict.confidence import confidence, row
from watchrun.core.verdict.decide import Clause, Decision, decide
from watchrun.core.verdict.facts import Facts, Ground, Repetition


def assess(facts: Facts, policy: Policy) -> Assessment:
    decision = decide(facts, policy.stall_after)
    proof = decision.state is State.STALLED and is_proof(decision, facts)
    firm, doing = proof or decision.sure, explain.activity(decision, facts)
    may_ask = doing is Activity.WAITING_INPUT or decision.state is State.PROGRESSING
    sureness = confidence(decision, firm)
    return Assessment(
        state=decision.state,
        confidence=sureness,
        reason=explain.reason(decision, facts),
        activity=doing,
        transport=explain.transport(facts, doing),
        evidence=facts.evidence,
        progress_age=round(explain.progress_age(decision, facts), 1),
        timeout=explain.timeout(decision, facts, policy),
        actionable=proof,
        rule=row(decision, firm),
        prompt=facts.prompt if may_ask else None,
        said=facts.said,
        cost=facts.cost,
        obstacle=facts.obstacle,
        repeats=decision.about.what if isinstance(decision.about, Repetition) else "",
        call=facts.call[0] if facts.call else "",
        hitch=_hitch(decision, facts, policy),
    )


def _hitch(decision: Decision, facts: Facts, policy: Policy) -> Hitch | None:
    if any(doubt.ground is Ground.RETRIES for doubt in facts.doubts):
        return Hitch.RETRIES
    is_quiet = decision.state in (State.UNKNOWN, State.STALLED) and decision.rule is not Clause.WOKE
    is_asking = facts.said or any(wait.for_person for wait in facts.waits)
    if is_quiet and not is_asking and facts.idle_for > policy.timeout(UNDECIDED):
        return Hitch.STUCK
    return Hitch.AWAITS_REPLY if facts.awaits_reply else None
