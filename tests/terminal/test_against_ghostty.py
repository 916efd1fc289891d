"""Compare with an emulator that shares no code with ours.

Left out, because the two are known to differ: text outside ASCII while line drawing is on,
combining marks in the last column with autowrap off, a wide character that wraps in insert
mode, and a wrap that is pending on entry to the alternate screen.
"""

from random import Random

import pytest

from terminal.sequences import COMMON, STYLES, TEXT, emulate, generate, shown

pyghostty = pytest.importorskip("pyghostty")

ROWS, COLUMNS = 5, 8


def ghostty(output):
    terminal = pyghostty.Terminal(COLUMNS, ROWS)
    terminal.feed(output)
    return terminal


def view(terminal):
    text = "\n".join(row.rstrip() for row in terminal.text().split("\n")).rstrip()
    return text, terminal.cursor[::-1]


def outputs(groups, count, length):
    return ("".join(generate(Random(seed), groups, length)) for seed in range(count))


def test_text_and_cursor_agree():
    for output in outputs(COMMON, 500, 40):
        ours = emulate(output, ROWS, COLUMNS)
        assert (shown(ours), ours.cursor) == view(ghostty(output)), ascii(output)


def test_a_repaint_shows_the_same_on_another_terminal():
    for output in outputs(COMMON, 300, 40):
        ours = emulate(output, ROWS, COLUMNS)
        assert (shown(ours), ours.cursor) == view(ghostty(ours.repaint())), ascii(output)


def test_a_repaint_keeps_colours_and_attributes():
    cells = [(x, y) for y in range(ROWS) for x in range(COLUMNS)]
    for output in outputs([["a", "bc", " "], STYLES], 50, 30):
        direct = ghostty(output + "x")
        repainted = ghostty(emulate(output, ROWS, COLUMNS).repaint() + b"x")
        assert [repainted.style(*cell) for cell in cells] == [direct.style(*cell) for cell in cells]


def test_logical_lines_agree_with_the_scrollback():
    for output in outputs([TEXT, TEXT, TEXT, STYLES, ["\r\n"]], 200, 60):
        theirs = [line.rstrip() for line in ghostty(output).contents().split("\n")]
        ours = [line.text for line in emulate(output, ROWS, COLUMNS).take_lines()]
        assert [text.strip() for text in ours] == [text.strip() for text in theirs if text]
