"""watchrun's own state: its transport, and the sensors that failed."""

from collections.abc import Iterator

from watchrun.core.model import Evidence, Source, Transport
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.facts import Case, Doubt, Fact
from watchrun.sensors.context import Sensor


def transport_of(sample: Sample) -> Transport:
    if sample.blocked or sample.closed:
        return Transport.BLOCKED if sample.blocked else Transport.DEAD
    return Transport.UNKNOWN if sample.relay_silent else Transport.HEALTHY


class WatcherSensor(Sensor):
    """A sensor that could not be read is not a sensor that saw nothing."""

    def facts(self) -> Iterator[Fact]:
        run, sample = self.run, self.run.sample
        for source, why in sample.failed.items():
            needed = Case.DECLARED if source in (Source.SCREEN, Source.PID) else Case.NONE
            hides = Case.SILENCE if source is Source.NETWORK and run.may_listen() else needed
            yield Doubt(f"its {source} cannot be read: {why}", hides, Case.DECLARED)
        if run.within(run.unattributed_at, run.window):
            detail = "its output file changes, and which of that is its own output cannot be told"
            yield Doubt(detail, Case.FAILURE, Case.DECLARED)
        if run.within(run.person_at, run.window):
            yield Doubt("somebody has just typed into it", Case.NONE, Case.DECLARED)
        detail = (
            "output is being read; the wrapper's heartbeat is fresh, which proves only the watcher"
        )
        if sample.relay_silent:
            detail = "the wrapper's own heartbeat is late"
            yield Doubt(detail, Case.NONE, Case.DECLARED)
        if sample.blocked or sample.closed:
            blocked = sample.blocked and f"nobody reads its {sample.blocked}"
            detail = blocked or f"its {sample.closed} is gone"
        yield Evidence(Source.TRANSPORT, transport_of(sample) is Transport.HEALTHY, detail)
