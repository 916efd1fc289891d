"""The command under watch: `worker.py FOLDER`. It writes checksummed lines and obeys orders.

Each line ends in the CRC of all the text of its attempt so far. The ledger gets every signal that
arrives and, at the end, the number of lines: the ground truth, which watchrun has no part in.
"""

import contextlib
import fcntl
import os
import random
import select
import signal
import sys
import zlib
from collections.abc import Iterator

TICK = 0.03
BURST, BURST_CHANCE = 1000, 0.004  # more than a pipe holds
ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}
HEARD = ENDING | {signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGTSTP, signal.SIGXFSZ}


def note(folder: str, *words: object) -> None:
    with open(f"{folder}/ledger", "a") as ledger:
        print(*words, file=ledger)


def nap(seconds: float) -> None:
    select.select((), (), (), seconds)  # under libfaketime, time.sleep can fail with EINVAL


def order(folder: str, attempt: int) -> str:
    for name in ("order.all", f"order.{attempt}"):
        with contextlib.suppress(FileNotFoundError), open(f"{folder}/{name}") as file:
            return file.read()
    return "work"


def lines(attempt: int) -> Iterator[bytes]:
    dice, crc = random.Random(attempt), 0
    while True:
        words = ("".join(dice.choices("bdfgklmnprstuvaeio", k=7)) for _ in range(7))
        text = f"{attempt} {' '.join(words)}".encode()
        crc = zlib.crc32(text, crc)
        yield b"%s %08x\n" % (text, crc)


def start_daemon(folder: str, attempt: int) -> int:
    """A child in a session of its own, which no signal to the worker's group reaches."""
    if pid := os.fork():
        return pid
    os.setsid()
    os.closerange(0, 3)
    while order(folder, attempt) != "succeed":
        nap(5 * TICK)
    os._exit(0)


def write(data: bytes) -> None:
    while data:
        data = data[os.write(1, data) :]


def main(folder: str, attempt: int) -> int:
    lock = os.open(f"{folder}/alone", os.O_RDONLY)  # the daemon holds it too
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        note(folder, "overlap", attempt)
    daemon = start_daemon(folder, attempt)
    heard: set[int] = set()

    def hear(number: int, _: object) -> None:
        heard.add(number)
        note(folder, "signal", attempt, signal.Signals(number).name)

    for number in HEARD:
        signal.signal(number, hear)
    note(folder, "start", attempt, os.getpid(), daemon)
    source, dice, written, turn = lines(attempt), random.Random(attempt), 0, 0
    with contextlib.suppress(OSError):  # its reader has gone
        while (now := order(folder, attempt)) not in ("succeed", "fail"):
            if heard & ENDING and now != "linger":
                break
            if now == "spin":
                turn += 1
                write(b"\r%c working\r" % b"|/-\\"[turn % 4])
            else:
                count = BURST if dice.random() < BURST_CHANCE else 1
                write(b"".join(next(source) for _ in range(count)))
                written += count
            nap(TICK)
    note(folder, "end", attempt, written)
    if now == "succeed":
        os.waitpid(daemon, 0)
    return 0 if now == "succeed" else 3


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(os.environ["WATCHRUN_ATTEMPT"])))
