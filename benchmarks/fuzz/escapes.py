"""Fuzzing the relay's mode tracker: `python benchmarks/fuzz/escapes.py -max_total_time=60`.

The first byte chooses a chunk length. Where the output is cut must make no difference.
"""

import sys

import atheris
from shorthand import expand

with atheris.instrument_imports(include=["watchrun"]):
    from watchrun.system.escapes import ModeTracker

CSI = "?1049h ?1049l ?47h ?25l ?25h ?7l ?1000;1006h ?2004h >1u <u =3u >4;2m >4m 2;9r r 6n c >q 18t"
WORDS = [f"\x1b[{each}" for each in CSI.split()]
WORDS += ["\x1b", "\x1b[", "\x1b[?", "\x1b]", "\x1b]11;?", "\x1b]7501;?", "\x1bP", "\x1b\\", "\x07"]
WORDS += ["\x1b=", "\x1b>", "\x1b[?2026$p", "1;" * 14, "h", "l", "漢", "😀", "text"]


def check(data: bytes) -> None:
    if not data:
        return
    step, output = data[0] % 16 + 1, expand(data[1:], WORDS)
    whole, pieces = ModeTracker(), ModeTracker()
    queries = [
        (query, start + end)
        for start in range(0, len(output), step)
        for query, end in pieces.scan(output[start : start + step])
    ]
    assert whole.scan(output) == queries
    undo = whole.undo()
    assert undo == pieces.undo()
    assert whole.undo() == b""

    undone = ModeTracker()
    undone.scan(output)
    undone.scan(undo)
    assert not undone._changed


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
