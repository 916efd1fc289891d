"""How often each kind of verdict has been right."""

from watchrun.core import thresholds
from watchrun.core.model import State
from watchrun.core.verdict.decide import Clause, Decision
from watchrun.core.verdict.facts import Basis
from watchrun.core.verdict.measured import MEASURED


def row(decision: Decision, firm: bool) -> str:
    """Its name in the table, such as `loop: two bases`. A stall is firm if it is proof."""
    bases = decision.bases
    declared, agree = Basis.DECLARED in bases, len(bases) > 1
    basis = Basis.DECLARED if declared else "two bases" if agree else "".join(bases)
    name = f"{decision.rule}: {basis}" if basis else str(decision.rule)
    return name if firm or decision.state is State.UNKNOWN else f"{name}, not firm"


def estimate(right: float, cases: int, firm: bool) -> float:
    """Laplace's rule, by which it takes three cases, all right, to reach 0.8."""
    share = (right + 1) / (cases + 2)
    return round(share if firm else min(share, thresholds.SUSPICION), 2)


def confidence(decision: Decision, firm: bool) -> float:
    if decision.rule is Clause.HELD:  # the lifecycle says so, not a sensor
        return 1.0
    if decision.state is State.UNKNOWN:
        return thresholds.COIN_TOSS
    return estimate(*MEASURED.get(row(decision, firm), (0, 0)), firm)
