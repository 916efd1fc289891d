"""What each source saw, in words."""

from watchrun.core import thresholds
from watchrun.core.assessment.case import Case
from watchrun.core.model import Evidence, Source, Transport
from watchrun.core.observations import Stage
from watchrun.core.samples import On, Wait
from watchrun.core.text import quote
from watchrun.core.units import format_duration, format_size, plural

_DOING = {
    On.NOTHING: "is running",
    On.TERMINAL: "reads the terminal",
    On.SOCKET: "waits on a socket",
    On.OUTSIDE: "reads from outside the run",
    On.POLL: "waits for events",
    On.ACCEPT: "waits for a client",
    On.LOCK: "waits on a lock",
    On.FILE_LOCK: "waits for a file lock",
    On.FULL_PIPE: "is blocked writing to a full pipe",
    On.EMPTY_PIPE: "waits on an empty pipe",
    On.OUTPUT: "is blocked writing its output",
    On.CHILD: "waits for a child",
    On.SLEEP: "sleeps",
    On.STOPPED: "is stopped by a signal",
    On.DISK: "waits for the disk",
    On.OTHER: "is blocked",
}
# The order in which waits explain a stall. Those up to the lock are a cause by themselves.
_CAUSES = (On.STOPPED, On.FILE_LOCK, On.FULL_PIPE, On.DISK, On.LOCK)
_TELLING = (*_CAUSES, On.TERMINAL, On.OUTSIDE, On.SOCKET, On.EMPTY_PIPE, On.NOTHING, On.POLL)


def doing(wait: Wait) -> str:
    return _DOING[wait.on] + (f" ({wait.detail})" if wait.detail else "")


def is_cause(case: Case, wait: Wait) -> bool:
    """Pool threads wait on locks all day, and so does a main thread beside its event loop."""
    if wait.on is On.LOCK:
        return wait.main and not case.may_listen(wait.pid)
    return wait.on in _CAUSES


def most_telling(case: Case) -> Wait | None:
    def rank(wait: Wait) -> tuple[bool, int]:
        plain = wait.on in (On.CHILD, On.LOCK) or not wait.main
        dull = plain and not is_cause(case, wait)
        return dull, _TELLING.index(wait.on) if wait.on in _TELLING else len(_TELLING)

    return min(reversed(case.seen.processes.waits), key=rank, default=None)


def describe(case: Case, wait: Wait) -> str:
    alone = case.seen.processes.count == 1
    thread = "the main thread" if wait.main else "a thread"
    return f"{thread if alone else f'{wait.name} (pid {wait.pid})'} {doing(wait)}"


def ago(case: Case, at: float) -> str:
    return f"{format_duration(round(case.age(at)))} ago"


def gather(case: Case, transport: Transport) -> tuple[Evidence, ...]:
    said = {
        Source.PID: _pid(case),
        Source.CPU: _cpu(case),
        Source.OUTPUT: _output(case),
        Source.SCREEN: _screen(case),
        Source.HEARTBEAT: _heartbeat(case),
        Source.FILE_CHANGE: _latest(case, Source.FILE_CHANGE, "no file written by this run"),
        Source.GIT_HEAD: _git(case),
        Source.NETWORK: _network(case),
        Source.TRANSPORT: (transport is Transport.HEALTHY, _transport(case)),
    }
    failed = case.seen.failed
    return tuple(
        Evidence(source, False, f"could not be read: {failed[source]}", failed=True)
        if source in failed
        else Evidence(source, *found)
        for source, found in said.items()
    )


def _latest(case: Case, source: Source, otherwise: str) -> tuple[bool, str]:
    """Progress if it is fresh, and otherwise whatever the source saw last."""
    seen = case.seen
    sign = seen.signs.get(source)
    if sign and case.within(sign.at, case.window):
        return True, f"{sign.detail}, {ago(case, sign.at)}"
    sightings = [each for each in (sign, seen.doubts.get(source), seen.motion.get(source)) if each]
    last = max(sightings, key=lambda each: each.at, default=None)
    return False, f"{last.detail}, {ago(case, last.at)}" if last else otherwise


