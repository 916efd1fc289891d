"""The network: a flow of bytes is progress, and an unanswered request is a wait."""

from collections import deque
from collections.abc import Iterator

from watchrun.core import thresholds
from watchrun.core.model import Evidence, Source
from watchrun.core.policy import M2M_EXTERNAL, REMOTE
from watchrun.core.stored.samples import Grade, Network, On, Sample, TcpState
from watchrun.core.verdict.explain import span
from watchrun.core.verdict.facts import Basis, Case, Cause, Doubt, Fact, Progress, Rank, Wait
from watchrun.core.words.units import format_size
from watchrun.sensors.context import Context, Sensor
from watchrun.sensors.tree.connections import Conversation, Stage

ANSWERS_KEPT = 16
_AWAITED = {
    Stage.CONNECTING: "{peer} to accept a connection",
    Stage.UNANSWERED: "a reply from {peer}",
    Stage.KEPT_ALIVE: "a reply from {peer}, which sends only keep-alives",
    Stage.PARTLY_ANSWERED: "more from {peer}",
    Stage.STREAM_STOPPED: "more from {peer}, which stopped after {size}",
}


class NetworkSensor(Sensor):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._talks: dict[tuple[str, str], Conversation] = {}
        self._answers: deque[int] = deque(maxlen=ANSWERS_KEPT)
        self._network = Network()
        self._traffic: dict[str, float] = {}
        self._at = self._counted_from = context.now
        self._closed_at: float | None = None

    def fold(self, sample: Sample) -> None:
        run, network, now = self.run, sample.network, self.run.now
        if network is None:
            return
        if run.progress_at != self._counted_from:
            run.requests, self._counted_from = 0, run.progress_at
        elapsed, self._at = max(1.0, now - self._at), now
        awaited = [(t, t.since) for t in self._talks.values() if t.stage <= Stage.KEPT_ALIVE]
        earlier, self._talks = self._talks, {}
        for found in network.connections:
            key = found.local, found.peer
            talk = self._talks[key] = earlier.get(key) or Conversation(found, now, self._answers)
            before = talk.requests
            sighting = talk.follow(found, now, elapsed)
            run.requests += (asks := talk.requests > before)
            # The answer to the last one may have come, and its connection gone, between samples.
            if asks and not sighting and run.requests > 1 and found.sent_last and not found.inbound:
                sighting = Grade.DOUBTFUL, f"it keeps making requests to {found.peer}"
            if sighting:
                sign = Progress(Source.NETWORK, now, sighting[1], Basis.KERNEL, talk=talk.is_talk)
                run.sighted(sighting[0], sign)
        for talk, since in awaited:
            over = talk.since != since or talk not in self._talks.values()
            if over and now - max(since, self._counted_from) >= thresholds.REPLY_SETTLES:
                run.release("its wait for a reply ended", now)
        run.asked_at = max(
            (t.since for t in self._replies() if t.stage <= Stage.KEPT_ALIVE), default=None
        )
        for kind, was, traffic in (
            ("UDP", self._network.datagrams, network.datagrams),
            ("a local socket", self._network.local, network.local),
        ):
            if traffic and traffic != was:
                self._traffic[kind] = now
                detail = f"it exchanges data over {kind}" + (
                    traffic.peer and f" with {traffic.peer}"
                )
                run.sighted(Grade.DOUBTFUL, Progress(Source.NETWORK, now, detail))
        closed = {found.link for found in network.connections} == {TcpState.PEER_CLOSED}
        self._closed_at = (now if self._closed_at is None else self._closed_at) if closed else None
        self._network = network

    def _replies(self) -> list[Conversation]:
        open_ = (t for t in self._talks.values() if t.stage < Stage.AT_REST and not t.last.inbound)
        return sorted(open_, key=lambda talk: (talk.stage > Stage.UNANSWERED, -talk.since))

    def facts(self) -> Iterator[Fact]:
        run, network, replies = self.run, self._network, self._replies()
        yield from filter(None, map(self._wait, replies))
        live = [found for found in network.connections if found.link is not TcpState.PEER_CLOSED]
        found = run.evidence(Source.NETWORK, f"{len(live)} open" if live else "no connections")
        detail, closed_at = found.detail, self._closed_at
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
                yield Doubt(detail, Case.REPETITION, Case.REPETITION)
        elif patient and (why := run.sample.unread.get("bytes")):  # a UDP socket's
            yield Doubt(f"it may be exchanging data: {why}", Case.REPETITION, Case.REPETITION)
        yield Evidence(Source.NETWORK, found.fresh, detail)

        for kind, at in self._traffic.items():
            if run.within(at, run.window):
                yield Doubt(f"it exchanges data over {kind}", Case.SILENCE, Case.FAILURE)
        if (sign := run.doubted.get(Source.NETWORK)) and run.within(sign.at, run.window):
            yield Doubt(sign.detail, Case.SILENCE, Case.SILENCE)
        if network.listening and run.waits_for_events:
            detail = (
                f"it listens on {network.listening[0]}, and a server may rightly have no callers"
            )
            yield Doubt(detail, Case.REPETITION, Case.REPETITION)
        if network.services and patient and run.blocked_on(On.POLL, On.UNNAMED):
            detail = f"it is connected to {network.services[0]}, where the work may be going on"
            yield Doubt(detail, Case.REPETITION, Case.REPETITION)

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
        reads = any(each.on is On.SOCKET and each.pid == last.pid for each in run.threads)
        certain = asked or reads or run.output.shows_busy
        sure = certain and stage is not Stage.PARTLY_ANSWERED
        kind = M2M_EXTERNAL if stage is Stage.STREAM_STOPPED and talk.is_download else REMOTE
        what = _AWAITED[stage].format(peer=last.peer, size=format_size(talk.received))
        return Wait(
            kind, what, max(talk.since, run.progress_at), run.policy.timeout(kind),
            Rank.REPLY if certain else Rank.POSSIBLE_REPLY, Basis.KERNEL, sure=sure,
            binding=stage is not Stage.PARTLY_ANSWERED,
        )  # fmt: skip
