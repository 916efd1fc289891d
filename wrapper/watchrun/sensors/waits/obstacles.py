"""Whether a worker that has said that it waits is still at the prompt where it said so."""

import re
from collections.abc import Iterator

from watchrun.core.model import Obstacle
from watchrun.core.stored.samples import On, Sample
from watchrun.core.verdict.facts import Fact
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.screen.frames import essence
from watchrun.sensors.waits.questions import asks_something
from watchrun.terminal.emulator import Emulator

_MAY_READ = (On.TERMINAL, On.POLL, On.UNNAMED, On.OTHER)
_ECHOED_CONTROL = re.compile(r"\^[A-Z]")  # Ctrl-Z leaves "^Z"
_INPUT_BOX = re.compile(r"\W*[\w.-]+\W*[>›❯»]\s*")  # such as "agent> "


def _prompt_of(emulator: Emulator) -> str:
    """The words before the cursor, or else a question on the row above it."""
    if not emulator.cursor_visible:
        return ""
    if essence(here := _ECHOED_CONTROL.sub("", emulator.before_cursor())):
        return here
    row = emulator.cursor[0]
    above = emulator.display()[row - 1] if row else ""
    return above if asks_something(above) else ""


class ObstacleSensor(Sensor):
    """A statement's own prompt is the first that is shown after it, before it has settled."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._said_at = context.said_at
        self._own: str | None = ""

    def fold(self, sample: Sample) -> None:
        run, emulator = self.run, self.run.output.emulator
        if run.said_at != self._said_at:
            self._said_at, self._own = run.said_at, None
        if self._own is None and (run.said or asks_something(emulator.before_cursor())):
            self._own = essence(_prompt_of(emulator))
        prompt = _prompt_of(emulator) if run.said else ""
        is_late_box = not self._own and _INPUT_BOX.fullmatch(prompt)
        run.asks_anew = essence(prompt) not in ("", self._own) and not is_late_box

    def facts(self) -> Iterator[Fact]:
        run, tty = self.run, self.run.sample.tty
        if run.asks_anew:
            yield Obstacle.QUESTION
        is_known = run.said and run.threads and not run.waits_unread
        if tty and tty.canonical and is_known and not run.blocked_on(*_MAY_READ):
            yield Obstacle.DEAF
