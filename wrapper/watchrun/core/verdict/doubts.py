"""What each doubt does to a stall. A sensor only names what it saw, and this table weighs it."""

from typing import NamedTuple

from watchrun.core.verdict.facts import Case, Doubt, Facts, Ground


class Weight(NamedTuple):
    """Any case for a stall up to `hides` is `unknown`, and any up to `spares` is no proof."""

    hides: Case
    spares: Case


# Where several doubts apply, the reason gives the first of these.
WEIGHTS = {
    # watchrun cannot see.
    Ground.BLIND: Weight(Case.DECLARED, Case.DECLARED),
    Ground.SHARED_OUTPUT: Weight(Case.FAILURE, Case.DECLARED),
    Ground.NETWORK_UNSEEN: Weight(Case.SILENCE, Case.DECLARED),
    Ground.PARTLY_BLIND: Weight(Case.NONE, Case.DECLARED),
    Ground.TYPED_INTO: Weight(Case.NONE, Case.DECLARED),
    # Work that shows nothing would look the same.
    Ground.COMPUTES: Weight(Case.REPETITION, Case.FAILURE),
    Ground.UNSEEN_OUTPUT: Weight(Case.REPETITION, Case.FAILURE),
    Ground.BARELY_SEEN: Weight(Case.REPETITION, Case.FAILURE),
    Ground.LONG_SLEEP: Weight(Case.REPETITION, Case.REPETITION),
    Ground.UNCLEAR_CHANGE: Weight(Case.REPETITION, Case.FAILURE),
    Ground.OWN_FILES: Weight(Case.REPETITION, Case.REPETITION),
    Ground.UNCOUNTED_BYTES: Weight(Case.REPETITION, Case.REPETITION),
    Ground.INFERRED_TRAFFIC: Weight(Case.SILENCE, Case.FAILURE),
    Ground.SMALL_EXCHANGES: Weight(Case.SILENCE, Case.SILENCE),
    # So would a wait that is in order.
    Ground.SERVES: Weight(Case.REPETITION, Case.REPETITION),
    Ground.USES_A_SERVICE: Weight(Case.REPETITION, Case.REPETITION),
    Ground.WATCHES_FILES: Weight(Case.SILENCE, Case.SILENCE),
    Ground.COUNTS_DOWN: Weight(Case.SILENCE, Case.SILENCE),
    Ground.JUST_ASKED: Weight(Case.SILENCE, Case.FAILURE),
    # It is likely stalled, and a kill would be rash or would not help.
    Ground.FOREIGN_LOCK: Weight(Case.NONE, Case.DECLARED),
    Ground.RETRIES: Weight(Case.NONE, Case.DECLARED),
    Ground.POLLS: Weight(Case.NONE, Case.DECLARED),
    Ground.ANNOUNCED_A_WAIT: Weight(Case.NONE, Case.FAILURE),
    Ground.MAY_BE_AT_A_PROMPT: Weight(Case.NONE, Case.FAILURE),
    Ground.AWAITS_OTHERS: Weight(Case.NONE, Case.FAILURE),
    Ground.LISTENS: Weight(Case.NONE, Case.FAILURE),
    Ground.INCIDENTAL: Weight(Case.NONE, Case.FAILURE),
    Ground.MAY_SLEEP: Weight(Case.NONE, Case.REPETITION),
    Ground.JUST_BEGUN: Weight(Case.NONE, Case.SILENCE),
    Ground.CAN_GO_ON: Weight(Case.NONE, Case.SILENCE),
}
_ORDER = list(WEIGHTS)
# With one of these a call may be at work unseen, so it is never interrupted.
MAY_BE_WORK = frozenset({
    Ground.BLIND, Ground.SHARED_OUTPUT, Ground.NETWORK_UNSEEN, Ground.PARTLY_BLIND,
    Ground.TYPED_INTO, Ground.COUNTS_DOWN,
})  # fmt: skip


def hidden_by(facts: Facts, case: Case) -> Doubt | None:
    return _first([doubt for doubt in facts.doubts if WEIGHTS[doubt.ground].hides >= case])


def spared_by(facts: Facts, case: Case) -> Doubt | None:
    return _first([doubt for doubt in facts.doubts if WEIGHTS[doubt.ground].spares >= case])


def _first(doubts: list[Doubt]) -> Doubt | None:
    return min(doubts, key=lambda doubt: _ORDER.index(doubt.ground), default=None)
