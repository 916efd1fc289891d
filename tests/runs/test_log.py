import errno
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchrun.core.stored.records import Kind, Record
from watchrun.runs import log
from watchrun.runs.log import LogReader, LogWriter, decode, encode

RECORDS = st.lists(st.builds(Record, st.sampled_from(Kind), st.floats(0, 1e9), st.binary()))


@pytest.fixture
def write(tmp_path):
    writer = LogWriter(tmp_path, "output", 8192, lambda at: encode(Kind.RESIZE, at, b"24 80"))

    def write(*chunks):
        for chunk in chunks:
            writer.append_stream(Kind.STDOUT, 1.0, chunk)
            writer.flush()
        return writer

    yield write
    writer.close()


@pytest.fixture
def reader(tmp_path):
    with LogReader(tmp_path, "output") as reader:
        yield reader


def text(records):
    shown = (Kind.STDOUT, Kind.GAP)
    return b"".join(each.data or b"<gap>" for each in records if each.kind in shown)


def numbered(count):
    return [b"line %d\n" % n for n in range(count)]


@given(RECORDS, st.integers(0, 999))
def test_a_log_cut_anywhere_gives_its_whole_records(records, cut):
    data = b"".join(encode(*record) for record in records)
    first, used = decode(data[:cut])
    assert first + decode(data[used:])[0] == records


@given(st.binary(min_size=1).filter(lambda junk: b"\xf7" not in junk))
def test_damage_is_a_gap_and_costs_nothing_after_it(junk):
    data = encode(Kind.STDOUT, 1, b"before") + junk + encode(Kind.STDOUT, 2, b"after")
    assert text(decode(data)[0]) == b"before<gap>after"


def test_a_reader_that_keeps_up_misses_nothing_across_segments(write, reader):
    found = b""
    for line in numbered(2000):
        write(line)
        found += text(reader)
    assert found == b"".join(numbered(2000))


def test_a_reader_that_falls_behind_is_told(write, reader):
    write(b"first\n")
    assert text(reader) == b"first\n"
    write(*numbered(2000))
    before, gap, after = text(reader).partition(b"<gap>")
    assert gap and after and b"".join(numbered(2000)).endswith(after)
    assert b"".join(numbered(2000)).startswith(before)


@pytest.mark.parametrize("chunk", [1, 100, 100_000])
def test_the_cap_holds_and_each_segment_stands_alone(write, tmp_path, chunk):
    write(*[b"x" * chunk] * (3 if chunk > 999 else 1000))
    files = [path.read_bytes() for path in tmp_path.iterdir()]
    assert 4096 < sum(map(len, files)) <= 8192
    assert {tuple(r.kind for r in decode(data)[0][:2]) for data in files} == {
        (Kind.CLOCK, Kind.RESIZE)
    }


def test_skipping_ahead_says_so(write, reader):
    write(*numbered(100))
    assert reader.skip_to_last(100)
    found = text(reader)
    assert found.startswith(b"<gap>line 9") and found.endswith(b"line 99\n")


def test_a_full_disk_costs_a_gap_and_none_of_the_past(write, reader, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(log, "RETRY_AFTER", 0)
    write(b"before")
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", full)
        assert write(*numbered(50)).error == "No space left on device"
    assert write(b"after").error == ""
    assert text(reader) == b"before<gap>after"


@pytest.mark.parametrize("lost", range(1, 24))
def test_a_log_cut_under_its_writer_invents_and_repeats_nothing(write, reader, tmp_path, lost):
    write(b"first;", b"second;")
    assert text(reader) == b"first;second;"
    (segment,) = tmp_path.iterdir()
    os.truncate(segment, segment.stat().st_size - lost)
    write(b"third;", b"fourth;")
    assert text(reader).replace(b"<gap>", b"") == b"third;fourth;"
    with LogReader(tmp_path, "output") as newcomer:
        assert text(newcomer) == b"first;<gap>third;fourth;"