def _pid(case: Case) -> tuple[bool, str]:
    processes, wait = case.seen.processes, most_telling(case)
    detail = f"{plural(processes.count, 'process', 'processes')} alive"
    if processes.opaque:
        return True, f"{detail}; what threads wait on cannot be read here"
    return True, f"{detail}; {describe(case, wait)}" if wait else detail


def _cpu(case: Case) -> tuple[bool, str]:
    processes = case.seen.processes
    starved = ", and wants more" if processes.runnable and processes.cpu < 0.8 else ""
    return case.heavy or processes.cpu >= 0.01, f"{processes.cpu:.0%} of a core{starved}"


def _output(case: Case) -> tuple[bool, str]:
    screen = case.seen.screen
    if screen.output_at is None:
        return False, "nothing written"
    detail = f"last written {ago(case, screen.output_at)}"
    if screen.output_bytes:
        detail += f"; {format_size(screen.output_bytes)} since the last progress"
    return case.within(screen.output_at, case.window), detail


def _screen(case: Case) -> tuple[bool, str]:
    screen, loop = case.seen.screen, case.past_loop
    fresh, detail = _latest(case, Source.SCREEN, "no content")
    if loop and not fresh:
        detail = f"{quote(loop.line)} seen {plural(loop.count, 'time')}, no new content"
    elif screen.redraws and not fresh:
        detail = f"{plural(screen.redraws, 'redraw')}, no new content: {quote(screen.moving_line)}"
    if screen.claims_working:
        detail += "; it says that it is working, which proves nothing"
    if case.within(screen.skipped_at, case.window):
        detail += "; output came too fast to read all of it"
    return fresh, detail


def _heartbeat(case: Case) -> tuple[bool, str]:
    seen, period = case.seen, case.policy.heartbeat
    fresh, detail = _latest(case, Source.HEARTBEAT, "")
    if not fresh and seen.heartbeat_at is not None:
        fresh = case.within(seen.heartbeat_at, period or case.window)
        detail = f"last {ago(case, seen.heartbeat_at)}, which shows life and not progress"
    elif not detail:
        detail = "none has come" if period else "none expected"
    if case.heartbeat_missed and period:
        detail += f"; one is due every {format_duration(period)}"
    return fresh, detail + (f"; status {quote(seen.status)}" if seen.status else "")


def _git(case: Case) -> tuple[bool, str]:
    head = case.seen.repository
    still = "not in a git repository" if head is None else f"HEAD stays at {head or 'no commit'}"
    return _latest(case, Source.GIT_HEAD, still)


def _network(case: Case) -> tuple[bool, str]:
    network = case.seen.network
    if network.uncounted:
        return False, f"connected to {network.uncounted[0]}; bytes cannot be counted here"
    idle = f"{plural(network.open, 'connection')} open" if network.open else "no connections"
    fresh, detail = _latest(case, Source.NETWORK, idle)
    waiting = next(iter(network.replies), None)
    if waiting and case.age(waiting.since) >= thresholds.AFTERMATH:
        asked = waiting.stage in (Stage.CONNECTING, Stage.UNANSWERED)
        what = "no answer from" if asked else "no data from"
        detail = f"{what} {waiting.peer} for {format_duration(round(case.age(waiting.since)))}"
    elif network.closed_by:
        detail = f"{network.closed_by} closed the connection {ago(case, network.closed_at)}"
    return fresh, detail


def _transport(case: Case) -> str:
    seen = case.seen
    if seen.blocked or seen.closed:
        return f"nobody reads its {seen.blocked}" if seen.blocked else f"its {seen.closed} is gone"
    if seen.relay_silent:
        return "the wrapper's own heartbeat is late"
    return "output is being read; the wrapper's heartbeat is fresh, which proves only the watcher"
