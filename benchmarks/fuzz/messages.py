"""Fuzzing what the keeper is told: `python benchmarks/fuzz/messages.py -max_total_time=60`.

The input is heard twice: as a worker's datagrams, split at NUL and followed all the way to a
verdict, and as a request on the control socket.
"""

import socket
import sys

import atheris
import msgspec
from shorthand import expand

with atheris.instrument_imports(include=["watchrun"]):
    from watchrun.core.declared import MAX_MESSAGE, Declared, hear
    from watchrun.core.messages import Reply, Request
    from watchrun.core.model import State
    from watchrun.core.policy import Policy
    from watchrun.core.stored.samples import Sample, TreeSample
    from watchrun.core.verdict.assess import assess
    from watchrun.core.words.text import printable
    from watchrun.runs.channel import Channel
    from watchrun.sensors.observer import Observer

WORDS = [
    "WATCHDOG=1", "READY=1", "STATUS=", "PHASE=", "PROGRESS=", "EXTEND_TIMEOUT_USEC=", "\n", "\0",
    "human_confirm", "m2m_internal", "remote", "9" * 19, "1000000", "²", "İ", "\ufeff", "\u202e",
    "STEP=", "RESULT=", "TURN=done", "TURN=blocked", "MESSAGE=", "COST=", "LIMIT=", "RESETS=",
    "TURN=start", "TURN=error", "1.204,50", "FATAL=", "SESSION=", "in 9 days", "at 3am", "1e300",
    "\x1b[2J", "\x85", "x" * 1000, '{"type":"Command","verb":"stop"', '{"type":"Typed","keys":"',
    ',"generation":', ',"reason":"', '"', "}\n", "\\ud800", "[" * 1000, ',"other":', "1e999",
]  # fmt: skip
POLICY = Policy(stall_after=3.0, heartbeat=2.0)


def check_datagrams(datagrams: list[bytes]) -> None:
    declared, observer = Declared(), Observer(POLICY, 0.0)
    for turn, datagram in enumerate(datagrams, 1):
        now = turn * 4.0  # past the stall window from the first, so only progress is green
        before, declared = declared, hear(declared, datagram, now)
        assert len(datagram) <= MAX_MESSAGE or declared == before
        encoded = msgspec.json.encode(declared)
        assert len(encoded) < 8 * MAX_MESSAGE
        assert msgspec.json.decode(encoded, type=Declared) == declared
        sample = Sample(TreeSample(1, 0.0, opaque=True), declared=declared)
        found = assess(observer.sample(now, sample), POLICY)
        msgspec.json.encode(found)
        for text in (found.reason, *(each.detail for each in found.evidence)):
            assert text == printable(text)
        assert found.state is not State.PROGRESSING or declared.progress_at or declared.steps


def check_request(data: bytes) -> None:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        channel: Channel[Request] = Channel(ours, Request)
        theirs.sendall(data[:60_000])
        for request in channel.receive():
            assert isinstance(request, Request)
            msgspec.json.encode(request)
        assert channel.closed or not channel.complaint
        channel.send(Reply(channel.complaint))


def check(data: bytes) -> None:
    text = expand(data, WORDS)
    check_datagrams(text.split(b"\0")[:12])
    check_request(text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
