"""Taking in a verdict, and letting each part that acts on verdicts have its say."""

from msgspec.structs import replace

from watchrun.core.lifecycle import answers, budgets, episodes, gates, keyboard, outages, stalls
from watchrun.core.lifecycle.moves import then
from watchrun.core.lifecycle.state import Context, Effect, Lifecycle, Phase, Report, Step
from watchrun.core.lifecycle.statements import remember
from watchrun.core.model import Verdict

# In this order, so that a known menu is out of the way before any message is typed.
_RESPONSES = (answers.answer, answers.tell_resumed, outages.on_verdict, gates.on_verdict)


def _take_in(life: Lifecycle, verdict: Verdict, at: Context) -> Lifecycle:
    found = verdict.assessment
    life = remember(outages.seen(budgets.charge(life, found.cost), found.said), found.said)
    life = stalls.credit_work(life, verdict, at)
    return replace(life, verdict=keyboard.screened(life, verdict, at))


def _is_in_hand(life: Lifecycle) -> bool:
    """Whether the worker waits for something that the keeper is about to do."""
    return bool(life.fatal or life.outage.said or life.turn.began is not None)


def _announce(before: Lifecycle, life: Lifecycle, verdict: Verdict, at: Context) -> Step:
    found = verdict.assessment
    in_the_way = bool(found.prompt and (found.prompt.choices or found.prompt.secret))
    held_up = in_the_way and not (life.outage.said and at.now < life.outage.due)
    in_hand = (_is_in_hand(life) and not held_up) or life.phase is Phase.TERMINATING
    quiet = in_hand or at.now - life.keyboard.own_at < keyboard.OWN_EFFECT
    old = before.verdict.assessment if before.verdict else None
    doubtful = stalls.is_own_effect(before, verdict, at)
    return episodes.follow(life, old, found, quiet=quiet, doubtful=doubtful)


def judge(before: Lifecycle, report: Report, at: Context) -> Step:
    before, verdict = answers.see_past_menu(before, report.verdict, at)
    life, effects = budgets.enforce(_take_in(before, verdict, at), at)
    for respond in _RESPONSES:
        if life.phase is Phase.RUNNING and not life.fatal:
            life, effects = then(effects, respond(life, verdict, at))
    life, news = _announce(before, life, verdict, at)
    told: list[Effect] = [*news, *effects]
    if life.phase is not Phase.RUNNING or _is_in_hand(life):
        return life, told
    return then(told, stalls.on_verdict(life, verdict, at))


def record(before: Lifecycle, report: Report, at: Context) -> Step:
    return _announce(before, _take_in(before, report.verdict, at), report.verdict, at)


def confirm(before: Lifecycle, report: Report, at: Context) -> Step:
    life, effects = record(before, report, at)
    return then(effects, stalls.confirm(life, report.verdict.assessment, at))
