import pytest

from terminal.sequences import emulate, shown, state


@pytest.mark.parametrize(
    ("on", "off"),
    [
        *((f"\x1b[?{mode}h", f"\x1b[?{mode}l") for mode in (1, 1000, 1003, 1004, 1006, 2004)),
        ("\x1b=", "\x1b>"),
        ("\x1b[>7u", "\x1b[<u"),
        ("\x1b[=5;1u", "\x1b[=5;3u"),
        ("\x1b[>4;2m", "\x1b[>4m"),
        ("\x1b[?25l", "\x1b[?25h"),
        ("\x1b[2;4r", "\x1b[r"),
        ("\x1b[5 q", "\x1b[ q"),
    ],
)
def test_a_mode_is_repainted_while_it_is_set(on, off):
    assert on.encode() in emulate(on).repaint()
    assert emulate(on + off).repaint() == emulate("").repaint()


def test_the_main_screen_lies_beneath_the_alternate_one():
    copy = emulate(emulate("$ vi\x1b[?1049h\x1b[Htext").repaint())
    assert shown(copy) == "text"
    copy.feed(b"\x1b[?1049l!")
    assert shown(copy) == "$ vi!"


def test_soft_wraps_survive():
    text = "a" * 19 + "日本" + " " * 20 + "end"
    assert emulate(emulate(text).repaint()).cursor_line().text == text


def test_a_pending_wrap_survives():
    copy = emulate(emulate("a" * 20).repaint())
    copy.feed(b"b")
    assert copy.display()[:2] == ["a" * 20, "b"]


def test_queries_and_foreign_controls_are_not_repeated():
    queries = "\x1b[6n\x1b[c\x1b[?u\x1b]11;?\a\x1b[?2048h\x1b]52;c;?\a\x1b[>4;?m\x05"
    emulator = emulate(f"{queries}\x1b]2;a\x9c\x9b\x05b\a")
    assert state(emulator) == state(emulate("\x1b]2;ab\a"))
