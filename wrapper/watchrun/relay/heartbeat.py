"""The relay's own heartbeat: to the keeper, and to a service manager's watchdog."""

from msgspec.structs import replace

from watchrun.core.messages import RELAY_BEAT, Pulse
from watchrun.relay.journal import Journal
from watchrun.relay.link import KeeperLink
from watchrun.relay.outputs import Outputs
from watchrun.system.clock import now
from watchrun.system.service import Watchdog

TICK = 1.0
BLOCKED_AFTER = 0.5


class Heartbeat:
    """Call `beat` at least once an `interval`."""

    def __init__(
        self, keeper: KeeperLink, watchdog: Watchdog, journal: Journal, outputs: Outputs
    ) -> None:
        self._keeper, self._watchdog, self._journal = keeper, watchdog, journal
        self._outputs, self._pumps = outputs, outputs.pumps
        self._pulse = Pulse(0.0)
        self.interval = min(TICK, watchdog.period / 3 or TICK)
        self.stalled = False

    def beat(self) -> None:
        at = now()
        pulse = Pulse(
            self._pulse.at,
            self._pulse.output_at,
            next((p.name for p in self._pumps if 0 < p.writing_since < at - BLOCKED_AFTER), ""),
            next((p.name for p in self._pumps if p.error), ""),
            self._journal.writer.error,
            self._outputs.unseen,
            self._outputs.files,
        )
        if pulse != self._pulse or at - pulse.at >= RELAY_BEAT:
            self._pulse = replace(pulse, at=at, output_at=self._journal.output_at)
            self._keeper.send(self._pulse)
        if self._watchdog.period and not self.stalled:
            self._watchdog.say(b"WATCHDOG=1")
