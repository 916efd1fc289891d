"""An agent that cannot reach its model. Its retries are a wait, and no loop of its work.

An agent's work is what the model has it say and do. So a failure that comes round with no step, no
call and no new word in between is the agent's own program, trying again. Any other worker's
retries are its work, and stay a loop.
"""

import math
from collections.abc import Iterator

from watchrun.core import thresholds
from watchrun.core.model import Cue
from watchrun.core.policy import REMOTE
from watchrun.core.verdict.facts import Basis, Doubt, Fact, Ground, Rank, Wait
from watchrun.core.words.text import quote
from watchrun.sensors.content.deadlines import announced_length
from watchrun.sensors.content.words import CONNECTION_FAULT, Words
from watchrun.sensors.context import Context


def _tells_of_a_server(text: str) -> bool:
    return bool(CONNECTION_FAULT.search(text) or announced_length(text))


def own_retry(run: Context) -> str:
    """The repeated failure or status line that shows an agent retrying its model, if any."""
    output, declared = run.output, run.sample.declared
    if not (run.policy.is_agent or declared.reports_starts):
        return ""
    stepped_at = run.clock.at(declared.steps[-1].at) if declared.steps else -math.inf
    # An unknown agent that declares no steps may take them unseen, so its words must agree.
    shows_steps = run.policy.is_agent or bool(declared.steps)
    for text, at in output.loops.lone_failures(run.now, stepped_at):
        if (shows_steps or _tells_of_a_server(text)) and not run.works_on_after(at):
            return text
    status = output.ticker.text if output.animated else ""
    is_idle = run.age(max(run.progress_at, stepped_at)) > thresholds.REPLY_SETTLES
    return status if is_idle and _tells_of_a_server(status) and Words.of(status).reports else ""


def wait_for_model(run: Context, retry: str) -> Iterator[Fact]:
    """The facts about an agent that is retrying its model.

    No timeout is proof meanwhile, since the agent will go on when the server is back. A usage limit
    is a wait of its own, whose hours must not be charged to this one.
    """
    yield Doubt(Ground.RETRIES, "it is still trying to reach its model")
    if not (run.said and run.said.cue is Cue.LIMIT):
        since = max(run.progress_at, run.released.at if run.released else run.started)
        what = f"its model, which it keeps trying: {quote(retry)}"
        yield Wait(REMOTE, what, since, run.policy.timeout(REMOTE), Rank.REPLY, Basis.STRUCTURE)
