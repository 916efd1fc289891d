"""The process tree: its CPU over time, and what its threads are blocked on."""

from collections import deque
from collections.abc import Iterator

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source
from watchrun.core.policy import REMOTE
from watchrun.core.stored.samples import Grade, On, Sample, ThreadWait, TreeSample
from watchrun.core.verdict.facts import Basis, Case, Cause, Doubt, Fact, Progress, Rank, Wait
from watchrun.core.words.units import plural
from watchrun.sensors.context import Context, Sensor

FEWEST_SAMPLES = 4
_DOING = {
    On.STOPPED: "is stopped by a signal",
    On.FILE_LOCK: "waits for a file lock",
    On.FULL_PIPE: "is blocked writing to a full pipe",
    On.DISK: "waits for the disk",
    On.LOCK: "waits on a lock",
    On.TERMINAL: "reads the terminal",
    On.OUTSIDE: "reads from outside the run",
    On.SOCKET: "waits on a socket",
    On.EMPTY_PIPE: "waits on an empty pipe",
    On.NOTHING: "is running",
    On.POLL: "waits for events",
    On.ACCEPT: "waits for a client",
    On.OUTPUT: "is blocked writing its output",
    On.SLEEP: "sleeps",
    On.CHILD: "waits for a child",
}
_TELLING = [*_DOING, On.OTHER, On.UNNAMED]  # the order in which they explain a stall
_CAUSES = _TELLING[: _TELLING.index(On.LOCK)]


def doing(thread: ThreadWait) -> str:
    return _DOING.get(thread.on, "is blocked") + (f" ({thread.detail})" if thread.detail else "")


def cause_of(run: Context) -> ThreadWait | None:
    """Pool threads wait on locks all day, and so does a main thread beside its event loop."""
    causes = [
        each
        for each in reversed(run.threads)
        if each.on in _CAUSES or (each.on is On.LOCK and each.main and not run.may_listen(each.pid))
    ]
    return min(causes, key=lambda each: _TELLING.index(each.on), default=None)


class ProcessSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._used: deque[tuple[float, float]] = deque()
        self._running: deque[bool] = deque(maxlen=2 * FEWEST_SAMPLES)
        self._sleeps: dict[tuple[int, bool, int | None], tuple[ThreadWait, float]] = {}
        self._woke_at = -1.0  # when a main thread last came out of a sleep
        self._busy_since: float | None = None
        self._outside_since: float | None = None
        self._cpu, self._starved = 0.0, False

    def fold(self, sample: Sample) -> None:
        run, tree, now = self.run, sample.tree, self.run.now
        if tree is None or sample.held:
            return
        self._fold_cpu(tree)
        asleep = [w for w in tree.waits if w.timer is not None or (w.maybe_timed and not w.ran)]
        earlier, self._sleeps = self._sleeps, {}
        for each in asleep:
            key = each.pid, each.main, each.timer
            self._sleeps[key] = earlier.pop(key, (each, now))
        if any(each.main for each, _ in earlier.values()):
            self._woke_at = now
        long = max(run.window * thresholds.LONG_SLEEP_SHARE, thresholds.AFTERMATH)
        if any(each.main and now - since >= long for each, since in earlier.values()):
            run.release("it woke from a long sleep", now, sure=False)
        since = self._outside_since
        if not run.blocked_on(On.OUTSIDE):
            self._outside_since = None
            if since is not None and now - since >= thresholds.REPLY_SETTLES:
                run.release("data arrived", now)
        elif since is None:
            self._outside_since = now
        if tree.captured:
            detail = f"{tree.captured} writes output that only the run itself reads"
            run.sighted(Grade.DOUBTFUL, Progress(Source.OUTPUT, now, detail))

    def _fold_cpu(self, tree: TreeSample) -> None:
        run, used, now = self.run, self._used, self.run.now
        then, before = used[-1] if used else (now, tree.cpu)
        used.append((now, tree.cpu))
        while len(used) > 2 and (
            now - used[1][0] >= thresholds.CPU_SPAN or used[0][0] == used[1][0]
        ):
            used.popleft()
        self._running.append(running := run.blocked_on(On.NOTHING) is not None)
        share = sum(self._running) / max(len(self._running), FEWEST_SAMPLES)
        self._cpu = max(0.0, tree.cpu - used[0][1]) / (now - used[0][0]) if now > used[0][0] else 0
        self._starved = share >= thresholds.MOSTLY_RUNNABLE
        run.busy = self._starved or self._cpu >= thresholds.HEAVY_CPU
        if self._cpu >= thresholds.SOME_CPU:
            run.active.add(Source.CPU)
        if (self._starved and running) or tree.cpu - before > thresholds.HEAVY_CPU * (now - then):
            self._busy_since = then if self._busy_since is None else self._busy_since
        elif self._busy_since is not None and now > then:
            if then - self._busy_since >= thresholds.STILL_AFTER:
                run.release("it stopped computing", then, sure=False)
            self._busy_since = None

    def facts(self) -> Iterator[Fact]:
        run, count = self.run, self.run.sample.tree.count if self.run.sample.tree else 0
        cause = cause_of(run)
        thread = cause or min(reversed(run.threads), key=_dullness, default=None)
        detail = f"{plural(count, 'process', 'processes')} alive"
        if thread and thread.on is not On.UNNAMED:
            alone = "the main thread" if thread.main else "a thread"
            who = alone if count == 1 else f"{thread.name} (pid {thread.pid})"
            detail += f"; {who} {doing(thread)}"
            yield Cause(f"{who} {doing(thread)}", Basis.KERNEL if cause else None)
        elif run.waits_unread:
            detail += "; what threads wait on cannot be read here"
        yield Evidence(Source.PID, True, detail)
        wants = (
            ", and wants more" if self._starved and self._cpu < thresholds.MOSTLY_RUNNABLE else ""
        )
        yield Evidence(
            Source.CPU, run.busy or self._cpu >= 0.01, f"{self._cpu:.0%} of a core{wants}"
        )
        yield from self._doubts(cause)

        outside, since = run.blocked_on(On.OUTSIDE, main=True), self._outside_since
        if outside and since is not None and not run.works_on_after(since):
            since = max(since, run.progress_at)
            if run.age(since) >= min(thresholds.REPLY_SETTLES, run.window * thresholds.REPLY_SHARE):
                limit = run.policy.timeout(REMOTE)
                yield Wait(
                    REMOTE, f"data from {outside.detail}", since, limit, Rank.REPLY, Basis.KERNEL
                )
            else:
                yield Doubt(f"it has just begun to read {outside.detail}", Case.NONE, Case.SILENCE)

    def _is_beside_the_point(self, thread: ThreadWait, since: float) -> bool:
        """Where a sleep looks like a hang, a frozen spinner still counts against the process that
        draws it, a parent, and a helper that has long been idle, but not a tool just begun.
        """
        run = self.run
        own = [each for each in run.threads if each.pid == thread.pid]
        draws = any(each.ran or each.on is On.NOTHING for each in own)
        old = since < run.progress_at - thresholds.AFTERMATH
        return run.output.animated and (draws or old or thread.has_children)

    def _doubts(self, cause: ThreadWait | None) -> Iterator[Doubt]:
        run, tree = self.run, self.run.sample.tree or TreeSample(0, 0.0)
        if run.busy:
            detail = f"it uses the CPU ({self._cpu:.0%}): a long computation or an endless loop"
            yield Doubt(detail, Case.REPETITION, Case.FAILURE)
        if (captured := run.doubted.get(Source.OUTPUT)) and run.within(captured.at, run.window):
            yield Doubt(captured.detail, Case.REPETITION, Case.FAILURE)
        if 0 < len(self._running) < FEWEST_SAMPLES:  # on a busy machine a supervisor starts late
            yield Doubt("its processes have hardly been looked at", Case.REPETITION, Case.FAILURE)
        start = run.progress_at + thresholds.AFTERMATH
        for thread, since in self._sleeps.values():
            first = thread.main and self._woke_at <= start  # it may be the only one, and long
            from_the_start = first or (since <= start and since < run.now)
            long = thread.main and run.age(since) >= run.window * thresholds.LONG_SLEEP_SHARE
            beats = not thread.main and run.policy.heartbeat  # that would be its heartbeat
            spins = thread.on is On.UNNAMED and self._is_beside_the_point(thread, since)
            state = "may be" if thread.maybe_timed else "is"
            detail = f"{thread.name} {state} in a timed sleep: a schedule, or a mistake"
            if (from_the_start or long) and not beats and not spins:
                # Where no wait has a name every hang looks like this, so it must still alert.
                any_wait = thread.maybe_timed and run.waits_unread
                yield Doubt(detail, Case.NONE if any_wait else Case.REPETITION, Case.REPETITION)
            elif thread.main and run.age(since) > thresholds.AFTERMATH and not spins:
                yield Doubt(detail, Case.NONE, Case.REPETITION)
        if tree.watches_files and run.waits_for_events:
            yield Doubt(
                "it watches files, which may rightly stay as they are", Case.SILENCE, Case.SILENCE
            )
        if run.waits_unread and not run.threads and run.within_remote(run.progress_at):
            yield Doubt("it may be asleep, or at a prompt", Case.NONE, Case.REPETITION)
        if cause and cause.foreign:
            yield Doubt("a restart would not free the lock", Case.NONE, Case.DECLARED)


def _dullness(thread: ThreadWait) -> tuple[bool, int]:
    return thread.on in (On.CHILD, On.LOCK) or not thread.main, _TELLING.index(thread.on)
