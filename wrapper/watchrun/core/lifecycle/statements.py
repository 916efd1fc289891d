"""What is kept of the things that a worker says."""

from msgspec.structs import replace

from watchrun.core.lifecycle import budgets, keyboard, outages
from watchrun.core.lifecycle.state import NEVER, Context, Heard, Lifecycle, Step
from watchrun.core.model import Cue, Statement

JUDGE_LAGS = 3.0  # it has weighed any message older than this
_OF_TURNS = (Cue.WORKING, Cue.DONE, Cue.ASKS)


def remember(life: Lifecycle, said: Statement | None) -> Lifecycle:
    if not said or said.cue not in _OF_TURNS:
        return life
    message = said.text if said.text and said.cue is not Cue.WORKING else life.message
    return replace(life, message=message, has_turns=True)


def heard(life: Lifecycle, news: Heard, at: Context) -> Step:
    life = replace(budgets.charge(life, news.cost), session=news.session or life.session)
    if said := news.said:
        life = outages.heard(remember(replace(life, said=said), said), said)
    return budgets.enforce(life, at)


def last_words(life: Lifecycle, read: Statement | None, at: Context) -> Statement | None:
    """The latest of what an attempt's last output, its last verdict and its messages say."""
    judged = life.verdict.assessment.said if life.verdict else None
    seen_until = keyboard.made_at(life.verdict, at) - JUDGE_LAGS if life.verdict else NEVER
    unseen = life.said if life.said and life.said.at > seen_until else None
    found = [said for said in (read, judged, unseen) if said]
    if not found:
        return None
    latest = max(found, key=lambda said: said.at)
    if latest.cue not in (Cue.LIMIT, Cue.ERROR):
        return latest
    # A hook often reports a limit with no time, or as a mere error, just after the output did.
    near = [each for each in found if latest.at - each.at < outages.JUST_SAID]
    limits = [each for each in near if each.cue is Cue.LIMIT]
    return max(limits, key=lambda said: said.until or 0.0, default=latest)
