import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchrun.relay.keyboard import is_typing
from watchrun.system.escapes import ModeTracker

PIECES = [
    b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[?1000;1006h", b"\x1b[?25l", b"\x1b[?25h", b"\x1b[>1u",
    b"\x1b[<u", b"\x1b[2;9r", b"\x1b=", b"\x1b[6n", b"\x1b]11;?\x1b\\", b"\x1b]0;t\x07", b"text",
]  # fmt: skip


def after(*chunks):
    tracker = ModeTracker()
    for chunk in chunks:
        tracker.scan(chunk)
    return tracker


@pytest.mark.parametrize(
    ("output", "undo"),
    [
        (b"plain \x1b[31mred\x1b[0m", b""),
        (b"\x1b[?1049h\x1b[?25l\x1b[?25h\x1b[?1049l", b""),
        (b"\x1b[?1000;1006h", b"\x1b[?1000l\x1b[?1006l\x1b[0m"),
        (b"\x1b[?1049h\x1b[>1u", b"\x1b[<1u\x1b[?1049l\x1b[0m"),
        (b"\x1b]0;half a tit", b"\x18"),
    ],
)
def test_only_what_is_still_changed_is_undone(output, undo):
    assert after(output).undo() == undo


@given(st.lists(st.sampled_from(PIECES)).map(b"".join), st.integers(1, 9))
def test_where_the_output_is_cut_makes_no_difference(output, size):
    whole, cut = ModeTracker(), ModeTracker()
    queries = [
        (query, start + end)
        for start in range(0, len(output), size)
        for query, end in cut.scan(output[start : start + size])
    ]
    assert (queries, cut.undo()) == (whole.scan(output), whole.undo())


@pytest.mark.parametrize(
    "sequence", [b"\x1b[38;5;1m", b"\x1b]0;title\x07", b"\x1bP+q54\x1b\\", "👩".encode()]
)
def test_nothing_may_be_put_inside_a_sequence_or_a_character(sequence):
    for end in range(1, len(sequence) + 1):
        bytewise = after(*(sequence[n : n + 1] for n in range(end)))
        whole = end == len(sequence)
        assert after(sequence[:end]).between_sequences == bytewise.between_sequences == whole


def test_what_a_terminal_says_by_itself_is_not_typing():
    assert not any(map(is_typing, [b"\x1b[3;1R", b"\x1b[I", b"\x1b[?62;22c", b"\x1b[<35;4;4M"]))
    assert not is_typing(b"\x1b[<64;4;4M\x1b[<65;4;4M")  # the wheel
    assert all(map(is_typing, [b"y", b"\x1b", b"\x1b[A", b"\x1b[3;1Ry", b"\x1b[<0;4;4M"]))
