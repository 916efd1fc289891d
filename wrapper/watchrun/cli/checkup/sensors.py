"""Which sensors work, going by the samples that a real supervisor takes of a specimen.

The supervisor is a sibling of the worker, and may be refused what the worker's parent could read.
"""

from collections.abc import Iterator

from watchrun.cli.checkup import workers
from watchrun.cli.checkup.findings import BROKEN, OK, Finding, finding
from watchrun.cli.checkup.stage import Workbench, until
from watchrun.core.stored.samples import On, Sample, Unread

ENOUGH = 40  # samples, four a second


def examine(stage: Workbench) -> list[Finding]:
    argv = [*stage.watched("specimen", "--stall-after", "1s"), *stage.worker("specimen")]
    job = stage.start("specimen", argv)
    until(lambda: _is_settled(job.samples()) or job.has_exited())
    if samples := job.samples():
        return list(_findings(samples))
    return [Finding("pid", BROKEN, f"a test run was never sampled: {job.last_words()}")]


def _is_settled(samples: list[Sample]) -> bool:
    """Whatever is missing by now, the system has said that it does not give."""
    if len(samples) >= ENOUGH or not samples or not (tree := samples[-1].tree):
        return len(samples) >= ENOUGH
    unread, missing = (
        samples[-1].all_unread(),
        {f.name for f in _findings(samples) if f.state != OK},
    )
    excuses = {"waits": Unread.WAITS, "timers": Unread.TIMERS, "file_change": Unread.WRITES}
    return tree.count > 1 and all(excuses.get(name) in unread for name in missing)


def _findings(samples: list[Sample]) -> Iterator[Finding]:
    last = samples[-1]
    tree, unread = last.tree, last.all_unread()
    waits = tree.waits if tree else ()

    def why(key: Unread) -> str:
        return unread.get(key) or next(iter(last.failed.values()), "it was not seen in a test")

    yield finding("pid", tree and tree.count > 1, "the tree is listed", why(Unread.WAITS), BROKEN)
    yield finding("cpu", tree and tree.cpu, "CPU time is counted", "CPU time reads as zero", BROKEN)
    yield finding(
        "waits", any(wait.on is On.TERMINAL for wait in waits),
        "a prompt, a lock, a sleep and a full pipe are told apart",
        f"{why(Unread.WAITS)}, so stalls get less confidence",
    )  # fmt: skip
    yield finding(
        "timers", any(wait.timer is not None for wait in waits),
        "a wait with a time limit is told from a hang",
        f"{why(Unread.TIMERS)}, so a silent hang is never actionable",
    )  # fmt: skip
    yield finding(
        "network", last.network and any(each.sent for each in last.network.connections),
        "bytes on each connection are counted",
        f"{why(Unread.BYTES)}, so a thinking model reads as unknown",
    )  # fmt: skip
    changed = any(workers.WRITTEN in each.detail for sample in samples for each in sample.changes)
    yield finding(
        "file_change", changed and Unread.WRITES not in unread,
        "changes are traced to the run that made them",
        f"{why(Unread.WRITES)}, so an editor's changes can make a verdict unknown",
    )  # fmt: skip
