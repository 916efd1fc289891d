"""Fuzzing the log reader: `python benchmarks/fuzz/records.py -max_total_time=60 -max_len=512`.

The input is a script that writes whole records, torn ones and junk into the segments of a log.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["watchrun"]):
    from watchrun.core.stored.records import Kind, Record, unpack_size
    from watchrun.runs.log import HEADER, MAGIC, LogReader, decode, encode
    from watchrun.runs.samples import read_samples

SCRATCH = tempfile.TemporaryDirectory(prefix="fuzz-")
FOLDER = Path(SCRATCH.name)
PAYLOADS = (b"={}", b'={"held":"paused"}', b'{"tree":{"count":1,"cpu":1}}', b'{"tree":7}', MAGIC)


def script(source: atheris.FuzzedDataProvider) -> tuple[list[bytes], list[Record], int | None]:
    """The segments, the records put in them, and how many came before the first damage."""
    segments, records, intact = [b""], [], None
    while source.remaining_bytes():
        action, size = source.ConsumeIntInRange(0, 6), source.ConsumeIntInRange(0, 40)
        data = source.ConsumeBytes(size) if size < 30 else PAYLOADS[size % len(PAYLOADS)]
        record = Record(source.PickValueInList(list(Kind)), float(len(records)), data)
        if action < 3:
            segments[-1] += encode(*record)
            records.append(record)
        elif action == 3 and len(segments) < 3:
            segments.append(b"")
        else:
            torn = encode(*record)[: source.ConsumeIntInRange(1, HEADER.size + len(data) - 1)]
            segments[-1] += torn if action == 4 else MAGIC * (action == 5) + data
            intact = len(records) if intact is None else intact
    return segments, records, intact


def read(size: int, last: int | None = None) -> list[Record]:
    with LogReader(FOLDER, "output") as reader:
        if last is not None:
            reader.skip_to_last(last)
        return list(itertools.chain.from_iterable(iter(lambda: reader.read(size), [])))


def content(records: list[Record]) -> list[Record]:
    """All but gaps and sizes, which a reader adds where it lost its place."""
    return [record for record in records if record.kind not in (Kind.GAP, Kind.RESIZE)]


def sizes(records: list[Record]) -> list[bytes]:
    """Each change of size, in order."""
    told = (record.data for record in records if record.kind is Kind.RESIZE)
    return [size for size, _ in itertools.groupby(told)]


def stored_bytes(records: list[Record]) -> int:
    """A size that directly follows a gap may be the reader's copy, and is not counted."""
    total, after_gap = 0, False
    for record in records:
        if record.kind is not Kind.GAP and not (after_gap and record.kind is Kind.RESIZE):
            total += HEADER.size + len(record.data)
        after_gap = record.kind is Kind.GAP
    return total


def check(data: bytes) -> None:
    assert 0 <= decode(data)[1] <= len(data)
    source = atheris.FuzzedDataProvider(data)
    piece, last = source.ConsumeIntInRange(1, 100), source.ConsumeIntInRange(0, 200)
    segments, written, intact = script(source)
    for old in FOLDER.iterdir():
        old.unlink()
    for number, segment in enumerate(segments, 1):
        (FOLDER / f"output.{number:06d}.log").write_bytes(segment)

    whole, in_pieces = read(1 << 18), read(piece)
    assert whole[:intact] == written[:intact]
    assert content(in_pieces) == content(whole)
    assert sizes(in_pieces) == sizes(whole)
    assert stored_bytes(read(piece, last)) <= last
    list(read_samples(whole))
    for record in whole:
        assert min(unpack_size(record.data)) >= 0


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
