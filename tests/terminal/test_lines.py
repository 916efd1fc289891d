import pytest

from terminal.sequences import emulate


def take(emulator, output=""):
    emulator.feed(output.encode())
    return [line.text for line in emulator.take_lines()]


def test_lines_come_once_in_order_with_those_that_scrolled_off():
    emulator = emulate("".join(f"line {n}\r\n\r\n" for n in range(20)) + "$ ")
    lines = emulator.take_lines()
    assert [line.text for line in lines] == [*(f"line {n}" for n in range(20)), "$"]
    assert [line.open for line in lines] == [False] * 20 + [True]
    assert len({line.id for line in lines}) == 21
    assert emulator.take_lines() == []


@pytest.mark.parametrize("redraw", ["\r", "\r\x1b[2K", "\x1b[2J\x1b[2H", "\x1b[2H\x1b[J"])
def test_a_redrawn_line_keeps_its_id(redraw):
    emulator = emulate("\r\n10%")
    [before] = emulator.take_lines()
    emulator.feed(f"{redraw}20%".encode())
    [after] = emulator.take_lines()
    assert (after.id, after.text) == (before.id, "20%")


@pytest.mark.parametrize(
    "motion",
    [
        "\r\x1b[31mtwo",
        "\r\x1b[Ktwo  ",
        "\x1b[2J\x1b[H\x1b[Jone\r\ntwo",
        "\n" * 9,
        "\x1b[2T",
        "\x1b[H\x1b[L",
        "\x1b[?1049h\x1b[?1049l",
    ],
)
def test_the_same_text_is_not_reported_again(motion):
    emulator = emulate("one\r\ntwo")
    assert take(emulator) == ["one", "two"]
    assert take(emulator, motion) == []


@pytest.mark.parametrize(
    "loss",
    ["\x1b[2J", "\x1b[H\x1b[J", "\x1bc", "\x1b[?1049h", "\x1b[9S", "\x1b[9T", "\x1b[H\x1b[9M"],
)
def test_lines_lost_before_being_taken_are_reported(loss):
    lines = emulate(f"one\r\ntwo{loss}").take_lines()
    assert [(line.text, line.open) for line in lines] == [("one", False), ("two", False)]


def test_lines_left_on_the_alternate_screen_are_reported():
    assert take(emulate("\x1b[?1049hmenu\x1b[?1049ldone")) == ["menu", "done"]


def test_lines_that_leave_a_scroll_region_are_reported():
    assert take(emulate("\x1b[2;3r\x1b[2Ha\r\nb\r\nc\r\nd")) == ["a", "b", "c", "d"]


def test_only_the_last_frame_of_a_spinner_is_reported():
    assert take(emulate("\r| wait\r\x1b[K/ wait\r- wait")) == ["- wait"]


@pytest.mark.parametrize("text", ["word " * 9 + "end", "a" + "日本語" * 9])
def test_soft_wrapped_rows_are_one_line(text):
    emulator = emulate(text)
    assert emulator.take_lines() == [emulator.cursor_line()]
    assert emulator.cursor_line().text == text


def test_a_full_row_is_not_joined_to_the_next():
    assert take(emulate("a" * 20 + "\r\nb")) == ["a" * 20, "b"]


@pytest.mark.parametrize("rows", [1, 5])
def test_a_line_longer_than_the_screen_keeps_its_id_and_its_end(rows):
    emulator = emulate("start", rows=rows)
    [before] = emulator.take_lines()
    text = "".join(map(str, range(2000)))
    emulator.feed(text.encode())
    [after] = emulator.take_lines()
    assert (after.id, after.text) == (before.id, text[-2000:])
    assert take(emulator, "\n" * 9) == []


def test_only_the_newest_lines_are_kept():
    emulator = emulate("".join(f"{n}\r\n" for n in range(5000)))
    assert take(emulator) == [str(n) for n in range(3000, 5000)]


def test_the_cursor_line_may_be_blank():
    line = emulate("done\r\n").cursor_line()
    assert (line.text, line.open) == ("", True)
