"""watchrun's own state: its transport, and the sensors that failed."""

from collections.abc import Iterator

from watchrun.core.model import Evidence, Source, Transport
from watchrun.core.stored.samples import Sample
from watchrun.core.verdict.facts import Doubt, Fact, Ground
from watchrun.core.words.labels import source_name
from watchrun.sensors.context import Sensor


def transport_of(sample: Sample) -> Transport:
    if sample.blocked or sample.closed:
        return Transport.BLOCKED if sample.blocked else Transport.DEAD
    return Transport.UNKNOWN if sample.relay_silent else Transport.HEALTHY


class WatcherSensor(Sensor):
    """Reports watchrun's own blind spots, so that an unread sensor is not taken for a quiet one."""

    def facts(self) -> Iterator[Fact]:
        run, sample = self.run, self.run.sample
        for source, why in sample.failed.items():
            yield Doubt(self._blindness(source), f"its {source_name(source)} cannot be read: {why}")
        if run.within(run.unattributed_at, run.window):
            detail = "its output file changes, and which of that is its own output cannot be told"
            yield Doubt(Ground.SHARED_OUTPUT, detail)
        if run.within(run.person_at, run.window):
            yield Doubt(Ground.TYPED_INTO, "somebody has just typed into it")
        detail = (
            "output is being read; the wrapper's heartbeat is fresh, which proves only the watcher"
        )
        if sample.relay_silent:
            detail = "the wrapper's own heartbeat is late"
            yield Doubt(Ground.PARTLY_BLIND, detail)
        if sample.blocked or sample.closed:
            blocked = sample.blocked and f"nobody reads its {sample.blocked}"
            detail = blocked or f"its {sample.closed} is gone"
        yield Evidence(Source.TRANSPORT, transport_of(sample) is Transport.HEALTHY, detail)

    def _blindness(self, source: Source) -> Ground:
        if source in (Source.SCREEN, Source.PID):
            return Ground.BLIND
        is_needed = source is Source.NETWORK and self.run.may_listen()
        return Ground.NETWORK_UNSEEN if is_needed else Ground.PARTLY_BLIND
