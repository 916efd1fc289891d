"""Captures of a pane, painted and then emulated, give the pane's screen back."""

from hypothesis import given
from hypothesis import strategies as st

from watchrun.adoption.painter import Painter
from watchrun.adoption.tmux import Capture
from watchrun.terminal.emulator import Emulator

ROWS, COLUMNS = 4, 6
LINES = st.sampled_from([b"", b"a", b"ab c", b"full!!", "日本".encode()])


def capture(lines, row=0, column=0, history=0, limit=2000):
    return Capture(1, ROWS, COLUMNS, row, column, 1, history, limit, lines)


@given(st.lists(st.tuples(st.lists(LINES, min_size=ROWS, max_size=3 * ROWS), st.integers(0, 3))))
def test_any_series_of_captures_is_drawn_exactly(series):
    painter, emulator, history = Painter(), Emulator(ROWS, COLUMNS), 0
    for lines, row in series:
        history += len(lines) - ROWS
        emulator.feed(painter.paint(taken := capture(lines, row, 1, history)))
        assert [each.rstrip().encode() for each in emulator.display()] == lines[-ROWS:]
        assert painter.paint(taken) == b""


def test_lines_that_scroll_are_written_as_a_program_writes_them():
    painter = Painter()
    painter.paint(capture([b"1", b"2", b"3", b""], row=3))
    lines = [b"old", b"1", b"2", b"3", b"4", b"4", b"5", b"6", b"7", b""]
    assert painter.paint(capture(lines, row=3, history=5)) == b"4\r\n4\r\n5\r\n6\r\n7\r\n"


def test_scrolling_is_counted_when_a_full_history_is_trimmed_and_not_when_it_is_cleared():
    painter = Painter()
    painter.paint(capture([b""] * ROWS, history=1998))
    assert [painter.scrolled(capture([], history=n)) for n in (1803, 0)] == [5, 0]


def test_a_row_drawn_alone_has_the_colour_that_ran_on_into_it():
    painter = Painter()
    painter.paint(capture([b"\x1b[31ma", b"b", b"\x1b[39mc", b""], row=3))
    painted = painter.paint(capture([b"\x1b[31ma", b"B", b"\x1b[39mc", b""], row=3))
    assert painted == b"\x1b[2;1H\x1b[K\x1b[31mB\x1b[m\x1b[4;1H"
