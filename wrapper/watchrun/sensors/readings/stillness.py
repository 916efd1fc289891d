"""Whether the kernel shows that nothing in the tree can go on. Only then is a silence proof.

One thread may wake to draw, and one to send heartbeats: they outlive the work that they report on.
"""

import re

from watchrun.core import thresholds
from watchrun.core.stored.samples import Mover, Moves, On, Sample, Unread
from watchrun.sensors.ledger import Ledger
from watchrun.sensors.screen.output import Output

_BAR = re.compile(r"\d ?%|\d ?/ ?\d")
_AWAKE = On.SLEEP, On.POLL, On.NOTHING
_WORDS = {
    Moves.OUTSIDE: "{} may get something from outside the run",
    Moves.TASKS: "its processes or threads come and go ({})",
    Moves.TIMER: "a thread of {} waits with a time limit",
    Moves.WAKES: "a thread of {} keeps waking",
    Moves.ALARM: "{} may have set an alarm",
    Moves.UNKNOWN: "it is not known what {} waits for",
    Moves.EVENT_LOOP: "the event loop of {} runs, and may have a timer for more than its spinner",
    Moves.DRAWS: "a thread of {} keeps writing",
}


def _is_awake(sample: Sample) -> bool:
    """Whether some main thread is still running its loop."""
    return any(it.main and it.on in _AWAKE for it in (sample.tree.waits if sample.tree else ()))


class Stillness:
    """`unless` is a clause that says what could go on, or is empty if nothing can."""

    def __init__(self, ledger: Ledger, output: Output) -> None:
        self._run, self._output = ledger, output
        self._moved_at: float | None = None
        self._counts = (0, 0)  # of the frames drawn, and the connections opened on this machine
        self._connecting = 0  # samples in a row in which connections kept pace with frames
        self.unless = ""

    def read(self, sample: Sample) -> None:
        """Update `unless`. A movement counts for a window, unless it came with the progress."""
        run = self._run
        self._count_connections(sample)
        if mover := self._mover(sample):
            self.unless, self._moved_at = mover, run.now
        elif not run.within(self._moved_at, run.window) or self._went_with_progress():
            self.unless = ""

    def _count_connections(self, sample: Sample) -> None:
        """Note whether the machine's new connections keep pace with the spinner's frames.

        The kernel does not say which process made a brief connection, so the pace is the only clue.
        """
        (drawn, opened), now = self._counts, (self._output.ticker.redraws, sample.opened or 0)
        if now[0] != drawn:
            keeps_pace = 0 < now[0] - drawn <= 2 * (now[1] - opened)
            self._counts, self._connecting = now, (self._connecting + 1) * keeps_pace

    def _went_with_progress(self) -> bool:
        return (self._moved_at or 0.0) <= self._run.progress_at + thresholds.AFTERMATH

    def _mover(self, sample: Sample) -> str:
        if why := sample.all_unread().get(Unread.WAITS):
            return f"it may be asleep, since {why}"
        if self._connecting >= thresholds.STREAK and self._output.animated:
            return "it may make a request for each frame that it draws"
        movers = list(sample.tree.movers if sample.tree else ())
        if drawer := self._drawer(movers, sample):
            movers.remove(drawer)
        if beater := self._beater(movers, sample):
            movers.remove(beater)
        return _WORDS[movers[0].moves].format(movers[0].name) if movers else ""

    def _drawer(self, movers: list[Mover], sample: Sample) -> Mover | None:
        """The thread that only draws a spinner, if any, whose waking is therefore no sign of work.

        An event loop may hide other timers, and a progress bar may have slow items. Either is taken
        for a mere spinner only after the `remote` timeout.
        """
        run, output = self._run, self._output
        if not (run.within(output.frames.output_at, thresholds.STILL_AFTER) or output.loops.going):
            return None
        is_late = not run.within_remote(run.progress_at)
        is_a_bar = _BAR.search(output.ticker.text) and _is_awake(sample)
        kinds = [Moves.DRAWS] * (is_late or not is_a_bar) + [Moves.EVENT_LOOP] * is_late
        return next((each for each in movers if each.moves in kinds), None)

    def _beater(self, movers: list[Mover], sample: Sample) -> Mover | None:
        """The thread that only sends heartbeats, if any.

        Without `--heartbeat` there is none while a main thread is awake, since that thread may be a
        scheduler's loop.
        """
        run, beat_at = self._run, sample.declared.heartbeat_at
        if not run.policy.heartbeat and _is_awake(sample):
            return None
        period = run.policy.heartbeat or run.window
        if beat_at is None or not run.within(run.clock.at(beat_at), period):
            return None
        kinds = Moves.TIMER, Moves.WAKES, Moves.DRAWS
        return next((each for each in movers if each.moves in kinds), None)
