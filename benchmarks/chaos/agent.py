"""The agent of an unattended run: `agent.py FOLDER raw|lines`. The ledger gets all that it reads.

Its turns end as `ENDINGS` says. In the last but one it works until it is told to succeed, and only
then does what the gate looks for. The last answers the closing question.
"""

import os
import select
import socket
import sys
import time
import tty

from worker import lines, nap, note, order, write

ENDINGS = ("TURN=done", "LIMIT=no more\nRESETS={reset}", "TURN=done", "TURN=done", "TURN=done")
MENDING = 4


def say(message: str) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.sendto(message.encode(), os.environ["WATCHRUN_SOCKET"])


def listen(folder: str) -> bytes:
    """Meanwhile it prints a notice whenever it is told to."""
    heard = b""
    write(b"> ")
    while not heard.endswith(b"\n"):
        if select.select([0], (), (), 0.1)[0]:
            heard += os.read(0, 1 << 16)
        elif os.path.exists(f"{folder}/notice"):
            os.rename(f"{folder}/notice", f"{folder}/noticed")
            with open(f"{folder}/noticed", "rb") as notice:
                write(b"\r\x1b[K%s\n> " % notice.read())
    return heard


def main(folder: str, mode: str) -> None:
    attempt = int(os.environ["WATCHRUN_ATTEMPT"])
    note(folder, "start", attempt, os.getpid())
    if mode == "raw":
        tty.setcbreak(0)
        write(b"\x1b[?2004h")
    source = lines(attempt)
    for turn, ending in enumerate(ENDINGS, 1):
        say("TURN=start")
        done = 0
        while (done := done + 1) < 10 or (turn == MENDING and order(folder, 1) != "succeed"):
            write(next(source))
            nap(0.1)
        if turn == MENDING:
            open("mended", "w").close()
        say(ending.format(reset=time.time() + 3))
        heard = listen(folder)
        write(b"\n")
        whole = heard.count(b"The check") == heard.count(b"has it in full.") == 1
        words = heard.strip().decode().replace(" ", "_")[:200]
        is_closing = heard.count(b"The check") == heard.count(b"has passed") == 1
        note(folder, "heard", "gate" if whole else "closing" if is_closing else words)


if __name__ == "__main__":
    main(*sys.argv[1:])
