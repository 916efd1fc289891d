"""Whether a verdict may kill. Restarts, the systemd watchdog and probes all go by this."""

from watchrun.core.verdict.decide import Clause, Decision
from watchrun.core.verdict.facts import Basis, Doubt, Facts, Wait


def is_proof(decision: Decision, facts: Facts) -> bool:
    """Nothing new with nothing to explain it, something declared, or two bases that agree."""
    if spared_by(decision, facts):
        return False
    if isinstance(decision.about, Wait):
        return decision.rule is Clause.OVERDUE and decision.about.binding
    if decision.rule is Clause.LOOP:
        return Basis.DECLARED in decision.bases or len(decision.bases) > 1
    return decision.rule is Clause.SILENCE


def spared_by(decision: Decision, facts: Facts) -> Doubt | None:
    return next((doubt for doubt in facts.doubts if doubt.spares >= decision.case), None)
