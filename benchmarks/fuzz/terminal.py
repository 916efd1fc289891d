"""Coverage-guided fuzzing of the terminal emulator.

    pip install atheris
    python benchmarks/fuzz/terminal.py -max_total_time=120 -max_len=256

The first bytes choose a size, a chunk length and a resize. The rest is output, in shorthand.
"""

import re
import sys

import atheris
from shorthand import expand

with atheris.instrument_imports(include=["watchrun", "pyte"]):
    from watchrun.terminal.emulator import Emulator

CSI = "@ A B 2C D 99G 2;2H 99;99H J 1J 2J K 1K L M P S T X 9b s u 2;3r r 4h 41m m 3g >1u <u !p"
MODES = "?6h ?6l ?7h ?7l ?47h ?47l ?1049h ?1049l"
OTHERS = ["\x1b[", "\x1b]", "\x1b]9;", "\x1b]99;e=1;", "\x1b]2;", "\x1bP", "\x1b\\", "\x1bM"]
OTHERS += ["\x1b(0", "\x1b#8", "\x1b[38;2;", "\r\n", "漢", "😀", "\u0301", "\u200d", "long text"]
WORDS = [*(f"\x1b[{s}" for s in f"{CSI} {MODES}".split()), *OTHERS]
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def state(emulator: Emulator) -> tuple[object, ...]:
    return emulator.display(), emulator.cursor, emulator.title, emulator.repaint()


def check_repaint(emulator: Emulator) -> None:
    copy = Emulator(emulator.rows, emulator.columns)
    copy.feed(emulator.repaint())
    assert state(copy) == state(emulator)


def check(data: bytes) -> None:
    if len(data) < 5:
        return
    rows, columns, step, new_rows, new_columns = (byte % 8 + 1 for byte in data[:5])
    output = expand(data[5:], WORDS)

    whole, pieces = Emulator(rows, columns), Emulator(rows, columns)
    whole.feed(output)
    for start in range(0, len(output), step):
        pieces.feed(output[start : start + step])
    lines, signals = whole.take_lines(), whole.take_signals()
    assert (lines, signals) == (pieces.take_lines(), pieces.take_signals())
    assert state(whole) == state(pieces)
    assert all(line.text.strip() for line in lines)
    assert not CONTROL.search("".join(item.text for item in [*lines, *signals]))
    check_repaint(whole)

    whole.resize(new_rows, new_columns)
    check_repaint(whole)
    whole.feed(output)
    whole.take_lines()
    assert whole.take_lines() == []
    check_repaint(whole)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
