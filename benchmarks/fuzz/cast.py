"""Fuzzing the asciicast reader: `python benchmarks/fuzz/cast.py -max_total_time=60`.

The input picks a header and events from near misses, or is taken as a line itself. The file must
either replay to its verdicts or be refused with a message.
"""

import contextlib
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import atheris
import msgspec

with atheris.instrument_imports(include=["watchrun"]):
    from watchrun.core.errors import UserError
    from watchrun.core.stored.samples import On
    from watchrun.formats.cast import of_cast
    from watchrun.supervisor.replay import replay

SCRATCH = tempfile.TemporaryDirectory(prefix="fuzz-")
FILE = Path(SCRATCH.name, "input.cast")
INTEGERS = [1, 2, 24, 80, 0, -1, 70_000, 10**30]
NUMBERS = [*INTEGERS, 0.5, 5, 1e-320, 1e308, -1e308]
TEXTS = ["", "line\r\n", "Continue? [y/N] ", "80x24", "0x0", "²x³", "gap", "attempt", "(", "remote"]
Source = atheris.FuzzedDataProvider


def text(source: Source) -> str:
    return source.PickValueInList(TEXTS) if source.ConsumeBool() else source.ConsumeUnicode(8)


def some(source: Source, **fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if source.ConsumeBool()}


def header(source: Source) -> object:
    pick = source.PickValueInList
    rule = {"pattern": text(source), "meaning": pick(["phase", "progress", "noise"])}
    policy = some(
        source, stall_after=pick(NUMBERS), heartbeat=pick(NUMBERS), rules=[rule],
        timeouts={text(source): pick(NUMBERS)},
    )  # fmt: skip
    size = some(source, width=pick(INTEGERS), height=pick(INTEGERS), term={"cols": pick(INTEGERS)})
    return {"version": pick([2, 3]), **size, **some(source, watchrun={"policy": policy})}


def sample(source: Source) -> str:
    pick = source.PickValueInList
    wait = {"pid": 1, "name": text(source), "on": pick(list(On)), "timer": pick([None, 1, 2])}
    connection = {
        "local": "a:1", "peer": text(source), "link": pick(["open", "connecting", "peer_closed"]),
        "pid": 1, "sent_last": source.ConsumeBool(),
        **{name: pick(INTEGERS) for name in ("sent", "received", "segments")},
    }  # fmt: skip
    times = ("heartbeat_at", "progress_at", "phase_at", "extension", "extension_at")
    fields = some(
        source,
        tree={"count": pick(INTEGERS), "cpu": pick(NUMBERS), **some(source, waits=[wait])},
        network={"connections": [connection]},
        declared=some(source, phase=text(source), **{name: pick(NUMBERS) for name in times}),
        held=text(source),
    )
    return json.dumps(fields)


def lines(source: Source) -> Iterator[bytes]:
    yield json.dumps(header(source)).encode()
    at = 0.0
    while source.remaining_bytes():
        code, at = source.PickValueInList([*"wwwooirm?"]), at + source.ConsumeIntInRange(0, 10) / 2
        if code == "?":
            yield source.ConsumeBytes(20)
        else:
            yield json.dumps([at, code, sample(source) if code == "w" else text(source)]).encode()


def check(data: bytes) -> None:
    FILE.write_bytes(b"\n".join(lines(Source(data))))
    with contextlib.suppress(UserError):
        records, samples, start, policy = of_cast(FILE)
        for _, found in replay(records, samples, policy, start):
            assert 0 <= found.confidence <= 1
            msgspec.json.encode(found)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
