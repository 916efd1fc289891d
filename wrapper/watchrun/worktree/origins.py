"""What a run's work is compared with, if it goes on from runs whose own work never passed.

A rerun does, and so does a run that starts as another ends, as in `watchrun … || watchrun …`:
nobody has had time to accept what the first has left.
"""

from collections.abc import Iterator, Sequence

from watchrun.core.outcome import Outcome
from watchrun.core.stored.files import Meta, Snapshot
from watchrun.runs.copies import first_of
from watchrun.runs.directory import Run
from watchrun.runs.home import Home
from watchrun.worktree.store import END, START, Catalogue, Store

AT_ONCE = 10.0  # seconds from the end of one run to the start of the next


class FirstFiles:
    """The files that a run's work is compared with.

    They are those of the launch, except where an earlier run of the series changed a file and
    nobody has edited it since. Such a file is taken as that run found it. `inherited` has those
    paths, each with that run's snapshots. `runs` has the series, latest first.
    """

    def __init__(self, run: Run, store: Store) -> None:
        self._store, self.inherited = store, dict[str, Store]()
        earlier = list(_earlier(run, store.top))
        self.runs = [run, *(each for each, *_ in earlier)]
        self._ids = dict(store.ids(store.start())) if earlier else {}
        for _, each, start, end in earlier:
            found, left = each.ids(start), each.ids(end)
            for path in each.changed(start, end):
                if left.get(path) == self._ids.get(path):
                    self.inherited[path] = each
                    self._ids.pop(path, None)
                    self._ids |= {path: found[path]} if path in found else {}

    def as_ever(self, tree: str) -> set[str]:
        """The inherited paths that `tree` has put back to their first contents."""
        now = self._store.ids(tree) if self.inherited else {}
        return {path for path in self.inherited if now.get(path) == self._ids.get(path)}

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for store in {self._store, *self.inherited.values()}:
            its = [path for path in paths if self.inherited.get(path, self._store) is store]
            found |= store.read(store.start(), its)
        return found


def _earlier(run: Run, top: str) -> Iterator[tuple[Run, Store, str, str]]:
    """The runs that this one goes on from, latest first, with their first and last trees."""
    later = run.meta()
    for each in reversed([it for it in Home(run.path.parent.parent).runs() if it.id < run.id]):
        if not (meta := each.load(Meta)) or not _goes_on(later, meta, each):
            continue
        points = (store := Store(each)).load(Catalogue).points
        is_here = START in points and END in points and store.top == top
        if each.snapshot().outcome is Outcome.PASSED and (
            is_here or first_of(meta) == later.rerun_of
        ):
            return
        if is_here:
            later = meta
            yield each, store, points[START], points[END]


def _goes_on(later: Meta, meta: Meta, run: Run) -> bool:
    if later.rerun_of and first_of(meta) == later.rerun_of:
        return True
    if meta.cwd != later.cwd or not (ended := run.load(Snapshot)) or not ended.outcome:
        return False
    return (
        0 <= later.started - ended.written.wall < AT_ONCE and ended.outcome is not Outcome.FINISHED
    )
