import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from terminal.sequences import EVERYTHING, emulate, state
from watchrun.terminal.emulator import Emulator

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)
sizes = st.tuples(st.integers(1, 6), st.integers(1, 12))
any_csi = st.builds(
    "\x1b[{}{}{}".format,
    st.sampled_from(["", "?", ">", "<", "="]),
    st.text("0123456789;:", max_size=12),
    st.characters(min_codepoint=0x40, max_codepoint=0x7E),
)
known = st.sampled_from(EVERYTHING).flatmap(st.sampled_from)
pieces = st.one_of(*(s.map(str.encode) for s in (known, any_csi, st.text())), st.binary())
outputs = st.lists(pieces, min_size=10, max_size=50).map(b"".join)


@quick
@given(st.lists(st.tuples(outputs, sizes), max_size=3))
def test_any_bytes_and_sizes_leave_a_sound_screen(steps):
    emulator = Emulator(4, 8)
    for output, (rows, columns) in steps:
        emulator.feed(output)
        emulator.resize(rows, columns)
        assert len(emulator.display()) == rows
        assert emulator.cursor[0] in range(rows) and emulator.cursor[1] in range(columns)
        assert all(line.text.strip() for line in emulator.take_lines())
        assert not re.search("[\x00-\x1f\x7f-\x9f]", "".join(emulator.display()) + emulator.title)


@quick
@given(outputs, sizes, st.integers(1, 7))
def test_it_does_not_matter_where_the_bytes_are_cut(output, size, step):
    whole, cut = emulate(output, *size), Emulator(*size)
    for start in range(0, len(output), step):
        cut.feed(output[start : start + step])
    assert state(cut) == state(whole)
    assert cut.take_lines() == whole.take_lines()
    assert cut.take_signals() == whole.take_signals()


@quick
@given(outputs, sizes)
def test_a_repaint_rebuilds_the_state(output, size):
    original = emulate(output, *size)
    assert state(emulate(original.repaint(), *size)) == state(original)


FLOODS = {
    "combining marks": ("e", lambda n: "\u0301" * 20),
    "open OSC": ("\x1b]0;", lambda n: "x" * 200),
    "open DCS": ("\x1bP", lambda n: "x" * 200),
    "open CSI": ("\x1b[", lambda n: "1;" * 100),
    "open escape": ("\x1b", lambda n: " " * 200),
    "one endless line": ("", lambda n: "x" * 100),
    "lines never taken": ("", lambda n: f"{n:08}\r\n"),
    "signals never taken": ("", lambda n: f"\x1b]9;{n:08}\a"),
    "saves and pushes": ("", lambda n: "\x1b7\x1b[>1u\x1b[?1000h"),
    "colours": ("", lambda n: f"\x1b[48;2;0;{n // 256};{n % 256}mx\x1b[K\r"),
    "screen switches": ("", lambda n: "\x1b[?1049hx\x1b[?1049l"),
}


@pytest.mark.parametrize(("opening", "piece"), FLOODS.values(), ids=FLOODS)
def test_a_flood_stops_costing_memory(opening, piece):
    emulator = emulate(opening, rows=2, columns=40)
    held = []
    tracemalloc.start()
    try:
        for start in (0, 3000):
            emulator.feed("".join(map(piece, range(start, start + 3000))).encode())
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 60_000


def test_a_combining_flood_is_cut_and_the_text_after_it_is_kept():
    assert emulate("e" + "\u0301" * 50_000 + "nd").display()[0] == "e" + "\u0301" * 15 + "nd"


@pytest.mark.parametrize("final", "@ILMPSTXZb")
def test_a_huge_count_acts_as_a_large_one(final):
    assert state(emulate(f"ab\x1b[{10**50}{final}")) == state(emulate(f"ab\x1b[5000{final}"))
