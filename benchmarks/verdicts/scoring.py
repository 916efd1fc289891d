"""Turn samples into scores. `RULES` is printed with them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from .corpus import Truth
from .samples import SETTLED_AFTER, WATCHED_FOR, Result, Verdict

CONFIDENT = 0.8
STATE_OF = {
    Truth.STUCK: "stalled",
    Truth.PROGRESSING: "progressing",
    Truth.IDLE: "idle",
    Truth.UNDECIDABLE: "unknown",
}
_HEALTHY = (Truth.PROGRESSING, Truth.IDLE)

RULES = f"""\
Truths are model-labelled. Each worker is sampled about once a second for {WATCHED_FOR:g} s from \
its onset.
A sample is settled from {SETTLED_AFTER:g} s after the onset.
  caught        stuck workers whose every settled sample says stalled
  false alarms  progressing or idle workers with any sample, settled or not, of stalled or dead
  exact         workers with no false alarm and the true state in every settled sample; for an
                undecidable one, that is unknown, or any state at a confidence under {CONFIDENT}
  detect        over the stalls caught: from the onset to the start of the last run of stalled
  confident     of the settled samples, on workers of every truth, that give a state other than
                unknown at {CONFIDENT} or more: those with the true state (none, if undecidable)
PID-only, output-age and screen-hash always have confidence 1, and cannot say idle or unknown."""


@dataclass(frozen=True)
class Score:
    caught: int
    stuck: int
    false_alarms: int
    healthy: int
    exact: int
    workers: int
    median_detect: float | None
    worst_detect: float | None
    confident_right: int
    confident: int


def mistake(result: Result, judge: str) -> tuple[str, Verdict] | None:
    """The judge's gravest kind of mistake on this worker, and the last verdict that made it."""
    truth = result.worker.truth
    settled = _settled(result, judge)
    if truth is Truth.UNDECIDABLE:
        kind, wrong = "overconfident", [each for each in settled if _confident(each)]
    elif truth in _HEALTHY and (alarms := _alarms(result, judge)):
        kind, wrong = "false alarm", alarms
    else:
        kind = "missed" if truth is Truth.STUCK else "inexact"
        wrong = [each for each in settled if each.state != STATE_OF[truth]]
    return (kind, wrong[-1]) if wrong else None


def score(results: Sequence[Result], judge: str) -> Score:
    stuck = [each for each in results if each.worker.truth is Truth.STUCK]
    healthy = [each for each in results if each.worker.truth in _HEALTHY]
    delays = [_detected_after(each, judge) for each in stuck if not mistake(each, judge)]
    claims = [
        verdict.state == STATE_OF[each.worker.truth]
        for each in results
        for verdict in _settled(each, judge)
        if _confident(verdict)
    ]
    return Score(
        caught=len(delays),
        stuck=len(stuck),
        false_alarms=sum(bool(_alarms(each, judge)) for each in healthy),
        healthy=len(healthy),
        exact=sum(not mistake(each, judge) for each in results),
        workers=len(results),
        median_detect=statistics.median(delays) if delays else None,
        worst_detect=max(delays, default=None),
        confident_right=sum(claims),
        confident=len(claims),
    )


def _settled(result: Result, judge: str) -> list[Verdict]:
    return [each.verdicts[judge] for each in result.samples if each.age >= SETTLED_AFTER]


def _alarms(result: Result, judge: str) -> list[Verdict]:
    verdicts = (each.verdicts[judge] for each in result.samples)
    return [each for each in verdicts if each.state in ("stalled", "dead")]


def _confident(verdict: Verdict) -> bool:
    return verdict.confidence >= CONFIDENT and verdict.state != "unknown"


def _detected_after(result: Result, judge: str) -> float:
    newest_first = reversed(result.samples)
    last_run = takewhile(lambda each: each.verdicts[judge].state == "stalled", newest_first)
    return min(each.age for each in last_run)
