"""The process sensor: CPU over time, and how long each wait has lasted."""

from collections import deque

from watchrun.core import thresholds
from watchrun.core.model import Source
from watchrun.core.observations import ProcessView, Sign, Sleep
from watchrun.core.samples import On, TreeSample

FEWEST_SAMPLES = 4


class ProcessSensor:
    def __init__(self, long_sleep: float) -> None:
        self._long_sleep = long_sleep
        self._cpu: deque[tuple[float, float]] = deque()
        self._running: deque[bool] = deque(maxlen=2 * FEWEST_SAMPLES)
        self._sleeps: dict[tuple[int, int], Sleep] = {}
        self._computing_since: float | None = None
        self.view = ProcessView()

    def read(self, tree: TreeSample, at: float) -> Sign | None:
        """Gives what has just ended, if a long wait has. It is `sure` if the wait was explained."""
        cpu, before = self._cpu, self.view
        computed = self._computation_ended(tree, at)
        cpu.append((at, tree.cpu))
        while len(cpu) > 2 and (at - cpu[1][0] >= thresholds.CPU_SPAN or cpu[0][0] == cpu[1][0]):
            cpu.popleft()
        span = at - cpu[0][0]
        self._running.append(any(wait.on is On.NOTHING for wait in tree.waits))
        share = sum(self._running) / max(len(self._running), FEWEST_SAMPLES)

        earlier = self._sleeps
        timers = {(w.pid, w.timer): w for w in tree.waits if w.timer is not None}
        self._sleeps = {k: earlier.get(k) or Sleep(w.name, at, w.main) for k, w in timers.items()}
        woken = [sleep for key, sleep in earlier.items() if key not in timers and sleep.main]

        def since(on: On, previous: float | None) -> float | None:
            waiting = any(wait.on is on for wait in tree.waits)
            return (at if previous is None else previous) if waiting else None

        self.view = ProcessView(
            tree.count,
            max(0.0, tree.cpu - cpu[0][1]) / span if span > 0 else 0.0,
            share >= thresholds.MOSTLY_RUNNABLE,
            tree.waits,
            tree.opaque,
            since(On.TERMINAL, before.reading_since),
            since(On.OUTSIDE, before.outside_since),
            tuple(sleep for sleep in self._sleeps.values() if sleep.since < at),
            tree.watches_files,
        )
        for was, now, what in (
            (before.reading_since, self.view.reading_since, "its prompt ended"),
            (before.outside_since, self.view.outside_since, "data arrived"),
        ):
            if was is not None and now is None and at - was >= thresholds.REPLY_SETTLES:
                return Sign(Source.PID, at, what)
        if any(at - sleep.since >= max(self._long_sleep, thresholds.AFTERMATH) for sleep in woken):
            return Sign(Source.PID, at, "it sleeps for long spells", sure=False)
        return computed

    def _computation_ended(self, tree: TreeSample, at: float) -> Sign | None:
        then, used = self._cpu[-1] if self._cpu else (at, tree.cpu)
        since = self._computing_since
        if at <= then:
            return None
        starved = self.view.runnable and any(wait.on is On.NOTHING for wait in tree.waits)
        if starved or tree.cpu - used >= thresholds.HEAVY_CPU * (at - then):
            self._computing_since = then if since is None else since
            return None
        self._computing_since = None
        long = since is not None and then - since >= thresholds.STILL_AFTER
        return Sign(Source.CPU, then, "it has stopped computing", sure=False) if long else None
