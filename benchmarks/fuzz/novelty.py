"""Fuzzing content novelty: `python benchmarks/fuzz/novelty.py -max_total_time=60 -max_len=128`.

The input is a few lines, in which `#` stands for a number that changes each time round. No line
may raise, and none may be news when it has just been said, word for word, several times.
"""

import sys

import atheris
from shorthand import expand

with atheris.instrument_imports(include=["watchrun"]):
    from watchrun.core.policy import Policy
    from watchrun.core.stored.records import Kind, Record
    from watchrun.core.stored.samples import Sample
    from watchrun.core.verdict.assess import assess
    from watchrun.core.words.text import printable
    from watchrun.sensors.content.novelty import Novelty
    from watchrun.sensors.content.slots import News
    from watchrun.sensors.observer import Observer

WORDS = [
    "#", " # ", "#%", "#/100", "[#]", "#.#", "#,000", "1e#", "0x#f", "#s", "# MB", "# it/s", "#:#",
    "12:#:07", "2026-01-#T", "-#", "v1.#.3", "9" * 400, "²", "٣", "½", "ETA ", "attempt ", "step ",
    "error: ", "retrying in ", "waiting ", "loss=", "id=", "file_#.txt", "http://a/", "Thinking",
    "…", "....", "⠋", "█", "=>", "(", ")", " ", "\n", "\n", "漢字", "İ", "a1b2c3d4e5f6",
    "resets ", "until ", "#pm", " (UTC)", "+#", "Jan # ", " days", "Usage limit reached ", "Run(x)",
    "Session ", "I will ", "$#", "\x1b[A", "\r", "? [y/N] ", "9" * 9,
]  # fmt: skip
SERIES = ((1, 2, 3, 4, 5), (5, 4, 3, 2, 1), (0, 0, 10, 0, 59), (7, 93, 12, 10**18, 40))
SAID_BEFORE = 3


def check(data: bytes) -> None:
    if not data:
        return
    series, in_place, unfinished = SERIES[data[0] % 4], data[0] & 4, bool(data[0] & 8)
    pause = (0.0, 0.1, 1.0, 60.0)[data[0] >> 4 & 3]
    templates = expand(data[1:], WORDS).decode("utf-8", "replace").split("\n")[:4]
    lines = [each[:1000].replace("#", str(number)) for number in series for each in templates]
    novelty = Novelty()
    for turn, line in enumerate([*lines, *[lines[-1]] * SAID_BEFORE]):
        found = novelty.judge(line, turn * pause, 0 if in_place else turn, unfinished)
    assert found.news is News.NONE
    check_verdicts(lines, "\r" if in_place else "\r\n")


def check_verdicts(lines: list[str], end: str) -> None:
    policy = Policy(stall_after=2.0)
    observer = Observer(policy, 0.0)
    for second, line in enumerate(lines, 1):
        observer.record(Record(Kind.TERMINAL, second - 0.5, (line + end).encode()))
        reason = assess(observer.sample(second, Sample()), policy).reason
        assert reason == printable(reason)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
