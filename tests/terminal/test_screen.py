import pytest

from terminal.sequences import emulate, shown
from watchrun.terminal.emulator import Emulator

SCREENS = {
    "alternate screen": ("shell\x1b[?1049h\x1b[Heditor\x1b[?1049l$", "shell$"),
    "scroll up": ("a\r\nb\r\nc\x1b[2S", "c"),
    "scroll down": ("a\x1b[2T", "\n\na"),
    "scroll region": ("top\x1b[5Hend\x1b[2;3r\x1b[2Ha\r\nb\r\nc", "top\nb\nc\n\nend"),
    "origin mode": ("\x1b[2;3r\x1b[?6ha\x1b[9;1Hb", "\na\nb"),
    "saved cursor": ("ab\x1b[scd\x1b[uX\x1b[uY", "abYd"),
    "repeat": ("-\x1b[4b>", "----->"),
    "line drawing": ("\x1b(0lqk+0\x1b(Bq", "┌─┐+0q"),
    "shifted line drawing": ("\x0eq\x0f\x1b)0\x0eq\x0fq", "q─q"),
    "tabs": ("a\tb\x1b[2Ic\x1b[Zd", "a       b       d  c"),
    "no autowrap": ("\x1b[?7l" + "a" * 30 + "z", "a" * 19 + "z"),
    "left half overwritten": ("日本\rx", "x 本"),
    "right half overwritten": ("日本\x1b[2Gx", " x本"),
    "half deleted": ("日本\r\x1b[P", " 本"),
    "wide at the edge": ("\x1b[20G日", "\n日"),
    "control inside a sequence": ("abc\x1b[\r1Cx", "axc"),
    "huge move": ("\x1b[" + "9" * 99 + "Cx", " " * 19 + "x"),
    "reset": ("a\x1b[?1049hb\x1b(0\x1bcq", "q"),
    "wrap in a region under a wrapped row": (
        "a" * 21 + "\x1b[2;5r\x1b[5;20Hbc",
        "a" * 20 + "\n\n\n" + " " * 19 + "b\nc",
    ),
}
INVISIBLE = [
    *("\x1b[?6n", "\x1b[>4;?m", "\x1b[>7u", "\x1b[?2026$p", "\x1b[5 q", "\x1b[3K", "\x1b[3J"),
    *("\x1b[4:3;58:2::9:9:9m", "\x1b[38;5m", "\x1b[" + "7" * 6000 + "m", "\x1b[1\x18"),
    *("\x1bP$qm\x1b\\", "\x1b_Ga=q\a;x\x1b\\", "\x1b^private\x1b\\", "\x1bXstring\x1b\\"),
    *("\x1b]8;;file:///a\x1b\\", "\x1b]2;cut\x1b[m", "\x1b%G", "\x00\x7f\x9b"),
]
SCRIPTS = ["น้ำแข็ง ok", "हिन्दी ok", "👨‍👩‍👧 ok", "❤️ ok", "👋🏿 ok", "🇹🇭 ok", "한글 ok", "a\u0308 ok"]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        *(pytest.param(*case, id=name) for name, case in SCREENS.items()),
        *(pytest.param(f"<{code}>", "<>", id=ascii(code[:20])) for code in INVISIBLE),
        *((text, text) for text in SCRIPTS),
    ],
)
def test_screen_whole_and_byte_by_byte(output, expected):
    assert shown(emulate(output)) == expected
    emulator = emulate("")
    for byte in output.encode():
        emulator.feed(bytes([byte]))
    assert shown(emulator) == expected


def test_properties():
    emulator = emulate("\x1b[?1049h\x1b[?25l\x1b]0;build\a\x1b[2;20Hx")
    assert emulator.cursor == (1, 19)
    assert (emulator.alternate, emulator.cursor_visible, emulator.title) == (True, False, "build")


def test_invalid_utf8_is_replaced():
    assert shown(emulate(b"a\xffb\xe6\x1b[mc")) == "a\ufffdb\ufffdc"


@pytest.mark.parametrize("half", [b"\x1b", b"\x1b[3", b"\x1b]0;ti", b"\x1bPq", b"\xe6\xbc"])
def test_resync_drops_what_was_half_read(half):
    emulator = emulate(half)
    emulator.resync()
    emulator.feed(b"next")
    assert shown(emulator) == "next"


@pytest.mark.parametrize("opener", ["\x1b]", "\x1bP"])
def test_a_stray_string_opener_does_not_hide_output_for_ever(opener):
    assert "visible" in shown(emulate(opener + "hidden\r\n" * 2000 + "visible"))


@pytest.mark.parametrize(
    ("asked", "given"), [((0, 0), (24, 80)), ((-1, 9), (24, 9)), ((65535, 65535), (500, 1000))]
)
def test_sizes_are_clamped(asked, given):
    resized = Emulator(3, 3)
    resized.resize(*asked)
    for emulator in (resized, Emulator(*asked)):
        assert (emulator.rows, emulator.columns) == given
        assert len(emulator.display()) == given[0]


def test_shrinking_keeps_the_cursor_row_and_loses_no_line():
    emulator = emulate("one\r\ntwo\r\na日本")
    emulator.resize(2, 4)
    assert (emulator.display(), emulator.cursor) == (["two", "a日"], (1, 3))
    assert [line.text for line in emulator.take_lines()] == ["one", "two", "a日本"]


def test_the_hidden_main_screen_is_resized_too():
    emulator = emulate("1\r\n2\r\n3\r\n$\x1b[?1049h")
    emulator.resize(2, 10)
    emulator.feed(b"\x1b[?1049l!")
    assert emulator.display() == ["3", "$!"]
