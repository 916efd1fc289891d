"""The network: a flow of bytes is progress, and an unanswered request is a wait."""

from collections.abc import Iterator

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source
from watchrun.core.policy import M2M_EXTERNAL, REMOTE
from watchrun.core.stored.samples import On, Sample, TcpState
from watchrun.core.verdict.facts import (
    Basis,
    Cause,
    Doubt,
    Fact,
    Ground,
    Rank,
    Wait,
)
from watchrun.core.words.labels import span
from watchrun.core.words.units import format_size
from watchrun.sensors.context import Sensor
from watchrun.sensors.readings.connections import Conversation, Stage

_AWAITED = {
    Stage.CONNECTING: "{peer} to accept a connection",
    Stage.UNANSWERED: "a reply from {peer}",
    Stage.KEPT_ALIVE: "a reply from {peer}, which sends only keep-alives",
    Stage.PARTLY_ANSWERED: "more from {peer}",
    Stage.STREAM_STOPPED: "more from {peer}, which stopped after {size}",
}


class NetworkSensor(Sensor):
    def fold(self, sample: Sample) -> None:
        run = self.run
        for grade, sign in run.network.sightings:
            run.sighted(grade, sign)
        if run.network.was_answered:
            run.release("its wait for a reply ended", run.now)

    def facts(self) -> Iterator[Fact]:
        run, network, replies = self.run, self.run.network.last, self.run.network.replies
        yield from filter(None, map(self._wait, replies))
        live = [found for found in network.connections if found.link is not TcpState.PEER_CLOSED]
        found = run.evidence(Source.NETWORK, f"{len(live)} open" if live else "no connections")
        detail, closed_at = found.detail, run.network.closed_at
        if replies and run.age(replies[0].since) >= thresholds.AFTERMATH:
            what = "no answer" if replies[0].stage <= Stage.UNANSWERED else "no data"
            detail = f"{what} from {replies[0].last.peer} for {span(run.age(replies[0].since))}"
        if closed_at is not None:
            detail = f"{network.connections[0].peer} has closed the connection"
            severs = run.age(closed_at) > thresholds.AFTERMATH and not run.works_on_after(closed_at)
            yield Cause(detail, Basis.KERNEL, severs)
        patient = run.within_remote(run.progress_at)
        if uncounted := next((c.peer for c in live if not c.counted and not c.inbound), ""):
            detail = f"it may be waiting for {uncounted}, whose bytes cannot be counted here"
            if patient:
                yield Doubt(Ground.UNCOUNTED_BYTES, detail)
        elif patient and (why := run.sample.unread.get("bytes")):  # the bytes of a UDP socket
            yield Doubt(Ground.UNCOUNTED_BYTES, f"it may be exchanging data: {why}")
        yield Evidence(Source.NETWORK, found.fresh, detail)

        for kind, at in run.network.inferred.items():
            if run.within(at, run.window):
                yield Doubt(Ground.INFERRED_TRAFFIC, f"it exchanges data over {kind}")
        if (sign := run.doubted.get(Source.NETWORK)) and run.within(sign.at, run.window):
            yield Doubt(Ground.SMALL_EXCHANGES, sign.detail)
        for address in network.listening[:1]:
            yield Doubt(Ground.LISTENS, detail := f"it listens on {address}")
            if run.waits_for_events:
                yield Doubt(Ground.SERVES, f"{detail}, and a server may rightly have no callers")
        if network.services and patient and run.blocked_on(On.POLL, On.UNNAMED):
            detail = f"it is connected to {network.services[0]}, where the work may be going on"
            yield Doubt(Ground.USES_A_SERVICE, detail)
        if heard := next((c.peer for c in live if run.may_listen(c.pid)), ""):
            yield Doubt(
                Ground.CAN_GO_ON, f"it is connected to {heard}, which may yet send something"
            )

    def _wait(self, talk: Conversation) -> Wait | None:
        run, last, stage = self.run, talk.last, talk.stage
        asked = stage <= Stage.UNANSWERED
        settles = min(thresholds.REPLY_SETTLES, run.window * thresholds.REPLY_SHARE)
        # A first request after a long silence explains it at once. One more poll does not.
        first = stage <= Stage.PARTLY_ANSWERED and run.requests < thresholds.LOOP_REPEATS
        first = first and not run.output.loops.going
        if run.age(talk.since) < settles and not (first and run.age(run.progress_at) > run.window):
            return None
        moved_on = stage is Stage.PARTLY_ANSWERED and run.beats_after(talk.since) > 1
        if moved_on or run.works_on_after(talk.since) or not run.may_listen(last.pid):
            return None
        elsewhere = self._works_elsewhere(talk)
        if elsewhere and stage >= Stage.PARTLY_ANSWERED:
            return None
        reads = any(each.on is On.SOCKET and each.pid == last.pid for each in run.threads)
        certain = asked or reads or run.output.shows_busy
        if not certain and self._is_kept_for_later(talk):
            return None
        sure = certain and stage is not Stage.PARTLY_ANSWERED
        kind = M2M_EXTERNAL if stage is Stage.STREAM_STOPPED and talk.is_download else REMOTE
        what = _AWAITED[stage].format(peer=last.peer, size=format_size(talk.received))
        if in_a_call := self._led_to_a_call(talk):
            what = "its result"
        # An answer that has ended and one that has broken off look alike, unless it is being read.
        rests = any(each.timer is not None and each.pid == last.pid for each in run.threads)
        may_be_over = stage is Stage.PARTLY_ANSWERED or (stage is Stage.STREAM_STOPPED and rests)
        since = max(talk.since, run.progress_at)
        # A long statement's notices, or a backlog of events, pass for a download too.
        may_be_over |= kind == M2M_EXTERNAL and run.within_remote(since)
        return Wait(
            kind, what, since, run.policy.timeout(kind),
            Rank.REPLY if certain else Rank.POSSIBLE_REPLY, Basis.KERNEL, sure=sure,
            binding=not (may_be_over or elsewhere or in_a_call),
        )  # fmt: skip

    def _is_kept_for_later(self, talk: Conversation) -> bool:
        """Whether a connection is merely kept open while its process sleeps or serves others."""
        run, own = self.run, [each for each in self.run.threads if each.pid == talk.last.pid]
        sleeps = [each.on for each in own] == [On.SLEEP]
        serves = run.network.last.listening and talk.asked <= thresholds.KEEP_ALIVE_BYTES
        return talk.stage is not Stage.KEPT_ALIVE and bool(sleeps or serves)

    def _led_to_a_call(self, talk: Conversation) -> bool:
        """Whether a tool call has begun since the server last spoke, so that no reply is owed."""
        began = max(self.run.calls.values(), default=None)
        is_answered = talk.stage > Stage.UNANSWERED
        return began is not None and is_answered and talk.since <= began + thresholds.AFTERMATH

    def _works_elsewhere(self, talk: Conversation) -> bool:
        """Whether the tree computes or has started a process, while the connection stays open."""
        others = (at for pid, at in self.run.first_seen.items() if pid != talk.last.pid)
        return self.run.busy or any(at >= talk.since and at > self.run.started for at in others)
