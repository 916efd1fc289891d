"""The process tree: its CPU over time, and what its threads are blocked on."""

from collections.abc import Iterator

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source
from watchrun.core.policy import REMOTE
from watchrun.core.stored.samples import Grade, On, Sample, ThreadWait, TreeSample
from watchrun.core.verdict.facts import (
    Basis,
    Cause,
    Doubt,
    Fact,
    Ground,
    Progress,
    Rank,
    Wait,
)
from watchrun.core.words.units import plural
from watchrun.sensors.context import Context, Sensor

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


def doing(thread: ThreadWait) -> str:
    return _DOING.get(thread.on, "is blocked") + (f" ({thread.detail})" if thread.detail else "")


def _plainly(thread: ThreadWait) -> str:
    """What a thread is doing, without the kernel function's name, which means little to most."""
    names_a_function = thread.on is On.OTHER and thread.detail.startswith("in ")
    return "is blocked in a system call" if names_a_function else doing(thread)


class ProcessSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._sleeps: dict[tuple[int, bool, int | None], tuple[ThreadWait, float]] = {}
        self._woke_at = -1.0  # when a main thread last came out of a sleep
        self._outside_since: float | None = None

    def fold(self, sample: Sample) -> None:
        run, tree, now = self.run, sample.tree, self.run.now
        if tree is None or sample.held:
            return
        if run.load.share >= thresholds.SOME_CPU:
            run.active.add(Source.CPU)
        if run.load.ended_at is not None:
            run.release("it stopped computing", run.load.ended_at, sure=False)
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

    def facts(self) -> Iterator[Fact]:
        run, count = self.run, self.run.sample.tree.count if self.run.sample.tree else 0
        cause, load = run.cause, run.load
        thread = cause or min(reversed(run.threads), key=_dullness, default=None)
        detail = f"{plural(count, 'process', 'processes')} alive"
        if thread and thread.on is not On.UNNAMED:
            alone = "the main thread" if thread.main else "a thread"
            who = alone if count == 1 else f"{thread.name} (pid {thread.pid})"
            detail += f"; {who} {_plainly(thread)}"
            yield Cause(f"{who} {_plainly(thread)}", Basis.KERNEL if cause else None)
        elif run.waits_unread:
            detail += "; what threads wait on cannot be read here"
        yield Evidence(Source.PID, True, detail)
        wants = ", and wants more" * (load.starved and load.share < thresholds.MOSTLY_RUNNABLE)
        detail = f"{load.share:.0%} of a core{wants}"
        yield Evidence(Source.CPU, run.busy or load.share >= 0.01, detail)
        yield from self._doubts(cause)
        yield from self._asleep()

        outside, since = run.blocked_on(On.OUTSIDE, main=True), self._outside_since
        if outside and since is not None and not run.works_on_after(since):
            since = max(since, run.progress_at)
            if run.age(since) >= min(thresholds.REPLY_SETTLES, run.window * thresholds.REPLY_SHARE):
                limit = run.policy.timeout(REMOTE)
                yield Wait(
                    REMOTE, f"data from {outside.detail}", since, limit, Rank.REPLY, Basis.KERNEL
                )
            else:
                yield Doubt(Ground.JUST_BEGUN, f"it has just begun to read {outside.detail}")

    def _doubts(self, cause: ThreadWait | None) -> Iterator[Doubt]:
        run, tree = self.run, self.run.sample.tree or TreeSample(0, 0.0)
        if run.busy:
            detail = f"it uses the CPU ({run.load.share:.0%})"
            yield Doubt(Ground.COMPUTES, f"{detail}: a long computation or an endless loop")
        if (captured := run.doubted.get(Source.OUTPUT)) and run.within(captured.at, run.window):
            yield Doubt(Ground.UNSEEN_OUTPUT, captured.detail)
        if run.load.is_barely_seen:
            yield Doubt(Ground.BARELY_SEEN, "its processes have hardly been looked at")
        if tree.watches_files and run.waits_for_events:
            yield Doubt(
                Ground.WATCHES_FILES, "it watches files, which may rightly stay as they are"
            )
        if run.waits_unread and not run.threads and run.within_remote(run.progress_at):
            yield Doubt(Ground.MAY_SLEEP, "it may be asleep, or at a prompt")
        if cause and cause.foreign:
            yield Doubt(Ground.FOREIGN_LOCK, "a restart may not free the lock")
        if run.stillness.unless:
            yield Doubt(Ground.CAN_GO_ON, run.stillness.unless)

    def _asleep(self) -> Iterator[Doubt]:
        """Doubts about a stall, for threads that are in a timed sleep.

        Where waits cannot be read, every hang looks like a long sleep. The doubt is then a weaker
        one, so that the stall still alerts.
        """
        run = self.run
        start = run.progress_at + thresholds.AFTERMATH
        for thread, since in self._sleeps.values():
            first = thread.main and self._woke_at <= start  # this may be its one long sleep
            from_the_start = first or (since <= start and since < run.now)
            long = thread.main and run.age(since) >= run.window * thresholds.LONG_SLEEP_SHARE
            # Such a thread sleeps between heartbeats.
            beats = not thread.main and run.policy.heartbeat
            state = "may be" if thread.maybe_timed else "is"
            detail = f"{thread.name} {state} in a timed sleep: a schedule, or a mistake"
            if (from_the_start or long) and not beats:
                any_wait = thread.maybe_timed and run.waits_unread
                yield Doubt(Ground.MAY_SLEEP if any_wait else Ground.LONG_SLEEP, detail)
            elif thread.main and run.age(since) > thresholds.AFTERMATH:
                yield Doubt(Ground.MAY_SLEEP, detail)


def _dullness(thread: ThreadWait) -> tuple[bool, int]:
    return thread.on in (On.CHILD, On.LOCK) or not thread.main, _TELLING.index(thread.on)
