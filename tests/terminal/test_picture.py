"""The screen as styled text."""

from watchrun.terminal.emulator import Emulator
from watchrun.terminal.picture import Span
from watchrun.views.excerpts import plain_lines


def picture(output):
    emulator = Emulator(5, 20)
    emulator.feed(output.encode())
    return emulator.picture()


def test_each_kind_of_colour_and_attribute_is_kept():
    output = "\x1b[?25l\x1b[1;31ma\x1b[0;104mb\x1b[0;38;5;208;48;5;244mc\x1b[0;7;38;2;1;2;3md"
    assert picture(output + "\x1b[0;8msecret") == (
        (
            Span("a", 1, attributes=("bold",)),
            Span("b", background=12),
            Span("c", "#ff8700", "#808080"),
            Span("d", "#010203", attributes=("reverse",)),
            Span("      "),
        ),
    )


def test_the_cursor_has_a_span_of_its_own_on_text_or_past_it():
    assert picture("a日本\x1b[3G") == (
        (Span("a"), Span("日", wide=True, cursor=True), Span("本", wide=True)),
    )
    assert picture("\n\x1b[3G") == ((), (Span("  "), Span(" ", cursor=True)))


def test_an_excerpt_is_what_a_terminal_would_have_left():
    output = "".join(f"\x1b[32mok {n}\x1b[0m\n" for n in range(900)) + "10%\r\x1b[KFAILED\n\n"
    lines = plain_lines(output)
    assert (len(lines), lines[-2:]) == (500, ["ok 899", "FAILED"])
