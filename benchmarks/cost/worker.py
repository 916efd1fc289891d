"""The commands under watch: `worker.py KIND [ARGUMENT]`. Each says `ready` once it is set up."""

import itertools
import os
import random
import signal
import sys
import time
import tty
from collections.abc import Callable, Iterator

SPIN = 0.1


def say(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def prose(dice: random.Random, words: int = 9) -> str:
    return " ".join("".join(dice.choices("bdfgklmnprstuvaeio", k=7)) for _ in range(words))


def frames() -> Iterator[str]:
    for turn, glyph in enumerate(itertools.cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")):
        yield f"\r\x1b[K\x1b[36m{glyph}\x1b[0m Thinking… ({int(turn * SPIN)}s)"


def cue() -> Callable[[], bool]:
    """Whether a USR1 has come since the last time of asking."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
    return lambda: signal.SIGUSR1 in signal.sigpending() and bool(signal.sigwait({signal.SIGUSR1}))


def echo() -> None:
    tty.setraw(0)
    say("ready")
    while key := os.read(0, 1):
        os.write(1, key)


def quiet() -> None:
    say("ready\n")
    signal.pause()


def spinner(file: str = "") -> None:
    """On cue it rewrites `file`, and closes it at once: only a walk of the folder finds that."""
    cued, dice = cue(), random.Random(1)
    say("ready\n")
    for frame in frames():
        if cued():
            with open(file, "w") as edited:
                edited.write(prose(dice, 200))
        say(frame)
        time.sleep(SPIN)


def tree(size: str) -> None:
    for _ in range(int(size) - 1):
        os.posix_spawnp("sleep", ["sleep", "3600"], os.environ)
    spinner()


def steps() -> None:
    dice = random.Random(1)
    say("ready\n")
    while True:
        say(prose(dice) + "\n")
        time.sleep(1)


def flood() -> None:
    """New lines at full speed; on cue one line over and over; on cue again, a question."""
    cued, dice = cue(), random.Random(1)
    letters = bytes(b"bdfgklmnprstuvaeio"[n % 18] for n in range(256))
    say("ready\n")
    while not cued():
        block = bytearray(dice.randbytes(64_000).translate(letters))
        block[7::8] = b"       \n" * 1000
        say(block.decode())
    while not cued():
        say("error: connection refused, retrying\n" * 2000)
    input("Overwrite the results? [y/N] ")


if __name__ == "__main__":
    kinds: list[Callable[..., None]] = [echo, quiet, spinner, tree, steps, flood]
    next(kind for kind in kinds if kind.__name__ == sys.argv[1])(*sys.argv[2:])
